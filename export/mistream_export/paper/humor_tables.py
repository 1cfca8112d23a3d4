"""Table 1 and Figures 2 and 3 of Ramakrishna et al. (2018)."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import average_precision_score, precision_recall_curve

from mistream_export.corpora.conversation import Conversation
from mistream_export.evaluation.measures import Array, f1_by_label
from mistream_export.markdown import markdown_table
from mistream_export.paper import plots
from mistream_export.paper.cache import Cache
from mistream_export.paper.figures import cell, scored
from mistream_export.paper.humor import LENGTH
from mistream_export.paper.humor_folds import NETWORKS, SYSTEMS, HumorFolds
from mistream_export.paper.recipe import PaperRecipe

_RESAMPLES = 200
_MEASURES: dict[str, Callable[[Array, Array], float]] = {  # of the truth, and of margins above a threshold
    "Accuracy": lambda truth, margins: float((truth == (margins > 0)).mean()),
    "F-score": lambda truth, margins: float(f1_by_label(truth, (margins > 0).astype(np.float64))),
    "Precision": lambda truth, margins: float(truth[margins > 0].mean()),
    "Recall": lambda truth, margins: float((margins[truth == 1] > 0).mean()),
    "Average precision": lambda truth, margins: float(average_precision_score(truth, margins)),
}


def _best_threshold(pairs: Array) -> float:
    precisions, recalls, thresholds = precision_recall_curve(*pairs.T)
    return float(thresholds[(precisions * recalls / (precisions + recalls + 1e-12))[:-1].argmax()])


def _row(folds: HumorFolds, system: str, length: int, count: int, tuned: bool) -> plots.Row:
    """Pooled over the first `count` folds. If `tuned`, a fold's threshold is the best for F on the other folds."""
    talks = [[folds.kept[place] for place in held_out] for _, held_out in folds.places[:count]]
    pairs = [
        [
            torch.stack([torch.tensor([turn.humorous for turn in talk.turns]), margins.double()], 1).numpy()
            for talk, margins in zip(talks[fold], folds.margins(system, length, fold), strict=True)
        ]
        for fold in range(count)
    ]
    outcomes = []
    for fold in range(count):
        others = [part for other in range(count) if other != fold for part in pairs[other]]
        threshold = np.array([0, _best_threshold(np.vstack(others)) if tuned else 0])
        outcomes += [(talk, part - threshold) for talk, part in zip(talks[fold], pairs[fold], strict=True)]
    return {name: scored(outcomes, measure, _RESAMPLES) for name, measure in _MEASURES.items()}


def tables(conversations: Sequence[Conversation], recipe: PaperRecipe, cache: Cache, images: Path) -> str:
    """Also writes the two figures into `images`."""
    images.mkdir(parents=True, exist_ok=True)
    folds = HumorFolds(conversations, recipe, cache)
    humorous = np.array([turn.humorous for talk in folds.kept for turn in talk.turns])
    own, tuned = (
        {system: _row(folds, system, LENGTH, recipe.humor_folds, tune) for system in SYSTEMS} for tune in (False, True)
    )
    count = min(recipe.sweep_folds, recipe.humor_folds)
    sweep = {system: [_row(folds, system, length + 1, count, True) for length in range(LENGTH)] for system in NETWORKS}
    plots.systems(tuned, 1 - humorous.mean(), images / "humor-systems.png")
    plots.lengths(sweep, images / "humor-lengths.png")

    def table(title: str, rows: dict[str, plots.Row]) -> str:
        return markdown_table([title, *_MEASURES], [[name, *map(cell, row.values())] for name, row in rows.items()])

    statistics = [
        ["Conversations", "96", str(len(folds.kept))],
        ["Utterances", "26,428", f"{len(humorous):,}"],
        ["Humorous", "2,251 (8.5%)", f"{humorous.sum():,} ({humorous.mean():.1%})"],
    ]
    by_length = {f"{system}, {place + 1}": row for system, rows in sweep.items() for place, row in enumerate(rows)}
    return "\n\n".join(
        [
            f"Word vectors: {Path(recipe.glove).name if recipe.glove else 'trained with gensim, not GloVe'}.",
            markdown_table(["Table 1: data", "Paper", "Here"], statistics),
            table(f"Figure 2: {recipe.humor_folds} folds, own decision", own),
            table(f"Figure 2: {recipe.humor_folds} folds, tuned threshold", tuned),
            table(f"Figure 3: length, {count} folds, tuned threshold", by_length),
        ]
    )
