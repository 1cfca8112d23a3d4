"""Makes a reader of what a speech-to-text service's module knows."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import Any

from mistream import Feed, InputError, Problem, Reader, Segment, Source, Turn, join_turns
from mistream.contract import Record
from mistream_plugins.readers.json_values import first_values, json_values

Test = Callable[[Any], bool]


def _replayed(source: Source, feed: Feed) -> Iterator[Turn | Problem]:
    """What stood at the end of a saved live feed."""
    segments: dict[Hashable, Segment] = {}
    for line, value in json_values(source):
        for message in value if isinstance(value, list) else [value]:
            try:
                if isinstance(message, Problem):
                    yield message
                    continue
                for segment in feed.take(message):
                    if isinstance(segment, Segment) and segment.final >= segments.get(segment.key, segment).final:
                        segments[segment.key] = segment
            except InputError as error:
                yield Problem(str(error), line)
    for segment in sorted(segments.values(), key=lambda segment: segment.order):
        yield from segment.pieces


def service_reader(
    name: str,
    is_transcript: Test,
    transcript: Callable[[Any], list[Turn]],
    is_message: Test = lambda value: False,
    feed: Callable[[], Feed] | None = None,
) -> Reader:
    """A reader of finished transcripts and, where the service has a live feed, of its saved messages."""

    def has_messages(values: list[Any]) -> bool:
        return any(is_message(one) for value in values for one in (value[:20] if isinstance(value, list) else [value]))

    def recognises(source: Source) -> bool:
        values = first_values(source)
        return (len(values) == 1 and is_transcript(values[0])) or has_messages(values)

    def read(source: Source) -> list[Record]:
        live = feed and has_messages(first_values(source))
        items = list(_replayed(source, feed())) if feed and live else transcript(source.json)
        turns = join_turns(item for item in items if isinstance(item, Turn) and item.text)
        problems = [item for item in items if isinstance(item, Problem)]
        return [*problems, *(replace(turn, session=source.session) for turn in turns)]

    return Reader(name, recognises, read, suffixes=[".json"], feed=feed)
