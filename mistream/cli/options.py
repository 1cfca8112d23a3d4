"""The flags that every analysing command has."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from mistream.engine import Engine

Command = TypeVar("Command", bound=Callable[..., Any])

_ENGINE_OPTIONS = [
    click.option("--counselor", metavar="NAME", multiple=True, help="The speaker who is the counselor."),
    click.option("--client", metavar="NAME", multiple=True, help="A speaker who is a client; repeat for a group."),
    click.option("--model", metavar="NAME|DIR", help="A shipped model, or a bundle's folder.  [default: default]"),
    click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), help="Where to run.  [default: auto]"),
    click.option(
        "--threads", metavar="N", type=click.IntRange(1, 256), help="CPU threads.  [default: the cores, up to 4]"
    ),
    click.option("--enable", metavar="NAME", multiple=True, help="Also run this plugin or analyzer."),
    click.option("--disable", metavar="NAME", multiple=True, help="Do not run this analyzer."),
    click.option("--config", metavar="FILE.yaml", help="Settings; flags override them."),
]


def engine_options(command: Command) -> Command:
    """Adds the flags whose values `open_engine` takes."""
    for option in reversed(_ENGINE_OPTIONS):
        command = option(command)
    return command


def open_engine(config: str | None = None, **flags: Any) -> "Engine":
    from mistream.engine import Engine

    return Engine(config, **{name: value for name, value in flags.items() if value != ()})
