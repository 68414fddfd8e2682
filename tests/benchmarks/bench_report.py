"""Time and memory of the summary and the report, on real trials copied to fill a table."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa

from sweeps import trial
from sweeps.columns import RESULTS
from sweeps.plan import plan_sweep
from sweeps.table import as_frame, config_table


def table(configurations, seeds):
    (base,) = plan_sweep(["study=adhoc", "algorithm=ucb", "instance=star"]).configurations
    rows = [trial.run_trial(base.config, seed) for seed in range(10)]
    seed = np.tile(np.arange(seeds), configurations)
    config = np.repeat(np.arange(configurations), seeds)
    results = pa.Table.from_pylist(rows, pa.schema(RESULTS))
    results = results.take(np.where(seed == 0, 0, 1 + seed % 9))
    keys = [base.row | {"zeta": at / 1000, "config_id": str(at)} for at in range(configurations)]
    configs = config_table(keys).take(config)
    columns = dict(zip(results.column_names, results.columns, strict=True))
    columns |= dict(zip(configs.column_names, configs.columns, strict=True)) | {"seed": seed}
    return as_frame(pa.table(columns))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


if __name__ == "__main__":
    table(1, 1)
    started = time.process_time()
    from sweeps.report.build import write_report
    from sweeps.report.summary import summarize

    print(f"import {time.process_time() - started:.2f} s")
    print(f"{'trials':>14}{'summary':>10}{'report':>10}{'target':>8}{'peak rises by':>15}")
    for configurations, seeds, target in ((20, 10, 2), (100, 1000, 5), (1000, 1000, 10)):
        trials = table(configurations, seeds)
        before, started = peak_megabytes(), time.process_time()
        summary = summarize(trials)
        between = time.process_time()
        with tempfile.TemporaryDirectory() as out:
            write_report(trials, Path(out), title="", hints={}, provenance={}, summary=summary)
        size, ended = f"{configurations:,} × {seeds:,}", time.process_time()
        print(
            f"{size:>14}{between - started:8.2f} s{ended - between:8.2f} s{target:6} s"
            f"{peak_megabytes() - before:12.0f} MB"
        )
