"""What reader plugins are written against."""

import json
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from mistream.contract import Record, Turn
from mistream.errors import InputError

COLUMNS = ("text", "speaker", "role", "session", "turn", "start", "end", "codes")


@dataclass(frozen=True)
class Source:
    """A file's content, and what the user said about it. Each view of it is made once, when first asked for."""

    path: Path
    data: bytes
    _: KW_ONLY
    session: str  # for turns whose session the file does not name
    speakers: Collection[str] = ()  # those whom the user named
    columns: Mapping[str, str] = field(default_factory=dict)  # for some of `COLUMNS`, a header or a number from 1
    sheet: str | None = None

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @cached_property
    def text(self) -> str:
        """The content as text, with every line end as a line feed."""
        from bs4.dammit import UnicodeDammit

        text = UnicodeDammit(self.data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
        return text.replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def json(self) -> Any:
        """The content as one JSON document."""
        return parse_json(self.text)


def parse_json(text: str | bytes) -> Any:
    # Not msgspec, which refuses the NaN that Python programs such as WhisperX write.
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if error.lineno > 1 else f"column {error.colno}"
        raise InputError(f"not valid JSON: {error.msg.removesuffix(' at')} at {place}") from None
    except UnicodeError:
        raise InputError("not valid UTF-8") from None
    except RecursionError, ValueError:
        raise InputError("the JSON is nested too deeply, or holds a number that is too long") from None


@dataclass(frozen=True)
class Skipped:
    """Something in a file that is not speech. `kind` names it for the user, as "title" does, and never quotes it."""

    kind: str


@dataclass(frozen=True)
class Segment:
    """A stretch of speech from a live service. A later segment with the same `key` takes its place."""

    key: Hashable
    order: tuple[float, ...]  # its place in the conversation
    pieces: Sequence[Turn]  # words or phrases; one with no speaker goes on from the one before
    final: bool


@dataclass(frozen=True)
class Pause:
    """A live service's signal that the speaker has finished."""


class Feed(Protocol):
    """Follows one connection to a live service."""

    def take(self, message: Any) -> Iterable[Segment | Pause]:
        """What one JSON message says. Raises `InputError` for a message that cannot be used."""


@dataclass(frozen=True)
class Reader:
    """One input format. `read` raises `InputError` for a file that it cannot use."""

    name: str  # for --input-format
    recognises: Callable[[Source], bool]
    read: Callable[[Source], Iterable[Record | Skipped]]
    _: KW_ONLY
    suffixes: Sequence[str] = ()  # of the files to pick from a folder, such as ".vtt"
    feed: Callable[[], Feed] | None = None  # if the format has a live form
    states_roles: bool = False  # its records are meant to: beside known roles, an unknown speaker is then an error


@dataclass(frozen=True)
class RoleModel:
    """Tells counselors from clients by what they say."""

    first_is_counselor: Callable[[Sequence[str], Sequence[str]], bool]
    """From two speakers' turns, whether the first is surely the counselor and the second the client."""
