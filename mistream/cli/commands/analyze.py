"""`mistream analyze`."""

import sys
from typing import Any

import click

from mistream.cli.inputs import input_options, open_inputs
from mistream.cli.options import engine_options


@click.command()
@input_options
@click.option(
    "--format", "form", type=click.Choice(["jsonl", "text"]), help="[default: text on a terminal, jsonl when piped]"
)
@engine_options
def analyze(form: str | None, **flags: Any) -> None:
    """Code transcript files, or folders of them."""
    from mistream.cli.output import exit_on_errors, write_jsonl

    inputs = open_inputs(**flags)
    batches = exit_on_errors(inputs.events())
    if form == "text" or (form is None and sys.stdout.isatty()):
        from mistream.cli.view import show

        show(batches)
    else:
        write_jsonl(batches)
