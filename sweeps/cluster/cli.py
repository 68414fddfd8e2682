"""`grub-cluster`: submit a sweep to a Ray cluster, and follow, list, stop and fetch it."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sweeps.cluster.exits import Parser, guarded, plain, tell
from sweeps.offline import stay_local

_EXAMPLE = """example:
  export RAY_ADDRESS=http://head:8265 MLFLOW_TRACKING_URI=http://head:5000
  grub-cluster submit study=figure6 seeds=200 --detach
  grub-cluster status
  grub-cluster fetch"""
_JOB = "a job's id, or a sweep's out; default: "

Command = Callable[[argparse.Namespace], int]


def _parsers() -> tuple[Parser, dict[str, Parser]]:
    parser = Parser(
        "grub-cluster",
        description="Run sweeps on a Ray cluster, with the results in an MLflow server.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Command, *, needs_cluster: bool = True) -> Callable[..., object]:
        made = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        made.set_defaults(run=run)
        if needs_cluster:
            made.add_argument("--address", metavar="URL", help="default: RAY_ADDRESS")
        return made.add_argument

    add = command(submit)
    add("overrides", nargs="*", metavar="key=value", help="as for grub-sweep")
    add("--config-dir", type=Path, metavar="DIR", help="as for grub-sweep")
    add("--dry-run", action="store_true", help="print the plan and what it ships; contact nothing")
    add("--detach", action="store_true", help="print the job's id and return once it has started")
    add("--install", action="store_true", help="install your versions of the dependencies")
    add("--pip", action="append", default=[], metavar="NAME==VERSION", help="install this too")
    add("--cluster-tracking-uri", metavar="URL", help="MLflow's address, if the cluster's differs")
    add = command(status)
    add("job", nargs="?", metavar="JOB", help=_JOB + "all")
    add = command(logs)
    add("job", nargs="?", metavar="JOB", help=_JOB + "your newest")
    add("--no-follow", action="store_true", help="print what there is, and return")
    add = command(stop)
    add("job", nargs="?", metavar="JOB", help=_JOB + "your only running one")
    add("--tracking-uri", metavar="URL", help="default: MLFLOW_TRACKING_URI")
    add = command(fetch, needs_cluster=False)
    add("job", nargs="?", metavar="JOB", help=_JOB + "the last submitted. A run id works too")
    add("--out", type=Path, metavar="DIR", help="default: the sweep's out")
    add("--tracking-uri", metavar="URL", help="default: MLFLOW_TRACKING_URI")
    add("--experiment", metavar="NAME", help="default: look in all")
    return parser, commands.choices


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser, commands = _parsers()
    if words and words[0] in commands:  # only a parser without subcommands mixes flags and values
        arguments = commands[words[0]].parse_intermixed_args(words[1:])
    else:
        arguments = parser.parse_args(words)
    stay_local()
    return guarded(lambda: arguments.run(arguments))


@contextmanager
def _detaching(job: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print(file=sys.stderr)
        tell(f"The job goes on. `grub-cluster stop {job}` stops it.")
        raise


def submit(arguments: argparse.Namespace) -> int:
    """Check a sweep, ship it to the cluster, and follow it."""
    from sweeps import preview
    from sweeps.cluster import destination, submission, watch
    from sweeps.cluster.client import Cluster
    from sweeps.compose import compose_request
    from sweeps.plan import make_plan

    packages = submission.packages_to_install(arguments.install, arguments.pip)
    request = compose_request(arguments.overrides, arguments.config_dir)
    if arguments.dry_run:
        plan = make_plan(request)
        print(preview.describe(plan), submission.describe(plan, packages), sep="\n\n")
        return 0
    uri = request.options.tracking_uri
    cluster_uri = arguments.cluster_tracking_uri or uri
    destination.check_is_server(uri)
    destination.check_is_server(cluster_uri)
    # Before the files are read, which can take minutes. Nothing is sent until they have been.
    cluster = Cluster(arguments.address or request.options.ray_address)
    cluster.check_versions()
    if not arguments.cluster_tracking_uri:
        destination.check_is_shared(uri, cluster.address)
    job = submission.submit(make_plan(request), cluster, cluster_uri, packages)
    with _detaching(job):
        if packages:
            tell("Installing packages on the cluster, which can take minutes the first time.")
        if (code := watch.wait_for_start(cluster, job)) is not None:
            return code
        if destination.needs_this_machine(cluster_uri, cluster.address):
            tell(
                "The MLflow server is on this machine. If it is off when the job ends, "
                "submit again to bring it up to date."
            )
        if arguments.detach:
            print(job)
            return 0
        tell(f"The job {job} has started. Ctrl-C leaves it running.")
        return watch.follow(cluster, job, skip_set_up=True)


def status(arguments: argparse.Namespace) -> int:
    """List the cluster's jobs, with the progress of those that are running."""
    from sweeps.cluster import watch
    from sweeps.cluster.client import Cluster

    watch.print_status(Cluster(arguments.address), arguments.job)
    return 0


def logs(arguments: argparse.Namespace) -> int:
    """Print a job's log, follow it to the end, and exit as the job did."""
    from sweeps.cluster import watch
    from sweeps.cluster.client import Cluster

    cluster = Cluster(arguments.address)
    job = cluster.find(arguments.job).id
    with _detaching(job):
        return watch.follow(cluster, job, wait=not arguments.no_follow)


def stop(arguments: argparse.Namespace) -> int:
    """Stop a job, and mark its open runs as killed."""
    from sweeps.cluster import results, watch
    from sweeps.cluster.client import Cluster

    job = watch.stop(Cluster(arguments.address), arguments.job)
    print(f"The job {job.id} has {job.status.value.lower()}.", flush=True)
    if uri := arguments.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI"):
        results.close_runs(uri, job.id)
    return 0


def fetch(arguments: argparse.Namespace) -> int:
    """Copy a sweep's results from MLflow to a folder. It needs no cluster."""
    from sweeps.cluster import results

    told = results.fetch(arguments.tracking_uri, arguments.job, arguments.experiment, arguments.out)
    print(*map(plain, told.split("\n")), sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
