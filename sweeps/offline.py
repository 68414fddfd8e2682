"""The environment that keeps Ray and MLflow from calling out."""

import os


def stay_local() -> None:
    """Switch off the telemetry of MLflow and Ray. Call this before importing either."""
    os.environ.update(
        MLFLOW_DISABLE_TELEMETRY="true",
        MLFLOW_MODEL_CATALOG_URI="",
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL="disabled",
    )
