"""The flags that keep only a segment of each session."""

import re
from typing import TYPE_CHECKING, Any

import click

from mistream.cli.options import options

if TYPE_CHECKING:
    from mistream.segments import Segment

_TIME = re.compile(r"(?:\d{1,6}:(?=[0-5]?\d(?!\d))){0,2}\d{1,10}(?:\.\d+)?", re.ASCII)
_TRIAL_MINUTES = 20


def _seconds(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if not _TIME.fullmatch(text):
        raise click.BadParameter("write a time as MM:SS, H:MM:SS or a number of seconds")
    return sum(float(part) * 60.0**place for place, part in enumerate(reversed(text.split(":"))))


segment_options = options(
    click.option("--from", "start", metavar="TIME", callback=_seconds, help="Keep turns from MM:SS, or seconds, on."),
    click.option("--to", "end", metavar="TIME", callback=_seconds, help="Keep turns that start before this."),
    click.option("--random-segment", is_flag=True, help="Keep a random stretch of each session, as trials do."),
    click.option(
        "--minutes", metavar="N", type=click.IntRange(1, 1440), help=f"Its length.  [default: {_TRIAL_MINUTES}]"
    ),
    click.option("--seed", metavar="N", type=int, help="The same seed draws the same stretch.  [default: 0]"),
)


def take_segment(flags: dict[str, Any]) -> Segment | None:
    """Takes the values of `segment_options` out of `flags`."""
    from mistream.segments import Segment

    start, end, drawn, minutes, seed = map(flags.pop, ("start", "end", "random_segment", "minutes", "seed"))
    if not drawn and (minutes, seed) != (None, None):
        raise click.UsageError("--minutes and --seed go with --random-segment")
    if end is not None and end <= (start or 0):
        raise click.UsageError("--to must be later than --from")
    given = {"start": start, "end": end, "sample": 60 * (minutes or _TRIAL_MINUTES) if drawn else None, "seed": seed}
    given = {name: value for name, value in given.items() if value is not None}
    return Segment(**given) if given else None
