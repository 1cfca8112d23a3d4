"""The flags that every analysing command has."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from mistream.config import Config
    from mistream.engine import Engine

Command = TypeVar("Command", bound=Callable[..., Any])

_TIMINGS = "mistream.timings"


def _note_timings(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    context.meta[_TIMINGS] = wanted


_PLUGIN_OPTIONS = [
    click.option("--enable", metavar="NAME", multiple=True, help="Also run this installed plugin or analyzer."),
    click.option("--disable", metavar="NAME", multiple=True, help="Do not run this analyzer."),
    click.option("--plugin", "plugins", metavar="FILE.py", multiple=True, help="Also run this file, which you trust."),
    click.option("--config", metavar="FILE.yaml", help="Settings; flags override them."),
]
_ENGINE_OPTIONS = [
    click.option("--counselor", metavar="NAME", multiple=True, help="The speaker who is the counselor."),
    click.option("--client", metavar="NAME", multiple=True, help="A speaker who is a client; repeat for a group."),
    click.option("--model", metavar="NAME|DIR", help="A shipped model, or a bundle's folder.  [default: default]"),
    click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), help="Where to run.  [default: auto]"),
    click.option(
        "--threads", metavar="N", type=click.IntRange(1, 256), help="CPU threads.  [default: the cores, up to 4]"
    ),
    *_PLUGIN_OPTIONS,
    click.option(
        "--timings",
        is_flag=True,
        expose_value=False,
        callback=_note_timings,
        help="At the end, print each analyzer's time on stderr.",
    ),
]


def _with(options: Sequence[Callable[[Any], Any]], command: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def plugin_options(command: Command) -> Command:
    """Adds only the flags that choose plugins."""
    return _with(_PLUGIN_OPTIONS, command)


def engine_options(command: Command) -> Command:
    """Adds the flags whose values `settings` and `open_engine` take."""
    return _with(_ENGINE_OPTIONS, command)


def settings(config: "Config | str | None" = None, **flags: Any) -> "Config":
    """The file's settings, with the flags that were given in their place."""
    from mistream.config import load_config

    return load_config(config, **{name: value for name, value in flags.items() if value != ()})


def wants_timings() -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get(_TIMINGS))


def _print_timings(engine: "Engine") -> None:
    width = max(map(len, ["analyzer", *engine.analyzers]))
    click.echo(f"{'analyzer':<{width}} {'turns':>9} {'seconds':>9} {'ms/turn':>9}", err=True)
    for name, (turns, seconds) in engine.timings.items():
        click.echo(f"{name:<{width}} {turns:>9} {seconds:>9.3f} {1000 * seconds / max(turns, 1):>9.3f}", err=True)


def open_engine(config: "Config | str | None" = None, **flags: Any) -> "Engine":
    from mistream.engine import Engine
    from mistream.printing import divert_at_exit, divert_other_threads

    config = settings(config, **flags)
    if config.enabled:
        divert_other_threads()
    engine = Engine(config)
    if engine.plugins:
        divert_at_exit()
    if wants_timings():
        click.get_current_context().call_on_close(lambda: _print_timings(engine))
    return engine
