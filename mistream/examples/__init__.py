"""Two example conversations. Both are fiction."""

from dataclasses import replace
from pathlib import Path

import msgspec

from mistream.contract import Turn

FOLDER = Path(__file__).parent


def example_turns(name: str) -> list[Turn]:
    """`listening` or `lecturing`, as a session of that name."""
    lines = (FOLDER / f"{name}.jsonl").read_bytes().splitlines()
    return [replace(msgspec.json.decode(line, type=Turn), session=name) for line in lines]
