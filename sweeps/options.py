"""The keys that steer a sweep and change no trial's result."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from grub.errors import InputError
from grub.settings import number, whole_number

DEFAULT_TRACKING_URI = "sqlite:///mlflow.db"
_TRACKING_SCHEMES = ("sqlite", "http", "https", "postgresql", "mysql", "mssql", "databricks")


@dataclass(frozen=True)
class Options:
    """The sweep-level keys of conf/config.yaml, but for `seeds`, checked and filled in."""

    out: str
    tracking_uri: str
    experiment: str
    tracking_wait: float
    ray_address: str | None
    workers: int | None
    time_limit: float | None
    fail_fast: bool

    @property
    def sweep_name(self) -> str:
        """The sweep's name in MLflow: `out`, relative to the current folder if it is within."""
        out = Path(os.path.abspath(self.out))
        inside = Path.cwd() in out.parents
        return (out.relative_to(Path.cwd()) if inside else out).as_posix()


OPTION_KEYS = tuple(field.name for field in fields(Options))


def read_options(values: dict[str, Any], study: str) -> Options:
    """Check the values of `OPTION_KEYS`, and fill in those left to the environment."""
    if not isinstance(values["fail_fast"], bool):
        raise InputError(f"fail_fast must be true or false, not {values['fail_fast']!r}")
    workers, limit = values["workers"], values["time_limit"]
    if workers is not None:
        workers = whole_number("workers", workers, 1, 100_000)
    if limit is not None:
        limit = number("time_limit", limit, "seconds, above 0 and below 1e9", lambda x: 0 < x < 1e9)
    wait = number("tracking_wait", values["tracking_wait"], "seconds, from 0", lambda x: x >= 0)
    address = _text(values, "ray_address") or os.environ.get("RAY_ADDRESS") or "local"
    uri = _text(values, "tracking_uri") or os.environ.get("MLFLOW_TRACKING_URI")
    return Options(
        out=os.path.expanduser(_text(values, "out") or f"runs/{study}"),
        tracking_uri=checked_tracking_uri(uri or DEFAULT_TRACKING_URI),
        experiment=_text(values, "experiment") or "grub-bandits",
        tracking_wait=wait,
        ray_address=None if address == "local" else address,
        workers=workers,
        time_limit=limit,
        fail_fast=values["fail_fast"],
    )


def checked_tracking_uri(uri: str) -> str:
    """Return `uri`, or refuse it if MLflow could not keep runs there."""
    scheme, _, rest = uri.partition("://")
    is_known = scheme.split("+")[0] in _TRACKING_SCHEMES and (rest or scheme == "databricks")
    is_no_file = scheme == "sqlite" and (not rest.startswith("/") or rest in ("/", "/:memory:"))
    if is_no_file or not is_known:
        raise InputError(
            f"tracking_uri must be like {DEFAULT_TRACKING_URI}, http://host:5000 "
            f"or postgresql://host/database, not {uri!r}"
        )
    return uri


def _text(values: dict[str, Any], key: str) -> str:
    value = values[key]
    if isinstance(value, bool | list | dict):
        raise InputError(f"{key} must be text, not {value!r}")
    return "" if value is None else str(value)
