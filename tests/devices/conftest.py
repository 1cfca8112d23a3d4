import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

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


class Call(NamedTuple):
    thread: int
    capturing: bool
    name: str


@pytest.fixture(scope="session")
def idle_libraries(tmp_path_factory):
    """A folder in which idle_gpu.c answers to the name of each of NVIDIA's libraries."""
    provider = Path(find_spec("onnxruntime").origin).parent / "capi" / "libonnxruntime_providers_cuda.so"
    if not (provider.exists() and shutil.which("gcc")):
        pytest.skip("needs gcc, and onnxruntime-gpu for Linux")
    folder, source = tmp_path_factory.mktemp("idle-gpu"), Path(__file__).with_name("idle_gpu.c")
    imports = subprocess.check_output(["nm", "--dynamic", "--undefined-only", provider], text=True)
    looked_up = re.findall(rb"(cudnn[A-Z]\w+)\0", provider.read_bytes())
    names = {*re.findall(r" (_*cu\w+)", imports), *map(bytes.decode, looked_up)}
    stubs = [f'__attribute__((weak)) int {name}(void) {{ return called("{name}"); }}' for name in names]
    (folder / "stubs.c").write_text("\n".join(["int called(const char *);", *stubs]))
    subprocess.run(["gcc", "-shared", "-fPIC", source, "stubs.c", "-o", "libcuda.so.1"], cwd=folder, check=True)
    for name in ("cudart.so.13", "cublas.so.13", "cublasLt.so.13", "curand.so.10", "cudnn.so.9", "cudnn.so"):
        (folder / f"lib{name}").symlink_to("libcuda.so.1")
    return folder


@pytest.fixture
def on_idle_gpu(idle_libraries, tmp_path):
    """Runs a program on that GPU, and gives what it printed and the calls that it made."""

    def run(program, refusing="", checked=False):
        log = tmp_path / "calls"
        log.write_text("")
        opening = [
            "import onnxruntime; onnxruntime.preload_dlls = lambda: None",  # It would load the real libraries.
            "from mistream import Engine, Turn; from mistream.runtime import cuda",
            "" if checked else "cuda._TOLERANCE = 1e9",
        ]
        own = {"LD_LIBRARY_PATH": str(idle_libraries), "IDLE_GPU_LOG": str(log), "IDLE_GPU_REFUSES": refusing}
        command = [sys.executable, "-c", "\n".join([*opening, program])]
        printed = subprocess.check_output(command, env=os.environ | own, text=True)
        lines = map(str.split, log.read_text().splitlines())
        return printed, [Call(int(thread), capturing == "1", name) for thread, capturing, name in lines]

    return run
