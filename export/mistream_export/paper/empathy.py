"""The networks of Gibson et al. (2016), and how they are trained."""

import copy
import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from mistream_export.paper.recipe import EmpathyRecipe

SEQUENCE = 10  # turns
_DROPOUT = 0.1

# Of inputs, which turns are real, and targets.
type Loss[Network] = Callable[[Network, Tensor, Tensor, Tensor], Tensor]
Session = tuple[Tensor, Tensor]  # each turn's inputs and targets


def _glorot[Network: nn.Module](layer: Network) -> Network:
    for weights in layer.parameters():
        nn.init.xavier_uniform_(weights) if weights.dim() > 1 else nn.init.zeros_(weights)
    return layer


class Dense(nn.Module):
    """z-normalisation and one dense layer: all that the baseline and the reference systems do with a turn."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, inputs: Tensor) -> None:
        """`inputs` holds the training turns."""
        super().__init__()
        self.width = inputs.shape[1]
        self.register_buffer("mean", inputs.mean(0))
        self.register_buffer("deviation", torch.where(inputs.std(0) > 0, inputs.std(0), 1))
        self.layer = _glorot(nn.Linear(self.width, self.width))
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, turns: Tensor) -> Tensor:
        outputs: Tensor = self.dropout(self.layer((turns - self.mean) / self.deviation).tanh())
        return outputs


class Tagger(nn.Module):
    """The paper's encoder: dense, LSTM, and a pre-sigmoid output for each code."""

    def __init__(self, inputs: Tensor, codes: int) -> None:
        super().__init__()
        self.width = codes
        self.dense = Dense(inputs)
        self.lstm = _glorot(nn.LSTM(self.dense.width, self.dense.width, batch_first=True))
        self.output = _glorot(nn.Linear(self.dense.width, codes))
        self.dropout = nn.Dropout(_DROPOUT)

    def hidden(self, turns: Tensor) -> Tensor:
        hidden: Tensor = self.dropout(self.lstm(self.dense(turns))[0])
        return hidden

    def forward(self, turns: Tensor) -> Tensor:
        logits: Tensor = self.output(self.hidden(turns))
        return logits


class Rater(nn.Module):
    """The paper's decoder: averages an encoder's outputs over the turns, into the logit of high empathy."""

    def __init__(self, encoder: Dense | Tagger) -> None:
        super().__init__()
        self.encoder = encoder
        self.decoder = _glorot(nn.Linear(encoder.width, 1))

    def forward(self, turns: Tensor, real: Tensor) -> Tensor:
        logits: Tensor = self.decoder((self.encoder(turns) * real).sum(1) / real.sum(1))
        return logits[:, 0]

    @torch.no_grad()
    def course(self, turns: Tensor) -> Tensor:
        """`p_high` after each turn of one whole session."""
        means = self.eval().encoder(turns[None])[0].cumsum(0) / torch.arange(1, len(turns) + 1)[:, None]
        chances: Tensor = self.decoder(means)[:, 0].sigmoid()
        return chances


def sequences(sessions: Sequence[Session]) -> tuple[Tensor, Tensor, Tensor]:
    """Ten turns each, overlapping by half: the inputs, which turns are real, and the targets, NaN on padding."""
    step = SEQUENCE // 2
    inputs, targets = zip(
        *(
            (turns[start : start + SEQUENCE], labels[start : start + SEQUENCE])
            for turns, labels in sessions
            for start in range(0, max(1, len(turns) - step), step)
        ),
        strict=True,
    )
    real = [torch.ones(len(turns), 1) for turns in inputs]
    return pad_sequence(list(inputs), True), pad_sequence(real, True), pad_sequence(list(targets), True, math.nan)


def code_loss(tagger: nn.Module, inputs: Tensor, real: Tensor, targets: Tensor) -> Tensor:
    """Binary cross-entropy over the codes that are known to be present or absent."""
    known = ~targets.isnan()
    return functional.binary_cross_entropy_with_logits(tagger(inputs)[known], targets[known])


def rating_loss(rater: nn.Module, inputs: Tensor, real: Tensor, targets: Tensor) -> Tensor:
    """Each turn's targets are whether its session is high, and its session's weight."""
    high, weights = targets[:, 0].unbind(1)
    return functional.binary_cross_entropy_with_logits(rater(inputs, real), high, weights)


def fit[Network: nn.Module](
    network: Network, loss: Loss[Network], train: Sequence[Session], valid: Sequence[Session], recipe: EmpathyRecipe
) -> Network:
    """Adam with early stopping. The epoch with the least loss on `valid` is kept."""
    data, held_out = sequences(train), sequences(valid)
    count = len(data[0])
    batches = torch.randperm(count).tensor_split(min(count, recipe.batches))
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    least, best_epoch, best = math.inf, 0, network
    for epoch in range(recipe.epochs):
        network.train()
        for number in torch.randperm(len(batches)).tolist():
            inputs, real, targets = (part[batches[number]] for part in data)
            torch.autograd.backward(loss(network, inputs, real, targets))
            optimizer.step()
            optimizer.zero_grad()
        with torch.no_grad():
            found = loss(network.eval(), *held_out).item()
        if found < least:
            least, best_epoch, best = found, epoch, copy.deepcopy(network)
        elif epoch - best_epoch >= recipe.patience:
            break
    return best.eval()
