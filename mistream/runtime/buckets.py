"""Runs an encoder in a few fixed shapes, with its buffers bound on the device, so that CUDA can replay each shape."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from mistream.runtime.graph import Graph

_ROWS = (1, 8, 64)  # a live turn, what waits at a server, and a file's
_WARM_UPS = 3  # onnxruntime allocates in the first runs of a shape, and captures it after them.
# onnxruntime keeps captured graphs by thread, and while it captures one, CUDA refuses other threads' copies.
# So all the engines of a process share one thread.
_THREAD = ThreadPoolExecutor(1)


class _Shape:
    """One shape's buffers, whose addresses a captured graph keeps."""

    def __init__(self, session: onnxruntime.InferenceSession, device: str, number: int, rows: int, length: int) -> None:
        self._session = session
        self._staged = {"ids": np.zeros((rows, length), np.int64), "client": np.zeros(rows, np.int64)}
        self._binding = session.io_binding()
        self._inputs = {}
        for name, array in self._staged.items():
            self._inputs[name] = onnxruntime.OrtValue.ortvalue_from_numpy(array.copy(), device)
            self._binding.bind_ortvalue_input(name, self._inputs[name])
        (output,) = session.get_outputs()
        shape = [rows, length, output.shape[2]]
        self._output = onnxruntime.OrtValue.ortvalue_from_shape_and_type(shape, np.float32, device)
        self._binding.bind_ortvalue_output(output.name, self._output)
        self._options = onnxruntime.RunOptions()
        self._options.add_run_config_entry("gpu_graph_id", str(number))
        for _ in range(_WARM_UPS):
            self.run(self._staged)

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> NDArray[np.float32]:
        count = len(inputs["ids"])
        for name, staged in self._staged.items():
            staged[:count] = inputs[name]
            self._inputs[name].update_inplace(staged)
        self._binding.synchronize_inputs()
        self._session.run_with_iobinding(self._binding, self._options)
        self._binding.synchronize_outputs()
        output: NDArray[np.float32] = np.require(self._output.numpy(), requirements="OWNDATA")
        return output[:count]


class BucketedGraph(Graph):
    def __init__(self, session: onnxruntime.InferenceSession, device: str, buckets: Sequence[int], detail: str) -> None:
        super().__init__(session, device, detail)
        self.buckets, self.most_rows = tuple(sorted(buckets)), _ROWS[-1]
        sizes = [(rows, length) for length in self.buckets[::-1] for rows in _ROWS[::-1]]
        self._shapes = {
            size: _THREAD.submit(_Shape, session, device, number, *size).result()
            for number, size in enumerate(sizes, 1)
        }

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        count, length = inputs["ids"].shape
        rows = min(rows for rows in _ROWS if rows >= count)
        return [_THREAD.submit(self._shapes[rows, length].run, inputs).result()]

    def agrees_with(self, reference: Graph, tolerance: float) -> bool:
        """Whether every shape, on padded ids that it was not captured with, gives what the reference does unpadded."""
        dice = np.random.default_rng(0)
        for length in self.buckets:
            ids, client = dice.integers(2000, size=(1, length * 3 // 4)), np.ones(1, np.int64)
            (expected,) = reference.run({"ids": ids, "client": client})
            padded = np.pad(ids, [(0, 0), (0, length - ids.size)], constant_values=-1)
            for rows in _ROWS:
                (found,) = self.run({"ids": padded.repeat(rows, 0), "client": client.repeat(rows)})
                if not np.allclose(found[:, : ids.size], expected, rtol=0, atol=tolerance):
                    return False
        return True
