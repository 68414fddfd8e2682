"""Keep Ray's workers supplied with batches, and journal what comes back."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import ray
from ray import exceptions

from grub.errors import TooLargeError
from sweeps.batches import Backlog, Batch
from sweeps.errors import SweepError
from sweeps.journal import Journal, encode
from sweeps.plan import Plan
from sweeps.ray_session import Session
from sweeps.worker import Outcome, run_batch

_MEMORY_STEP = 256 * 2**20  # Ray queues each size of task apart, so keep the sizes few
_SURVEY_SECONDS = 2.0
_WORKER_DIED = (exceptions.WorkerCrashedError, exceptions.OutOfMemoryError)


@dataclass
class Timing:
    """How the run went, for the manifest."""

    trials: int = 0
    tasks: int = 0
    workers: int = 0
    seconds: float = 0.0  # from the start of the first finished batch to the end of the last
    busy_seconds: float = 0.0  # inside trials, over all workers
    driver_cpu_seconds: float = 0.0


class Scheduler:
    """Runs the trials that the journal lacks."""

    def __init__(self, plan: Plan, journal: Journal, session: Session) -> None:
        self._configurations = plan.configurations
        self._options = plan.request.options
        self._journal = journal
        self._session = session
        self._shipment = ray.put(session.ship(plan))
        self._backlog = Backlog(
            [np.flatnonzero(~journal.progress[each.id].done) for each in plan.configurations]
        )
        self._running: dict[ray.ObjectRef, Batch] = {}
        self._tasks: dict[int, Any] = {}
        self._workers = self._largest_node = 0
        self._surveyed = -_SURVEY_SECONDS
        self._began: float | None = None
        self._setbacks = 0
        self.errors: list[str] = []
        self.timing = Timing()

    def run(self, report: Callable[[int, str], None]) -> None:
        """Run to the end, or to the first failure under `fail_fast`.

        `report` gets the number of trials newly finished and a note, at least twice a second.
        """
        cpu = time.process_time()
        while self._backlog.size or self._running:
            self._survey()
            self._submit()
            before = self.timing.trials
            for reference in self._finished():
                self._collect(reference)
            self._journal.sync()
            report(self.timing.trials - before, self._note())
            if self.errors and self._options.fail_fast:
                break
        self.timing.driver_cpu_seconds = time.process_time() - cpu

    def _note(self) -> str:
        if not self._workers:
            return "waiting for a node with CPUs"
        if self.errors:
            return f"{len(self.errors):,} failed"
        return "" if self.timing.trials else "setting up"

    def _survey(self) -> None:
        if time.monotonic() - self._surveyed >= _SURVEY_SECONDS:
            nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
            nodes = [node for node in nodes if node.get("CPU", 0) >= 1]
            cpus = int(sum(node["CPU"] for node in nodes))
            self._workers = min(cpus, self._options.workers or cpus)
            self._largest_node = int(max((node.get("memory", 0) for node in nodes), default=0))
            self.timing.workers = max(self.timing.workers, self._workers)
            self._surveyed = time.monotonic()
            need = max(each.memory for each in self._configurations)
            if nodes and need > self._largest_node:
                raise TooLargeError(
                    f"a trial needs {need / 1e9:.1f} GB and the largest node has "
                    f"{self._largest_node / 1e9:.1f} GB free; use a smaller graph or a larger node"
                )

    def _submit(self) -> None:
        # A second batch waits behind each worker, unless it would run on a CPU not ours to use.
        is_capped = self._options.workers is not None and not self._session.is_local
        room = max(self._workers, 1) * (1 if is_capped else 2)
        while self._backlog.size and len(self._running) < room:
            batch = self._backlog.take(room)
            each = self._configurations[batch.index]
            task = self._task(each.memory)
            self._running[task.remote(self._shipment, each.id, each.config, batch.seeds)] = batch
            self.timing.tasks += 1

    def _task(self, need: int) -> Any:
        memory = -(-need // _MEMORY_STEP) * _MEMORY_STEP
        memory = min(memory, self._largest_node or memory)
        if memory not in self._tasks:
            options: dict[str, Any] = {"num_cpus": 1, "memory": memory, "max_retries": 0}
            self._tasks[memory] = ray.remote(**options, **self._session.task_options)(run_batch)
        return self._tasks[memory]

    def _finished(self) -> list[ray.ObjectRef]:
        references = list(self._running)
        if not ray.wait(references, timeout=0.5)[0]:
            return []
        return ray.wait(references, num_returns=len(references), timeout=0)[0]

    def _collect(self, reference: ray.ObjectRef) -> None:
        batch = self._running.pop(reference)
        try:
            outcome: Outcome = ray.get(reference)
        except exceptions.RayTaskError as error:
            kind = "" if isinstance(error.cause, SweepError) else "a worker could not run trials: "
            raise SweepError(f"{kind}{error.cause}") from None
        except _WORKER_DIED as error:
            if self._backlog.crash(batch):
                self._fail(batch, error)
        except exceptions.RuntimeEnvSetupError as error:
            raise SweepError(f"Ray could not set up a worker: {error}") from None
        except exceptions.RayError as error:  # a node was lost, and its work with it
            self._setbacks += 1
            if self._setbacks > 20 * max(self.timing.workers, 1):
                raise SweepError(f"Ray keeps losing this sweep's tasks: {error}") from None
            self._backlog.give_back(batch)
        else:
            self._journal.append(outcome.line)
            self._backlog.finish(batch, outcome.count, outcome.seconds)
            self._setbacks = 0
            self.errors += outcome.errors
            self._began = self._began or time.monotonic() - outcome.seconds
            self.timing.trials += outcome.count
            self.timing.busy_seconds += outcome.seconds
            self.timing.seconds = time.monotonic() - self._began

    def _fail(self, batch: Batch, cause: Exception) -> None:
        error = "the trial crashed its worker"
        if isinstance(cause, exceptions.OutOfMemoryError):
            error = "the trial ran its node out of memory"
        elif self._options.time_limit is not None:
            error += f", or passed its time_limit of {self._options.time_limit:g} s"
        row = {"config_id": self._configurations[batch.index].id, "seed": batch.seeds[0]}
        self._journal.append(encode([row | {"status": "failed", "error": error}]))
        self.errors.append(error)
        self.timing.trials += 1
