"""Reads chat logs: a list of messages with `role` and `content`, for one conversation or for many."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from mistream import InputError, Problem, Skipped, Source, Turn, join_turns
from mistream.contract import Record
from mistream_plugins.readers.json_values import first_values, json_values
from mistream_plugins.readers.shapes import has, shaped

_MACHINERY = frozenset({"system", "developer", "tool", "function"})


class _Part(Struct):
    type: str = "text"
    text: str | None = None


class _Message(Struct):
    role: str
    content: str | list[_Part | str] | None = None


class _Conversation(Struct):
    messages: list[_Message]
    session: str | int | None = None


def _is_message(value: Any) -> bool:
    return has(value, "role") and has(value, "content") and not has(value, "text")


def recognises(source: Source) -> bool:
    for value in first_values(source)[:1]:
        first = value[0] if isinstance(value, list) and value else value
        return _is_message(first) or (has(first, "messages", 0) and _is_message(first["messages"][0]))
    return False


def _pieces(message: _Message, session: str, line: int | None) -> Iterator[Turn | Skipped]:
    if message.role.casefold() in _MACHINERY:
        yield Skipped(f"{message.role.casefold()} message")
        return
    for part in [message.content] if isinstance(message.content, str) else message.content or ():
        text = part if isinstance(part, str) else part.text if part.type.endswith("text") else None
        if text is None:
            yield Skipped("part of a message that is not text")
        elif text.strip():
            yield Turn(text.strip(), speaker=message.role.strip() or None, session=session, line=line)


def read(source: Source) -> list[Record | Skipped]:
    items: list[Record | Skipped] = []
    entries: list[tuple[int | None, Any]] = []
    for line, value in json_values(source):
        entries += [(line, one) for one in (value if isinstance(value, list) else [value])]
    for number, (line, entry) in enumerate(entries, 1):
        try:
            if isinstance(entry, Problem):
                items.append(entry)
            elif has(entry, "messages"):
                conversation = shaped(entry, _Conversation, "chat")
                session = conversation.session or source.session + (f"/{number}" if len(entries) > 1 else "")
                items += [one for message in conversation.messages for one in _pieces(message, str(session), line)]
            else:
                items += _pieces(shaped(entry, _Message, "chat"), source.session, line)
        except InputError as error:
            items.append(Problem(str(error) if line else f"entry {number}: {error}", line))
    turns = join_turns(item for item in items if isinstance(item, Turn))
    return [*(item for item in items if not isinstance(item, Turn)), *turns]
