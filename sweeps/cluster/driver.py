"""A job's entrypoint on the head node: check the node, then run the shipped plan."""

import json
import os
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from sweeps.cli import REFUSED
from sweeps.cluster.exits import ERROR, guarded
from sweeps.cluster.requirements import unmet

TICKET, ACCESS, BUNDLE = "job.json", "access.json", "bundle"
STARTED = "The head node passed its checks."


@dataclass(frozen=True)
class Ticket:
    """What the driver checks. It travels with the code that reads it, so it needs no version."""

    job: str
    key: str  # the same for every job of one sweep
    requirements: list[str]
    experiment_id: str
    experiment_created: int | None

    def write(self, folder: Path) -> None:
        """Put the ticket in a job's folder."""
        (folder / TICKET).write_text(json.dumps(asdict(self)))


def main() -> int:
    """Run the job that Ray unpacked in the current folder, and return its exit code."""
    ticket = Ticket(**json.loads(Path(TICKET).read_bytes()))
    access = json.loads(Path(ACCESS).read_bytes())
    Path(ACCESS).unlink()
    if lacking := unmet(ticket.requirements):
        fix = "submit with --install, or install your versions on every node"
        print(f"{ERROR}the cluster lacks {', '.join(lacking)}; {fix}", file=sys.stderr)
        return REFUSED
    os.environ.update(access)
    return guarded(lambda: _run(ticket))


def _run(ticket: Ticket) -> int:
    from platformdirs import user_state_path

    from sweeps.bundle import unpack
    from sweeps.cluster.destination import check_from_head
    from sweeps.run import run_sweep

    check_from_head(ticket.experiment_id, ticket.experiment_created)
    plan = unpack(Path(BUNDLE))
    # Ray discards a job's folder, and the journal may hold trials that MLflow was down for.
    out = user_state_path("grub-bandits") / "jobs" / ticket.key
    request = replace(plan.request, options=replace(plan.request.options, out=str(out)))
    out.mkdir(parents=True, exist_ok=True)
    print(f"{STARTED} Its journal is in {out}", flush=True)
    run_sweep(replace(plan, request=request, provenance=plan.provenance | {"job": ticket.job}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
