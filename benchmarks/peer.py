"""What a user would otherwise run: RoBERTa-base at its fastest on a CPU, in onnxruntime with dynamic int8."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from mistream.runtime import Runtime
from mistream_export.evaluation.baselines import ROBERTA

_GRAPH = Path("runs/peer/roberta.int8.onnx")
_BATCH = 16


def _unfused(node: onnx.NodeProto) -> list[onnx.NodeProto]:
    """Gives the peer the remedy that mistream's encoder has for the slow kernel of SkipLayerNormalization."""
    if node.op_type != "SkipLayerNormalization":
        return [node]
    inputs, skip, gain, shift, *bias = node.input
    total = f"{node.output[0]}.sum"
    return [
        onnx.helper.make_node("Sum", [inputs, skip, *bias], [total]),
        onnx.helper.make_node("LayerNormalization", [total, gain, shift], [node.output[0]]),
    ]


def _export() -> None:
    """Speed does not depend on the weights' values, so the pre-trained ones serve."""
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    _GRAPH.parent.mkdir(parents=True, exist_ok=True)
    plain = _GRAPH.with_name("roberta.onnx")
    model = AutoModelForSequenceClassification.from_pretrained(ROBERTA, attn_implementation="eager").eval()
    ids = torch.full((2, 9), 100)
    axes = {name: {0: "turns", 1: "tokens"} for name in ("ids", "mask")}
    torch.onnx.export(
        model, (ids, torch.ones_like(ids)), plain, input_names=list(axes), dynamic_axes=axes, dynamo=False
    )
    optimize_model(str(plain), "bert", model.config.num_attention_heads, model.config.hidden_size).save_model_to_file(
        str(plain)
    )
    quantize_dynamic(plain, _GRAPH, extra_options={"DefaultTensorType": 1})
    plain.unlink()
    quantized = onnx.load(_GRAPH)
    nodes = [part for node in quantized.graph.node for part in _unfused(node)]
    quantized.graph.ClearField("node")
    quantized.graph.node.extend(nodes)
    onnx.save(quantized, _GRAPH)


class Peer:
    """Times the bare model call, on one thread: no tokenizing, parsing or output."""

    def __init__(self) -> None:
        if not _GRAPH.exists():
            _export()
        self._graph = Runtime("cpu", 1).load(_GRAPH)
        self._tokenizer = AutoTokenizer.from_pretrained(ROBERTA)

    def seconds(self, texts: Sequence[str]) -> float:
        tokens = self._tokenizer(list(texts), padding=True, truncation=True)
        inputs = {"ids": np.array(tokens["input_ids"]), "mask": np.array(tokens["attention_mask"])}
        start = time.perf_counter()
        self._graph.run(inputs)
        return time.perf_counter() - start

    def turns_per_second(self, texts: Sequence[str]) -> float:
        """In batches sorted by length."""
        ordered = sorted(texts, key=lambda text: len(self._tokenizer.tokenize(text)))
        return len(texts) / sum(self.seconds(ordered[start : start + _BATCH]) for start in range(0, len(texts), _BATCH))
