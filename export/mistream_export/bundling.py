"""Writes a bundle's manifest."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mistream.bundle import FORMAT, GraphFiles, Manifest, seal

GRAPHS = {
    "tagger": GraphFiles("tagger.onnx"),
    "empathy": GraphFiles("empathy.onnx"),
    "humor": GraphFiles("humor.onnx"),
}
TOKENIZER = "tokenizer.json"
_TERMS = (
    "Non-commercial use only (CC BY-NC-SA 3.0): the weights inherit the terms of Switchboard's dialog acts and of "
    "Welivita and Pu's sentences. The other corpora state no terms."
)


def write_manifest(
    folder: Path,
    name: str,
    trained_on: list[str],
    encoder: GraphFiles,
    analyzers: dict[str, Any],
    terms: str = _TERMS,
    succeeds: Sequence[str] = (),
) -> None:
    graphs = {"encoder": encoder, **GRAPHS}
    seal(folder, Manifest(FORMAT, name, terms, trained_on, graphs, analyzers, {}, succeeds=[*succeeds]))
