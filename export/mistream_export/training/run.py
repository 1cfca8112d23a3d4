"""A whole training run: from a recipe and the corpora to a bundle."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from msgspec.structs import replace

from mistream.codes import MISC28
from mistream_export.bundling import GRAPHS, TOKENIZER, write_manifest
from mistream_export.corpora import load_for_training
from mistream_export.corpora.conversation import Conversation, as_captions
from mistream_export.destination import building, check_free
from mistream_export.feeding import shared_by
from mistream_export.graphs.encoder import encoder_files, round_weights, write_encoder
from mistream_export.graphs.heads import write_empathy, write_humor, write_tagger
from mistream_export.networks.coder import Coder
from mistream_export.networks.tagger import CATEGORY_NAMES
from mistream_export.recipe import Recipe
from mistream_export.training import calibration, empathy, humor
from mistream_export.training.distillation import distil
from mistream_export.training.examples import examples
from mistream_export.training.joint import fit, load_tokenizer
from mistream_export.training.narrowing import narrow, sample


def at_most(count: int | None, conversations: Sequence[Conversation]) -> list[Conversation]:
    seen: defaultdict[tuple[str, str], itertools.count[int]] = defaultdict(itertools.count)
    return [talk for talk in conversations if count is None or next(seen[talk.corpus, talk.split]) < count]


def fit_networks(recipe: Recipe, conversations: Sequence[Conversation], work: Path) -> Coder:
    train = [talk for talk in conversations if talk.split == "train"]
    material = [(talk, examples(talk)) for talk in train]
    teachers = [
        (teacher, fit_networks(teacher, conversations, work), load_tokenizer(teacher.encoder.pretrained))
        for teacher in recipe.teachers
    ]
    for corpus in sorted({talk.corpus for talk in train}):
        if asked := [(coder, tokenizer) for own, coder, tokenizer in teachers if corpus not in own.silent_on]:
            distil(asked, [turns for talk, turns in material if talk.corpus == corpus], recipe.teacher_share)
    objective = fit(recipe, material, work / f"{recipe.name}.pt")
    if recipe.narrowed:
        narrow(objective.coder.encoder, sample(material, recipe), recipe.narrowed)
    if recipe.finishing:
        last = replace(recipe, training=recipe.finishing, seed=recipe.seed + 1)
        objective = fit(last, material, work / f"{recipe.name}-finishing{recipe.narrowed or ''}.pt", objective.coder)
    calibration.lean_like_experts(objective, train)
    return objective.coder


def write_tagging(
    recipe: Recipe,
    coder: Coder,
    folder: Path,
    publish: Callable[..., None],
    calibrating: Sequence[Conversation],
    temperature: float = 1,
    **decisions: Any,
) -> None:
    """The encoder and the tagger, whose `temperature` is fitted anew if there are conversations to calibrate it on."""
    round_weights(coder.encoder)
    write_encoder(coder.encoder, folder)
    load_tokenizer(recipe.encoder.pretrained).save(str(folder / TOKENIZER), pretty=False)
    publish("encoder", graph="encoder", tokenizer=TOKENIZER, piece_tokens=recipe.encoder.piece_tokens)

    misc = {"graph": "tagger", "codes": list(MISC28), "categories": list(CATEGORY_NAMES), **decisions}
    if calibrating:
        write_tagger(coder.tagger, 1, folder / GRAPHS["tagger"].cpu)
        publish("misc", **misc)
        temperature = calibration.fit_temperature(calibrating, shared_by("misc", folder, calibrating))
    write_tagger(coder.tagger, temperature, folder / GRAPHS["tagger"].cpu)
    publish("misc", **misc, temperature=temperature)


def write_bundle(recipe: Recipe, coder: Coder, conversations: Sequence[Conversation], folder: Path) -> None:
    """Each head is fitted on what the graphs before it give, through the engine, just as it will in use."""
    torch.manual_seed(recipe.seed)
    analyzers: dict[str, Any] = {}

    def publish(name: str, **settings: Any) -> None:
        analyzers[name] = settings
        trained_on = [recipe.encoder.pretrained, *sorted({talk.corpus for talk in conversations})]
        write_manifest(
            folder, recipe.name, trained_on, encoder_files(recipe.encoder), analyzers, succeeds=recipe.succeeds
        )

    def of(split: str, *corpora: str) -> list[Conversation]:
        return [talk for talk in conversations if talk.split == split and talk.corpus in corpora]

    decisions = recipe.decisions
    weights = calibration.decision_weights(
        of("train", "annomi", "hlqc"), decisions.code_balance, decisions.category_balance
    )
    write_tagging(
        recipe,
        coder,
        folder,
        publish,
        of("valid", "annomi"),
        weights=weights,
        seeking_threshold=decisions.seeking_threshold,
        facilitates_alone=True,
    )

    with_rating = [talk for talk in conversations if talk.empathy or talk.model_empathy]
    with_rating += [as_captions(talk) for talk in with_rating if talk.corpus != "hlqc"]
    head = empathy.fit_empathy(empathy.rated(with_rating, shared_by("misc", folder, with_rating)), recipe.empathy)
    write_empathy(head, folder / GRAPHS["empathy"].cpu)
    publish("empathy", graph="empathy", prior_weight=head.prior_weight, settled_weight=recipe.empathy.settled_weight)

    # The counselling conversations hold distress and next to no jokes: they teach that what is painful is not funny.
    laughter, held_out = of("train", "swda", "annomi") + of("train", "written") * 3, of("valid", "swda")
    humor.refit(coder.humor, humor.records(laughter, shared_by("encoder", folder, laughter)), recipe.humor)
    valid = humor.records(held_out, shared_by("encoder", folder, held_out))
    write_humor(coder.humor, folder / GRAPHS["humor"].cpu)
    publish(
        "humor", graph="humor", threshold=round(humor.choose_threshold(coder.humor, valid, recipe.humor.least_flags), 5)
    )


def train(recipe: Recipe, corpora: Path, work: Path, output: Path) -> None:
    check_free(output)
    conversations = at_most(recipe.conversations, load_for_training(corpora))
    with building(work, output) as folder:
        write_bundle(recipe, fit_networks(recipe, conversations, work), conversations, folder)
