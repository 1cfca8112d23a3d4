"""Compares two codings of the same sessions, turn by turn and by their session measures."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from mistream.agreement.pairing import Paired
from mistream.agreement.statistics import ICC_FORM, confusion, f1, icc, kappa
from mistream.codes import CODES_OF
from mistream.coding import MITI_CODERS_OWN, MITI_NAMES, MITI_ONLY, miti_codes, model_codes
from mistream.contract import Event, Turn
from mistream.errors import InputError, UsageError
from mistream.gathering import Gathered, gather

if TYPE_CHECKING:
    from mistream.engine import Engine

NO_CODE = "none"
Codes = tuple[str, ...]
_TOGETHER = 64  # sessions

_MITI_MEASURES = ("questions", "reflections", "adherent", "non_adherent", "reflection_to_question", "percent_complex")


@dataclass(frozen=True)
class _Scheme:
    title: str
    role: str
    labels: Sequence[str]
    codes: Callable[[Codes], Iterable[str]]
    measures: Sequence[str]  # paths into the fidelity summary


def _misc(role: str, *measures: str) -> _Scheme:
    labels = CODES_OF[role]
    return _Scheme(f"MISC, {role}", role, labels, set(labels).intersection, [f"misc.{name}" for name in measures])


_MITI = _Scheme(
    "MITI 4",
    "counselor",
    list(MITI_NAMES),
    miti_codes,
    [f"miti4.{name}" for name in [*_MITI_MEASURES, *(f"counts.{code}" for code in MITI_NAMES if code != "Q")]],
)
_MISC_COUNSELOR = _misc("counselor", "percent_open", "percent_mi_consistent")
_MISC_CLIENT = _misc("client", "change_talk", "sustain_talk", "percent_change_talk")


def _used(turns: Iterable[Turn]) -> set[str]:
    return {code for turn in turns for code in turn.codes or ()}


def _schemes(used: set[str]) -> list[_Scheme]:
    """The schemes that a coder who uses these codes speaks to."""
    counselor = used - {*_MISC_CLIENT.labels}
    return [
        *([_MITI] if counselor else []),
        *([_MISC_COUNSELOR] if counselor - MITI_CODERS_OWN else []),
        *([_MISC_CLIENT] if used - counselor else []),
    ]


def _analysed(engine: Engine, sessions: Iterable[Sequence[Turn]]) -> Iterator[Gathered]:
    """Several sessions at a time, which is faster. They may have one name."""
    for group in itertools.batched(sessions, min(_TOGETHER, engine.config.max_sessions), strict=False):
        numbered = (replace(turn, session=str(number)) for number, turns in enumerate(group) for turn in turns)
        events = list(engine.run(numbered))
        if error := next((event for event in events if event["type"] == "error"), None):
            raise InputError(f"session {group[int(error['session'])][0].session}: {error['message']}")
        yield from gather(events)


def _second_codes(engine: Engine, pairs: Sequence[Paired], seeking: bool) -> Iterator[list[Codes | None]]:
    """For each pair, the second coder's codes or else the model's."""
    by_model = _analysed(engine.twin(), (pair.first for pair in pairs if pair.second is None))
    for pair in pairs:
        if pair.second is None:
            own = (model_codes(event["results"]["misc"]) for event in next(by_model).turns)
            yield [tuple(code for code in codes if seeking or code != "SEEK") for codes in own]
        else:
            yield [turn.codes for turn in pair.second]


def _scored(
    engine: Engine, turns: Sequence[Turn], seconds: Sequence[Codes | None]
) -> tuple[list[Gathered], list[bool]]:
    """Each side's events, and which turns both coded. The other turns count for neither side."""
    firsts = [turn.codes for turn in turns]
    judged = [None not in both for both in zip(firsts, seconds, strict=True)]
    sides = [
        [replace(turn, codes=own if both else ()) for turn, own, both in zip(turns, codes, judged, strict=True)]
        for codes in (firsts, seconds)
    ]
    return [*_analysed(engine.twin(only="fidelity"), sides)], judged


def _cells(first: set[str], second: set[str]) -> Iterator[tuple[str, str]]:
    """A turn's places in the confusion matrix: the shared codes, then the rest paired off in alphabetical order."""
    yield from ((code, code) for code in first & second or ([] if first | second else [NO_CODE]))
    yield from itertools.zip_longest(sorted(first - second), sorted(second - first), fillvalue=NO_CODE)


def _by_turn(scheme: _Scheme, turns: Iterable[tuple[Event, Event]]) -> dict[str, Any]:
    sets = [
        (set(scheme.codes(one["codes"])), set(scheme.codes(other["codes"])))
        for one, other in turns
        if one["role"] == scheme.role
    ]
    if not sets:
        return {}
    rows, columns = zip(*(cell for pair in sets for cell in _cells(*pair)), strict=True)
    seen = Counter(rows + columns)
    labels = [label for label in [*scheme.labels, NO_CODE] if seen[label]]
    codes = {}
    for code in (label for label in labels if label != NO_CODE):
        first, second = [code in one for one, _ in sets], [code in other for _, other in sets]
        codes[code] = {
            "first": sum(first),
            "second": sum(second),
            "kappa": kappa(first, second),
            "f1": f1(first, second),
        }
    return {
        "scheme": scheme.title,
        "turns": len(sets),
        "kappa": kappa(rows, columns),
        "codes": codes,
        "confusion": {"labels": labels, "matrix": confusion(rows, columns, labels)},
    }


def _measure(session: Gathered, path: str) -> Any:
    value = session.summary["results"]["fidelity"]
    for key in path.split("."):
        value = value[key]
    return value


def _by_session(path: str, summaries: Iterable[Sequence[Gathered]]) -> dict[str, Any]:
    pairs = ([_measure(side, path) for side in sides] for sides in summaries)
    ratings = [pair for pair in pairs if None not in pair]
    means = [round(sum(side) / len(side), 5) for side in zip(*ratings, strict=True)]
    return asdict(icc(ratings)) | {"means": means or None}


def compare(engine: Engine, pairs: Sequence[Paired]) -> dict[str, Any]:
    """The agreement of the two sides as JSON values, in each scheme that both use."""
    if "fidelity" not in engine.analyzers:
        raise UsageError("agreement needs the fidelity analyzer, which is disabled")
    used = _used(turn for pair in pairs for turn in pair.first)
    schemes = _schemes(used)
    if seconds := [turn for pair in pairs for turn in pair.second or ()]:
        theirs = _schemes(_used(seconds))
        schemes = [scheme for scheme in schemes if scheme in theirs]
    turns: list[tuple[Event, Event]] = []
    summaries = []
    # MISC has no Seeking Collaboration, so the model's is not held against a coder who uses only MISC.
    second_codes = _second_codes(engine, pairs, seeking=not used.isdisjoint(MITI_ONLY))
    for pair, codes in zip(pairs, second_codes, strict=True) if schemes else ():
        (first, second), judged = _scored(engine, pair.first, codes)
        turns += itertools.compress(zip(first.turns, second.turns, strict=True), judged)
        if any(judged):
            summaries.append([replace(side, turns=[]) for side in (first, second)])
    if not turns:
        raise InputError("no turn has codes from both sides in one scheme, so there is nothing to compare")
    return {
        "first": "first coder" if seconds else "people",
        "second": "second coder" if seconds else "model",
        "model": None if seconds else engine.model,
        "sessions": len(summaries),
        "by_turn": [table for scheme in schemes if (table := _by_turn(scheme, turns))],
        "icc_form": ICC_FORM,
        "by_session": {path: _by_session(path, summaries) for scheme in schemes for path in scheme.measures},
    }
