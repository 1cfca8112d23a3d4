"""Lays events out as rows: by turn, by utterance or by session."""

import itertools
import json
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from mistream.codes import CATEGORY_OF, MISC28
from mistream.coding import counted_codes, model_codes
from mistream.contract import Event
from mistream.extras import HAVE_DISPLAYS
from mistream.gathering import Gathered, gather
from mistream.scores import SCHEMES
from mistream.tables import columns

Cell = str | float | bool | None
Cells = dict[str, Cell]

_SPACE = re.compile(r"\s")


def _empathy(results: dict[str, Any]) -> Cells:
    empathy = results.get("empathy", {})
    low, high = empathy.get("interval") or (None, None)
    return {"empathy": empathy.get("score"), "empathy_low": low, "empathy_high": high}


def _others(results: dict[str, Any], names: Iterable[str]) -> Cells:
    return {
        name + columns.JSON: json.dumps(results[name], ensure_ascii=False) if name in results else None
        for name in names
    }


def _speech(event: Event, text: str, codes: Iterable[str], own: Iterable[str], score: float | None) -> Cells:
    return {
        columns.SPEAKER: event["speaker"],
        columns.ROLE: event["role"],
        columns.START: event.get("start"),
        columns.END: event.get("end"),
        columns.TEXT: text,
        columns.CODES: " ".join(codes),
        columns.MODEL_CODES: " ".join(own),
        "model_score": score,
    }


def _whole(event: Event) -> Cells:
    misc = event["results"].get("misc")
    least = min((utterance["score"] for utterance in misc["utterances"]), default=None) if misc else None
    return _speech(event, event["text"], counted_codes(event), model_codes(misc) if misc else (), least)


def _by_turn(session: Gathered, others: Collection[str]) -> Iterator[Cells]:
    for event in session.turns:
        results = event["results"]
        humor = results.get("humor", {})
        yield {
            columns.TURN: event["index"] + 1,
            **_whole(event),
            "model_category": results.get("misc", {}).get("category"),
            "volley": results.get("fidelity", {}).get("volley"),
            **_empathy(results),
            "humor_score": humor.get("score"),
            "humorous": humor.get("humorous"),
            "shared_laughter": humor.get("shared_laughter"),
            **_others(results, others),
        }


def _texts(text: str, starts: list[int]) -> list[str]:
    """All of the text, cut at spaces where there are any, so that joining the parts gives the same words."""
    cuts = [0]
    for start, stop in itertools.pairwise([*starts[1:], len(text)]):
        space = _SPACE.search(text, start - 1, stop - 1)
        cuts.append(space.end() if space else start)
    return [text[start:stop].strip() for start, stop in itertools.pairwise([*cuts, len(text)])]


def _utterances(event: Event) -> list[Cells]:
    """People's codes have no spans, so a turn that they coded otherwise than the model stays whole."""
    misc = event["results"].get("misc")
    if not misc or not misc["utterances"] or counted_codes(event) != model_codes(misc):
        return [_whole(event)]
    utterances = misc["utterances"]
    texts = _texts(event["text"], [utterance["span"][0] for utterance in utterances])
    codes = [[utterance["code"]] for utterance in utterances]
    if misc["seeking_collaboration"]:  # It is the turn's; its likeliest place is the last question.
        next((own for own in reversed(codes) if CATEGORY_OF[own[0]] == "question"), codes[-1]).append("SEEK")
    parts = zip(texts, codes, utterances, strict=True)
    return [_speech(event, text, own, own, utterance["score"]) for text, own, utterance in parts]


def _by_utterance(session: Gathered, others: Collection[str]) -> Iterator[Cells]:
    for event in session.turns:
        of_turn = _others(event["results"], others)
        for number, cells in enumerate(_utterances(event), 1):
            yield {columns.TURN: event["index"] + 1, columns.UTTERANCE: number, **cells, **of_turn}


def _fidelity(fidelity: dict[str, Any]) -> Cells:
    """Names are letters, digits and underscores, which R keeps as they are."""
    cells: Cells = {"turns_coded_by_people": fidelity["turns_coded_by_people"]}
    for name in SCHEMES:
        scheme = fidelity[name]
        for key, value in scheme.items():
            if key in scheme["fractions"]:
                above, below = scheme["fractions"][key]
                cells |= {f"{name}_{key}": value, f"{name}_{key}_numerator": above, f"{name}_{key}_denominator": below}
            elif isinstance(value, int):
                cells[f"{name}_{key}"] = value
    cells |= {f"miti4_{code}": count for code, count in fidelity["miti4"]["counts"].items()}
    for code in MISC28:
        cells[f"misc_{code}".replace("+", "_change").replace("-", "_sustain")] = fidelity["misc"]["counts"].get(code, 0)
    return cells


def _by_session(session: Gathered, others: Collection[str]) -> Iterator[Cells]:
    results = session.summary["results"]
    start, end = session.summary.get("segment", (None, None))
    yield {
        "turns": session.summary["turns"],
        "segment_start": start,
        "segment_end": end,
        **_empathy(results),
        **{f"empathy_{key}": results.get("empathy", {}).get(key) for key in ("p_high", "provisional")},
        **(_fidelity(results["fidelity"]) if "fidelity" in results else {}),
        **{key: results.get("humor", {}).get(key) for key in ("humorous_turns", "shared_laughter_turns")},
        **_others(results, others),
        **({"switched_off": " ".join(session.summary.get("switched_off", ())) or None} if others else {}),
    }


_LAYOUTS = {"turn": _by_turn, "utterance": _by_utterance, "session": _by_session}


def rows(events: Iterable[Event], by: str = "turn", analyzers: Iterable[str] = ()) -> Iterator[Cells]:
    """Rows that all have the same columns. Those of `analyzers` that have no columns of their own get one of JSON."""
    others = [name for name in analyzers if name not in HAVE_DISPLAYS]
    for session in gather(events):
        for cells in _LAYOUTS[by](session, others):
            yield {columns.SESSION: session.name, **cells, columns.MODEL: session.summary["model"]}
