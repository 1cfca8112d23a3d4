"""Two example conversations. Both are fiction."""

from pathlib import Path

from mistream.contract import Record
from mistream.wire import decode_record

FOLDER = Path(__file__).parent


def example_turns(name: str) -> list[Record]:
    """`listening` or `lecturing`, as a session of that name."""
    lines = (FOLDER / f"{name}.jsonl").read_bytes().splitlines()
    return [decode_record(line, number, name) for number, line in enumerate(lines, 1)]
