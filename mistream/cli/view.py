"""The readable view of events, for a terminal."""

import errno
import re
from collections.abc import Iterable
from typing import IO, Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from mistream.codes import CATEGORY_OF, NON_ADHERENT
from mistream.coding import CODE_NAMES, counted_codes
from mistream.contract import Event
from mistream.extras import HAVE_DISPLAYS, in_a_line
from mistream.scores import Score, clock, key_scores

_COLOURS = {"question": "blue", "reflection": "green", "input": "yellow", "change": "cyan", "sustain": "magenta"}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")  # They could command the terminal.


class Terminal(Console):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        if reconfigure := getattr(self.file, "reconfigure", None):
            reconfigure(errors="backslashreplace")  # The locale's encoding may lack a character of the speech.

    def on_broken_pipe(self) -> None:
        raise BrokenPipeError(errno.EPIPE, "the reader has gone")


def plain(value: object, style: str = "") -> Text:
    return Text(_CONTROLS.sub(" ", str(value)), style)


def _code(code: str) -> Text:
    colour = "red" if code in (*NON_ADHERENT, "PERSUADE") else _COLOURS.get(CATEGORY_OF.get(code, ""), "dim")
    return plain(f"{code} {CODE_NAMES.get(code, '')}", colour)


def _empathy(result: dict[str, Any]) -> str:
    if result["score"] is None:
        return "none yet"
    low, high = result["interval"]
    return f"{result['score']:.1f} ({low:.1f}–{high:.1f})" + (", provisional" if result["provisional"] else "")


def _turn(event: Event) -> Table:
    results = event["results"]
    empathy, humor = results.get("empathy"), results.get("humor")
    notes = [_code(code) for code in counted_codes(event)]
    if event["role"] == "other":
        notes.append(Text("not scored", "dim"))
    elif "codes" in event:
        notes.append(Text("as given" if notes else "no code, as given", "dim"))
    if humor and humor["humorous"]:
        notes.append(Text("shared laughter" if humor["shared_laughter"] else "humor", "bright_yellow"))
    if empathy and event["role"] == "counselor":
        notes.append(Text(f"empathy {_empathy(empathy)}", "dim"))
    notes += [plain(f"{name}: {in_a_line(results[name])}", "dim") for name in results if name not in HAVE_DISPLAYS]
    table = Table.grid(padding=(0, 1))
    table.add_column(width=4, justify="right", style="dim")
    table.add_column(width=11, overflow="fold")
    table.add_column(overflow="fold")
    speaker = plain(event["speaker"], "bold" if event["role"] == "counselor" else "")
    table.add_row(str(event["index"] + 1), speaker, Text("\n").join([plain(event["text"]), Text(" · ").join(notes)]))
    return table


def _score(score: Score) -> str:
    levels = ", ".join(f"{level} from {least}{'%' * score.percent}" for level, least in score.thresholds.items())
    standing = f", {score.level}" if score.level else ""
    return f"{score.text}{standing} ({'; '.join(filter(None, [score.basis, levels]))})"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{code} {count}" for code, count in counts.items() if count) or "none"


def _fidelity(fidelity: dict[str, Any]) -> list[tuple[str, str]]:
    miti, misc = fidelity["miti4"], fidelity["misc"]
    scores: dict[str, list[tuple[str, str]]] = {}
    for name, score in key_scores(fidelity).items():
        scores.setdefault(name.partition(".")[0], []).append((f"  {score.title}", _score(score)))
    return [
        (f"MITI {miti['version']}, by volley", _counts(miti["counts"])),
        *scores["miti4"],
        ("  Adherent, non-adherent", f"{miti['adherent']}, {miti['non_adherent']}"),
        ("  Not measured", ", ".join(miti["not_measured"]).replace("_", " ")),
        ("MISC, by utterance", _counts(misc["counts"])),
        *scores["misc"],
        ("  Counted as consistent", " ".join(misc["mi_consistent_codes"])),
        ("  Counted as inconsistent", " ".join(misc["mi_inconsistent_codes"])),
        ("Talk share", ""),
        *scores["talk"],
    ]


def _summary(event: Event) -> Table:
    results = dict(event["results"])
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold")
    table.add_column(overflow="fold")
    if "segment" in event:
        table.add_row("Segment", " to ".join(map(clock, event["segment"])))
    if empathy := results.pop("empathy", None):
        table.add_row("Empathy", f"{_empathy(empathy)} on a scale of 1 to 5: an estimate, with its 80% interval")
    misc, fidelity = results.pop("misc", None), results.pop("fidelity", None)
    for row in _fidelity(fidelity) if fidelity else [("Codes", _counts(misc["codes"]))] if misc else []:
        table.add_row(*row)
    for name, value in results.items():
        line = in_a_line(value)
        table.add_row(plain(name), plain(line.replace("_", " ") if name in HAVE_DISPLAYS else line))
    for name, reason in event.get("switched_off", {}).items():
        table.add_row(plain(name), plain(f"switched off: {reason}", "red"))
    return table


def show_error(event: Event) -> None:
    place = ", ".join(filter(None, [event.get("file"), event["line"] and f"line {event['line']}"]))
    message = plain(f"{place}: {event['message']}" if place else event["message"], "red")
    Terminal(highlight=False, stderr=True, soft_wrap=True).print(message)


def show(batches: Iterable[list[Event]], file: IO[str] | None = None) -> None:
    console = Terminal(highlight=False, file=file)
    for events in batches:
        for event in events:
            if event["type"] == "turn":
                console.print(_turn(event))
            elif event["type"] == "summary":
                console.rule(plain(f"{event['session']}: {event['turns']} turns, model {event['model']}"), style="dim")
                console.print(_summary(event), "")
            else:
                show_error(event)
