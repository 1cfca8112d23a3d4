"""The one package that imports onnxruntime: picks the device, and loads graphs on it."""

import os
from collections.abc import Sequence

from mistream.config import Device
from mistream.errors import UsageError

# onnxruntime reports usage to Microsoft and stores a device id unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from mistream.runtime import cuda as gpu
from mistream.runtime.graph import PROVIDERS, VERSION, File, Graph, open_session

__all__ = ["PROVIDERS", "VERSION", "Graph", "Runtime"]

_MOST_THREADS = 4  # by default. The stateful analyzers run on one thread, so more gain little.


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Runtime:
    def __init__(self, device: Device = "auto", threads: int | None = None) -> None:
        self.device = device
        self.threads = threads or min(_cores(), _MOST_THREADS)
        self.graphs: dict[str, Graph] = {}  # by the file that was really loaded
        self.no_cuda: str | None = None  # why `auto` settled for the CPU

    @property
    def placements(self) -> dict[str, str]:
        """Where each loaded file really runs."""
        return {path: graph.device for path, graph in self.graphs.items()}

    def load(
        self, cpu: File, cuda: File | None = None, *, half: File | None = None, buckets: Sequence[int] = ()
    ) -> Graph:
        """Loads the file `cuda`, a float form of the graph, if there is one and the device allows; else `cpu`.

        `half` and `buckets` are for a bundle's encoder: its float16 form, and the lengths that both take ids padded to.
        """
        if cuda is not None and self.device != "cpu" and self.no_cuda is None:
            try:
                return self._kept(*gpu.load_bucketed(cuda, half, buckets) if buckets else (cuda, gpu.load(cuda)))
            except gpu.NoCudaError as cause:
                if self.device == "cuda":
                    raise UsageError(f"cannot use CUDA: {cause}, or pass --device cpu") from None
                self.no_cuda = str(cause)
        try:
            return self._kept(cpu, Graph(open_session(cpu, PROVIDERS["cpu"]), "cpu"))
        except Exception as error:  # onnxruntime's exceptions have no base class of their own.
            raise UsageError(f"{cpu}: onnxruntime cannot load this graph: {error}") from None

    def _kept(self, path: File, graph: Graph) -> Graph:
        self.graphs[os.fspath(path)] = graph
        return graph
