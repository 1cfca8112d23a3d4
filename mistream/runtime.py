"""The one place that imports onnxruntime: picks the device, and loads and runs graphs."""

import contextlib
import ctypes
import io
import os
import sys
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mistream.config import Device
from mistream.errors import UsageError

# onnxruntime reports usage to Microsoft and stores a device id unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

VERSION: str = onnxruntime.__version__
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
PROVIDERS = {"cpu": _CPU, "cuda": _CUDA}
_FATAL_ONLY = 4  # Its log lines repeat what its exceptions say.
_MOST_THREADS = 4  # by default. The stateful analyzers run on one thread, so more gain little.
_INSTALL = "install mistream with its `cuda` extra, which needs a driver for CUDA 13"
_TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(int32)": np.int32, "tensor(bool)": np.bool_}


class _NoCudaError(Exception):
    """Says why CUDA cannot be used, and the cure."""


class Graph:
    def __init__(self, session: onnxruntime.InferenceSession, device: str) -> None:
        self._session = session
        self._outputs = [output.name for output in session.get_outputs()]
        self.device = device

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """All the outputs, in the graph's order."""
        outputs: list[NDArray[Any]] = self._session.run(self._outputs, inputs)
        return outputs

    def zeros(self, name: str) -> NDArray[Any]:
        """Zeros for the input of this name, with each free dimension 1."""
        found = next(given for given in self._session.get_inputs() if given.name == name)
        return np.zeros([size if isinstance(size, int) else 1 for size in found.shape], _TYPES[found.type])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _find_driver() -> None:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        raise _NoCudaError("no NVIDIA driver was found; install one") from None


class Runtime:
    def __init__(self, device: Device = "auto", threads: int | None = None) -> None:
        onnxruntime.set_default_logger_severity(_FATAL_ONLY)
        self.device = device
        self.threads = threads or min(_cores(), _MOST_THREADS)
        self.placements: dict[str, str] = {}  # where each loaded file really runs
        self.no_cuda: str | None = None  # why `auto` settled for the CPU

    def load(self, cpu: str | PathLike[str], cuda: str | PathLike[str] | None = None) -> Graph:
        """Loads the file `cuda`, a float form of the graph, if there is one and the device allows; else `cpu`."""
        if cuda is not None and self.device != "cpu" and self.no_cuda is None:
            try:
                return self._on_cuda(cuda)
            except _NoCudaError as cause:
                if self.device == "cuda":
                    raise UsageError(f"cannot use CUDA: {cause}, or pass --device cpu") from None
                self.no_cuda = str(cause)
        try:
            session = self._session(cpu, _CPU)
        except Exception as error:  # onnxruntime's exceptions have no base class of their own.
            raise UsageError(f"{cpu}: onnxruntime cannot load this graph: {error}") from None
        self.placements[os.fspath(cpu)] = "cpu"
        return Graph(session, "cpu")

    def _session(self, path: str | PathLike[str], provider: object) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A turn is too small to share out; threads take whole turns instead.
        options.log_severity_level = _FATAL_ONLY
        options.enable_mem_pattern = False  # It keeps a plan for every shape it meets.
        return onnxruntime.InferenceSession(os.fspath(path), options, [provider], enable_fallback=False)

    def _on_cuda(self, path: str | PathLike[str]) -> Graph:
        """The provider is listed even with no GPU, and a session drops it silently, so only a real run is proof."""
        if _CUDA not in onnxruntime.get_available_providers():
            raise _NoCudaError(f"this onnxruntime has no CUDA provider; uninstall `onnxruntime` and {_INSTALL}")
        _find_driver()
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                onnxruntime.preload_dlls()
                session = self._session(path, (_CUDA, {"use_tf32": "0"}))
            graph = Graph(session, "cuda")
            graph.run({given.name: graph.zeros(given.name) for given in session.get_inputs()})
        except Exception as error:
            cause = " ".join(str(error).split())[:300]
            raise _NoCudaError(f"the CUDA provider failed ({cause}); check `nvidia-smi` and {_INSTALL}") from None
        if _CUDA not in session.get_providers():
            raise _NoCudaError(f"the CUDA provider could not load its libraries; {_INSTALL}")
        self.placements[os.fspath(path)] = "cuda"
        return graph
