"""Blends a teacher's probabilities into the examples' targets, and gives unlabelled turns targets of their own."""

from collections.abc import Iterator, Sequence

import torch
from tokenizers import Tokenizer
from tqdm import tqdm

from mistream_export.networks.coder import Coder, pool, utterance_of
from mistream_export.networks.device import mixed_precision, training_device
from mistream_export.training.examples import Example, Floats, contexts, tokenize

_TURNS = 64  # encoded together


@torch.no_grad()
def _predictions(teacher: Coder, tokenizer: Tokenizer, examples: Sequence[Example]) -> Iterator[tuple[Floats, Floats]]:
    encoder, state = teacher.encoder, teacher.initial_state(1).cpu()
    for start in range(0, len(examples), _TURNS):
        turns = [tokenize(tokenizer, example) for example in examples[start : start + _TURNS]]
        clients = [turn.example.turn.role == "client" for turn in turns]
        before = contexts(tokenizer, turns, encoder.recipe.context_tokens)
        with mixed_precision(encoder.words.device.type):
            tokens = encoder([turn.ids for turn in turns], clients, before)
        sums = pool(tokens[:, 1:], utterance_of([len(turn.ids) for turn in turns], [turn.starts for turn in turns]))
        counts = [len(turn.starts) for turn in turns]
        roles = torch.tensor(clients).long()
        tagged = teacher.tag(sums.cpu(), counts, roles, torch.zeros_like(roles).bool(), state)
        state = tagged.state
        for codes, category in zip(tagged.codes.softmax(1).split(counts), tagged.categories.softmax(1), strict=True):
            yield codes.numpy(), category.numpy()


def distil(
    teachers: Sequence[tuple[Coder, Tokenizer]], conversations: Sequence[Sequence[Example]], share: float
) -> None:
    """The teachers' mean makes up `share` of a labelled target, and the whole of a missing one."""
    for teacher, _ in teachers:
        teacher.encoder.to(training_device())  # The tagger takes one turn at a time, and stays on the CPU.
    for examples in tqdm(conversations, "distilling", mininterval=1):
        opinions = zip(*(_predictions(*teacher, examples) for teacher in teachers), strict=True)
        for example, opinion in zip(examples, opinions, strict=True):
            for target, found in zip((example.codes, example.category), zip(*opinion, strict=True), strict=True):
                target *= 1 - share
                target += (1 - target.sum(-1, keepdims=True)) * sum(found) / len(found)
    for teacher, _ in teachers:
        teacher.cpu()
