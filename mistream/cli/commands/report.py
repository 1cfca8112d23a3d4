"""`mistream report`."""

import contextlib
import itertools
import sys
from pathlib import Path
from typing import Any

import click

from mistream.cli.inputs import input_options, notify, open_inputs
from mistream.cli.options import engine_options
from mistream.cli.segment import segment_options, take_segment


@click.command()
@click.option(
    "-o",
    "--output",
    metavar="FILE.html",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The page to write.",
)
@segment_options
@input_options
@engine_options
def report(output: Path, **flags: Any) -> None:
    """Write a feedback page that opens offline. Several sessions are compared in order."""
    from mistream.archive.local import Local
    from mistream.cli.outcome import Outcome
    from mistream.cli.output import open_output
    from mistream.report import render

    if output.suffix.lower() in (".pdf", ".doc", ".docx"):
        raise click.UsageError("the page is HTML; name the output FILE.html, and print it from a browser for a PDF")
    segment = take_segment(flags)
    inputs, outcome = open_inputs(**flags), Outcome()
    # The shell turns `-o *.vtt` into an output and some inputs, so a transcript could be lost to a forgotten name.
    if output.is_file() and output.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError(f"{output} is not an HTML file, and would be overwritten; name the output FILE.html")
    with open_output(output, inputs.files) as file, contextlib.closing(Local(inputs.engine)) as runner:
        batches = outcome.watch(inputs.events(segment, runner))
        file.write(render(itertools.chain.from_iterable(batches)).encode())
    if sys.stderr.isatty() and output.is_file():
        notify(f"wrote {output}; open it in a browser")
    outcome.exit(len(inputs.files))
