"""`mistream agreement`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.inputs import Inputs, input_options, notify, open_inputs
from mistream.cli.options import engine_options
from mistream.cli.segment import segment_options, take_segment

if TYPE_CHECKING:
    from mistream.contract import Turn
    from mistream.segments import Segment


def _sessions(inputs: Inputs, segment: Segment | None, faults: list[str]) -> dict[str, list[Turn]]:
    from mistream.agreement.pairing import sessions_of

    sessions: dict[str, list[Turn]] = {}
    for path in inputs.files:
        found, problems = sessions_of(segment.cut(inputs.records(path))[0] if segment else inputs.records(path))
        sessions |= found
        faults += [f"{path}{f', line {problem.line}' * bool(problem.line)}: {problem.message}" for problem in problems]
    return sessions


@click.command()
@click.option(
    "--against",
    metavar="PATH",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A second coder's file or folder, to compare with in place of the model.",
)
@click.option("--against-column", metavar="NAME|N", help="The column of a second coder's codes.")
@click.option(
    "--format", "form", type=click.Choice(["json", "text"]), help="[default: text on a terminal, json when piped]"
)
@segment_options
@input_options
@engine_options
def agreement(against: tuple[Path, ...], against_column: str | None, form: str | None, **flags: Any) -> None:
    """Compare people's codes with the model's, or with a second coder's: κ, F1, a confusion matrix and ICCs."""
    from mistream.agreement.comparison import compare
    from mistream.agreement.pairing import paired
    from mistream.cli.agreement_view import show_agreement

    segment = take_segment(flags)
    faults: list[str] = []
    inputs = open_inputs(**flags)
    first, second = _sessions(inputs, segment, faults), None
    if against or against_column:
        flags |= {"paths": against or flags["paths"], "codes_column": against_column or flags["codes_column"]}
        second = _sessions(open_inputs(**flags), segment, faults)
    pairs, unpaired = paired(first, second)
    for fault in dict.fromkeys(faults + unpaired):
        notify(fault)
    result = compare(inputs.engine, pairs)
    if form == "text" or (form is None and sys.stdout.isatty()):
        show_agreement(result)
    else:
        click.echo(json.dumps(result))
    if faults or unpaired:
        raise click.exceptions.Exit(1)
