"""The readable view of events, for a terminal."""

import errno
import re
from collections.abc import Iterable
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from mistream.codes import CATEGORY_OF, NAMES, NON_ADHERENT
from mistream.contract import Event

_COLOURS = {"question": "blue", "reflection": "green", "input": "yellow", "change": "cyan", "sustain": "magenta"}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # They could command the terminal.


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, "the reader has gone")


def _plain(value: object, style: str = "") -> Text:
    return Text(_CONTROLS.sub(" ", str(value)), style)


def _code(code: str) -> Text:
    return Text(f"{code} {NAMES[code]}", "red" if code in NON_ADHERENT else _COLOURS.get(CATEGORY_OF[code], "dim"))


def _empathy(result: dict[str, Any]) -> str:
    if result["score"] is None:
        return "none yet"
    low, high = result["interval"]
    return f"{result['score']:.1f} ({low:.1f}–{high:.1f})" + (", provisional" if result["provisional"] else "")


def _flat(value: object, path: str = "") -> list[str]:
    if isinstance(value, dict):
        return [part for key, inner in value.items() for part in _flat(inner, f"{path}{key} ")]
    return [f"{path}{'–' if value is None else value}"]


def _turn(event: Event) -> Table:
    results = dict(event["results"])
    misc, empathy, humor = (results.pop(name, None) for name in ("misc", "empathy", "humor"))
    notes = [_code(utterance["code"]) for utterance in misc["utterances"]] if misc else []
    if "codes" in event:
        notes.append(_plain(f"given codes: {' '.join(event['codes']) or 'none'}", "dim"))
    if humor and humor["humorous"]:
        notes.append(Text("shared laughter" if humor["shared_laughter"] else "humor", "bright_yellow"))
    if empathy and event["role"] == "counselor":
        notes.append(Text(f"empathy {_empathy(empathy)}", "dim"))
    notes += [_plain(f"{name}: {', '.join(_flat(value))}", "dim") for name, value in results.items()]
    table = Table.grid(padding=(0, 1))
    table.add_column(width=4, justify="right", style="dim")
    table.add_column(width=11, overflow="fold")
    table.add_column(overflow="fold")
    speaker = _plain(event["speaker"], "bold" if event["role"] == "counselor" else "")
    table.add_row(str(event["index"]), speaker, _plain(event["text"]))
    table.add_row("", "", Text(" · ").join(notes))
    return table


def _summary(event: Event) -> Table:
    results = dict(event["results"])
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold")
    table.add_column(overflow="fold")
    if empathy := results.pop("empathy", None):
        table.add_row("empathy", f"{_empathy(empathy)} on a scale of 1 to 5: an estimate, with its 80% interval")
    if misc := results.pop("misc", None):
        table.add_row("codes", ", ".join(f"{code} {count}" for code, count in misc["codes"].items()))
    for name, value in results.items():
        table.add_row(_plain(name), _plain(", ".join(_flat(value)).replace("_", " ")))
    return table


def _error(event: Event) -> Text:
    place = ", ".join(filter(None, [event.get("file"), event["line"] and f"line {event['line']}"]))
    return _plain(f"{place}: {event['message']}" if place else event["message"], "red")


def show(batches: Iterable[list[Event]]) -> None:
    console, errors = _Console(highlight=False), _Console(highlight=False, stderr=True, soft_wrap=True)
    for events in batches:
        for event in events:
            if event["type"] == "turn":
                console.print(_turn(event))
            elif event["type"] == "summary":
                console.rule(_plain(f"{event['session']}: {event['turns']} turns, model {event['model']}"), style="dim")
                console.print(_summary(event), "")
            else:
                errors.print(_error(event))
