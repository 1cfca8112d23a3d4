"""Times `stream`, `analyze` and the Python API on real turns, beside RoBERTa-base in the same run."""

import contextlib
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import click
import psutil

from benchmarks.turns import as_lines, real_turns
from mistream import Engine

_MISTREAM = [sys.executable, "-m", "mistream"]
_ONE_THREAD = ["--device", "cpu", "--threads", "1"]


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _command_seconds(*arguments: str, repeats: int = 3) -> float:
    run = partial(subprocess.run, [*_MISTREAM, *arguments], stdout=subprocess.DEVNULL, check=True)
    return statistics.median(_seconds(run) for _ in range(repeats))


@contextlib.contextmanager
def _stream() -> Iterator[tuple[Callable[[bytes], float], psutil.Process]]:
    """A function that gives the seconds from writing a line to reading its event, and the process."""
    with subprocess.Popen(
        [*_MISTREAM, "stream", *_ONE_THREAD], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        send, receive = process.stdin, process.stdout
        assert send
        assert receive

        def exchange(line: bytes) -> float:
            start = time.perf_counter()
            send.write(line)
            send.flush()
            event = receive.readline()
            seconds = time.perf_counter() - start
            assert event.startswith(b'{"type":"turn"')
            return seconds

        yield exchange, psutil.Process(process.pid)
        process.communicate()


def _launch(line: bytes) -> float:
    start = time.perf_counter()
    with _stream() as (exchange, _):
        exchange(line)
        return time.perf_counter() - start


def _endurance(records: Sequence[dict[str, str]], turns: int) -> Iterator[tuple[str, str]]:
    """One session, through which the same turns go round and round."""
    lines = as_lines([record | {"session": "long"} for record in records])
    with _stream() as (exchange, process):
        times, memory = [], []
        for number, line in enumerate(itertools.islice(itertools.cycle(lines), turns), 1):
            times.append(exchange(line))
            if number % (turns // 4) == 0:
                memory.append(f"{process.memory_info().rss / 1e6:.0f}")
    yield f"Memory at each quarter of one session of {turns:,} turns", f"{', '.join(memory)} MB"
    first, last = (statistics.median(part) * 1e3 for part in (times[: len(lines)], times[-len(lines) :]))
    yield "Median turn, first and last pass over the same turns", f"{first:.2f} and {last:.2f} ms"


def _growth(records: Sequence[dict[str, str]]) -> Iterator[tuple[str, str]]:
    engine = Engine(device="cpu", threads=1)
    words = " ".join(record["text"] for record in records).split()
    turns = [{"role": "counselor", "text": " ".join(words[:count])} for count in (100, 1000, 10_000, 100_000)]
    times = [min(_seconds(partial(engine.feed, turn)) for _ in range(3)) for turn in turns]
    yield (
        "One turn of 100, 1,000, 10,000 and 100,000 words",
        ", ".join(f"{seconds * 1e3:.1f}" for seconds in times) + " ms",
    )


def _figures(turns: int, with_peer: bool) -> Iterator[tuple[str, str]]:
    records = real_turns("annomi")
    archive = real_turns("annomi", "hlqc")[:10_000]
    lines = as_lines(records)
    with _stream() as (exchange, _):
        times = [exchange(line) for line in lines][1:]
    median = statistics.median(times)
    slowest = statistics.quantiles(times, n=100)[-1]
    yield (
        f"`stream`, line in to event out, {len(lines):,} turns",
        f"median {median * 1e3:.2f} ms, p99 {slowest * 1e3:.2f} ms",
    )
    engine = Engine(device="cpu", threads=1)
    each = statistics.median(_seconds(partial(engine.feed, record)) for record in records)
    yield "`Engine.feed`, a turn at a time", f"median {each * 1e3:.2f} ms"

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "archive.jsonl")).write_bytes(b"".join(as_lines(archive)))
        rate = len(archive) / _command_seconds("analyze", str(path), *_ONE_THREAD)
        default_rate = len(archive) / _command_seconds("analyze", str(path), "--device", "cpu")
    yield f"`analyze`, {len(archive):,} turns, whole process, one thread", f"{rate:,.0f} turns/s"
    yield "The same with the default threads", f"{default_rate:,.0f} turns/s, {default_rate / rate:.2f}×"
    yield "Launch to first event", f"{statistics.median(_launch(lines[0]) for _ in range(5)):.2f} s"
    yield "`--help`", f"{_command_seconds('--help', repeats=5):.2f} s"
    yield from _growth(records)
    yield from _endurance(records, turns)

    if with_peer:
        from benchmarks.peer import Peer

        peer = Peer()
        call = peer.median_seconds([record["text"] for record in records[::5]])
        batched = peer.turns_per_second([record["text"] for record in archive[::5]])
        yield (
            "RoBERTa-base, bare call, every fifth turn",
            f"median {call * 1e3:.2f} ms: `stream` is {call / median:.1f}× as fast",
        )
        yield "RoBERTa-base, sorted batches", f"{batched:,.0f} turns/s: `analyze` is {rate / batched:.1f}× as fast"


@click.command()
@click.option("--turns", default=100_000, show_default=True, help="The length of the long session.")
@click.option("--peer/--no-peer", default=True, show_default=True, help="Also time RoBERTa-base.")
def main(turns: int, peer: bool) -> None:
    click.echo("| Measure | Result |\n|---|---|")
    for measure, result in _figures(turns, peer):
        click.echo(f"| {measure} | {result} |")


main()
