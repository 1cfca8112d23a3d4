"""Trains the tagger, the pre-trained empathy system and HEnd2End, and writes them as one bundle."""

import shutil
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from mistream.bundle import GraphFiles
from mistream.codes import MISC28
from mistream_export.bundling import GRAPHS, TOKENIZER, write_manifest
from mistream_export.corpora import load
from mistream_export.corpora.conversation import Conversation
from mistream_export.corpora.laughter import laughs_enough
from mistream_export.destination import building
from mistream_export.networks.tagger import CATEGORY_NAMES
from mistream_export.paper import empathy_systems, humor, lexicon, readouts
from mistream_export.paper.cache import Cache
from mistream_export.paper.empathy import SEQUENCE, Tagger
from mistream_export.paper.encoder_graph import write_encoder
from mistream_export.paper.recipe import PaperRecipe
from mistream_export.paper.steps import EmpathyStep, HumorStep, TaggerStep
from mistream_export.paper.words import Vectors, in_8_bits
from mistream_export.training.run import at_most
from mistream_plugins.lexicon import Lexicon

EMPATHY_CODES = 8  # the paper's best system
_ENCODER = GraphFiles("encoder.onnx", cuda="encoder.onnx")
_LEXICON = "lexicon.npz"
_WHOLE_TURN = 10**9  # tokens: an LSTM needs no pieces
_TERMS = (
    "Non-commercial use only (CC BY-NC-SA 3.0): the weights inherit the terms of Switchboard's dialog acts. The other "
    "corpora state no terms. NOTICES.txt has the licences of the lexicon's sources."
)


def open_run(recipe: PaperRecipe, corpora: Path, work: Path, *splits: str) -> tuple[list[Conversation], Cache]:
    """The conversations of `train`, `valid` and any other splits, and the steps that all commands share."""
    conversations = load(corpora, {"train", "valid", *splits})
    if recipe.conversations:  # AnnoMI lists its poor sessions last, so the first few would all be high.
        shuffled = sorted(conversations, key=lambda talk: zlib.crc32(talk.session.encode()))
        conversations = at_most(recipe.conversations, shuffled)
    return conversations, Cache(work / "paper-steps", recipe.seed)


@dataclass(frozen=True)
class Humorist:
    step: HumorStep
    vectors: Vectors  # as tuned
    threshold: float


def fit_humor(conversations: Sequence[Conversation], recipe: PaperRecipe, cache: Cache) -> Humorist:
    """It learns from the conversations that pass the filter, and is calibrated on all of Switchboard's in `valid`."""
    vectors, tables = humor.word_vectors(conversations, recipe, cache), Lexicon(lexicon.baked(cache.folder))
    train = [talk for talk in conversations if talk.split == "train" and laughs_enough(talk.turns)]

    def fit() -> dict[str, torch.Tensor]:
        calls = [humor.call(talk, vectors, tables) for talk in train]
        return humor.fit_network(calls, vectors.table, True, humor.LENGTH, recipe.humor).state_dict()

    state = cache.given(train, vectors.words, vectors.table.numpy().tobytes(), recipe.humor).step("HEnd2End", fit)
    tuned = Vectors(vectors.words, torch.mul(*in_8_bits(state["embedding.weight"])))
    network = humor.Hierarchical(vectors.table, True)
    network.load_state_dict(state | {"embedding.weight": tuned.table})
    valid = [
        humor.call(talk, vectors, tables) for talk in conversations if (talk.split, talk.corpus) == ("valid", "swda")
    ]
    margins = torch.cat(network.margins(valid, humor.LENGTH))
    slope, shift, threshold = readouts.humor_scale(margins, humor.joined(valid).humorous, recipe.least_flags)
    return Humorist(HumorStep(network, slope, shift), tuned, threshold)


def train(recipe: PaperRecipe, corpora: Path, work: Path, output: Path) -> None:
    conversations, cache = open_run(recipe, corpora, work)
    notices = lexicon.notices()  # First, so that a missing WordNet is told at once.
    humorist = fit_humor(conversations, recipe, cache)
    systems = empathy_systems.systems(conversations, recipe, cache)
    tagger, rater = systems.tagger(len(MISC28)), systems.rater("pre-trained", EMPATHY_CODES)
    assert isinstance(rater.encoder, Tagger)
    cbow, word_lstm = systems.turn_vectors.vectors, humorist.step.network.encoder
    analyzers = {
        "encoder": {"graph": "encoder", "tokenizer": TOKENIZER, "piece_tokens": _WHOLE_TURN, "lexicon": _LEXICON},
        "misc": {
            "graph": "tagger",
            "codes": list(MISC28),
            "categories": list(CATEGORY_NAMES),
            "weights": {},
            "seeking_threshold": 1,  # MISC has no such code.
        },
        "empathy": {"graph": "empathy", "prior_weight": 0, "settled_weight": 2 * SEQUENCE},
        "humor": {"graph": "humor", "threshold": humorist.threshold},
    }
    trained_on = sorted({talk.corpus for talk in conversations}) + ([Path(recipe.glove).name] if recipe.glove else [])
    with building(work, output) as folder:
        paths = {name: folder / files.cpu for name, files in GRAPHS.items()}
        write_encoder(cbow, humorist.vectors, word_lstm, folder / _ENCODER.cpu, folder / TOKENIZER)
        TaggerStep(tagger, readouts.categories(systems, tagger), rater.encoder).write(paths["tagger"])
        EmpathyStep(rater, readouts.rating_scale(systems, EMPATHY_CODES)).write(paths["empathy"])
        humorist.step.write(paths["humor"], recipe.empathy.width)
        shutil.copyfile(lexicon.baked(cache.folder), folder / _LEXICON)
        (folder / "NOTICES.txt").write_text(notices, encoding="utf-8")
        write_manifest(folder, recipe.name, trained_on, _ENCODER, analyzers, _TERMS)
