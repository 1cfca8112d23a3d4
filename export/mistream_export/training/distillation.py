"""Blends a teacher's probabilities into the examples' targets, and gives unlabelled turns targets of their own."""

from collections.abc import Iterator, Sequence

import torch
from tokenizers import Tokenizer
from tqdm import tqdm

from mistream_export.networks.coder import Coder, pool, utterance_of
from mistream_export.training.examples import Example, Floats, tokenize

_TURNS = 64  # encoded together


@torch.no_grad()
def _predictions(teacher: Coder, tokenizer: Tokenizer, examples: Sequence[Example]) -> Iterator[tuple[Floats, Floats]]:
    state = teacher.initial_state(1)
    for start in range(0, len(examples), _TURNS):
        turns = [tokenize(tokenizer, example) for example in examples[start : start + _TURNS]]
        clients = [turn.example.turn.role == "client" for turn in turns]
        with torch.autocast(state.device.type, torch.bfloat16):
            tokens = teacher.encoder([turn.ids for turn in turns], clients)
        sums = pool(tokens[:, 1:], utterance_of([len(turn.ids) for turn in turns], [turn.starts for turn in turns]))
        counts = [len(turn.starts) for turn in turns]
        roles = torch.tensor(clients, device=state.device).long()
        tagged = teacher.tag(sums, counts, roles, torch.zeros_like(roles).bool(), state)
        state = tagged.state
        for codes, category in zip(tagged.codes.softmax(1).split(counts), tagged.categories.softmax(1), strict=True):
            yield codes.cpu().numpy(), category.cpu().numpy()


def distil(
    teachers: Sequence[tuple[Coder, Tokenizer]], conversations: Sequence[Sequence[Example]], share: float
) -> None:
    """The teachers' mean makes up `share` of a labelled target, and the whole of a missing one."""
    for examples in tqdm(conversations, "distilling", mininterval=1):
        opinions = zip(*(_predictions(*teacher, examples) for teacher in teachers), strict=True)
        for example, opinion in zip(examples, opinions, strict=True):
            for target, found in zip((example.codes, example.category), zip(*opinion, strict=True), strict=True):
                target *= 1 - share
                target += (1 - target.sum(-1, keepdims=True)) * sum(found) / len(found)
