"""The driver's side of the writer. MLflow has a process to itself, so it never holds up trials."""

import json
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tqdm import tqdm

from grub.errors import InputError
from sweeps.redaction import one_line
from sweeps.tracking.job import Job


class Tracker:
    """Starts the writer, and hears what it reports."""

    def __init__(self, job: Job, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self._events: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._is_ready = self._has_ended = False
        self._behind: int | None = None
        self.run_id: str | None = None  # the parent run, once MLflow has the whole sweep
        self.problem = "MLflow's writer was killed"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "sweeps.tracking"],  # -P: not the user's sweeps.py
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a library's messages may quote the tracking URI
            start_new_session=True,  # Ctrl-C is the driver's to handle
        )
        threading.Thread(target=self._listen, daemon=True).start()
        self._send(vars(job))

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                self._events.put(json.loads(line))
        self._events.put({"event": "ended"})

    def _send(self, message: Any) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def poll(self, timeout: float = 0) -> None:
        """Pass on the writer's notices. Raise `InputError` if it refused the set-up."""
        with suppress(queue.Empty):
            while True:
                self._handle(self._events.get(timeout=timeout))
                timeout = 0

    def _handle(self, message: dict[str, Any]) -> None:
        match message["event"]:
            case "ready":
                self._is_ready = True
            case "notice":
                self._tell(message["text"])
            case "refused":
                raise InputError(message["text"])
            case "behind":
                self._behind = message["count"]
            case "done":
                self.run_id = message["run"]
            case "failed":
                self.problem = one_line(message["text"])
            case "ended":
                self._has_ended = True

    def wait_until_ready(self) -> None:
        """Wait until the server's copy of the journal is fetched, or the server is found down."""
        while not (self._is_ready or self._has_ended):
            self.poll(0.5)

    def end(self, status: str) -> None:
        """Tell the writer how the sweep ended."""
        self._send(status)

    def wait(self) -> None:
        """Wait for the writer to catch up and end."""
        layout = "{desc} [{elapsed}{postfix}]"
        with tqdm(desc="Writing to MLflow", bar_format=layout, delay=3, leave=False) as bar:
            bar.mininterval = 0.5 if sys.stderr.isatty() else 10
            while not self._has_ended:
                self.poll(0.5)
                bar.set_postfix_str(f"{self._behind} runs to go" if self._behind else "", False)
                bar.update(0)

    def stop(self, deadline: float) -> None:
        """Leave the writer until `deadline`, on the monotonic clock, and then end it."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(max(deadline - time.monotonic(), 0))
        self._process.kill()
        self._process.wait()
