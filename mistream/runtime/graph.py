"""A loaded ONNX graph."""

import os
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

File = str | PathLike[str]
PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
VERSION: str = onnxruntime.__version__
_FATAL_ONLY = 4  # Its log lines repeat what its exceptions say.
_TYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(int32)": np.int32, "tensor(bool)": np.bool_}


def open_session(path: File, provider: object, *switches: str) -> onnxruntime.InferenceSession:
    """`switches` are the session's configuration keys to turn on."""
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A turn is too small to share out; threads take whole turns instead.
    options.log_severity_level = _FATAL_ONLY
    options.enable_mem_pattern = False  # It keeps a plan for every shape it meets.
    for switch in switches:
        options.add_session_config_entry(f"session.{switch}", "1")
    return onnxruntime.InferenceSession(os.fspath(path), options, [provider], enable_fallback=False)


class Graph:
    buckets: tuple[int, ...] = ()  # If there are any, `ids` must be padded with -1 to one of these lengths.
    most_rows: int | None = None  # in one call

    def __init__(self, session: onnxruntime.InferenceSession, device: str, detail: str = "") -> None:
        self._session = session
        self._outputs = [output.name for output in session.get_outputs()]
        self.device = device
        self.detail = detail  # how it runs there

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """All the outputs, in the graph's order."""
        outputs: list[NDArray[Any]] = self._session.run(self._outputs, inputs)
        return outputs

    def zeros(self, name: str) -> NDArray[Any]:
        """Zeros for the input of this name, with each free dimension 1."""
        found = next(given for given in self._session.get_inputs() if given.name == name)
        return np.zeros([size if isinstance(size, int) else 1 for size in found.shape], _TYPES[found.type])

    def trial_inputs(self) -> dict[str, NDArray[Any]]:
        return {given.name: self.zeros(given.name) for given in self._session.get_inputs()}
