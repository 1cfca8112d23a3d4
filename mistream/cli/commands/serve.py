"""`mistream serve`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.options import engine_options, open_engine, settings

if TYPE_CHECKING:
    from mistream.engine import Engine

_DAY = 86_400  # seconds
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_POSITIVE = click.FloatRange(0, min_open=True)


def _engine(flags: dict[str, Any]) -> Engine:
    config = settings(**flags)
    cues = ("cues",) if {"cues", "misc"}.isdisjoint(config.disable) else ()
    return open_engine(config, enable=(*config.enable, *cues))


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one.")
@click.option("--host", metavar="ADDRESS", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--store",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The SQLite file of sessions.  [default: in your data folder]",
)
@click.option("--no-store", is_flag=True, help="Keep sessions in memory only.")
@click.option("--retain", metavar="DAYS", type=_POSITIVE, help="Delete a session this long after its last change.")
@click.option(
    "--idle", metavar="SECONDS", type=_POSITIVE, default=300, help="When a quiet session leaves memory.  [default: 300]"
)
@click.option("--demo", is_flag=True, help="Replay the example conversations as live sessions.")
@click.option("--tls-cert", type=_FILE, help="Serve HTTPS with this PEM certificate.")
@click.option("--tls-key", type=_FILE, help="The certificate's private key.")
@click.option("--insecure", is_flag=True, help="Allow a --host beyond loopback without TLS.")
@click.option("--allow-host", metavar="NAME", multiple=True, help="Another name by which clients reach the server.")
@engine_options
def serve(
    port: int,
    host: str,
    store: Path | None,
    no_store: bool,
    retain: float | None,
    idle: float,
    demo: bool,
    tls_cert: Path | None,
    tls_key: Path | None,
    insecure: bool,
    allow_host: tuple[str, ...],
    **flags: Any,
) -> None:
    """Run the live API and the dashboard.

    Clients send the token in MISTREAM_TOKEN, and observers the read-only one in MISTREAM_OBSERVER_TOKEN. A token that
    is not set is made at start.
    """
    if store and no_store:
        raise click.UsageError("pass --store or --no-store, not both")
    if math.isnan(idle + (retain or 0)):
        raise click.UsageError("--retain and --idle must be numbers")

    from platformdirs import user_data_path

    from mistream.server.launch import Listening, run
    from mistream.server.ledger import Ledger
    from mistream.server.monitor import Monitor
    from mistream.server.store import Store

    def open_monitor() -> Monitor:
        path = None if no_store else store or user_data_path("mistream", appauthor=False) / "sessions.db"
        return Monitor(Ledger(_engine(flags), Store(path)), idle, retain * _DAY if retain else math.inf)

    run(Listening(host, port, allow_host, tls_cert, tls_key, insecure), open_monitor, demo)
