"""What the driver tells the writer about a sweep."""

from dataclasses import dataclass, field
from threading import Event
from typing import Any


@dataclass(frozen=True)
class Job:
    """It crosses a pipe as JSON, which keeps the tracking URI out of files and process lists."""

    tracking_uri: str
    experiment: str
    wait: float  # seconds to keep trying once the sweep has ended
    name: str
    study: str
    plan: str
    provenance: dict[str, str]
    out: str
    since: int  # the journal's size when this run began
    restored: str  # the file for journal lines found on the server
    seeds: dict[str, int]  # by config_id
    rows: dict[str, dict[str, Any]]  # by config_id


@dataclass
class Ending:
    """How the sweep ended, once it has: FINISHED, FAILED or KILLED."""

    status: str | None = None
    has_runs: bool = False  # whether the writer has opened any, which it must then close
    wake: Event = field(default_factory=Event)

    def set(self, status: str) -> None:
        """Record the status and cut the writer's pause short."""
        self.status = status
        self.wake.set()
