"""Where the time goes: inside the ONNX graphs or around them, and the small heads on either device."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from numpy.typing import NDArray

from benchmarks.timing import Figures, median_seconds, seconds
from benchmarks.turns import Records, as_lines
from mistream import Engine
from mistream.bundle import open_bundle
from mistream.runtime import Runtime
from mistream.wire import decode_record, encode_events

Inputs = Mapping[str, NDArray[Any]]


def _share_outside(device: str, work: Callable[[Engine], object]) -> float:
    engine, inside = Engine(device=device, threads=1), 0.0

    def timed(run: Callable[[Inputs], object], inputs: Inputs) -> object:
        nonlocal inside
        start = time.perf_counter()
        outputs = run(inputs)
        inside += time.perf_counter() - start
        return outputs

    for graph in engine.runtime.graphs.values():
        vars(graph)["run"] = partial(timed, graph.run)
    whole = seconds(partial(work, engine))
    return 1 - inside / whole


def outside_graphs(live: Records, archive: Records, device: str) -> Figures:
    """From JSON lines to JSON lines, in one process."""
    lines, file = as_lines(live), as_lines(archive)
    singly = _share_outside(device, lambda engine: [encode_events(engine.feed(decode_record(at, 1))) for at in lines])
    whole = _share_outside(device, lambda engine: encode_events([*engine.run(decode_record(at, 1) for at in file)]))
    yield "Time outside the ONNX graphs: a turn at a time; a file", f"{singly:.0%}; {whole:.0%}"


def heads_by_device() -> Figures:
    bundle = open_bundle("default")
    for name in ("tagger", "empathy", "humor"):
        path = bundle.file(bundle.manifest.graphs[name].cpu)
        graphs = [Runtime("cpu").load(path), Runtime("cuda").load(path, path)]
        times = [median_seconds(partial(graph.run, graph.trial_inputs()), 1000) for graph in graphs]
        yield f"The {name} head, one turn: CPU; CUDA", "; ".join(f"{each * 1e6:.0f} µs" for each in times)
