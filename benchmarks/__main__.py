"""Times `stream`, `analyze` and the Python API on real turns, beside RoBERTa-base in the same run.

A shared host changes speed from minute to minute, so whatever is compared is timed by turns.
"""

import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.graphs import outside_graphs
from benchmarks.peer import Peer
from benchmarks.timing import ONE_THREAD, Figures, command_seconds, print_table, seconds, stream
from benchmarks.turns import Records, as_lines, real_turns, write_archive
from mistream import Engine

_BLOCK = 250  # turns, before the other side has its go
_ROUNDS = 3
_ARCHIVE_TURNS = 10_000


def _live(records: Records, peer: Peer) -> Figures:
    engine = Engine(device="cpu", threads=1)
    streamed: list[float] = []
    fed: list[float] = []
    calls: list[float] = []
    with stream(*ONE_THREAD) as (exchange, _):
        exchange(as_lines([records[0] | {"session": "warm-up"}])[0])
        for start in range(0, len(records), _BLOCK):
            block = records[start : start + _BLOCK]
            streamed += map(exchange, as_lines(block))
            fed += [seconds(partial(engine.feed, record)) for record in block]
            calls += [peer.seconds([record["text"]]) for record in block]
    median, call = statistics.median(streamed), statistics.median(calls)
    yield f"The peer's bare call, {len(records):,} turns", f"median {call * 1e3:.2f} ms"
    yield (
        "`stream`, line in to event out, the same turns",
        f"median {median * 1e3:.2f} ms, **{call / median:.1f}× the peer**; "
        f"p99 {statistics.quantiles(streamed, n=100)[-1] * 1e3:.2f} ms",
    )
    each = statistics.median(fed)
    yield "`Engine.feed`, a turn at a time", f"median {each * 1e3:.2f} ms, {call / each:.1f}× the peer"


def _twice_at_once(*arguments: object) -> float:
    """Seconds for two processes that share nothing: the most that this machine's second core can give."""
    with ThreadPoolExecutor(2) as pool:
        return max(pool.map(lambda _: command_seconds(*arguments, repeats=1), range(2)))


def _archives(records: Records, peer: Peer) -> Figures:
    texts = [record["text"] for record in records]
    with tempfile.TemporaryDirectory() as folder:
        file, files = write_archive(records, Path(folder))
        runs = [(path, *given) for path in (file, files) for given in (ONE_THREAD, ("--device", "cpu"))]
        rounds = [
            [peer.turns_per_second(texts[number::_ROUNDS])]
            + [len(records) / command_seconds("analyze", *run, repeats=1) for run in runs]
            + [2 * len(records) / _twice_at_once("analyze", file, *ONE_THREAD)]
            for number in range(_ROUNDS)
        ]
        count = len([*files.iterdir()])
    batched, *rates, both = map(statistics.median, zip(*rounds, strict=True))
    yield f"The peer's sorted batches, {len(records):,} turns", f"{batched:,.0f} turns/s"
    for name, (one, default) in [("one file", rates[:2]), (f"{count} files", rates[2:])]:
        yield (
            f"`analyze`, the same turns in {name}, launch to exit",
            f"{one:,.0f} turns/s, **{one / batched:.1f}× the peer**",
        )
        yield "The same with the default threads", f"{default:,.0f} turns/s, {default / one:.2f}× one thread"
    yield "Two processes of one thread at once, on the one file", f"{both:,.0f} turns/s, {both / rates[0]:.2f}× one"


def _launch(line: bytes) -> Figures:
    def first_event() -> float:
        start = time.perf_counter()
        with stream(*ONE_THREAD) as (exchange, _):
            exchange(line)
            return time.perf_counter() - start

    yield "Launch to first event", f"{statistics.median(first_event() for _ in range(9)):.2f} s"
    yield "`--help`", f"{command_seconds('--help', repeats=9):.2f} s"


def main() -> None:
    records, archive = real_turns("annomi"), real_turns("annomi", "hlqc")[:_ARCHIVE_TURNS]
    peer = Peer()
    print_table(
        _live(records, peer), _archives(archive, peer), outside_graphs(records, archive), _launch(as_lines(records)[0])
    )


main()
