"""The flags that every analysing command has."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from mistream.config import Config
    from mistream.engine import Engine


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
    click.option(
        "--counselor",
        metavar="NAME",
        multiple=True,
        help="The counselor; one word of the name will do. Repeat for several.",
    ),
    click.option("--client", metavar="NAME", multiple=True, help="A client, likewise. Repeat for a group."),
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


def options[Command: Callable[..., Any]](*each: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """One decorator for several of click's, which `--help` lists in this order."""

    def add(command: Command) -> Command:
        for option in reversed(each):
            command = option(command)
        return command

    return add


plugin_options = options(*_PLUGIN_OPTIONS)
engine_options = options(*_ENGINE_OPTIONS)  # whose values `settings` and `open_engine` take


def settings(config: Config | str | None = None, **flags: Any) -> Config:
    """The file's settings, with the flags that were given in their place."""
    from mistream.config import load_config

    return load_config(config, **{name: value for name, value in flags.items() if value != ()})


def wants_timings() -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get(_TIMINGS))


def _print_timings(engine: Engine) -> None:
    width = max(map(len, ["analyzer", *engine.analyzers]))
    click.echo(f"{'analyzer':<{width}} {'turns':>9} {'seconds':>9} {'ms/turn':>9}", err=True)
    for name, (turns, seconds) in engine.timings.items():
        click.echo(f"{name:<{width}} {turns:>9} {seconds:>9.3f} {1000 * seconds / max(turns, 1):>9.3f}", err=True)


def open_engine(config: Config | str | None = None, **flags: Any) -> Engine:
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
