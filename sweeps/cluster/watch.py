"""Follow, list and stop jobs."""

import time
from collections.abc import Iterator

from ray.job_submission import JobStatus
from tqdm import tqdm

from grub.errors import InputError
from sweeps.cli import FAILED, INTERRUPTED
from sweeps.cluster import client
from sweeps.cluster.client import Cluster, Job, UnreachableError
from sweeps.cluster.driver import STARTED
from sweeps.cluster.exits import ERROR, plain, tell
from sweeps.errors import SweepError
from sweeps.redaction import one_line

_SILENCE_SECONDS = 60  # for which a cluster that has answered before may stay away
_STOP_SECONDS = 90


def exit_code(job: Job) -> int:
    """Return the code that the sweep would have had on this machine."""
    if job.status == JobStatus.SUCCEEDED:
        return 0
    if job.status == JobStatus.STOPPED:
        return INTERRUPTED
    code = job.driver_exit_code or FAILED
    return code if code > 0 else 128 - code  # killed by a signal


def _updates(cluster: Cluster, job: str) -> Iterator[tuple[Job, list[str]]]:
    """Yield the job and its new whole lines, until it has ended."""
    seen, heard = 0, time.monotonic()
    while True:
        try:
            info = cluster.info(job)  # first, so that an ended job's log is whole
            text = cluster.logs(job)
        except UnreachableError:
            if time.monotonic() - heard > _SILENCE_SECONDS:
                again = f"`grub-cluster logs {job}` follows it again"
                raise SweepError(f"lost the cluster, where the job may go on; {again}") from None
        else:
            heard = time.monotonic()
            end = len(text) if info.status.is_terminal() else text.rfind("\n") + 1
            yield info, text[seen:end].splitlines()
            seen = max(seen, end)
            if info.status.is_terminal():
                return
        time.sleep(min(0.5 + seen / 100_000, 30))  # Ray sends the whole log each time


def _why_it_ended(job: Job, lines: list[str]) -> str:
    """Return the line that matters most, from the driver, from pip, or else from Ray."""
    if job.status == JobStatus.STOPPED:
        return "the job was stopped"
    if own := [line for line in lines if line.startswith(ERROR)]:
        return own[-1].removeprefix(ERROR)
    said = [line.strip() for line in job.message.splitlines() if line.strip()]
    pip = [line for line in said if line.startswith("ERROR:")]
    reason = (pip or said or ["Ray gives no reason"])[-1]
    return f"the job failed: {reason}; `grub-cluster logs {job.id}` shows all"


def wait_for_start(cluster: Cluster, job: str) -> int | None:
    """Wait for the head node's checks. If the job ends first, say why and return its exit code."""
    lines: list[str] = []
    layout = "{desc} [{elapsed}]"
    with tqdm(desc="Setting up", bar_format=layout, delay=3, leave=False, disable=None) as bar:
        for info, new in _updates(cluster, job):  # noqa: B007
            if any(line.startswith(STARTED) for line in new):
                return None
            lines += new
            bar.update(0)
    tell(ERROR + one_line(_why_it_ended(info, lines), 3000))
    return exit_code(info)


def follow(cluster: Cluster, job: str, *, skip_set_up: bool = False, wait: bool = True) -> int:
    """Print a job's log as it grows, and return the job's exit code, or 0 if not waited for."""
    last = ""
    for info, lines in _updates(cluster, job):
        for line in lines:
            skip_set_up = skip_set_up and not line.startswith(STARTED)
            if line.strip() and not skip_set_up:
                print(last := plain(line), flush=True)
        if not (wait or info.status.is_terminal()):
            return 0
    code = exit_code(info)
    if code == 0:
        tell(f"The job has finished. `grub-cluster fetch {job}` brings its results here.")
    elif info.status == JobStatus.STOPPED:
        tell("The job was stopped. Submitting it again runs only what is missing.")
    elif last.startswith(ERROR):
        tell("The job failed. Submitting it again runs only what is missing.")
    else:
        reason = (info.message or "Ray gives no reason").partition("\n")[0]
        tell(f"The job failed: {one_line(reason.partition(', last available logs')[0], 300)}")
    return code


def print_status(cluster: Cluster, wanted: str | None) -> None:
    """List every job, or one, with the last line of each that has not finished well."""
    jobs = [cluster.find(wanted)] if wanted else cluster.jobs()
    if not jobs:
        return print("The cluster has no job from grub-cluster.")
    print(f"{'job':25}  {'status':9}  {'time':>8}  sweep (study), submitter")
    for job in jobs:
        about = job.metadata
        print(
            plain(
                f"{job.id:25}  {job.status.value.lower():9}  "
                f"{tqdm.format_interval(job.seconds):>8}  "
                f"{about[client.SWEEP]} ({about[client.STUDY]}), {about[client.OWNER]}"
            )
        )
        if job.status == JobStatus.RUNNING or (wanted and job.status == JobStatus.FAILED):
            lines = cluster.logs(job.id).strip().splitlines()
            is_running = job.status == JobStatus.RUNNING
            print("  " + plain("".join(lines[-1:]) if is_running else _why_it_ended(job, lines)))


def stop(cluster: Cluster, wanted: str | None) -> Job:
    """Stop a job, or the user's only running one, and return it once it has ended."""
    if wanted is None:
        active = [job for job in cluster.jobs() if not job.status.is_terminal()]
        own = [job.id for job in active if job.metadata[client.OWNER] == client.owner()]
        if len(own) != 1:
            found = f"these are running: {', '.join(own)}" if own else "none is running"
            raise InputError(f"name the job to stop; of the jobs of {client.owner()}, {found}")
        (wanted,) = own
    job = cluster.find(wanted)
    deadline = time.monotonic() + _STOP_SECONDS
    while not job.status.is_terminal():
        if time.monotonic() > deadline:
            raise SweepError(f"{job.id} was told to stop, and has not yet; try again")
        cluster.stop(job.id)  # again each time: a job that is setting up may miss it
        time.sleep(0.5)
        job = cluster.info(job.id)
    return job
