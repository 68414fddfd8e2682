"""The parent run of a sweep and the child run of each configuration.

Every write is decided from what the store already holds, so repeating one adds nothing.
"""

import math
import re
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run, RunTag
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from sweeps.identity import digest
from sweeps.journal import Progress
from sweeps.redaction import redact
from sweeps.report.summary import active_curve
from sweeps.table import as_text
from sweeps.tracking import store
from sweeps.tracking.job import Job

CURVE = "active_arms"
_CURVE_SEEDS = f"{CURVE}_seeds"  # the finished trials behind each curve
_KEY_TAG = "grub.sweep_key"  # a hash of the name, safe to put in a search
_LONGEST_PARAM = 6000
_NOTE = "For the comparison, open report.html under Artifacts. Each child run is one configuration."


@dataclass
class Child:
    """What the store holds of one configuration."""

    run_id: str
    name: str
    status: str
    metrics: dict[str, float] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def logged(self) -> tuple[int, int]:
        """The finished and failed trials that its metrics describe."""
        return int(self.metrics.get("finished", 0)), int(self.metrics.get("failed", 0))


class SweepRuns:
    """One sweep's runs, as read from the store when this was made and as written since."""

    def __init__(self, client: MlflowClient, experiment: str, job: Job) -> None:
        self._client, self._experiment, self._job = client, experiment, job
        self.namesakes = list(store.runs_tagged(client, experiment, _KEY_TAG, digest(job.name)))
        parent, self.children = self._continued() or (self._create_parent(), {})
        self.parent = parent.info.run_id
        self._artifact_uri = parent.info.artifact_uri

    def _continued(self) -> tuple[Run, dict[str, Child]] | None:
        """Find the run of this very plan, or else an ended one that this plan only adds to."""
        job = self._job
        for run in self.namesakes:
            if run.data.tags[store.PLAN_TAG] == job.plan:
                return run, self._children_of(run)
        for run in self.namesakes:
            children = self._children_of(run) if run.info.status != "RUNNING" else {}
            sizes = {key: int(child.tags[store.SEEDS_TAG]) for key, child in children.items()}
            if sizes and all(size <= job.seeds.get(key, 0) for key, size in sizes.items()):
                return run, children
        return None

    def _children_of(self, parent: Run) -> dict[str, Child]:
        runs = store.runs_tagged(
            self._client, self._experiment, store.PARENT_TAG, parent.info.run_id
        )
        return {
            data.tags[store.CONFIG_TAG]: Child(
                info.run_id, info.run_name, info.status, data.metrics, data.params, data.tags
            )
            for info, data in ((run.info, run.data) for run in runs)
            if store.CONFIG_TAG in data.tags
        }

    def _parent_tags(self) -> dict[str, str]:
        job = self._job
        tags = {f"grub.{key}": value for key, value in job.provenance.items()}
        if "commit" in job.provenance:
            tags["mlflow.source.git.commit"] = job.provenance["commit"]
        return tags | {
            store.KIND_TAG: "sweep",
            store.NAME_TAG: job.name,
            _KEY_TAG: digest(job.name),
            store.PLAN_TAG: job.plan,
            "grub.study": job.study,
            "mlflow.source.name": "grub-sweep",
        }

    def _create_parent(self) -> Run:
        tags = self._parent_tags() | {"mlflow.note.content": _NOTE}  # once: users may edit it
        return self._client.create_run(self._experiment, tags=tags, run_name=self._job.name[-240:])

    def open(self) -> None:
        """Mark the parent as running this plan."""
        tags = [RunTag(key, value[:_LONGEST_PARAM]) for key, value in self._parent_tags().items()]
        self._client.log_batch(self.parent, tags=tags)
        self._client.update_run(self.parent, status="RUNNING")

    def is_current(self, config_id: str, name: str, progress: Progress) -> bool:
        """Whether the child of a complete configuration needs no more writing."""
        child = self.children.get(config_id)
        return child is not None and (child.name, child.status, child.logged) == (
            name,
            _status(progress),
            (progress.n_done, len(progress.failed)),
        )

    def log(
        self, name: str, progress: Progress, metrics: dict[str, float], trials: pd.DataFrame
    ) -> None:
        """Bring one child up to date. Its metrics' step is the number of finished trials."""
        config_id = trials["config_id"].iloc[0]
        row = self._job.rows[config_id]
        tags = {store.SEEDS_TAG: str(len(progress.done))}
        if config_id not in self.children:
            tags |= {
                store.KIND_TAG: "configuration",
                store.CONFIG_TAG: config_id,
                store.PARENT_TAG: self.parent,
                "mlflow.source.name": "grub-sweep",
            }
            run = self._client.create_run(self._experiment, tags=tags, run_name=name)
            self.children[config_id] = Child(run.info.run_id, name, "RUNNING", tags=dict(tags))
        child = self.children[config_id]
        tags |= _result_tags(trials, child)
        tags = {key: value for key, value in tags.items() if child.tags.get(key) != value}
        params = {key: value for key, value in _params(row).items() if key not in child.params}
        points = _points(child, progress, metrics, trials)
        self._client.log_batch(
            child.run_id,
            metrics=points,
            params=[Param(*item) for item in params.items()],
            tags=[RunTag(*item) for item in tags.items()],
        )
        child.metrics |= {point.key: point.value for point in points}
        child.params |= params
        child.tags |= tags
        if child.name != name:
            self._client.update_run(child.run_id, name=name)
            child.name = name
        self._set_status(child, _status(progress))

    def _set_status(self, child: Child, status: str) -> None:
        if status == "RUNNING" and child.status != status:
            self._client.update_run(child.run_id, status=status)
        elif child.status != status:
            self._client.set_terminated(child.run_id, status)
        child.status = status

    def upload(self, out: Path, names: list[str]) -> None:
        """Put those of these files and folders that exist in the parent's artifacts."""
        for name in names:
            if (out / name).is_dir():
                repository = get_artifact_repository(self._artifact_uri, self._client.tracking_uri)
                for earlier in repository.list_artifacts(name):
                    if not (out / earlier.path).exists():
                        repository.delete_artifacts(earlier.path)
                self._client.log_artifacts(self.parent, str(out / name), name)
            elif (out / name).exists():
                self._client.log_artifact(self.parent, str(out / name))

    def close(self, status: str) -> None:
        """End the parent, and mark the children that are still open as killed."""
        self._client.set_terminated(self.parent, status)
        for child in self.children.values():
            if child.status == "RUNNING":
                self._set_status(child, "KILLED")


def _status(progress: Progress) -> str:
    return "RUNNING" if not progress.complete else "FAILED" if progress.failed else "FINISHED"


def _params(row: dict[str, Any]) -> dict[str, str]:
    return {
        re.sub(r"[^\w.-]", "_", key)[:250]: redact(as_text(value))[:_LONGEST_PARAM]
        for key, value in row.items()
    }


def _result_tags(trials: pd.DataFrame, child: Child) -> dict[str, str]:
    tags = {}
    if guarantees := set(trials["guarantee"].dropna()):
        tags["guarantee"] = "proved" if guarantees == {"proved"} else "unproved"
    errors = trials["error"].dropna()
    if len(errors) or "error" in child.tags:
        tags["error"] = errors.iloc[0] if len(errors) else ""
    return tags


def _points(
    child: Child, progress: Progress, metrics: dict[str, float], trials: pd.DataFrame
) -> list[Metric]:
    step, now = progress.n_done, int(time.time() * 1000)
    counts = step, len(progress.failed)
    points = []
    if counts > child.logged or (progress.complete and counts != child.logged):
        # A statistic that later trials made unknown must not keep its earlier value.
        lost = {key: math.nan for key in child.metrics if not key.startswith(CURVE)}
        # A failed trial leaves the step as it was, and there only what changed is written.
        held = child.metrics if step == child.logged[0] else {}
        points = [
            Metric(key, value, now, step)
            for key, value in (lost | metrics).items()
            if key not in held or not np.array_equal(value, held[key], equal_nan=True)
        ]
    if progress.complete and step > child.metrics.get(_CURVE_SEEDS, 0):
        # MLflow cannot drop points, so the curve over more seeds takes a new name.
        key = f"{CURVE}_over_{step}_seeds" if CURVE in child.metrics else CURVE
        curve = zip(*active_curve(trials), strict=True)
        points += [Metric(key, float(active), now, int(pulls)) for pulls, active in curve]
        points.append(Metric(_CURVE_SEEDS, step, now, step))
    return points
