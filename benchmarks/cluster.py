"""`analyze` on this computer against a cluster of two workers on 127.0.0.1, from launch to exit."""

import filecmp
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.local_cluster import LocalCluster
from benchmarks.timing import ONE_THREAD, command_seconds, print_table
from benchmarks.turns import real_turns, write_archive

_TURNS = 10_000


def _figures(folder: Path) -> Iterator[tuple[str, str]]:
    records = real_turns("annomi", "hlqc")[:_TURNS]
    file, files = write_archive(records, folder)
    here, there = folder / "local.jsonl", folder / "cluster.jsonl"
    with LocalCluster(folder / "dask") as cluster:
        for _ in range(2):
            cluster.add_worker()
        for name, source in (("one file", file), ("a file for each session", files)):
            command = ("analyze", source, *ONE_THREAD, "-o")
            local = command_seconds(*command, here)
            spread = command_seconds(*command, there, "--cluster", cluster.address)
            if not filecmp.cmp(here, there, shallow=False):
                raise RuntimeError("the cluster's output differs from the local one")
            measure = f"`analyze`, {len(records):,} turns, {name}"
            yield f"{measure}, one thread", f"{len(records) / local:,.0f} turns/s"
            yield (
                f"{measure}, two workers of one thread",
                f"{len(records) / spread:,.0f} turns/s: {local / spread:.2f}×",
            )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_table(_figures(Path(folder)))


if __name__ == "__main__":
    main()
