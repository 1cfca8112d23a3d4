"""`mistream plugins`."""

import dataclasses
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.options import plugin_options, settings

if TYPE_CHECKING:
    from mistream.inventory import Listed

_COLOURS = {"enabled": "green", "broken": "red"}


def _show(listed: list[Listed]) -> None:
    """One line for each plugin, however long, so that a search for its name finds its status and the reason."""
    from mistream.inventory import BUILT_IN

    rows = [("plugin", "status", "from", "why")]
    for plugin in listed:
        offers = [*plugin.analyzers, *(f"the {name} reader" for name in plugin.readers)]
        told = f" (offers {', '.join(offers)})" if offers and plugin.source != BUILT_IN else ""
        source = "a file" if plugin.source.endswith(".py") else plugin.source
        rows.append((plugin.name, plugin.status, source, " ".join(f"{plugin.why}{told}".split())))
    names, sources = (max(len(row[column]) for row in rows) for column in (0, 2))
    for name, status, source, why in rows:
        click.echo(f"{name:<{names}}  {click.style(f'{status:<7}', _COLOURS.get(status))}  {source:<{sources}}  {why}")
    if not all(plugin.imported for plugin in listed):
        click.echo("\nA plugin that is not enabled was only read. If you trust them all, --check imports them too.")


@click.group(invoke_without_command=True, subcommand_metavar="[new NAME]")
@click.option("--check", is_flag=True, help="Also import those that are not enabled, which runs their code.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", show_default=True)
@plugin_options
@click.pass_context
def plugins(context: click.Context, /, check: bool, form: str, **flags: Any) -> None:
    """List the plugins: enabled, off or broken, and why. `plugins new NAME` starts one of your own.

    Exits with 1 if one that is enabled or checked is broken.
    """
    if context.invoked_subcommand:
        return
    from mistream.inventory import list_plugins
    from mistream.printing import divert_at_exit, divert_other_threads

    divert_other_threads()
    listed = list_plugins(settings(**flags), check)
    divert_at_exit()
    if form == "json":
        click.echo(json.dumps([dataclasses.asdict(plugin) for plugin in listed]))
    else:
        _show(listed)
    if any(plugin.status == "broken" and plugin.imported for plugin in listed):
        context.exit(1)


@plugins.command()
@click.argument("name")
def new(name: str) -> None:
    """Write a small plugin package, with its tests, in a new folder here."""
    from mistream.scaffold import write_package

    folder = write_package(name, Path())
    click.echo(f"Wrote {folder}. Its README.md says how to install, test and run it.")
