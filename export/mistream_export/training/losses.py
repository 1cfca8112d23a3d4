"""The joint objective: every corpus teaches what its labels say, and nothing where they are silent."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mistream.codes import MISC28
from mistream_export.corpora import annomi
from mistream_export.networks.coder import Coder, pool, utterance_of
from mistream_export.networks.humor import WINDOW
from mistream_export.networks.tagger import CATEGORY_NAMES
from mistream_export.training.examples import Tokenized
from mistream_plugins.segmentation import utterance_starts

# Switchboard's commonest dialog acts, and those nearest to MI's: questions of each kind, repeats, reformulations.
_ACTS = ("sd", "sv", "b", "aa", "ba", "%", "+", "qy", "qw", "qo", "qh", "bh", "bf", "bk", "ny", "nn", "ad", "fc", "h")
_FLAGGED = [MISC28.index(code) for code in sorted(annomi.CODES)]


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return -(targets * logits.log_softmax(1)).sum()


class Objective(nn.Module):
    """Holds what is trained but not shipped: each coder's leaning towards each label, and a dialog-act head."""

    def __init__(self, coder: Coder, coders: Sequence[str]) -> None:
        super().__init__()
        self.coder = coder
        self.coders = {name: index + 1 for index, name in enumerate(coders)}
        self.leanings = nn.Embedding(len(coders) + 1, len(MISC28) + len(CATEGORY_NAMES), padding_idx=0)
        nn.init.zeros_(self.leanings.weight)
        self.acts = nn.Linear(coder.encoder.recipe.width, len(_ACTS) + 1)

    def _tensor(self, values: object, kind: torch.dtype | None = None) -> Tensor:
        return torch.as_tensor(values, dtype=kind, device=self.acts.weight.device)

    def boundaries(self, logits: Tensor, turns: Sequence[Tokenized]) -> Tensor:
        targets, weights = np.zeros((2, len(logits)), np.float32)
        first = 0
        for turn in turns:
            if turn.example.coded and turn.example.bounded:
                weights[first + 1 : first + len(turn.ids)] = 1
                weights[[first + token for token in turn.unsure]] = 0
                targets[[first + token for token in turn.starts]] = 1
            first += len(turn.ids)
        # A boundary too many costs little, as neighbours with one code are joined again; one too few loses a code.
        weights *= 1 + targets
        loss = functional.binary_cross_entropy_with_logits(logits, self._tensor(targets), reduction="none")
        return 8 * (loss * self._tensor(weights)).mean()

    def partial(self, chances: Tensor, turns: Sequence[Tokenized], owners: list[int], counts: list[int]) -> Tensor:
        """Asks only that each utterance's code be one of those allowed, and that each code named be found somewhere."""
        allowed = [
            np.ones((len(turn.ids), len(MISC28)), np.float32)
            if (among := turn.example.among) is None
            else among[turn.segment_of]
            for turn in turns
        ]
        sizes, among = pool(self._tensor(np.vstack(allowed)), owners).split([1, len(MISC28)], dim=1)
        fits = (chances * (among / sizes > 0.25)).sum(1)  # An utterance that the encoder cut may span segments.
        found = [fit.add(1e-6).log().sum() * len(fit) ** -0.5 for fit in fits.split(counts)]
        for turn, own in zip(turns, chances.split(counts), strict=True):
            found += [(own @ self._tensor(codes)).amax().add(1e-6).log() for codes in turn.example.present]
        return -torch.stack(found).sum()

    def tagging(
        self,
        tokens: Tensor,
        turns: Sequence[Tokenized],
        resets: Sequence[bool],
        state: Tensor,
        own_cuts: float,
        dice: random.Random,
    ) -> tuple[dict[str, Tensor], Tensor]:
        """`own_cuts` is the share of turns that are pooled at the boundaries that the encoder itself finds."""
        lengths = [len(turn.ids) for turn in turns]
        found = (utterance_starts(logits.numpy()) for logits in tokens[:, 0].detach().cpu().split(lengths))
        starts = [
            own if dice.random() < own_cuts or not turn.example.bounded else turn.starts
            for own, turn in zip(found, turns, strict=True)
        ]
        owners, counts = utterance_of(lengths, starts), [len(turn) for turn in starts]
        labels = [turn.example.turn for turn in turns]
        clients = self._tensor([label.role == "client" for label in labels], torch.long)
        tagged = self.coder.tag(pool(tokens[:, 1:], owners), counts, clients, self._tensor(resets), state)

        per_token = [np.hstack([turn.example.codes, turn.example.seeks])[turn.segment_of] for turn in turns]
        sizes, codes, seeks = pool(self._tensor(np.vstack(per_token)), owners).split([1, len(MISC28), 2], dim=1)
        turn_of = torch.repeat_interleave(self._tensor(counts))
        weights = self._tensor(counts)[turn_of, None] ** -0.5 / sizes  # Long turns must not drown short ones.
        leanings = self.leanings(self._tensor([self.coders.get(label.coder or "", 0) for label in labels]))
        code_leanings, category_leanings = leanings.split(len(MISC28), dim=1)
        leaning_codes = tagged.codes + code_leanings[turn_of]
        by_expert = self._tensor([label.category is not None for label in labels])[:, None]
        expert_categories = self._tensor([[name == label.category for name in CATEGORY_NAMES] for label in labels])
        own_categories = self._tensor(np.stack([turn.example.category for turn in turns])) * (1 - 0.5 * by_expert)

        # AnnoMI says only whether a turn holds a code: its likeliest utterance answers for it.
        chances = leaning_codes.softmax(1)[:, _FLAGGED]
        likeliest = torch.stack([turn.amax(0) for turn in chances.split(counts)]).clamp(1e-5, 1 - 1e-5)
        flags = self._tensor([[MISC28[code] in label.codes for code in _FLAGGED] for label in labels], torch.float)
        flag_loss = functional.binary_cross_entropy(likeliest, flags, reduction="none")[
            (by_expert[:, 0]) & (clients == 0)
        ]
        sums = {
            "codes": _cross_entropy(torch.where(by_expert[turn_of], tagged.codes, leaning_codes), codes * weights),
            "seeks": _cross_entropy(functional.pad(tagged.seeks[:, None], (1, 0)), seeks * weights),
            "category": _cross_entropy(tagged.categories, own_categories)
            + _cross_entropy(tagged.categories + category_leanings, 0.7 * expert_categories),
            "flags": 0.4 * flag_loss.sum(),
        }
        if any(turn.example.among is not None for turn in turns):
            sums["partial"] = self.partial(leaning_codes.softmax(1), turns, owners, counts)
        losses = {name: loss / len(turns) for name, loss in sums.items()}
        return losses | {"boundaries": self.boundaries(tokens[:, 0], turns)}, tagged.state.detach()

    def laughter(self, tokens: Tensor, windows: Sequence[Sequence[Tokenized]]) -> dict[str, Tensor]:
        turns = [turn for window in windows for turn in window]
        labels = [turn.example.turn for turn in turns]
        sums = pool(tokens[:, 1:], utterance_of([len(turn.ids) for turn in turns], [[0]] * len(turns)))
        clients = self._tensor([label.role == "client" for label in labels], torch.long)
        targets = self._tensor([(label.humorous, label.laughs) for label in labels], torch.float)
        shape = (len(windows), -1)
        logits = self.coder.humor(sums.unflatten(0, shape), clients.unflatten(0, shape))
        ready = slice(WINDOW // 2, None)  # The first records lack most of their window.
        acts = self._tensor([_ACTS.index(label.act) if label.act in _ACTS else len(_ACTS) for label in labels])
        return {
            "humor": functional.binary_cross_entropy_with_logits(
                logits[:, ready], targets.unflatten(0, shape)[:, ready]
            ),
            "acts": 0.1
            * functional.cross_entropy(self.acts(sums[:, 1 : 1 + self.acts.in_features] / sums[:, :1]), acts),
        }
