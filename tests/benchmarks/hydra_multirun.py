"""The baseline of bench_throughput: a stock Hydra app that logs each trial as an MLflow run."""

import hydra
import mlflow
from omegaconf import OmegaConf

from sweeps.catalog import BUILT_IN
from sweeps.keys import flatten
from sweeps.trial import run_trial


@hydra.main(str(BUILT_IN), "config", version_base="1.3")
def main(composed):
    config = OmegaConf.to_container(composed)
    result = run_trial(config, config["seed"])
    mlflow.set_tracking_uri("sqlite:///baseline.db")
    with mlflow.start_run():
        mlflow.log_params(flatten(config))
        mlflow.log_metrics({key: result[key] for key in ("pulls", "correct", "gap", "seconds")})
        curve = zip(result["history_pulls"], result["history_active"], strict=True)
        for pulls, active in curve:
            mlflow.log_metric("active_arms", active, step=pulls)


if __name__ == "__main__":
    main()
