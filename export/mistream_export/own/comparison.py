"""Scores the base model and the new one on the held-out sessions."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mistream import Engine
from mistream.codes import CATEGORY_OF, CODES_OF, MISC28
from mistream.coding import MITI_NAMES, MITI_ONLY, miti_codes, model_codes
from mistream_export.evaluation.measures import MEASURES, Measure, Pair, Predicted, macro_f1
from mistream_export.evaluation.scorecard import Figure, figures, through_engine
from mistream_export.markdown import markdown_table
from mistream_export.own.sessions import CORPUS, CodedTurn, Session

_NOTICED = 0.005  # A smaller change is not reported as a fall.
_BORROWED = {
    "empathy": ("Empathy, Spearman ρ", "Empathy, mean error", "Empathy, coverage of the 80% interval"),
    "humor": ("Humor, average precision",),
}


@dataclass(frozen=True)
class Change:
    measure: str
    before: Figure | None
    after: Figure | None

    @property
    def fell(self) -> bool:
        if not (self.before and self.after) or "coverage" in self.measure:  # Coverage is best at 80%.
            return False
        return (self.before.value - self.after.value) * (-1 if "error" in self.measure else 1) > _NOTICED


def _codes(
    name: str, role: str, labels: Sequence[str], view: Callable[[list[str]], Collection[str]], misc_only: bool = False
) -> Measure:
    """Macro-F1 over the turns that people coded throughout, with both sides' codes seen through `view`."""

    def pairs(talk: Predicted) -> Iterable[Pair]:
        assert isinstance(talk.conversation, Session)
        for turn, got in talk.of(role):
            assert isinstance(turn, CodedTurn)
            vague = talk.conversation.by_volley or turn.codes & (MITI_ONLY.keys() - {"SEEK"})
            if all(codes for _, codes in turn.parts) and not (misc_only and vague):
                truth = view([code for _, codes in turn.parts for code in codes])
                found = view([code for code in model_codes(got["misc"]) if code in MISC28 or code in labels])
                yield [label in truth for label in labels], [label in found for label in labels]

    return Measure(f"{name}, macro-F1", [CORPUS], pairs, macro_f1)


def _measures(sessions: Sequence[Session], analyzers: Collection[str], seeking: bool) -> list[Measure]:
    counselor, client = CODES_OF["counselor"], CODES_OF["client"]
    miti = [code for code in MITI_NAMES if seeking or code != "SEEK"]
    laughed = any(turn.humorous for session in sessions for turn in session.turns)
    names = {name for analyzer in analyzers if analyzer != "humor" or laughed for name in _BORROWED.get(analyzer, ())}
    return [
        _codes("Counselor, MITI 4 codes", "counselor", miti, miti_codes),
        _codes("Counselor, MISC codes", "counselor", counselor, set, misc_only=True),
        _codes(
            "Client, change, sustain and neutral talk",
            "client",
            ["change", "sustain", "neutral"],
            lambda codes: {CATEGORY_OF[code] for code in codes},
        ),
        _codes("Client, MISC codes", "client", client, set),
        *(replace(measure, corpora=[CORPUS]) for measure in MEASURES if measure.name in names),
    ]


def compare(base: str, bundle: Path, sessions: Sequence[Session], seeking: bool) -> list[Change]:
    """`seeking` says whether the coders give Seeking Collaboration."""
    before, after = (
        figures(through_engine(engine), sessions, _measures(sessions, engine.analyzers, seeking))
        for engine in (Engine(model=model, device="cpu") for model in (base, bundle))
    )
    return [Change(name, before.get(name), after.get(name)) for name in before | after]


def as_markdown(changes: Sequence[Change]) -> str:
    """The table, and what it comes to."""

    def cell(figure: Figure | None) -> str:
        if figure is None:
            return "not in this model"
        return f"{figure.value:.3f}" + (f" ({figure.low:.2f}–{figure.high:.2f})" if figure.conversations > 2 else "")

    rows = [[one.measure, cell(one.before), cell(one.after) + ", worse" * one.fell] for one in changes]
    fallen = [one.measure for one in changes if one.fell]
    verdict = (
        f"The new model is WORSE than the one before on held-out sessions in: {'; '.join(fallen)}. "
        "Keep that one if these matter to you."
        if fallen
        else "No held-out score fell."
    )
    return f"{markdown_table(['Held-out sessions (95% interval)', 'Before', 'After'], rows)}\n\n{verdict}"
