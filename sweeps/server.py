"""`grub-mlflow`: MLflow's UI on a local store, or a server that a cluster can write to."""

import argparse
import os
import socket
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sweeps.cluster.exits import Parser, guarded, tell

_LOOPBACK = "127.0.0.1"
_EVERY_INTERFACE = ("0.0.0.0", "::")
_EXPERIMENT = "grub-bandits"


def _parser() -> argparse.ArgumentParser:
    parser = Parser("grub-mlflow", description="Show or serve the results of sweeps with MLflow.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    ui, server = (
        commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        for name, run in (("ui", _ui), ("server", _server))
    )
    for command, run in ((ui, _ui), (server, _server)):
        command.set_defaults(run=run)
        command.add_argument("--port", type=int, default=5000, help="default: %(default)s")
    ui.add_argument(
        "--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, or ./mlflow.db"
    )
    add = server.add_argument
    add("--host", default=_LOOPBACK, help="the name or address to listen on; default: %(default)s")
    add(
        "--allow", action="append", default=[], metavar="NAME", help="another name that clients use"
    )
    add(
        "--store",
        type=Path,
        default=Path("mlflow-server"),
        metavar="DIR",
        help="default: %(default)s",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command until it is stopped, and return its exit code."""
    arguments = _parser().parse_args(argv)
    return guarded(lambda: arguments.run(arguments))


def _ui(arguments: argparse.Namespace) -> int:
    """Show the store of local sweeps, on loopback only."""
    from grub.errors import InputError
    from sweeps.options import DEFAULT_TRACKING_URI
    from sweeps.tracking import store

    uri = arguments.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_TRACKING_URI
    if store.is_remote(uri):
        tell(f"The results are on a server, which has its own UI: {uri}")
        return 0
    _check_port(_LOOPBACK, arguments.port)
    try:
        page = _page_of_runs(uri)
    except InputError as error:
        raise InputError(f"{error}; run a sweep in this folder, or give --tracking-uri") from None
    greeting = [f"MLflow's UI for {uri}: http://{_LOOPBACK}:{arguments.port}{page}"]
    # Sweeps that write to a database keep artifacts in plain folders, which the UI reads in place.
    return _serve(uri, _LOOPBACK, arguments.port, [], ["--no-serve-artifacts"], greeting)


def _server(arguments: argparse.Namespace) -> int:
    """Keep runs and artifacts for sweeps on other machines."""
    from sweeps.cluster.destination import is_loopback, own_addresses

    host, port, folder = arguments.host, arguments.port, arguments.store.absolute()
    address = _check_port(host, port)
    names = [host, address]
    if host in _EVERY_INTERFACE:
        names = [socket.gethostname(), *sorted(each for each in own_addresses() if "%" not in each)]
    names = [f"[{name}]" if ":" in name else name for name in [*arguments.allow, *names]]
    folder.mkdir(parents=True, exist_ok=True)
    # Not the store of local sweeps: their experiment keeps artifacts where no client can write.
    uri = f"sqlite:///{folder / 'mlflow.db'}"
    url = f"http://{names[0]}:{port}"
    greeting = [
        f"MLflow keeps runs and artifacts in {folder}. Its UI: {url}{_page_of_runs(uri, True)}",
        f"export MLFLOW_TRACKING_URI={url}",
        "It listens on loopback only. For other machines, give --host an address that they reach."
        if is_loopback(address)
        else "It has no login: whoever reaches this port can read, change and delete results.",
    ]
    artifacts = ["--serve-artifacts", f"--artifacts-destination={(folder / 'artifacts').as_uri()}"]
    return _serve(uri, address, port, names, artifacts, greeting)


def _check_port(host: str, port: int) -> str:
    """Return the address that `host` stands for, if a server can listen there."""
    from grub.errors import InputError
    from grub.settings import whole_number

    whole_number("--port", port, 1, 65535)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host or "(empty)", port), family=family) as probe:
            return probe.getsockname()[0]
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise InputError(
            f"cannot listen on {host}, port {port}: {reason}; choose a free --port on this machine"
        ) from None


def _page_of_runs(uri: str, create: bool = False) -> str:
    """Return the page to start on. MLflow's own first page is about traces of language models."""
    from sweeps.cluster.destination import answering
    from sweeps.tracking import store

    with answering(f"cannot open {uri}", "it must be an MLflow store"):
        found = store.open_client(uri, create=create).get_experiment_by_name(_EXPERIMENT)
    page = f"/{found.experiment_id}/runs" if found else ""
    return f"/#/experiments{page}?workflowType=machine_learning"


def _serve(
    uri: str, address: str, port: int, names: list[str], options: list[str], greeting: list[str]
) -> int:
    names = list(dict.fromkeys([*(name.lower() for name in names), "localhost", _LOOPBACK]))
    # Any port, for tunnels. In these patterns a bracket is written [[].
    hosts = [each for name in names for each in (name, f"{name.replace('[', '[[]')}:*")]
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.environ.pop("MLFLOW_SERVER_DISABLE_SECURITY_MIDDLEWARE", None)
    os.environ.update(
        MLFLOW_BACKEND_STORE_URI=uri,  # a password stays off the command line
        MLFLOW_SERVER_ALLOWED_HOSTS=",".join(hosts),
        MLFLOW_SERVER_CORS_ALLOWED_ORIGINS=",".join(f"http://{name}:{port}" for name in names),
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        MLFLOW_ENABLE_AI_GATEWAY="false",
    )
    threading.Thread(target=_greet, args=(address, port, greeting), daemon=True).start()
    from mlflow.cli import cli

    quiet = "--uvicorn-opts=--log-level warning --timeout-graceful-shutdown 3"
    words = ["server", f"--host={address}", f"--port={port}", "--workers=1", quiet, *options]
    cli.main(words, "mlflow", standalone_mode=False)
    return 0


def _greet(address: str, port: int, greeting: list[str]) -> None:
    while True:
        with suppress(OSError), socket.create_connection((address, port), 1):
            break
        time.sleep(0.2)
    for line in [*greeting, "Ctrl-C stops it."]:
        tell(line)


if __name__ == "__main__":
    sys.exit(main())
