import pytest

from mistream import Engine
from mistream.runtime import PROVIDERS, cuda
from mistream.runtime.graph import open_session


@pytest.fixture(scope="session")
def has_cuda():
    return "cuda" in Engine().runtime.placements.values()


@pytest.fixture
def stand_in(monkeypatch):
    """Sends what is meant for CUDA to the CPU's provider: the same files, buckets and bound buffers, but no capture."""
    monkeypatch.setattr(cuda, "_DEVICE", "cpu")
    monkeypatch.setattr(cuda, "_find_driver", lambda: None)
    monkeypatch.setattr(cuda, "_session", lambda path, switch, capture=False: open_session(path, PROVIDERS["cpu"]))
    monkeypatch.setattr("mistream.runtime.buckets._ROWS", (1, 3))


@pytest.fixture(params=["stand-in", "gpu"])
def on_cuda(request, has_cuda):
    if request.param == "stand-in":
        request.getfixturevalue("stand_in")
    elif not has_cuda:
        pytest.skip("no working GPU")
    return Engine(device="cuda")
