"""`grub-mlflow`: MLflow's UI on a local store, or a server that a cluster can write to.

Either is MLflow's own application in this one process, which `mlflow server` would load twice.
"""

import argparse
import logging
import os
import signal
import socket
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from sweeps.cluster.exits import Parser, guarded, tell
from sweeps.offline import stay_local

_LOOPBACK = "127.0.0.1"
_EVERY_INTERFACE = ("0.0.0.0", "::")
_EXPERIMENT = "grub-bandits"
# Until a browser has these settings, MLflow opens on traces of language models, and on a chat.
_FIRST_VISIT = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
</script>"""


def _parser() -> argparse.ArgumentParser:
    parser = Parser("grub-mlflow", description="Show or serve the results of sweeps with MLflow.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    adders = []
    for name, run in (("ui", _ui), ("server", _server)):
        command = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        command.add_argument("--port", type=int, default=5000, help="default: %(default)s")
        adders.append(command.add_argument)
    add_to_ui, add = adders
    add_to_ui("--tracking-uri", metavar="URI", help="default: MLFLOW_TRACKING_URI, or ./mlflow.db")
    add("--host", default=_LOOPBACK, help="the name or address to listen on; default: %(default)s")
    add("--allow", action="append", default=[], metavar="NAME", help="another name of this machine")
    add("--store", type=Path, default="mlflow-server", metavar="DIR", help="default: %(default)s")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command until it is stopped, and return its exit code."""
    arguments = _parser().parse_args(argv)
    stay_local()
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
    listener = _listen(_LOOPBACK, arguments.port)
    try:
        page = _page_of_runs(uri)
    except InputError as error:
        raise InputError(f"{error}; run a sweep in this folder, or give --tracking-uri") from None
    # Sweeps that write to a database keep artifacts in plain folders, which the UI reads in place.
    application = _application(uri, [], arguments.port, artifacts=None)
    tell(f"MLflow's UI for {uri} is at http://{_LOOPBACK}:{arguments.port}{page}")
    return _serve(application, listener)


def _server(arguments: argparse.Namespace) -> int:
    """Keep runs and artifacts for sweeps on other machines."""
    from sweeps.cluster.destination import is_loopback, own_addresses

    host, port, folder = arguments.host, arguments.port, arguments.store.absolute()
    listener = _listen(host, port)
    address = listener.getsockname()[0]
    names = [host, address]
    if host in _EVERY_INTERFACE:
        names = [socket.gethostname(), *sorted(each for each in own_addresses() if "%" not in each)]
    names = [f"[{name}]" if ":" in name else name for name in [*arguments.allow, *names]]
    folder.mkdir(parents=True, exist_ok=True)
    # Not the store of local sweeps: their experiment keeps artifacts where no client can write.
    uri = f"sqlite:///{folder / 'mlflow.db'}"
    url, page = f"http://{names[0]}:{port}", _page_of_runs(uri, create=True)
    application = _application(uri, names, port, artifacts=folder / "artifacts")
    tell(f"MLflow keeps runs and artifacts in {folder}, and its UI is at {url}{page}")
    tell(f"export MLFLOW_TRACKING_URI={url}")
    if is_loopback(address) and host not in _EVERY_INTERFACE:
        tell("It listens on loopback only. For other machines, give --host an address they reach.")
    else:
        tell("It has no login: whoever reaches this port can read, change and delete results.")
    return _serve(application, listener)


def _listen(host: str, port: int) -> socket.socket:
    from grub.errors import InputError
    from grub.settings import whole_number

    whole_number("--port", port, 1, 65535)
    if not host:  # a socket would take it for every interface
        raise InputError("--host is empty; give a name or an address of this machine")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise InputError(
            f"cannot listen on {host}, port {port}: {reason}; choose a free --port on this machine"
        ) from None


def _page_of_runs(uri: str, *, create: bool = False) -> str:
    from sweeps.cluster.destination import answering
    from sweeps.tracking import store

    with answering(f"cannot open {uri}", "it must be an MLflow store"):
        found = store.open_client(uri, create=create).get_experiment_by_name(_EXPERIMENT)
    return f"/#/experiments/{found.experiment_id}/runs" if found else "/#/experiments"


def _application(uri: str, names: list[str], port: int, artifacts: Path | None) -> Any:
    """Return MLflow's application, which answers only to loopback and to `names`."""
    names = list(dict.fromkeys([*(name.lower() for name in names), "localhost", _LOOPBACK]))
    # Any port, for tunnels. In these patterns a bracket is written [[].
    hosts = [each for name in names for each in (name, f"{name.replace('[', '[[]')}:*")]
    root = "mlflow-artifacts:/" if artifacts else str(Path("mlruns").absolute())
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.environ.update(
        MLFLOW_SERVER_DISABLE_SECURITY_MIDDLEWARE="false",
        MLFLOW_SERVER_ALLOWED_HOSTS=",".join(hosts),
        MLFLOW_SERVER_CORS_ALLOWED_ORIGINS=",".join(f"http://{name}:{port}" for name in names),
        MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false",
        MLFLOW_ENABLE_AI_GATEWAY="false",
        # What `mlflow server` hands to its workers
        _MLFLOW_SERVER_FILE_STORE=uri,
        _MLFLOW_SERVER_REGISTRY_STORE=uri,
        _MLFLOW_SERVER_ARTIFACT_ROOT=root,
        _MLFLOW_SERVER_SERVE_ARTIFACTS=str(bool(artifacts)).lower(),
        _MLFLOW_SERVER_ARTIFACT_DESTINATION=artifacts.as_uri() if artifacts else root,
        _MLFLOW_SGI_NAME="uvicorn",
    )
    # There is no login, and requests that race to import its plug-in fail.
    sys.modules["mlflow.server.auth"] = None  # type: ignore[assignment]
    with warnings.catch_warnings(action="ignore"):  # of MLflow's own imports
        from mlflow.server import app, handlers
        from mlflow.server.assistant.api import assistant_router
        from mlflow.server.fastapi_app import create_fastapi_app

    assistant_router.routes.clear()  # it looks for language models, and sends them the runs
    # The UI asks for a presigned link before it reads any artifact, and does well without one.
    logging.getLogger(handlers.__name__).addFilter(lambda log: "Presigned" not in log.getMessage())
    handlers.initialize_backend_stores(uri, uri, root)
    index = Path(str(app.static_folder), "index.html").read_text()
    app.view_functions["serve"] = lambda: index.replace("<script", f"{_FIRST_VISIT}<script", 1)
    return create_fastapi_app(app)


def _serve(application: Any, listener: socket.socket) -> int:
    import uvicorn

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The lifespan only looks after MLflow's assistant and its containers.
    config = uvicorn.Config(
        application, lifespan="off", log_level="warning", timeout_graceful_shutdown=3
    )
    with suppress(KeyboardInterrupt):
        tell("Ctrl-C stops it.")
        uvicorn.Server(config).run([listener])
    return 0


if __name__ == "__main__":
    sys.exit(main())
