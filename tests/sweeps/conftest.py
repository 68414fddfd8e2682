import pytest

from tests.sweeps.harness import Lab, Server


@pytest.fixture
def lab(tmp_path):
    made = Lab(tmp_path / "lab")
    yield made
    made.close()


@pytest.fixture
def in_lab(lab, monkeypatch):
    """A lab that is this process's current folder, for planning without a subprocess."""
    monkeypatch.chdir(lab.folder)
    monkeypatch.syspath_prepend(lab.folder)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    return lab


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """A lab after one sweep on one worker, which nothing disturbed."""
    made = Lab(tmp_path_factory.mktemp("undisturbed"))
    made.output = made.run("workers=1", OMP_NUM_THREADS="8").output
    return made


@pytest.fixture
def mlflow_server(tmp_path):
    made = Server(tmp_path / "server")
    made.start()
    yield made
    made.stop()
