"""Narrows a BERT's feed-forward parts, so that the time that they took can go to more layers."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

_RIDGE = 1e-3  # of the median variance


def _refitted(contract: nn.Linear, units: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """The units that add most to the output, and weights by which they stand in for the rest. Mends the bias."""
    mean, covariance = units.mean(0), units.T.cov()
    kept = (covariance.diag() * contract.weight.square().sum(0)).topk(width).indices
    own = covariance[kept][:, kept]
    ridge = _RIDGE * own.diag().median() * torch.eye(width)
    weight = torch.linalg.solve(own + ridge, covariance[kept] @ contract.weight.T).T
    contract.bias.add_(contract.weight @ mean - weight @ mean[kept])
    return kept, weight


@torch.no_grad()
def narrow(source: Any, indices: Sequence[int], width: int, sample: Sequence[list[int]]) -> None:
    """Without a sample only the shapes come right, which serves a network whose weights are about to be loaded."""
    layers = [source.encoder.layer[index] for index in indices]
    seen: dict[nn.Module, list[Tensor]] = {layer.output.dense: [] for layer in layers}
    for contract in seen:
        contract.register_forward_hook(lambda module, inputs, _: seen[module].append(inputs[0][0]))
    for ids in sample:
        source(torch.tensor([ids]))
    for layer in layers:
        expand, contract = layer.intermediate.dense, layer.output.dense
        first = torch.arange(width), contract.weight[:, :width]
        kept, weight = _refitted(contract, torch.cat(seen[contract]), width) if sample else first
        expand.weight, expand.bias = nn.Parameter(expand.weight[kept]), nn.Parameter(expand.bias[kept])
        contract.weight = nn.Parameter(weight.contiguous())
