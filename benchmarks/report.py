"""Times `report`, `agreement` and the tables, on small and large inputs: `python -m benchmarks.report`."""

import io
import tempfile
from functools import partial
from pathlib import Path

import msgspec

from benchmarks.timing import Figures, command_seconds, median_seconds, print_table
from benchmarks.turns import real_turns
from mistream import Engine
from mistream.report import render
from mistream.tables.rows import rows
from mistream.tables.sheets import write_csv, write_xlsx

_COUNTS = (100, 1000, 10_000)
_TURN_SECONDS = 6


def _seconds(count: int, folder: Path) -> dict[str, float]:
    records = real_turns("annomi", "hlqc")[:count]
    engine, long, coded = Engine(device="cpu"), folder / "long.jsonl", folder / "coded.jsonl"
    timed = [record | {"session": "long", "start": at * _TURN_SECONDS} for at, record in enumerate(records)]
    long.write_bytes(msgspec.json.Encoder().encode_lines(timed))
    # The model's own codes stand in for people's: only the time is of interest.
    codes = [event["results"]["misc"]["codes"] for event in engine.feed(records)]
    pairs = zip(records, codes, strict=True)
    coded.write_bytes(msgspec.json.Encoder().encode_lines([record | {"codes": own} for record, own in pairs]))
    events = [*Engine(device="cpu").run(timed)]
    return {
        "`mistream report`, launch to exit": command_seconds("report", long, "-o", folder / "page.html"),
        "`mistream agreement`, launch to exit": command_seconds("agreement", coded),
        "The same for two coders": command_seconds("agreement", coded, "--against", coded),
        "Writing the page alone": median_seconds(partial(render, events)),
        "Writing CSV alone": median_seconds(lambda: write_csv(rows(events), io.BytesIO())),
        "Writing xlsx alone": median_seconds(lambda: write_xlsx(rows(events), io.BytesIO())),
    }


def _figures() -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        columns = [_seconds(count, Path(folder)) for count in _COUNTS]
    yield "Turns", "; ".join(f"{count:,}" for count in _COUNTS)
    for name in columns[0]:
        yield name, "; ".join(f"{column[name]:.2f}" for column in columns) + " s"


if __name__ == "__main__":
    print_table(_figures())
