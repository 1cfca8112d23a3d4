"""The scoring schemes, as data, and the scores that they give to counts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mistream.codes import CATEGORIES, NON_ADHERENT

Counts = Mapping[str, float]


def _total(counts: Counts, codes: tuple[str, ...]) -> float:
    total: float = 0
    for code in codes:
        total += counts.get(code, 0)
    return total


@dataclass(frozen=True, slots=True)
class Ratio:
    above: tuple[str, ...]
    below: tuple[str, ...]
    scale: int = 1

    def fraction(self, counts: Counts) -> list[float]:
        return [round(_total(counts, self.above), 5), round(_total(counts, self.below), 5)]

    def value(self, counts: Counts) -> float | None:
        below = _total(counts, self.below)
        return round(self.scale * _total(counts, self.above) / below, 5) if below else None


def _percent(part: tuple[str, ...], rest: tuple[str, ...]) -> Ratio:
    return Ratio(part, part + rest, 100)


@dataclass(frozen=True)
class Scheme:
    ratios: Mapping[str, Ratio]
    sums: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def scores(self, counts: Counts) -> dict[str, Any]:
        return {
            **{name: _total(counts, codes) for name, codes in self.sums.items()},
            **{name: ratio.value(counts) for name, ratio in self.ratios.items()},
            "fractions": {name: ratio.fraction(counts) for name, ratio in self.ratios.items()},
        }


MITI_VERSION = "4.2.1"
MITI = Scheme(
    sums={
        "questions": ("Q",),
        "reflections": ("SR", "CR"),
        "adherent": ("SEEK", "AF", "EMPHASIZE"),
        "non_adherent": ("CONFRONT", "PERSUADE"),
    },
    ratios={"reflection_to_question": Ratio(("SR", "CR"), ("Q",)), "percent_complex": _percent(("CR",), ("SR",))},
)
# The manual's own, which it calls expert opinion.
MITI_THRESHOLDS = {"reflection_to_question": {"fair": 1, "good": 2}, "percent_complex": {"fair": 40, "good": 50}}
# Ratings of a whole session. No model here was trained to give them; the empathy analyzer estimates the other one.
MITI_NOT_MEASURED = ("cultivating_change_talk", "softening_sustain_talk", "partnership", "technical", "relational")

_REFLECTIONS = CATEGORIES["counselor"]["reflection"]
MI_CONSISTENT = ("ADP", "AF", "EC", "QUO", "RCP", "REC", "RES", "RF", "SU", "PWP")
MI_INCONSISTENT = (*sorted(NON_ADHERENT), "PERSUADE")
MISC = Scheme(
    sums={"change_talk": CATEGORIES["client"]["change"], "sustain_talk": CATEGORIES["client"]["sustain"]},
    ratios={
        "percent_open": _percent(("QUO",), ("QUC",)),
        "percent_complex": _percent(("REC", "RF"), ("RES",)),
        "reflection_to_question": Ratio(_REFLECTIONS, ("QUO", "QUC", "Q")),
        "percent_mi_consistent": _percent(MI_CONSISTENT, MI_INCONSISTENT),
        "percent_change_talk": _percent(CATEGORIES["client"]["change"], CATEGORIES["client"]["sustain"]),
    },
)

COUNSELOR_SHARE = _percent(("counselor",), ("client",))
