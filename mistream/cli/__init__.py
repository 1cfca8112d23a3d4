"""The `mistream` command. Each module of `commands` is one subcommand, and imports what is heavy only when it runs."""

import functools
import importlib
import os
import pkgutil
from importlib.metadata import EntryPoints, entry_points
from typing import Any

import click

from mistream.cli import commands
from mistream.errors import MistreamError, UsageError

_INTERRUPTED = 130  # 128 + SIGINT, as shells report it


@functools.cache  # `--help` asks for each command, and a search reads every installed package.
def _added_commands() -> EntryPoints:
    return entry_points(group="mistream.commands")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*self._own(), *_added_commands().names])

    def _own(self) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(commands.__path__)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None
        if cmd_name in self._own():
            command = getattr(importlib.import_module(f"{commands.__name__}.{cmd_name}"), cmd_name)
        else:
            command = next((entry.load() for entry in _added_commands().select(name=cmd_name)), None)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start a thread for each core, to no use.
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly.
        except (MistreamError, OSError) as error:
            click.echo(f"mistream: {error}", err=True)
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="mistream")
def main() -> None:
    """Code Motivational Interviewing conversations turn by turn, on this computer."""
