"""Where the time goes: inside the ONNX graphs or around them."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from numpy.typing import NDArray

from benchmarks.timing import Figures, seconds
from benchmarks.turns import Records, as_lines
from mistream import Engine
from mistream.wire import decode_record, encode_events

Inputs = Mapping[str, NDArray[Any]]


def _share_outside(work: Callable[[Engine], object]) -> float:
    engine, inside = Engine(device="cpu", threads=1), 0.0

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


def outside_graphs(live: Records, archive: Records) -> Figures:
    """From JSON lines to JSON lines, in one process."""
    lines, file = as_lines(live), as_lines(archive)
    singly = _share_outside(lambda engine: [encode_events(engine.feed(decode_record(at, 1))) for at in lines])
    whole = _share_outside(lambda engine: encode_events([*engine.run(decode_record(at, 1) for at in file)]))
    yield "Time outside the ONNX graphs: a turn at a time; a file", f"{singly:.0%}; {whole:.0%}"
