"""Times a GPU beside the same machine's CPU: live turns, an archive, and the archive over local workers."""

import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.local_cluster import LocalCluster
from benchmarks.timing import Figures, command_seconds, median_seconds, print_table, stream
from benchmarks.turns import Records, as_lines, real_turns, write_archive
from mistream.bundle import open_bundle
from mistream.runtime import Runtime

_DEVICES = ("cpu", "cuda")
_LIVE_TURNS = 3000


def _live(records: Records) -> Figures:
    launches, medians = [], []
    first, *lines = as_lines(records[:_LIVE_TURNS])
    for device in _DEVICES:
        start = time.perf_counter()
        with stream("--device", device, "--threads", "1") as (exchange, _):
            exchange(first)
            launches.append(time.perf_counter() - start)
            medians.append(statistics.median(map(exchange, lines)))
    yield "Launch to first event", "; ".join(f"{each:.2f} s" for each in launches)
    yield "`stream`, line in to event out, median", "; ".join(f"{each * 1e3:.2f} ms" for each in medians)


def _graphs() -> Figures:
    bundle = open_bundle("default")
    inputs = {"ids": np.random.default_rng(0).integers(2000, size=(64, 32)), "client": np.zeros(64, np.int64)}
    encoders = [bundle.graph("encoder", Runtime(device)) for device in ("cpu", "cuda")]
    times = [median_seconds(partial(graph.run, inputs), 25) for graph in encoders]
    yield "The encoder alone, 64 turns of 32 tokens at once", "; ".join(f"{64 / each:,.0f} turns/s" for each in times)
    for name in ("tagger", "empathy", "humor"):
        path = bundle.file(bundle.manifest.graphs[name].cpu)
        graphs = [Runtime("cpu").load(path), Runtime("cuda").load(path, path)]
        times = [median_seconds(partial(graph.run, graph.trial_inputs()), 500) for graph in graphs]
        yield f"The {name} head, one turn", "; ".join(f"{each * 1e6:.0f} µs" for each in times)


def _archive(records: Records, copies: int, workers: int, folder: Path) -> Figures:
    copied = [record | {"session": f"{copy}-{record['session']}"} for copy in range(copies) for record in records]
    file, files = write_archive(copied, folder)

    def rates(path: Path, *flags: str) -> str:
        times = [command_seconds("analyze", path, "--device", device, *flags, repeats=1) for device in _DEVICES]
        return "; ".join(f"{len(copied) / each:,.0f} turns/s" for each in times)

    yield f"`analyze`, {len(copied):,} turns, launch to exit", rates(file)
    yield "The same with a file for each session", rates(files)
    with LocalCluster(folder / "dask") as cluster:
        for _ in range(workers):
            cluster.add_worker()
        flags = ("--threads", "1", "--cluster", cluster.address)
        yield f"The same over {workers} workers on this machine, which first load the model", rates(file, *flags)
        yield "The same again, with the model loaded", rates(file, *flags)
        yield "The same with a file for each session", rates(files, *flags)


@click.command()
@click.option("--copies", default=10, help="Of 10,000 real turns, in the archive. mistream keeps no cache.")
@click.option("--workers", default=8, help="Processes that share the GPU.")
def main(copies: int, workers: int) -> None:
    """Each result is the CPU's, then the GPU's."""
    records = real_turns("annomi", "hlqc")[:10_000]
    with tempfile.TemporaryDirectory() as folder:
        print_table(_live(records), _graphs(), _archive(records, copies, workers, Path(folder)))


main()
