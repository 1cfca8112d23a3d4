"""The files that a command was given, and their events."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.options import Command, open_engine

if TYPE_CHECKING:
    from mistream.contract import Event, Record
    from mistream.engine import Engine


@dataclass(frozen=True)
class Inputs:
    engine: "Engine"
    files: list[Path]

    def records(self, path: Path) -> list["Record"]:
        """One file's records, with roles settled. A file that cannot be read gives a `Problem`."""
        from mistream.reading import read

        return read(path)

    def events(self) -> Iterator[list["Event"]]:
        """Every file's events, in small batches. An error event names its `file`."""
        for path in self.files:
            for event in self.engine.run(self.records(path)):
                yield [event | {"file": str(path)} if event["type"] == "error" else event]


def input_options(command: Command) -> Command:
    """Adds the PATH... argument and the flags on how to read it."""
    return click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))(command)


def open_inputs(paths: tuple[Path, ...], **flags: Any) -> Inputs:
    """Takes the values of `input_options` and `engine_options`."""
    return Inputs(open_engine(**flags), list(paths))
