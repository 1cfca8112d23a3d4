"""Fits the replies model on Switchboard's dialog acts, writes it as ONNX, and scores the written file."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from mistream_replies import MODEL
from mistream_replies.features import BUCKETS, KINDS, LONGEST, PADDING, hashed, words_of
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report

from mistream.runtime import Runtime
from mistream_export.corpora import load
from mistream_export.corpora.conversation import Conversation

ACTS = {
    "assent": {"b", "bk", "bh", "aa", "ny"},  # backchannel, acknowledgement, "really?", agreement, yes
    "denial": {"nn", "ar"},  # no, rejection
    "unsure": {"no", "h", "am", "aap"},  # an answer such as "I don't know", hedge, maybe, partial acceptance
}
FRAGMENTS = {"+", "%", "x"}  # continued, abandoned or not speech; the tag does not say what the words do


def examples(conversations: Iterable[Conversation], split: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    kind_of = {act: KINDS.index(kind) for kind, acts in ACTS.items() for act in acts}
    pairs = [
        (words, kind_of.get(turn.act, KINDS.index("contribution")))
        for conversation in conversations
        if conversation.corpus == "swda" and conversation.split == split
        for turn in conversation.turns
        if turn.act and turn.act not in FRAGMENTS and 0 < len(words := words_of(turn.text)) <= LONGEST
    ]
    return hashed([words for words, _ in pairs]), np.array([kind for _, kind in pairs])


def fit(rows: NDArray[np.int64], kinds: NDArray[np.int64]) -> onnx.ModelProto:
    """A logistic regression: the sum of the features' weights, into a softmax."""
    places = np.nonzero(rows != PADDING)
    counts = csr_array((np.ones(len(places[0])), (places[0], rows[places])), shape=(len(rows), BUCKETS))
    model = LogisticRegression(max_iter=500).fit(counts, kinds)
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["weights", "features"], ["each"]),
            helper.make_node("ReduceSum", ["each", "axis"], ["sums"], keepdims=0),
            helper.make_node("Add", ["sums", "bias"], ["logits"]),
            helper.make_node("Softmax", ["logits"], ["chances"]),
        ],
        "replies",
        [helper.make_tensor_value_info("features", TensorProto.INT64, ["turns", rows.shape[1]])],
        [helper.make_tensor_value_info("chances", TensorProto.FLOAT, ["turns", len(KINDS)])],
        [
            numpy_helper.from_array(model.coef_.T.astype(np.float32), "weights"),
            numpy_helper.from_array(model.intercept_.astype(np.float32), "bias"),
            numpy_helper.from_array(np.array([1], np.int64), "axis"),
        ],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that `mistream fetch` wrote")
    parser.add_argument("--score", choices=["valid", "test"], default="valid", help="the split to score on")
    given = parser.parse_args()
    conversations = load(given.corpora, {"train", given.score})
    path = Path(__file__).parent / "mistream_replies" / MODEL.name
    onnx.save(fit(*examples(conversations, "train")), path)
    rows, kinds = examples(conversations, given.score)
    (chances,) = Runtime("cpu").load(path).run({"features": rows})
    print(classification_report(kinds, chances.argmax(1), target_names=KINDS))


if __name__ == "__main__":
    main()
