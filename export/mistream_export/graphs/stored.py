"""What a graph's file keeps so that its torch network can be rebuilt: named weights, and a few notes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
import onnx
import torch
from torch import Tensor

from mistream.errors import UsageError

_KEY = "mistream.network.1"  # The number is the version of the notes and of the weights' names.


@dataclass(frozen=True)
class Stored:
    weights: dict[str, Tensor]  # by initializer
    notes: dict[str, Any]

    @staticmethod
    def annotate(model: onnx.ModelProto, **notes: Any) -> None:
        onnx.helper.set_model_props(model, {_KEY: msgspec.json.encode(notes).decode()})

    @classmethod
    def read(cls, path: Path) -> Self:
        model = onnx.load(path)
        notes = {entry.key: entry.value for entry in model.metadata_props}
        if _KEY not in notes:
            raise UsageError(f"{path.parent} cannot be adapted; adapt `default`, or a model that was made from it")
        return cls(weights_of(model), json.loads(notes[_KEY]))


def weights_of(model: onnx.ModelProto) -> dict[str, Tensor]:
    return {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in model.graph.initializer}
