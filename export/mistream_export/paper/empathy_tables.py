"""Tables 2 and 3 of Gibson et al. (2016), with the published figures beside ours."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import torch

from mistream_export.corpora.conversation import Conversation
from mistream_export.evaluation.measures import Array, f1_by_label, uar
from mistream_export.markdown import markdown_table
from mistream_export.paper import empathy_systems, targets
from mistream_export.paper.cache import Cache
from mistream_export.paper.empathy_systems import System, Systems, is_high, rated
from mistream_export.paper.figures import Outcome, cell, scored
from mistream_export.paper.recipe import PaperRecipe

Trials = Sequence[tuple[Systems, list[Conversation]]]  # systems, and conversations that they have not seen

_TABLE_2 = {8: (0.617, 0.675, 0.643), 28: (0.228, 0.348, 0.258)}
_TABLE_3: dict[tuple[System, int], float] = {
    ("baseline", 0): 71.8,
    ("reference", 8): 73.6,
    ("reference", 28): 79.6,
    ("from scratch", 8): 65.0,
    ("from scratch", 28): 62.9,
    ("pre-trained", 8): 78.6,
    ("pre-trained", 28): 72.9,
}
_BY_CODE: dict[str, Callable[[Array, Array], Array]] = {
    "Recall": lambda truth, found: (truth * found).sum(0) / truth.sum(0),
    "Precision": lambda truth, found: (truth * found).sum(0) / found.sum(0).clip(min=1),
    "F1": f1_by_label,
}


def code_average(measure: str, truth: Array, found: Array) -> float:
    """Over the codes that occur. A turn counts for a code only where its truth is known, that is, not NaN."""
    occurs = (truth == 1).any(0)
    return float(_BY_CODE[measure](np.nan_to_num(truth)[:, occurs], (found * ~np.isnan(truth))[:, occurs]).mean())


def _tagged(trials: Trials, size: int) -> Iterator[Outcome]:
    for systems, held_out in trials:
        tagger = systems.tagger(size)
        for talk in held_out:
            with torch.no_grad():
                found = tagger(systems.turn_vectors(talk)[None])[0] > 0
            yield talk, np.stack([[targets.k_hot(turn, size) for turn in talk.turns], found.numpy()], 1)


def _judged(trials: Trials, system: System, size: int) -> Iterator[Outcome]:
    for systems, held_out in trials:
        rater, inputs = systems.rater(system, size), systems.inputs(system, size)
        yield from ((talk, [(is_high(talk), rater.course(inputs(talk))[-1].item() >= 0.5)]) for talk in rated(held_out))


def _described(name: str, trials: Trials) -> str:
    talks = [talk for _, held_out in trials for talk in held_out]
    low = sum(not is_high(talk) for talk in rated(talks))
    return f"{name}: {len(talks)} conversations, {len(rated(talks))} of them rated, {low} low."


def tables(conversations: Sequence[Conversation], recipe: PaperRecipe, cache: Cache) -> str:
    systems = empathy_systems.systems([talk for talk in conversations if talk.split != "test"], recipe, cache)
    columns = {
        "`test`": [(systems, empathy_systems.coded(conversations, "test"))],
        f"{recipe.empathy.folds} folds of `train`": list(systems.folds()),
    }
    tagging = []
    for size, published in _TABLE_2.items():
        outcomes = [list(_tagged(trials, size)) for trials in columns.values()]
        for measure, value in zip(_BY_CODE, published, strict=True):
            cells = (cell(scored(column, partial(code_average, measure))) for column in outcomes)
            tagging.append([f"MISC{size}", measure, f"{value:.3f}", *cells])
    rating = [
        [system.capitalize(), str(size or ""), f"{value:.1f}"]
        + [cell(scored(list(_judged(trials, system, size)), uar), 100, 1) for trials in columns.values()]
        for (system, size), value in _TABLE_3.items()
    ]
    return "\n\n".join(
        [
            " ".join(_described(name, trials) for name, trials in columns.items()),
            markdown_table(["Table 2: codes", "Mean over codes", "Paper", *columns], tagging),
            markdown_table(["Table 3: empathy, UAR (%)", "Codes", "Paper", *columns], rating),
        ]
    )
