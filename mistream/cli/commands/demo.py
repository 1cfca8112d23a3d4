"""`mistream demo`."""

import sys
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.options import engine_options, open_engine

if TYPE_CHECKING:
    from mistream.contract import Event
    from mistream.engine import Engine


def _events(engine: Engine, example: str, pause: float) -> Iterator[list[Event]]:
    from mistream.examples import example_turns

    for turn in example_turns(example):
        yield engine.feed(turn)
        time.sleep(pause)
    yield engine.end(example)


@click.command()
@click.argument("example", type=click.Choice(["listening", "lecturing"]), default="listening")
@click.option(
    "--pause", metavar="SECONDS", type=click.FloatRange(0, 60), help="Between turns.  [default: 0.4; 0 if piped]"
)
@engine_options
def demo(example: str, pause: float | None, **flags: Any) -> None:
    """Replay an example conversation, coding it turn by turn."""
    from mistream.cli.outcome import exit_on_errors
    from mistream.cli.view import show

    engine = open_engine(**flags)
    click.echo("This conversation is fiction. The codes are the model's, made now.\n")
    show(exit_on_errors(_events(engine, example, 0.4 * sys.stdout.isatty() if pause is None else pause)))
