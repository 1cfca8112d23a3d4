"""The forms in which `analyze` writes events."""

import io
import itertools
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from mistream.contract import Event

SUFFIXES = {"jsonl": ".jsonl", "csv": ".csv", "xlsx": ".xlsx", "text": ".txt"}
TABLES = ("csv", "xlsx")


def _write_text(batches: Iterable[list[Event]], file: IO[bytes]) -> None:
    from mistream.cli.view import show

    if file is sys.stdout.buffer:
        show(batches)
    else:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        try:
            show(batches, text)
        finally:
            text.detach()


@dataclass(frozen=True)
class Layout:
    form: str
    by: str  # a table's rows

    @property
    def suffix(self) -> str:
        return SUFFIXES[self.form]

    @property
    def shows_errors(self) -> bool:
        """Whether writing puts them on stderr."""
        return self.form == "text"

    def write(self, batches: Iterable[list[Event]], file: IO[bytes], analyzers: Iterable[str]) -> None:
        from mistream.cli.output import write_jsonl

        if self.form == "jsonl":
            write_jsonl(batches, file)
        elif self.form == "text":
            _write_text(batches, file)
        else:
            from mistream.tables.rows import rows
            from mistream.tables.sheets import write_csv, write_xlsx

            table = rows(itertools.chain.from_iterable(batches), self.by, analyzers)
            (write_csv if self.form == "csv" else write_xlsx)(table, file)
