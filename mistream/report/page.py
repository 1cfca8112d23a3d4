"""Fills the templates. Every function gives HTML in which speech and names are escaped."""

import base64
import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2

from mistream.coding import CODE_NAMES, MITI_NAMES
from mistream.contract import Event
from mistream.extras import HAVE_DISPLAYS, in_a_line, pairs
from mistream.gathering import Gathered, gather
from mistream.report.moments import exchanges_of, leads, moments
from mistream.report.transcript import DOUBTFUL_BELOW, KINDS, shown
from mistream.scores import clock, key_scores

STATIC = Path(__file__).parent / "static"
STYLES = ("uplot.css", "mistream.css")
SCRIPTS = ("uplot.js", "charts.js", "transcript.js")


def templates(package: str) -> jinja2.Environment:
    """The templates in a package's `templates` folder, with autoescaping."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"clock": clock, "key_scores": key_scores}
    return environment


def _extras(results: dict[str, Any]) -> list[tuple[str, Any]]:
    """The dashboard shows cues in a way of its own, and they are no part of a report."""
    return [(name, value) for name, value in results.items() if name not in HAVE_DISPLAYS and name != "cues"]


_TEMPLATES = templates("mistream.report")
_TEMPLATES.filters |= {"extras": _extras, "pairs": pairs, "in_a_line": in_a_line}
_TEMPLATES.globals |= {"KINDS": KINDS, "MITI_NAMES": MITI_NAMES, "NAMES": CODE_NAMES, "DOUBTFUL_BELOW": DOUBTFUL_BELOW}


def _macro(template: str, name: str, *values: object) -> str:
    return str(getattr(_TEMPLATES.get_template(template).module, name)(*values))


def _session(session: Gathered) -> dict[str, Any]:
    turns, results = [shown(event) for event in session.turns], session.summary["results"]
    exchanges = exchanges_of(turns)
    strong, weak = moments(exchanges, results.get("empathy", {}))
    times = [event[key] for event in session.turns for key in ("start", "end") if key in event]
    return {
        "name": session.name,
        "summary": session.summary,
        "results": results,
        "turns": turns,
        "given": sum("codes" in event for event in session.turns),
        "recoded": sum(turn.recoded for turn in turns),
        "speakers": {
            role: list(dict.fromkeys(turn.event["speaker"] for turn in turns if turn.role == role))
            for role in ("counselor", "client", "other")
        },
        "span": (min(times), max(times)) if times else None,
        "strong": strong,
        "weak": weak,
        "leads": leads(exchanges),
    }


def _inline(names: Iterable[str]) -> dict[str, str]:
    """Our own files as one text, with the hash by which the page's security policy allows it and nothing else."""
    text = "\n".join((STATIC / name).read_text(encoding="utf-8") for name in names)
    return {"text": text, "hash": base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}


def render(events: Iterable[Event]) -> str:
    """One self-contained page for the sessions of these events, in the order in which they begin."""
    events = list(events)
    order = {name: place for place, name in enumerate(dict.fromkeys(event["session"] for event in events))}
    return _TEMPLATES.get_template("page.html").render(
        sessions=[_session(session) for session in sorted(gather(events), key=lambda session: order[session.name])],
        errors=sum(event["type"] == "error" for event in events),
        style=_inline(STYLES),
        script=_inline([*SCRIPTS, "page.js"]),
        licence=(STATIC / "uplot.LICENSE.txt").read_text(encoding="utf-8"),
    )


def render_turn(event: Event, prefix: str = "s1") -> str:
    """An item for an `<ol class="turns">`, with the id `PREFIX-INDEX`. The timeline and the search read that list."""
    return _macro("transcript.html", "turn", shown(event), prefix)


def render_scores(summary: Event) -> str:
    """The key scores against their thresholds and the plugins' results, from a summary so far or a final one."""
    return _macro("scores.html", "key_scores", summary["results"]) + _macro("plugins.html", "plugins", summary)


def render_findings(events: Iterable[Event], prefix: str = "s1") -> str:
    """One session's moments, and what came before change talk, with links to its turns."""
    return "".join(_macro("findings.html", "findings", _session(session), prefix) for session in gather(events))
