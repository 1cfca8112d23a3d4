"""Sends a feed to a running server, and gives back the events that it answers with."""

import contextlib
import itertools
import secrets
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import quote

import msgspec

from mistream.contract import DEFAULT_SESSION, End, Event, Problem, Record, Turn
from mistream.errors import UsageError
from mistream.events import error_event
from mistream.server.link import Link
from mistream.server.names import NAME_RULE, UNUSABLE


class _Feed:
    def __init__(self, link: Link, numbered: bool) -> None:
        self._link = link
        self._numbered = numbered
        self._run = secrets.token_hex(4)
        self._spare_name = f"{DEFAULT_SESSION}-{time.strftime('%Y%m%d-%H%M')}-{self._run}"
        self._numbers = itertools.count()
        self.open: dict[str, str] = {}  # each session's name on the server
        self._continued: set[str] = set()  # sessions that an earlier connection to a speech service began

    def _post(self, session: str, route: str, body: bytes | None = None) -> tuple[int, Event]:
        return self._link.ask("POST", f"/v1/sessions/{quote(session, safe='')}/{route}", body)

    def _exists(self, name: str) -> bool:
        return self._link.ask("GET", f"/v1/sessions/{quote(name, safe='')}")[0] != HTTPStatus.NOT_FOUND

    def _begin(self, session: str) -> str:
        """Gives the session's name on the server. One that the feed does not name must not run into an earlier one."""
        if session == DEFAULT_SESSION:
            return self._spare_name if self._exists(session) else session
        if self._numbered and session not in self._continued and self._exists(session):
            self._continued.add(session)
        return session

    def _turn(self, turn: Turn) -> Event:
        name = self.open.get(turn.session) or self._begin(turn.session)
        if turn.id is None and not turn.partial:  # With an id, a record that is sent again counts once.
            turn = replace(turn, id=f"{self._run}-{next(self._numbers)}")
        elif turn.id is not None and name in self._continued:  # Its number alone would revise an earlier turn.
            turn = replace(turn, id=f"{self._run}-turn-{turn.id}")
        status, event = self._post(name, "turns", msgspec.json.encode(turn))
        if status == HTTPStatus.OK and not turn.partial:
            self.open[turn.session] = name
        return event

    def send(self, record: Record) -> list[Event]:
        if isinstance(record, Problem):
            return [error_event(record)]
        if record.session in UNUSABLE:
            return [error_event(Problem(NAME_RULE, record.line, record.session))]
        if isinstance(record, End):
            _, answer = self._post(self.open.pop(record.session, record.session), "end")
        else:
            answer = self._turn(record)
        events = [answer, *answer.pop("further", ())]
        for event in events:
            if event["type"] == "error":
                event["line"] = record.line
            elif str(event.get("id")).startswith(f"{self._run}-"):
                del event["id"]
        return events


def forward(
    url: str, batches: Iterable[list[Record]], *, insecure: bool = False, numbered: bool = False
) -> Iterator[list[Event]]:
    """Each record's events, once the server has stored it. At the end of input, the open sessions are ended.

    `numbered` says that the ids only count this feed's turns, as a speech service's do, and so mean nothing beyond it.
    """
    with contextlib.closing(Link(url, insecure)) as link:
        status, access = link.ask("GET", "/v1/access", patience=3)
        if status != HTTPStatus.OK or not access.get("write"):
            raise UsageError("that address and MISTREAM_TOKEN do not allow sending turns; check both")
        feed = _Feed(link, numbered)
        for record in itertools.chain.from_iterable(batches):
            yield feed.send(record)
        for session in list(feed.open):
            yield feed.send(End(session))
