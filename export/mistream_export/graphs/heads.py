"""Exports the tagger and the two heads, each as one step with its state as an input and an output."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from mistream_export.graphs.stored import Stored, weights_of
from mistream_export.networks.empathy import EmpathyHead, evidence
from mistream_export.networks.humor import RECORD, WINDOW, Humor
from mistream_export.networks.tagger import Tagger


class TaggerStep(nn.Module):
    def __init__(self, tagger: Tagger, temperature: float) -> None:
        super().__init__()
        self.tagger = tagger
        self.temperature = temperature

    def forward(self, sums: Tensor, client: Tensor, state: Tensor) -> tuple[Tensor, ...]:
        tags = self.tagger(sums, client, state)
        chances = (tags.codes / self.temperature).softmax(2)
        seeking = tags.seeks.amax(1).sigmoid()
        return chances, tags.categories.softmax(1), seeking, evidence(sums, tags, chances), tags.state


class HumorStep(nn.Module):
    def __init__(self, humor: Humor) -> None:
        super().__init__()
        self.humor = humor

    def forward(self, sums: Tensor, client: Tensor, window: Tensor) -> tuple[Tensor, Tensor]:
        worded = sums[:, :1].clamp(max=1)  # A record without words takes its place in the window, as a blank.
        window = torch.cat([window, (self.humor.record(sums, client) * worded)[:, None]], dim=1)
        return (self.humor.judge(window).sigmoid() * worded)[:, 0], window[:, 1:]


def _places(module: nn.Module, model: onnx.ModelProto) -> dict[str, tuple[str, bool]]:
    """Each parameter's initializer, and whether it is transposed. The exporter renames those that it transposes."""
    weights = weights_of(model)
    return {
        name: (initializer, transposed)
        for name, parameter in module.named_parameters()
        for transposed in ([True, False] if parameter.dim() == 2 else [False])
        for initializer, weight in weights.items()
        if torch.equal(weight.squeeze(), parameter.T if transposed else parameter)
    }


def export_step(
    module: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str], path: Path, **notes: Any
) -> None:
    """The first axis of every input is free, and so is the second of the tagger's `sums`."""
    turns, utterances = Dim("turns"), Dim("utterances")
    shapes = {
        name: {0: turns, 1: utterances} if name == "sums" and value.dim() == 3 else {0: turns}
        for name, value in inputs.items()
    }
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            kwargs=dict(inputs),
            output_names=outputs,
            dynamic_shapes=shapes,
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")  # They hold stack traces, and so local paths.
    Stored.annotate(model, places=_places(module, model), **notes)
    onnx.save(model, path)


def write_tagger(tagger: Tagger, temperature: float, path: Path) -> None:
    inputs = {
        "sums": torch.ones(2, 3, sum(tagger.columns)),
        "client": torch.zeros(2, dtype=torch.long),
        "state": torch.zeros(2, sum(tagger.state_parts)),
    }
    export_step(
        TaggerStep(tagger, temperature), inputs, ["chances", "categories", "seeking", "evidence", "next_state"], path
    )


def write_humor(humor: Humor, path: Path) -> None:
    inputs = {
        "sums": torch.ones(2, humor.read.in_features),
        "client": torch.zeros(2),
        "window": torch.zeros(2, WINDOW - 1, RECORD + 1),
    }
    export_step(HumorStep(humor), inputs, ["score", "next_window"], path)


def write_empathy(head: EmpathyHead, path: Path) -> None:
    settings = {"average": head.average, "prior_weight": head.prior_weight, "spread": head.spread}
    export_step(head, {"sums": torch.ones(2, len(head.pull))}, ["estimate"], path, settings=settings)


def _parameters(stored: Stored) -> dict[str, Tensor]:
    return {
        name: stored.weights[initializer].T if transposed else stored.weights[initializer].squeeze()
        for name, (initializer, transposed) in stored.notes["places"].items()
    }


@torch.no_grad()
def load_head(head: Tagger | Humor, path: Path) -> None:
    """Gives the head the parameters that `write_tagger` or `write_humor` wrote."""
    found = {name.partition(".")[2]: value for name, value in _parameters(Stored.read(path)).items()}
    for name, parameter in head.named_parameters():
        parameter.copy_(found[name])


def read_empathy(path: Path) -> EmpathyHead:
    stored = Stored.read(path)
    return EmpathyHead(_parameters(stored)["pull"], **stored.notes["settings"])
