"""The model's agreement with people on session measures: `python -m mistream_export.evaluation.agreement CORPORA`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click

from mistream import Engine, Turn
from mistream.agreement.comparison import compare
from mistream.agreement.pairing import Paired
from mistream.agreement.statistics import ICC_FORM
from mistream.coding import NOT_CODED, normalize
from mistream_export.corpora import load
from mistream_export.corpora.automisc import CODED
from mistream_export.corpora.conversation import Conversation, LabelledTurn
from mistream_export.markdown import markdown_table

_MEASURES = {
    "miti4.questions": "Questions",
    "miti4.reflections": "Reflections",
    "miti4.counts.CR": "Complex reflections",
    "miti4.reflection_to_question": "Reflections per question",
    "miti4.percent_complex": "% complex reflections",
    "misc.percent_open": "% open questions",
    "misc.percent_change_talk": "% change talk",
    "miti4.adherent": "Adherent",
    "miti4.non_adherent": "Non-adherent",
}
_CORPORA = {"annomi": "AnnoMI", "casaa": "CASAA", CODED: "Fully coded"}
_UNLABELLED = {("annomi", "miti4.adherent"), ("annomi", "miti4.non_adherent")}
STAND_INS = {"change": "O+", "sustain": "O-", "neutral": "FN"}  # AnnoMI gives a client's turn only a category.
_FEWEST_SESSIONS = 5


def _codes(turn: LabelledTurn) -> tuple[str, ...]:
    if turn.miti is not None:
        return normalize(sorted(turn.miti) or [NOT_CODED])
    if turn.utterances:
        return tuple(utterance.code for utterance in turn.utterances)
    return (STAND_INS[turn.category],) if turn.category in STAND_INS else tuple(sorted(turn.codes))


def _paired(conversation: Conversation) -> Paired:
    return Paired([Turn(turn.text, role=turn.role, codes=_codes(turn)) for turn in conversation.turns])


def session_iccs(engine: Engine, corpora: Path, split: str) -> dict[str, dict[str, Any]]:
    """By corpus and then by measure, as `mistream agreement` gives them. A corpus needs five sessions in the split."""
    conversations = load(corpora, {split})
    found = {}
    for corpus, title in _CORPORA.items():
        pairs = [_paired(conversation) for conversation in conversations if conversation.corpus == corpus]
        if len(pairs) >= _FEWEST_SESSIONS:
            measures = compare(engine, pairs)["by_session"]
            found[title] = {name: value for name, value in measures.items() if (corpus, name) not in _UNLABELLED}
    return found


def as_markdown(iccs: Mapping[str, Mapping[str, Any]]) -> str:
    def cell(found: Mapping[str, Any] | None) -> str:
        if not found or not found["interval"]:
            return ""
        return "{:.2f} ({:.2f} to {:.2f}), n = {}".format(found["icc"], *found["interval"], found["n"])

    rows = [[title, *(cell(column.get(name)) for column in iccs.values())] for name, title in _MEASURES.items()]
    return markdown_table(["ICC (95% interval)", *iccs], rows)


@click.command()
@click.argument("corpora", envvar="MISTREAM_CORPORA", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--split", type=click.Choice(["train", "valid", "test"]), default="test", show_default=True)
@click.option("--model", metavar="NAME|DIR", default="default", show_default=True)
def main(corpora: Path, split: str, model: str) -> None:
    """Print the ICCs between the model and the people who coded the corpora."""
    engine = Engine(model=model)
    click.echo(f"{engine.model} on `{split}`. {ICC_FORM}.\n\n{as_markdown(session_iccs(engine, corpora, split))}")


if __name__ == "__main__":
    main()
