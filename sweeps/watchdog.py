"""The time limit of one trial.

Compiled code cannot be interrupted, so the watchdog ends the whole worker from a C thread and
leaves a note on the node. When the driver sends that trial again, the note fails it at once.
"""

import faulthandler
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from numba.core import event


@contextmanager
def time_limit(seconds: float, note: Path) -> Iterator[None]:
    """End the process if the block takes longer, not counting Numba's compilation."""
    if note.exists() and note.stat().st_size:
        raise TimeoutError(f"the trial passed its time_limit of {seconds:g} s")
    with note.open("wb") as stream:
        clock = _Clock(seconds, stream)
        clock.resume()
        try:
            with event.install_listener("numba:compiler_lock", clock):
                yield
        finally:
            clock.pause()
            note.unlink(missing_ok=True)


class _Clock(event.Listener):
    def __init__(self, seconds: float, note: BinaryIO) -> None:
        self._left = seconds
        self._note = note
        self._compiling = 0
        self._resumed = 0.0

    def resume(self) -> None:
        self._resumed = time.monotonic()
        faulthandler.dump_traceback_later(max(self._left, 1e-5), exit=True, file=self._note)

    def pause(self) -> None:
        faulthandler.cancel_dump_traceback_later()
        self._left -= time.monotonic() - self._resumed

    def on_start(self, _: event.Event) -> None:
        self._compiling += 1
        if self._compiling == 1:
            self.pause()

    def on_end(self, _: event.Event) -> None:
        self._compiling -= 1
        if not self._compiling:
            self.resume()
