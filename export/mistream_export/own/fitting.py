"""A whole run on a lab's own data: from a plan to a bundle with its model card."""

import hashlib
import math
import shutil
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec
import torch
from msgspec.structs import replace

from mistream.bundle import FORMAT, Bundle, Manifest, open_bundle, seal
from mistream.codes import CATEGORY_OF, MISC28, ROLE_OF
from mistream_export.bundling import GRAPHS
from mistream_export.destination import building
from mistream_export.graphs.encoder import encoder_files
from mistream_export.graphs.heads import read_empathy, write_empathy, write_humor
from mistream_export.networks.coder import Coder
from mistream_export.own import comparison, heads
from mistream_export.own.card import CARD, model_card
from mistream_export.own.plan import Plan
from mistream_export.own.restoring import restore
from mistream_export.own.targets import Scheme, as_calibration, taught
from mistream_export.recipe import OwnRecipe
from mistream_export.training import calibration
from mistream_export.training.distillation import distil
from mistream_export.training.examples import sentences
from mistream_export.training.joint import Material, fit, load_tokenizer
from mistream_export.training.run import write_tagging

_OWN = "own data"
_LEAST_CALIBRATING = 30  # turns of one sentence; with fewer, the temperature stays as it is
_NEVER = 1.0  # a threshold that no probability passes


def _known(base: Bundle | None) -> set[str]:
    return {code for code in MISC28 if base and base.manifest.analyzers["misc"]["weights"].get(code, 1)}


def _codes_client(codes: Collection[str]) -> bool:
    return any(ROLE_OF[code] == "client" for code in codes)


def _anchor(teacher: Coder, material: Material, share: float, known: Collection[str]) -> None:
    """Blends the base model's opinion into the targets, so that it keeps what the lab's codes do not speak of."""
    examples = [example for _, own in material for example in own]
    labels = [(example.codes.copy(), example.category.copy()) for example in examples]
    distil([(teacher, load_tokenizer(teacher.encoder.recipe.pretrained))], [own for _, own in material], share)
    for example, label in zip(examples, labels, strict=True):
        if example.turn.role == "client" and not _codes_client(known):
            example.codes, example.category = label
        elif example.among is not None:
            example.codes[~example.among.all(1)] *= share


def _fit_coder(recipe: OwnRecipe, material: Material, start: Coder | None, checkpoint: Path) -> Coder:
    turns = sum(len(examples) for _, examples in material if any(example.coded for example in examples))
    plan = recipe.training
    steps = min(plan.steps, math.ceil(recipe.passes * turns / (plan.lanes * plan.turns)))
    return fit(
        replace(recipe, training=replace(plan, steps=steps, laughter_windows=0)), material, checkpoint, start
    ).coder


def _decisions(
    recipe: OwnRecipe, plan: Plan, base: Bundle | None, codes: Collection[str], seeking: bool
) -> dict[str, Any]:
    """A weight of 0 keeps the model from giving a label that nothing taught it."""
    balances = recipe.decisions.code_balance, recipe.decisions.category_balance
    weights = calibration.decision_weights([*map(as_calibration, plan.of("train"))], *balances)
    weights = {name: weight * (name in {*codes, *map(CATEGORY_OF.get, codes)}) for name, weight in weights.items()}
    threshold = recipe.decisions.seeking_threshold if seeking else _NEVER
    if base is None:
        return {"weights": weights, "seeking_threshold": threshold}
    old = base.manifest.analyzers["misc"]
    gives_fa = any("FA" in turn.codes for session in plan.of("train") for turn in session.turns)
    return {
        "weights": {name: old["weights"].get(name, 1) or weight for name, weight in weights.items()},
        "seeking_threshold": old["seeking_threshold"] if old["seeking_threshold"] < _NEVER else threshold,
        "temperature": old.get("temperature", 1),
        "facilitates_alone": old.get("facilitates_alone", False) and not gives_fa,  # Else the coders have shown where.
    }


def _write_heads(
    recipe: OwnRecipe, coder: Coder, plan: Plan, base: Bundle | None, folder: Path, publish: Callable[..., None]
) -> None:
    inherited, sessions = base.manifest.analyzers if base else {}, plan.of("train", "valid")
    rated = None if "empathy" in plan.untaught else recipe.empathy
    if base and "empathy" in inherited:
        old = read_empathy(base.file(GRAPHS["empathy"].cpu))
        write_empathy(heads.adapted_empathy(old, base.folder, folder, sessions, rated), folder / GRAPHS["empathy"].cpu)
        publish("empathy", **inherited["empathy"])
    elif rated:
        write_empathy(heads.fresh_empathy(folder, sessions, rated), folder / GRAPHS["empathy"].cpu)
        publish("empathy", graph="empathy", prior_weight=rated.prior_weight, settled_weight=rated.settled_weight)

    if "humor" not in plan.untaught:
        threshold = heads.fit_humor(coder.humor, folder, sessions, recipe)
        write_humor(coder.humor, folder / GRAPHS["humor"].cpu)
        publish("humor", graph="humor", threshold=threshold)
    elif base and "humor" in inherited:
        shutil.copyfile(base.file(GRAPHS["humor"].cpu), folder / GRAPHS["humor"].cpu)
        publish("humor", **inherited["humor"])


def _limits(plan: Plan, base: Bundle | None, codes: Collection[str], scheme: Scheme, exported: bool) -> Iterator[str]:
    for name in sorted(plan.untaught.keys() & GRAPHS.keys()):
        kept = base and name in base.manifest.analyzers
        fate = f"keeps the {name} head of its base" if kept else f"has no {name} analyzer"
        yield f"It {fate}: {plan.untaught[name]}."
    if not _codes_client(codes):
        yield f"It does not code the client, so it finds no change or sustain talk: {plan.untaught.get('client')}."
    if never := [code for code in MISC28 if code not in codes]:
        yield f"It never gives these codes, which its data lacks: {', '.join(never)}."
    if guessed := [code for code in MISC28 if code in codes and code not in scheme.told_apart]:
        yield (
            f"No coder gave {', '.join(guessed)}. Each stands in for a MITI code, open and closed questions being told "
            "apart by their question words. Use this model's MITI scores, not its MISC scores."
        )
    if exported:
        yield (
            "Its codes come from sheets that a model had filled in. Codes left uncorrected flatter that model in the "
            "scores, and derive from it."
        )


def train(recipe: OwnRecipe, plan: Plan, exported: bool, work: Path, output: Path) -> str:
    """Gives the held-out scores and the model's limits, as they are in its card."""
    compared = open_bundle(recipe.base)
    base = compared if recipe.kind == "adapt" else None
    start = restore(base) if base else None
    recipe = replace(recipe, encoder=start.encoder.recipe) if start else recipe
    known = _known(base)
    scheme = Scheme.of(plan.of("train"), known)
    material = [(session, scheme.examples(session)) for session in plan.of("train")]
    learnt = taught(example for _, examples in material for example in examples)
    codes = {*known, *(code for code in learnt if ROLE_OF[code] not in plan.untaught)}
    if start:
        _anchor(start, material, recipe.teacher_share, known)
    else:  # With no base to find utterances, sentence ends are the best guide that there is.
        for example in (example for _, examples in material for example in examples):
            example.bounded = True

    terms = (
        base.manifest.terms
        if base
        else f"Those of the training data and of {recipe.encoder.pretrained}, and no others."
    )
    trained_on = [*(base.manifest.trained_on if base else [recipe.encoder.pretrained]), _OWN]
    analyzers: dict[str, Any] = {}
    run = hashlib.sha256(msgspec.json.encode([recipe, plan, compared.fingerprint], order="sorted")).hexdigest()
    checkpoint = work / f"{run[:16]}.pt"
    with building(work, output) as folder:

        def publish(name: str, **settings: Any) -> None:
            analyzers[name] = settings
            lacks = {head: why for head, why in plan.untaught.items() if head in GRAPHS and head not in analyzers}
            graphs = {"encoder": encoder_files(recipe.encoder)}
            graphs |= {graph: files for graph, files in GRAPHS.items() if graph not in lacks}
            seal(
                folder, Manifest(FORMAT, recipe.name, terms, [*dict.fromkeys(trained_on)], graphs, analyzers, {}, lacks)
            )

        coder = _fit_coder(recipe, material, start, checkpoint)
        torch.manual_seed(recipe.seed)
        valid = [*map(as_calibration, plan.of("valid"))]
        short = [turn for talk in valid for turn in talk.turns if turn.category and not sentences(turn.text)[1:]]
        calibrating = valid if len(short) >= _LEAST_CALIBRATING else []
        decisions = _decisions(recipe, plan, base, codes, scheme.seeking)
        write_tagging(recipe, coder, folder, publish, calibrating, **decisions)
        _write_heads(recipe, coder, plan, base, folder, publish)

        scores = comparison.as_markdown(comparison.compare(recipe.base, folder, plan.of("test"), scheme.seeking))
        limits = [*_limits(plan, base, codes, scheme, exported)]
        origin = (
            f"Adapted from {compared.fingerprint} to its owner's data."
            if base
            else f"Fitted to its owner's data alone. “Before” is {compared.fingerprint}, of which it holds nothing."
        )
        (folder / CARD).write_text(model_card(open_bundle(str(folder)), origin, plan, scores, limits), encoding="utf-8")
    checkpoint.unlink()
    return "\n\n".join([origin, scores, *limits])
