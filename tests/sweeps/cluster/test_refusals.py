"""What `grub-cluster submit` refuses, against stand-in servers on loopback."""

import json
import os
import platform
import socket
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata

import pytest

from grub.errors import InputError
from sweeps.cluster import client, destination
from sweeps.cluster.cli import main
from tests.sweeps.harness import GRID

RAY, PYTHON = metadata.version("ray"), platform.python_version()
NO_SUCH = 404, {"error_code": "RESOURCE_DOES_NOT_EXIST", "message": "none"}


@pytest.fixture
def serve():
    """Start a server that answers from {end of path: (status, JSON)} and notes what is sent."""
    with ExitStack() as stack:

        def start(answers):
            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    path = self.path.partition("?")[0]
                    found = (answer for end, answer in answers.items() if path.endswith(end))
                    status, body = next(found, (404, {}))
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(json.dumps(body).encode())

                def do_POST(self):
                    start.writes.append(self.path)
                    self.do_GET()

                do_PUT = do_POST

                def log_message(self, *_):
                    pass

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}"

        start.writes = []
        yield start


def dashboard(ray=RAY, python=PYTHON):
    return {
        "/api/version": (200, {"ray_version": ray}),
        "/cluster_metadata": (200, {"data": {"rayVersion": ray, "pythonVersion": python}}),
        "/api/jobs/": (200, []),
    }


def experiment(location="mlflow-artifacts:/1", created=1):
    found = {"experiment_id": "1", "artifact_location": location, "creation_time": created}
    answer = 200, {"experiment": found | {"name": "grub-bandits", "lifecycle_stage": "active"}}
    return {"/get-by-name": answer, "/experiments/get": answer, "/artifacts": (200, {})}


@pytest.fixture
def refusal(in_lab, serve, capsys, monkeypatch):
    """Run a command that must be refused, having written to no server, and return its line."""
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(client._Client, "patience", 60)
    os.environ.pop("RAY_API_SERVER_ADDRESS", None)
    monkeypatch.setattr(  # Ray reads its token once for a process, so none is read here
        "ray.dashboard.modules.dashboard_sdk.get_auth_headers_if_auth_enabled", lambda _: {}
    )

    def run(*words, ray=None, mlflow=None):
        os.environ["RAY_ADDRESS"] = serve(dashboard()) if ray is None else ray
        os.environ["MLFLOW_TRACKING_URI"] = serve(experiment()) if mlflow is None else mlflow
        assert main(words or ["submit", *GRID]) == 2
        out, err = capsys.readouterr()
        (line,) = (out + err).splitlines()
        assert not serve.writes and "hunter2" not in line
        return line

    return run


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://ann:hunter2@127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize("uri", ["", "sqlite:///a.db", "postgresql://ann:hunter2@localhost/db"])
def test_a_database_would_strand_the_results(refusal, uri):
    line = refusal(mlflow=uri)
    assert "stranded" in line and "make server" in line


def test_a_server_without_artifacts_is_refused_before_an_experiment_is_made(refusal, serve):
    uri = serve({"/get-by-name": NO_SUCH, "/artifacts": (503, {})})
    assert "does not serve artifacts" in refusal(mlflow=uri)


def test_an_experiment_with_a_local_artifact_path_is_refused(refusal, serve):
    assert "experiment=<a new name>" in refusal(mlflow=serve(experiment("/srv/mlruns/1")))


def test_servers_that_are_down(refusal, closed_port):
    assert "cannot reach the cluster" in refusal(ray=closed_port)
    assert "cannot reach the cluster" in refusal("status", ray=closed_port)
    assert "cannot use the MLflow server" in refusal(mlflow=closed_port)
    assert "cannot fetch" in refusal("fetch", mlflow=closed_port)


def test_a_cluster_that_never_answers(refusal, monkeypatch):
    monkeypatch.setattr(client._Client, "patience", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "timed out" in refusal(ray=f"http://127.0.0.1:{silent.getsockname()[1]}")


@pytest.mark.parametrize(
    "address", ["", "auto", "localhost:6379", "ray://localhost:1", "http://:x"]
)
def test_an_address_that_is_no_dashboard(refusal, address):
    assert "http://head:8265" in refusal(ray=address)


def test_another_kind_of_server(refusal, serve):
    assert "does not answer as Ray's dashboard" in refusal(ray=serve({}))


@pytest.mark.parametrize(("status", "said"), [(401, "no token"), (403, "refused the token")])
def test_tokens(refusal, serve, status, said):
    assert said in refusal(ray=serve({"/api/version": (status, {})}))


@pytest.mark.parametrize("other", [{"ray": "2.40.0"}, {"python": "3.9.1"}])
def test_other_versions(refusal, serve, other):
    line = refusal(ray=serve(dashboard(**other)))
    assert all(version in line for version in (RAY, PYTHON, *other.values()))


def test_a_bad_plan_or_package(refusal):
    assert "zeta" in refusal("submit", *GRID, "zeta=-1")
    assert "sigma" in refusal("submit", *GRID, "sigmaa=1")
    assert "--pip" in refusal("submit", "--pip", "a @ https://ann:hunter2@localhost/a.whl")


def test_no_such_job(refusal):
    assert "no job or sweep 'a'" in refusal("logs", "a")
    assert "none is running" in refusal("stop")


def test_the_head_node_tells_another_server_from_the_submitters(refusal, serve):
    os.environ["MLFLOW_TRACKING_URI"] = serve(experiment(created=2))
    destination.check_from_head("1", 2)
    with pytest.raises(InputError, match="another MLflow server"):
        destination.check_from_head("1", 1)
