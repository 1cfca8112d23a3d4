"""Writes the paper bundle's encoder: both tables of word vectors in 8 bits, and the humor system's word LSTM."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from mistream_export.paper.words import PUNCTUATION, SENTENCE_ENDS, UNKNOWN, Vectors, in_8_bits, tokenizer

# A token's row is its boundary logit, its CBOW vector, and on the last token alone the word LSTM's output. So the sum
# of a turn's rows holds what both systems read. A sentence starts at a word that follows a sentence end, after a word.
_GRAPH = """
<ir_version: 10, opset_import: ["" : 18]>
encoder (int64[turns, length] ids, int64[turns] client) => (float[turns, length, {width}] tokens)
<int64[1] first = {{0}}, int64[1] second = {{1}}, int64[1] last = {{-1}}, int64[2] before = {{1, 0}},
 int64 along = {{1}}, float half = {{0.5}}>
{{
    word = Gather(is_word, ids)
    words_before = CumSum<exclusive = 1>(word, along)
    any_before = Sign(words_before)
    ends = Gather(is_end, ids)
    shifted = Slice(ends, first, last, second)
    after_end = Pad(shifted, before, "", second)
    candidate = Mul(word, after_end)
    start = Mul(candidate, any_before)
    boundary = Sub(start, half)
    {cbow}
    {embedding}
    by_time = Transpose<perm = [1, 0, 2]>(embedding)
    "", state = LSTM<hidden_size = {hidden}>(by_time, input_weights, hidden_weights, biases)
    sentence = Transpose<perm = [1, 0, 2]>(state)
    earlier = Shape<start = 1, end = 2>(shifted)
    padding = Concat<axis = 0>(earlier, first)
    on_last = Pad(sentence, padding, "", second)
    tokens = Concat<axis = 2>(boundary, cbow, on_last)
}}
"""
_LOOK_UP = """{0}_row = Gather({0}_rows, ids)
    {0}_bytes = Gather({0}_table, {0}_row)
    {0}_whole = Cast<to = 1>({0}_bytes)
    {0}_scale = Gather({0}_scales, {0}_row)
    {0} = Mul({0}_whole, {0}_scale)"""


def _gates(weights: Tensor) -> Tensor:
    """From torch's order of gates to ONNX's."""
    admit, forget, cell, show = weights.detach().chunk(4)
    return torch.cat([admit, show, forget, cell])[None]


def write_encoder(cbow: Vectors, embedding: Vectors, lstm: nn.LSTM, graph: Path, tokenizer_file: Path) -> None:
    words = [UNKNOWN, *sorted({*cbow.words[1:], *embedding.words[1:], *PUNCTUATION})]
    own = dict(lstm.named_parameters())
    weights = {
        "is_word": torch.tensor([[word not in PUNCTUATION] for word in words]).float(),
        "is_end": torch.tensor([[word in SENTENCE_ENDS] for word in words]).float(),
        "input_weights": _gates(own["weight_ih_l0"]),
        "hidden_weights": _gates(own["weight_hh_l0"]),
        "biases": torch.cat([_gates(own["bias_ih_l0"]), _gates(own["bias_hh_l0"])], 1),
    }
    tables = {"cbow": cbow, "embedding": embedding}
    for name, vectors in tables.items():
        weights[f"{name}_table"], weights[f"{name}_scales"] = in_8_bits(vectors.table)
        weights[f"{name}_rows"] = torch.tensor(vectors.rows(words), dtype=torch.int32)
    width = 1 + cbow.table.shape[1] + lstm.hidden_size
    look_ups = {name: _LOOK_UP.format(name) for name in tables}
    model = onnx.parser.parse_model(_GRAPH.format(width=width, hidden=lstm.hidden_size, **look_ups))
    model.graph.initializer.extend(numpy_helper.from_array(value.numpy(), name) for name, value in weights.items())
    onnx.save(model, graph)
    tokenizer(words).save(str(tokenizer_file), pretty=False)
