"""Loads graphs on CUDA, and proves that they run there: the provider is listed even with no GPU."""

import contextlib
import ctypes
import io
import re
import sys
from collections.abc import Iterator, Sequence

import onnxruntime

from mistream.runtime.buckets import BucketedGraph
from mistream.runtime.graph import PROVIDERS, File, Graph, open_session

_DEVICE = "cuda"
_INSTALL = "install mistream with its `cuda` extra, which needs a driver for CUDA 13"
_TOLERANCE = 0.02  # on a token's outputs, which are of the order of 1
# onnxruntime gives the cause amid C++ signatures and source paths.
_FAILURE = re.compile(r"\b[A-Z]+ failure \d+: [^;]*[^; ]|Failed to allocate memory")


class NoCudaError(Exception):
    """Says why CUDA cannot be used, and the cure."""


def _find_driver() -> None:
    if PROVIDERS[_DEVICE] not in onnxruntime.get_available_providers():
        raise NoCudaError(f"this onnxruntime has no CUDA provider; uninstall `onnxruntime` and {_INSTALL}")
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        raise NoCudaError("no NVIDIA driver was found; install one") from None


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except NoCudaError:
        raise
    except Exception as error:  # onnxruntime's exceptions have no base class of their own.
        message = " ".join(str(error).split())
        cause = found[0] if (found := _FAILURE.search(message)) else message[-300:]
        raise NoCudaError(f"the CUDA provider failed ({cause}); check `nvidia-smi` and {_INSTALL}") from None


def _session(path: File, switch: str, capture: bool = False) -> onnxruntime.InferenceSession:
    with contextlib.redirect_stdout(io.StringIO()):
        onnxruntime.preload_dlls()
        options = {"use_tf32": "0", "enable_cuda_graph": str(int(capture))}
        session = open_session(path, (PROVIDERS[_DEVICE], options), switch)
    if PROVIDERS[_DEVICE] not in session.get_providers():  # A session drops the provider silently.
        raise NoCudaError(f"the CUDA provider could not load its libraries; {_INSTALL}")
    return session


def load(path: File) -> Graph:
    """Any graph, in shapes of any size. Its detail names the operators that CUDA left to the CPU."""
    _find_driver()
    with _explained():
        session = _session(path, "record_ep_graph_assignment_info")
        left = {
            node.op_type
            for part in session.get_provider_graph_assignment_info()
            if part.ep_name != PROVIDERS[_DEVICE]
            for node in part.get_nodes()
        }
        graph = Graph(session, _DEVICE, f"but {', '.join(sorted(left))} on the CPU" if left else "every node")
        graph.run(graph.trial_inputs())
    return graph


def load_bucketed(path: File, half: File | None, buckets: Sequence[int]) -> tuple[File, Graph]:
    """The fastest form of an encoder that runs wholly on this GPU and agrees with its float graph on the CPU."""
    _find_driver()
    with _explained():
        reference = Graph(open_session(path, PROVIDERS["cpu"]), "cpu")

    def attempt(file: File, capture: bool) -> tuple[File, Graph]:
        with _explained():
            detail = "every node, as CUDA graphs" if capture else "every node"
            graph = BucketedGraph(_session(file, "disable_cpu_ep_fallback", capture), _DEVICE, buckets, detail)
            if not graph.agrees_with(reference, _TOLERANCE):
                raise NoCudaError("the GPU's results differ from the CPU's; update the NVIDIA driver")
        return file, graph

    for file in filter(None, [half, path]):
        with contextlib.suppress(NoCudaError):
            return attempt(file, capture=True)
    return attempt(path, capture=False)
