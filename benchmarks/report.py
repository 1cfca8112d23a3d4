"""Times the feedback page, the tables and the fidelity analyzer: `python -m benchmarks.report`."""

import io
import itertools
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from mistream import Context, Engine, Row, Turn
from mistream.contract import Event
from mistream.examples import example_turns
from mistream.report import render
from mistream.tables.rows import rows
from mistream.tables.sheets import write_csv, write_xlsx
from mistream_plugins.fidelity.analyzer import Fidelity, Options

_TURN_SECONDS = 6


def _turns(count: int) -> list[Turn]:
    """The example conversations over and over, with two turns' words in each turn."""
    examples = [turn for name in ("listening", "lecturing") for turn in example_turns(name) if isinstance(turn, Turn)]
    source = itertools.cycle(zip(examples, examples[2:], strict=False))
    return [
        replace(turn, text=f"{turn.text} {later.text}", session="long", start=start, end=start + _TURN_SECONDS - 1)
        for start, (turn, later) in zip(range(0, count * _TURN_SECONDS, _TURN_SECONDS), source, strict=False)
    ]


def _seconds(work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=3))


def _command_seconds(turns: list[Turn]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.jsonl")
        path.write_bytes(msgspec.json.Encoder().encode_lines(turns))
        command = [sys.executable, "-m", "mistream", "report", str(path), "-o", str(path.with_suffix(".html"))]
        return _seconds(partial(subprocess.run, command, check=True))


def _fidelity_seconds(engine: Engine, turns: list[Turn], events: list[Event]) -> float:
    analyzer = Fidelity(Context(engine.bundle, engine.runtime, Options()))
    pairs = [(replace(turn, role=event["role"]), event["results"]) for turn, event in zip(turns, events, strict=False)]

    def run() -> None:
        state = analyzer.initial_state()
        for turn, results in pairs:
            state = analyzer.step([Row(turn, state, 0, results, results)])[0].state

    return _seconds(run)


def _output_seconds(events: list[Event]) -> dict[str, float]:
    return {
        "the page alone": _seconds(lambda: render(events)),
        "CSV alone": _seconds(lambda: write_csv(rows(events), io.BytesIO())),
        "xlsx alone": _seconds(lambda: write_xlsx(rows(events), io.BytesIO())),
    }


def main() -> None:
    engine = Engine(device="cpu")
    print(f"mistream report, 1,000 turns, launch to exit: {_command_seconds(_turns(1000)):.2f} s")
    for count in (1000, 10_000):
        turns = _turns(count)
        events = list(engine.run(turns))
        print(f"{count:,} turns, fidelity: {1e6 * _fidelity_seconds(engine, turns, events) / count:.1f} µs a turn")
        for name, seconds in _output_seconds(events).items():
            print(f"{count:,} turns, {name}: {seconds:.3f} s")


if __name__ == "__main__":
    main()
