"""`mistream schema`."""

import json

import click


@click.command()
@click.argument("kind", type=click.Choice(["event", "record"]), default="event")
def schema(kind: str) -> None:
    """Print the JSON Schema of an event (the default) or a record."""
    from mistream.schema import event_schema, record_schema

    click.echo(json.dumps(event_schema() if kind == "event" else record_schema(), indent=2))
