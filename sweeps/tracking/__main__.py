"""The writer's process. Lines of JSON come in on stdin and go out on stdout.

The first line in is the job, and each later one is how the sweep ended. If stdin closes, the
driver has died: the writer marks the runs as killed and ends too.
"""

import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from sweeps.offline import stay_local
from sweeps.tracking.job import Ending, Job

_ORPHAN_SECONDS = 10


def main() -> None:
    """Serve one sweep."""
    events = os.dup(1)
    os.dup2(2, 1)  # whatever a library prints must not pass for an event
    job, ending = Job(**json.loads(sys.stdin.buffer.readline())), Ending()

    def send(event: str, **details: Any) -> None:
        with suppress(BrokenPipeError):
            os.write(events, json.dumps({"event": event, **details}).encode() + b"\n")

    def end(status: str) -> None:
        if status == "KILLED" and not ending.has_runs:
            os._exit(0)
        ending.set(status)

    def listen() -> None:
        for line in sys.stdin.buffer:
            end(json.loads(line))
        end("KILLED")
        time.sleep(_ORPHAN_SECONDS)
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: end("KILLED"))
    stay_local()
    try:
        from sweeps.tracking.writer import Writer

        Writer(job, ending, send).run()
    except Exception as error:
        send("failed", text=f"MLflow's writer stopped: {error!r}")
    os._exit(0)


if __name__ == "__main__":
    main()
