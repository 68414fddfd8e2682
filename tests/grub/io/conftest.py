import pytest


@pytest.fixture
def write(tmp_path):
    """Write text, byte for byte, and return the file's path."""

    def write(text, name="file.csv"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture(scope="session")
def edges_of():
    """A graph's edges as {(label, label): weight}, with each pair sorted."""
    return lambda graph: {
        tuple(sorted((graph.nodes[u], graph.nodes[v]))): w
        for u, v, w in zip(*graph.edges(), strict=True)
    }
