"""Start a private Ray on loopback, or attach to a running cluster, and leave nothing behind."""

import hashlib
import logging
import os
import secrets
import site
import socket
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import psutil

import grub
import sweeps
from grub.errors import InputError
from sweeps.errors import SweepError
from sweeps.identity import LIBRARIES
from sweeps.plan import Plan

if TYPE_CHECKING:  # Ray reads its environment when it is imported, so it is imported late
    from sweeps.worker import Shipment

_THREADS = ["OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR"]
_WORKER_ENVIRONMENT = {f"{name}_NUM_THREADS": "1" for name in _THREADS} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    "TQDM_MININTERVAL": "5",  # a worker's progress reaches the terminal as whole lines
}
_OBJECT_STORE_BYTES = 256 * 2**20
_CONNECT_SECONDS = 5
_IMPATIENT = {  # by default Ray tries for minutes to reach a cluster that has gone
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_gcs_rpc_server_connect_timeout_s": "2",
    "RAY_py_gcs_connect_timeout_s": "5",
}


@dataclass(frozen=True)
class Session:
    """A connection to Ray."""

    scratch: Path
    is_local: bool

    @property
    def task_options(self) -> dict[str, Any]:
        """Options for every task. Local workers inherit the environment, and so start sooner."""
        return {} if self.is_local else {"runtime_env": {"env_vars": _WORKER_ENVIRONMENT}}

    def ship(self, plan: Plan) -> "Shipment":
        """Put the plan's files in Ray's object store."""
        import ray

        from sweeps.worker import Local, Shipment

        def put(file: Path, planned: str) -> ray.ObjectRef:
            content = file.read_bytes()
            if hashlib.sha256(content).hexdigest() != planned:
                raise SweepError(f"{file} changed while the sweep was starting; start it again")
            return ray.put(content)

        folders = plan.request.plugin_folders
        local = Local(self.scratch, folders, plan.plugins, str(Path.home()), Path.cwd())
        return Shipment(
            scratch=self.scratch.name,
            code={name: plan.provenance[name] for name in ("code", *LIBRARIES)},
            inputs={name: put(file, name.split("/")[0]) for name, file in plan.inputs.items()},
            plugins={name: put(f, plan.plugin_hashes[name]) for name, f in plan.plugins.items()},
            plugin_hashes=plan.plugin_hashes,
            time_limit=plan.request.options.time_limit,
            local=local if self.is_local else None,
        )


def is_job() -> bool:
    """Whether this process is the entrypoint of a Ray job."""
    return "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ


def check_address(address: str | None) -> None:
    """Refuse an address that a driver cannot attach to, sooner than Ray would."""
    if address is None or address == "auto":
        return
    if "://" in address:
        raise InputError(
            f"cannot attach to {address}: submit to it with `grub-cluster submit`, or use "
            "ray_address=auto on its head node, or ray_address=local for this machine"
        )
    try:
        parts = urlsplit(f"//{address}")
        socket.create_connection((parts.hostname, parts.port or 0), _CONNECT_SECONDS).close()
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach Ray at {address} (auto or host:port): {error}") from None


@contextmanager
def ray_session(plan: Plan, scratch: Path) -> Iterator[Session]:
    """Connect to the Ray that the plan names."""
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    address = plan.request.options.ray_address
    with _local(plan, scratch) if address is None else _attached(address, scratch):
        yield Session(scratch, is_local=address is None)


@contextmanager
def _local(plan: Plan, scratch: Path) -> Iterator[None]:
    os.environ.pop("RAY_ADDRESS", None)
    os.environ.update(
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # on Linux too, this binds Ray to loopback
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
    )
    # Ray probes cloud metadata addresses unless its home holds this file.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}\n")
    inherited = _WORKER_ENVIRONMENT | {
        "HOME": str(scratch),
        "PYTHONUSERBASE": site.getuserbase(),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),  # Numba
    }
    inputs = sum(file.stat().st_size for file in plan.inputs.values())
    others = set(psutil.Process().children(recursive=True))
    import ray

    try:
        # Ray puts the current folder on the workers' path, where a sweeps/ would hide ours.
        with _environment(inherited), chdir(scratch), _refusing("cannot start Ray"):
            ray.init(
                "local",
                num_cpus=plan.request.options.workers,
                include_dashboard=False,
                object_store_memory=_OBJECT_STORE_BYTES + inputs,
                logging_level=logging.ERROR,
                _temp_dir=str(scratch),
            )
        yield
    finally:
        started = set(psutil.Process().children(recursive=True)) - others
        ray.shutdown()
        for process in started:  # a worker inside compiled code outlives Ray's own shutdown
            with suppress(psutil.Error):
                process.kill()


@contextmanager
def _attached(address: str, scratch: Path) -> Iterator[None]:
    # A submitted job is on its cluster, and has shipped the code already.
    if not is_job():
        for name, value in _IMPATIENT.items():
            os.environ.setdefault(name, value)
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    from sweeps.worker import clean_node

    packages = [str(Path(package.__file__ or "").parent) for package in (grub, sweeps)]
    code = None if is_job() else {"py_modules": packages, "excludes": ["__pycache__"]}
    try:
        with _refusing(f"cannot attach to Ray at {address}"):
            ray.init(address, runtime_env=code, logging_level=logging.ERROR)
        yield
        clean = ray.remote(num_cpus=0, max_retries=0)(clean_node)
        nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"]]
        places = [NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes]
        tasks = [clean.options(scheduling_strategy=p).remote(scratch.name) for p in places]
        ray.wait(tasks, num_returns=len(tasks), timeout=10)
    finally:
        ray.shutdown()


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Ray raises many kinds here, plain Exception among them
        raise SweepError(f"{what}: {error}") from None


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
