"""`mistream analyze`."""

import io
import itertools
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from mistream.cli.inputs import input_options, open_inputs
from mistream.cli.options import engine_options
from mistream.cli.segment import segment_events, segment_options, take_segment

if TYPE_CHECKING:
    from mistream.contract import Event

_TABLES = ("csv", "xlsx")
_BY_SUFFIX = {".jsonl": "jsonl", ".csv": "csv", ".xlsx": "xlsx", ".txt": "text"}


def _format(form: str | None, by: str | None, output: Path | None) -> str:
    if form is None and output is not None:
        form = _BY_SUFFIX.get(output.suffix.lower())
        if form is None:
            raise click.UsageError(f"name the output {', '.join(_BY_SUFFIX)}, or pass --format")
    form = form or ("csv" if by else "text" if sys.stdout.isatty() else "jsonl")
    if by and form not in _TABLES:
        raise click.UsageError("--by goes with --format csv or xlsx")
    if form == "xlsx" and output is None and sys.stdout.isatty():
        raise click.UsageError("a workbook needs a file; pass -o FILE.xlsx")
    return form


def _write_text(batches: Iterable[list["Event"]], file: IO[bytes]) -> None:
    from mistream.cli.view import show

    if file is sys.stdout.buffer:
        show(batches)
    else:
        text = io.StringIO()
        show(batches, text)
        file.write(text.getvalue().encode())


@click.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "text", *_TABLES]),
    help="[default: by the output's name; else text on a terminal, jsonl when piped]",
)
@click.option("--by", type=click.Choice(["turn", "utterance", "session"]), help="A table's rows.  [default: turn]")
@click.option(
    "-o", "--output", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file."
)
@segment_options
@input_options
@engine_options
def analyze(form: str | None, by: str | None, output: Path | None, **flags: Any) -> None:
    """Code transcript files, or folders of them."""
    from mistream.cli.output import Outcome, open_output, write_jsonl

    output = None if str(output) == "-" else output
    form, segment = _format(form, by, output), take_segment(flags)
    inputs, outcome = open_inputs(**flags), Outcome()
    with open_output(output, [*inputs.files, flags["config"]]) as file:
        tell = form in _TABLES or (form == "jsonl" and output is not None)
        batches = outcome.watch(segment_events(inputs, segment), tell=tell)
        if form == "jsonl":
            write_jsonl(batches, file)
        elif form == "text":
            _write_text(batches, file)
        else:
            from mistream.tables.rows import rows
            from mistream.tables.sheets import write_csv, write_xlsx

            table = rows(itertools.chain.from_iterable(batches), by or "turn", inputs.engine.analyzers)
            (write_csv if form == "csv" else write_xlsx)(table, file)
    outcome.exit()
