"""Trains the encoder and its heads together. A run is seeded step by step, so a resumed one ends the same."""

import random
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch
from tokenizers import Tokenizer, normalizers
from tqdm import tqdm
from transformers import AutoTokenizer

from mistream.errors import UsageError
from mistream_export.corpora.conversation import Conversation
from mistream_export.networks.coder import Coder
from mistream_export.networks.device import training_device
from mistream_export.recipe import Recipe
from mistream_export.training.examples import Example, contexts, draw_style, lane, tokenize
from mistream_export.training.losses import Objective

Material = Sequence[tuple[Conversation, list[Example]]]
_LAUGHTER_TURNS = 12


def load_tokenizer(pretrained: str) -> Tokenizer:
    tokenizer: Tokenizer = AutoTokenizer.from_pretrained(pretrained).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if tokenizer.normalizer:
        tokenizer.normalizer = normalizers.Sequence([normalizers.Replace("’", "'"), tokenizer.normalizer])
    return tokenizer


def _untrained(recipe: Recipe, tokenizer: Tokenizer, material: Material) -> Coder:
    coder = Coder(recipe.encoder)
    ids = [token for _, examples in material for example in examples for token in tokenize(tokenizer, example).ids]
    # Smooth inverse frequency (Arora et al. 2017): near 0 for "the", near 1 for a word that tells turns apart.
    counts = torch.bincount(torch.tensor(ids), minlength=len(coder.encoder.words))
    coder.encoder.rarity.copy_(1e-3 / (1e-3 + counts / counts.sum()))
    return coder


def _optimizer(objective: Objective, recipe: Recipe) -> torch.optim.Optimizer:
    encoder, plan = objective.coder.encoder, recipe.training
    rates: dict[torch.Tensor, float] = dict.fromkeys(objective.parameters(), plan.head_learning_rate)
    rates |= dict.fromkeys({*encoder.parameters()} - {*encoder.output.parameters()}, plan.learning_rate)
    rates[objective.leanings.weight] = plan.leaning_rate
    groups = [
        {"params": [weight for weight, own in rates.items() if own == rate], "peak": rate}
        for rate in sorted({*rates.values()})
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.05, fused=True)


def _laughter_windows(material: Material) -> tuple[list[list[Example]], list[list[Example]]]:
    """Switchboard's windows with a laugh past their first records, and those without."""
    calls = [examples for conversation, examples in material if conversation.corpus == "swda"]
    windows = [
        call[start : start + _LAUGHTER_TURNS]
        for call in calls
        for start in range(0, len(call) - _LAUGHTER_TURNS + 1, 3)
    ]
    laughing = [any(example.turn.laughs for example in window[3:]) for window in windows]
    return (
        [window for window, laughs in zip(windows, laughing, strict=True) if laughs],
        [window for window, laughs in zip(windows, laughing, strict=True) if not laughs],
    )


def fit(recipe: Recipe, material: Material, checkpoint: Path, start: Coder | None = None) -> Objective:
    """With `start`, training goes on from that coder's weights, and changes them."""
    plan = recipe.training
    device = training_device()
    torch.manual_seed(recipe.seed)
    tokenizer = load_tokenizer(recipe.encoder.pretrained)
    counselling = [
        (conversation, examples)
        for conversation, examples in material
        if any(example.coded or example.turn.category for example in examples)
    ]
    coders = sorted({turn.coder for conversation, _ in counselling for turn in conversation.turns if turn.coder})
    coder = start or _untrained(recipe, tokenizer, counselling)
    objective = Objective(coder, coders).to(device).train()
    optimizer = _optimizer(objective, recipe)
    state, done = coder.initial_state(plan.lanes), 0
    settings = msgspec.json.encode([recipe.seed, recipe.encoder, plan, recipe.conversations]).decode()
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device)
        if saved["settings"] != settings:
            raise UsageError(f"{checkpoint} was trained under other settings; delete it or pass another --work folder")
        objective.load_state_dict(saved["weights"])
        optimizer.load_state_dict(saved["optimizer"])
        state, done = saved["state"], saved["done"]

    weights = [plan.corpus_weights.get(conversation.corpus, 1) for conversation, _ in counselling]
    length = plan.steps * plan.turns
    stream = lane([examples for _, examples in counselling], weights, length * plan.lanes, random.Random(recipe.seed))
    laughing, sober = _laughter_windows(material)
    unknown = tokenizer.token_to_id("[MASK]") or tokenizer.token_to_id("<mask>")
    average: dict[str, float] = {}
    progress = tqdm(range(done, plan.steps), recipe.name, plan.steps, initial=done, mininterval=1)
    for step in progress:
        dice = random.Random(f"{recipe.seed}/{step}")
        torch.manual_seed(dice.getrandbits(32))
        styles = [draw_style(plan.caption_rate, dice) for _ in range(plan.lanes)]
        times = range(step * plan.turns, (step + 1) * plan.turns)
        drawn = [(*stream[number * length + time], style) for time in times for number, style in enumerate(styles)]
        turns = [tokenize(tokenizer, example, style) for example, _, style in drawn]
        windows = [
            [tokenize(tokenizer, example, style) for example in dice.choice(laughing if number % 4 < 3 else sober)]
            for number in range(plan.laughter_windows)
            for style in [draw_style(plan.caption_rate / 2, dice)]
        ]
        everything = turns + [turn for window in windows for turn in window]
        tokens = coder.encoder(
            [[unknown if dice.random() < plan.word_dropout else token for token in turn.ids] for turn in everything],
            [turn.example.turn.role == "client" for turn in everything],
            contexts(tokenizer, everything, recipe.encoder.context_tokens),
        )
        cut = sum(len(turn.ids) for turn in turns)
        own_cuts = min(0.7, 2 * step / plan.steps)
        losses, state = objective.tagging(tokens[:cut], turns, [reset for _, reset, _ in drawn], state, own_cuts, dice)
        if windows:
            losses |= objective.laughter(tokens[cut:], windows)
        torch.autograd.backward(list(losses.values()))
        torch.nn.utils.clip_grad_norm_(objective.parameters(), 1.0)
        for group in optimizer.param_groups:
            group["lr"] = group["peak"] * min((step + 1) / (0.05 * plan.steps), 1 - step / plan.steps)
        optimizer.step()
        optimizer.zero_grad()

        average = {name: 0.98 * average.get(name, loss.item()) + 0.02 * loss.item() for name, loss in losses.items()}
        progress.set_postfix(average, refresh=False)
        if (step + 1) % plan.checkpoint_every == 0 or step + 1 == plan.steps:
            saved = {"weights": objective.state_dict(), "optimizer": optimizer.state_dict(), "state": state}
            torch.save(saved | {"done": step + 1, "settings": settings}, partial := checkpoint.with_suffix(".partial"))
            partial.replace(checkpoint)
    return objective.cpu().eval()
