"""Rebuilds a bundle's torch networks from its graphs."""

import torch

from mistream.bundle import Bundle
from mistream_export.graphs.encoder import read_encoder
from mistream_export.graphs.heads import load_head
from mistream_export.networks.coder import Coder
from mistream_export.networks.encoder import Layer


def restore(bundle: Bundle) -> Coder:
    graphs = bundle.manifest.graphs
    recipe, state = read_encoder(bundle.file(graphs["encoder"].cuda or graphs["encoder"].cpu))
    coder = Coder(recipe)
    for number, layer in enumerate(coder.encoder.layers):  # They may have been narrowed.
        assert isinstance(layer, Layer)
        layer.keep(torch.arange(len(state[f"layers.{number}.expand.bias"])))
    coder.encoder.load_state_dict(state)
    load_head(coder.tagger, bundle.file(graphs["tagger"].cpu))
    if "humor" in graphs:
        load_head(coder.humor, bundle.file(graphs["humor"].cpu))
    return coder.eval()
