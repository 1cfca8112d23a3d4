"""Writes the encoder as three graphs over one file of 8-bit weights: static int8 for the CPU, float and half for CUDA.

The graphs are built node by node because no exporter gives this fusion: at a dozen
tokens a turn the cost of a node rivals that of its arithmetic. Weights are named after
their torch modules, so that `read_encoder` can load them back.
"""

from pathlib import Path
from typing import Any, Literal, get_args

import msgspec
import numpy as np
import onnx
import torch
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from mistream.bundle import GraphFiles
from mistream_export.graphs.stored import Stored
from mistream_export.networks.encoder import ClippedLinear, Encoder, Layer
from mistream_export.recipe import EncoderRecipe

Precision = Literal["int8", "float", "half"]
WEIGHTS = "encoder.weights"
_FILE = "encoder.{}.onnx"
_CONTRIB = {"MatMulIntegerToFloat", "MultiHeadAttention", "BiasGelu"}
_LINEAR_PEAK = 63  # Seven bits: with eight, uint8 × int8 sums saturate on AVX2 without VNNI.
_WORD_PEAK = 127
_PAGE = 4096


def _quantize(matrix: Tensor, peak: int) -> tuple[Tensor, Tensor]:
    scales = matrix.detach().abs().amax(1, keepdim=True).clamp(min=1e-8) / peak
    return (matrix.detach() / scales).round().to(torch.int8), scales


@torch.no_grad()
def round_weights(encoder: Encoder) -> None:
    """Gives the torch encoder the very weights that its graphs will hold."""
    linear = [(module.weight, _LINEAR_PEAK) for module in encoder.modules() if isinstance(module, ClippedLinear)]
    for matrix, peak in [(encoder.words, _WORD_PEAK), *linear]:
        matrix.copy_(torch.mul(*_quantize(matrix, peak)))


class _Graph:
    def __init__(self, encoder: Encoder, precision: Precision, stored: dict[bytes, int]) -> None:
        self.names = {module: name for name, module in encoder.named_modules()}
        self.quantized, self.half = precision == "int8", precision == "half"
        self.stored = stored  # a weight's bytes → its offset in the file that both graphs share
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Tensor | ArrayLike, name: str = "") -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        tensor = numpy_helper.from_array(array, name or f"constant{len(self.constants)}")
        if len(data := tensor.raw_data) > 2 * _PAGE:
            end = sum(-(-len(other) // _PAGE) * _PAGE for other in self.stored)
            onnx.external_data_helper.set_external_data(tensor, WEIGHTS, self.stored.setdefault(data, end), len(data))
            tensor.ClearField("raw_data")
        self.constants.append(tensor)
        return tensor.name

    def node(self, kind: str, *inputs: str | Tensor | ArrayLike, name: str = "", **attributes: Any) -> str:
        name = name or f"{kind}{len(self.nodes)}"
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        domain = "com.microsoft" if kind in _CONTRIB else ""
        self.nodes.append(helper.make_node(kind, names, [name], name, domain=domain, **attributes))
        return name

    def product(self, *factors: str) -> str:
        """Only the products are in float16: they hold nearly all the work, and their inputs are clipped."""
        if not self.half:
            return self.node("MatMul", *factors)
        halves = [self.node("Cast", factor, to=TensorProto.FLOAT16) for factor in factors]
        return self.node("Cast", self.node("MatMul", *halves), to=TensorProto.FLOAT)

    def linear(self, inputs: str, layer: ClippedLinear, *parts: slice, bias: bool = True) -> list[str]:
        """The layer's output, or these parts of it."""
        name = self.names[layer]
        low, high = layer.limits.tolist()
        step = np.float32((high - low) / 255)
        zero = np.uint8(round(-low / step))
        if layer.smooth:
            inputs = self.node("Mul", inputs, self.constant(layer.shrink, f"{name}.shrink"))
        if self.quantized:
            inputs = self.node("QuantizeLinear", inputs, step, zero)
        else:
            limits = self.constant(np.float32(low), f"{name}.low"), self.constant(np.float32(high), f"{name}.high")
            inputs = self.node("Clip", inputs, *limits)
        outputs = []
        for number, part in enumerate(parts or [slice(None)]):
            rounded, steps = _quantize(layer.weight[part], _LINEAR_PEAK)
            integers = self.constant(rounded.T, f"{name}.integers#{number}")
            scales = self.constant(steps[:, 0], f"{name}.scales#{number}")
            added = [self.constant(layer.bias[part], f"{name}.bias#{number}")] if bias else []
            if self.quantized:
                output = self.node("MatMulIntegerToFloat", inputs, integers, step, scales, zero, "", *added)
            else:  # onnxruntime folds the cast and the product into a float matrix at load.
                matrix = self.node("Mul", self.node("Cast", integers, to=TensorProto.FLOAT), scales)
                output = self.product(inputs, matrix)
                output = self.node("Add", output, *added) if added else output
            outputs.append(output)
        return outputs

    def norm(self, inputs: str, skip: str, norm: nn.LayerNorm) -> str:
        weights = [self.constant(weight, name) for name, weight in norm.named_parameters(self.names[norm])]
        # Sum, not Add: onnxruntime would fuse that into SkipLayerNormalization, whose CPU kernel is far slower.
        return self.node("LayerNormalization", self.node("Sum", inputs, skip), *weights, epsilon=norm.eps)

    def layer(self, hidden: str, layer: Layer, mask: str | None) -> str:
        size = len(layer.mix.bias)
        thirds = [slice(start, start + size) for start in range(0, 3 * size, size)]
        inputs = self.linear(hidden, layer.query_key_value, *thirds) + (["", mask] if mask else [])
        attended = self.node("MultiHeadAttention", *inputs, num_heads=layer.heads)
        hidden = self.norm(self.linear(attended, layer.mix)[0], hidden, layer.mix_norm)
        bias = self.constant(layer.expand.bias, f"{self.names[layer.expand]}.bias")
        expanded = self.node("BiasGelu", *self.linear(hidden, layer.expand, bias=False), bias)
        return self.norm(self.linear(expanded, layer.contract)[0], hidden, layer.contract_norm)


def _framed(encoder: Encoder, graph: _Graph, positions: str) -> tuple[str, str, None]:
    """The ids between the opener and the closer, and their positions' vectors."""
    node = graph.node
    ids = node("Pad", node("Pad", "ids", [0, 1, 0, 0], encoder.opener), [0, 0, 0, 1], encoder.closer)
    return ids, node("Slice", node("Gather", positions, "client"), [0], node("Shape", ids, start=1), [1]), None


def _framed_with_padding(encoder: Encoder, graph: _Graph, positions: str) -> tuple[str, str, str]:
    """The same for ids that are padded with -1, and the mask.

    CUDA pads only floats, and a captured graph cannot work out shapes, so positions are counted along the mask.
    """
    node, real, places = graph.node, np.float32, len(encoder.positions)
    given = node("Cast", "ids", to=TensorProto.FLOAT)
    opened = node("Pad", node("Pad", given, [0, 1, 0, 0], real(encoder.opener)), [0, 0, 0, 1], real(-1))
    ids = node("Where", node("Less", opened, real(0)), real(encoder.closer), opened)
    seen = node("Cast", node("Greater", node("Pad", given, [0, 2, 0, 0]), real(-1)), to=TensorProto.FLOAT)
    first = node("Gather", np.array([[-1], [places - 1]], real), "client")
    rows = node("Cast", node("Add", node("CumSum", seen, 1), first), to=TensorProto.INT64)
    added = node("Gather", node("Reshape", positions, [2 * places, -1]), rows)
    return node("Cast", ids, to=TensorProto.INT64), added, node("Cast", seen, to=TensorProto.INT32)


def _model(encoder: Encoder, graph: _Graph) -> onnx.ModelProto:
    node, named = graph.node, graph.constant
    positions = named(encoder.positions + encoder.roles[:, None], "positions_by_role")
    ids, added, mask = (_framed if graph.quantized else _framed_with_padding)(encoder, graph, positions)
    integers, scales = _quantize(encoder.words, _WORD_PEAK)
    words = node("Cast", node("Gather", named(integers, "words.integers"), ids), to=TensorProto.FLOAT)
    hidden = graph.norm(node("Mul", words, node("Gather", named(scales, "words.scales"), ids)), added, encoder.norm)
    for layer in encoder.layers:
        assert isinstance(layer, Layer)
        hidden = graph.layer(hidden, layer, mask)
    weighted = node("Mul", words, node("Gather", named(scales * encoder.rarity[:, None], "words.weights"), ids))
    node(
        "Slice", node("Concat", *graph.linear(hidden, encoder.output), weighted, axis=2), [1], [-1], [1], name="tokens"
    )
    inputs = [
        helper.make_tensor_value_info("ids", TensorProto.INT64, ["turns", "tokens"]),
        helper.make_tensor_value_info("client", TensorProto.INT64, ["turns"]),
    ]
    width = len(encoder.output.bias) + encoder.words.shape[1]
    outputs = [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["turns", "tokens", width])]
    return helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)],
        ir_version=10,
    )


def encoder_files(recipe: EncoderRecipe) -> GraphFiles:
    buckets = (*(length for length in (16, 32, 64) if length < recipe.piece_tokens), recipe.piece_tokens)
    return GraphFiles(_FILE.format("int8"), _FILE.format("float"), _FILE.format("half"), buckets)


def write_encoder(encoder: Encoder, folder: Path) -> None:
    stored: dict[bytes, int] = {}
    for precision in get_args(Precision):
        model = _model(encoder, _Graph(encoder, precision, stored))
        Stored.annotate(model, recipe=encoder.recipe)
        (folder / _FILE.format(precision)).write_bytes(model.SerializeToString())
    with (folder / WEIGHTS).open("wb") as file:
        for data, offset in stored.items():
            file.seek(offset)
            file.write(data)


def read_encoder(float_path: Path) -> tuple[EncoderRecipe, dict[str, Tensor]]:
    """The recipe and the state of a torch encoder that computes what the graph does."""
    stored = Stored.read(float_path)
    parts: dict[str, list[Tensor]] = {}
    for name, value in stored.weights.items():
        if not name.startswith("constant"):
            parts.setdefault(name.partition("#")[0], []).append(value)
    state = {name: torch.cat(values, -1) if values[1:] else values[0] for name, values in parts.items()}
    scales, by_role = state.pop("words.scales"), state.pop("positions_by_role")
    state["words"] = state.pop("words.integers") * scales
    state["rarity"] = (state.pop("words.weights") / scales)[:, 0]
    state["positions"], state["roles"] = by_role[0], (by_role - by_role[0]).mean(1)
    for layer in [name.removesuffix(".integers") for name in state if name.endswith(".integers")]:
        state[f"{layer}.weight"] = weight = (state.pop(f"{layer}.integers") * state.pop(f"{layer}.scales")).T
        state[f"{layer}.limits"] = torch.stack([state.pop(f"{layer}.low"), state.pop(f"{layer}.high")])
        state.setdefault(f"{layer}.shrink", torch.ones(weight.shape[1]))
    return msgspec.convert(stored.notes["recipe"], EncoderRecipe), state
