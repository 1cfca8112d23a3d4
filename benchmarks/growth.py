"""How time and memory grow with a turn, a session and the number of sessions: `python -m benchmarks.growth`."""

import gc
import itertools
import statistics
import tracemalloc
from functools import partial

import click

from benchmarks.timing import ONE_THREAD, Figures, print_table, seconds, stream
from benchmarks.turns import Records, as_lines, real_turns
from mistream import Engine

_SESSIONS = 200
_COMPARED = 2000  # turns


def _long_turns(records: Records) -> Figures:
    engine = Engine(device="cpu", threads=1)
    words = " ".join(record["text"] for record in records).split()
    turns = [{"role": "counselor", "text": " ".join(words[:count])} for count in (100, 1000, 10_000, 100_000)]
    rounds = [[seconds(partial(engine.feed, turn)) for turn in turns] for _ in range(3)]
    times = [min(each) for each in zip(*rounds, strict=True)]
    yield "One turn of 100, 1,000, 10,000 and 100,000 words", ", ".join(f"{each * 1e3:,.1f}" for each in times) + " ms"
    yield "Each against the one before", ", ".join(f"{late / early:.1f}×" for early, late in itertools.pairwise(times))


def _open_sessions(records: Records) -> Figures:
    engine = Engine(device="cpu", threads=1)
    engine.feed(records[:40])
    tracemalloc.start()
    engine.feed([record | {"session": f"s{number}"} for number in range(_SESSIONS) for record in records[:40]])
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    yield "Memory for an open session after 40 turns, without ids", f"{held / _SESSIONS / 1e3:.1f} kB"


def _long_session(records: Records, turns: int) -> Figures:
    """The same turns go round and round. At the end, some go to the old session and to new ones by turns."""
    lines = as_lines([record | {"session": "long"} for record in records])
    with stream(*ONE_THREAD) as (exchange, process):
        memory = []
        for number, line in enumerate(itertools.islice(itertools.cycle(lines), turns), 1):
            exchange(line)
            if number % (turns // 4) == 0:
                memory.append(f"{process.memory_info().rss / 1e6:.0f}")
        young = as_lines([record | {"session": f"s{at // 20}"} for at, record in enumerate(records[:_COMPARED])])
        times = [(exchange(early), exchange(late)) for early, late in zip(young, lines[1:], strict=False)]
    yield f"`stream`'s memory at each quarter of one session of {turns:,} turns", f"{', '.join(memory)} MB"
    early, late = (statistics.median(each) * 1e3 for each in zip(*times, strict=True))
    yield "Median turn among a session's first 20; after all those", f"{early:.2f} ms; {late:.2f} ms"


@click.command()
@click.option("--turns", default=1_000_000, show_default=True, help="The length of the long session.")
def main(turns: int) -> None:
    records = real_turns("annomi")
    print_table(_long_turns(records), _open_sessions(records), _long_session(records, turns))


if __name__ == "__main__":
    main()
