"""The writer's loop: follow the journal, and bring MLflow up to date whenever it answers."""

import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from grub.errors import InputError
from sweeps.errors import root_cause
from sweeps.journal import JOURNAL, JournalReader
from sweeps.redaction import one_line
from sweeps.report.labels import config_names
from sweeps.report.summary import metrics, summarize
from sweeps.table import CONFIG, MANIFEST, RESULT_FILES, Trials, as_frame
from sweeps.tracking import store
from sweeps.tracking.job import Ending, Job
from sweeps.tracking.mirror import Mirror
from sweeps.tracking.runs import SweepRuns

_PAUSE_SECONDS = 1.0
_MOST_OPEN_CHILDREN = 30  # few enough to mark as killed in the time that Ctrl-C allows
_REFRESH_SECONDS = 30.0  # an open child is also refreshed whenever its trials double
_DENIED = (401, 403)


class Writer:
    """Sends the driver events: notice, ready, refused, behind, and at last done or failed."""

    def __init__(self, job: Job, ending: Ending, send: Callable[..., None]) -> None:
        self._job, self._ending, self._send = job, ending, send
        self._out = Path(job.out)
        self._journal = JournalReader(self._out / JOURNAL, job.seeds, job.since)
        self._trials = Trials(job.rows, self._journal)
        configs = self._trials.configs.to_pandas()
        if len(configs) > 1 and "instance" in configs and configs["instance"].nunique() == 1:
            del configs["instance"]  # MLflow's table shows only the start of a name
        names = config_names(configs)
        self._names = {key: name[:240] for key, name in zip(job.rows, names, strict=True)}
        self._runs: SweepRuns | None = None
        self._mirror: Mirror | None = None
        self._is_ready = False
        self._started = time.monotonic()
        self._mirrored = 0.0
        self._refreshed: dict[str, float] = {}

    def run(self) -> None:
        """Write until the sweep has ended and the store has it all, or has stayed away too long."""
        with FileLock(self._out / ".tracking.lock"):  # the writer of a killed driver ends first
            failures, deadline = 0, None
            while True:
                try:
                    if self._round():
                        return
                    failures = 0
                except Exception as error:  # any fault of the store; trials must go on
                    # A write may have landed without its answer, so read the store again.
                    self._runs = None
                    failures += 1
                    if not self._is_ready and _is_lasting(error):
                        return self._send("refused", text=_reason(error))
                    if failures == 2:
                        self._send("notice", text=f"{_reason(error)}; trying again as trials go on")
                    if failures >= 2:
                        self._ready()
                    if self._ending.status:
                        deadline = deadline or time.monotonic() + self._job.wait
                        is_over = time.monotonic() > deadline or self._ending.status == "KILLED"
                        if is_over and failures >= 2:
                            return self._send("failed", text=_reason(error))
                if failures != 1:
                    self._ending.wake.wait(_PAUSE_SECONDS)
                    self._ending.wake.clear()

    def _ready(self) -> None:
        if not self._is_ready:
            self._is_ready = True
            self._send("ready")

    def _round(self) -> bool:
        status = self._ending.status  # read first: the journal is whole once this is set
        runs = self._runs = self._runs or self._connect()
        self._ready()
        self._journal.catch_up()
        self._push(now=status is not None)
        self._log_children(runs, is_last=status is not None)
        if status is None:
            return False
        self._push(now=True)
        status = self._ending.status or status
        if status != "KILLED":
            runs.upload(self._out, [*RESULT_FILES, MANIFEST])
        runs.close(status)
        self._send("done", run=runs.parent)
        return True

    def _connect(self) -> SweepRuns:
        job = self._job
        client = store.open_client(job.tracking_uri, create=True)
        experiment = store.open_experiment(
            client, job.experiment, lambda text: self._send("notice", text=text)
        )
        self._ending.has_runs = True
        runs = SweepRuns(client, experiment, job)
        runs.open()
        runs.upload(self._out, [CONFIG, MANIFEST])
        if store.is_remote(job.tracking_uri):
            self._mirror = self._mirror or Mirror(client, self._journal.path, set(job.seeds))
            others = [run.info.run_id for run in runs.namesakes]
            self._mirror.survey(runs.parent, others, None if self._is_ready else Path(job.restored))
        return runs

    def _push(self, *, now: bool = False) -> None:
        # Segments get longer as the sweep does, so that a week's sweep is not a million files.
        pause = min((time.monotonic() - self._started) / 100, 60)
        if self._mirror and (now or time.monotonic() - self._mirrored >= max(pause, 0.5)):
            self._mirror.push()
            self._mirrored = time.monotonic()

    def _due(self, runs: SweepRuns, is_last: bool) -> list[str]:
        complete, partial = [], []
        room = _MOST_OPEN_CHILDREN - sum(c.status == "RUNNING" for c in runs.children.values())
        for key, progress in self._journal.progress.items():
            child = runs.children.get(key)
            count = progress.n_done + len(progress.failed)
            logged = sum(child.logged) if child else 0
            if progress.complete:
                if not runs.is_current(key, self._names[key], progress):
                    complete.append(key)
            elif count > logged:
                is_old = time.monotonic() - self._refreshed.get(key, 0) > _REFRESH_SECONDS
                is_open = child is not None and child.status == "RUNNING"
                if is_last or ((is_old or count >= 2 * logged) and (is_open or room > 0)):
                    partial.append(key)
                    room -= not is_open
        return complete + partial

    def _log_children(self, runs: SweepRuns, is_last: bool) -> None:
        due = self._due(runs, is_last)
        left = len(due)
        for chunk in self._trials.chunks(due):
            trials = as_frame(chunk)
            groups = trials.groupby("config_id", sort=False).indices
            for row in summarize(trials).to_dict("records"):
                if self._ending.status == "KILLED":
                    return
                key = row["config_id"]
                # A speed-up belongs to two configurations, so it stays in the parent's tables.
                own = {k: v for k, v in metrics(row).items() if not k.startswith("speedup")}
                progress = self._journal.progress[key]
                runs.log(self._names[key], progress, own, trials.iloc[groups[key]])
                self._refreshed[key] = time.monotonic()
                self._push()
                left -= 1
                if self._ending.status:
                    self._send("behind", count=left)


def _is_lasting(error: Exception) -> bool:
    """Whether waiting is no cure: the set-up is wrong, or the server turns this user away."""
    denied = any(f"error code {code}" in str(error) for code in _DENIED)
    denied |= getattr(error, "error_code", "") in ("PERMISSION_DENIED", "UNAUTHENTICATED")
    return denied or isinstance(error, InputError | ImportError)


def _reason(error: Exception) -> str:
    if isinstance(error, InputError):
        return one_line(error)
    cause = root_cause(error)
    shown = cause if isinstance(cause, OSError) else error
    return f"cannot write to MLflow: {one_line(shown, 300)}"
