"""The two baselines on AnnoMI's turn labels: TF-IDF with logistic regression, and fine-tuned RoBERTa-base."""

import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from torch.nn import functional
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from mistream.codes import CATEGORIES
from mistream_export.corpora.annomi import CODES
from mistream_export.corpora.conversation import Conversation, LabelledTurn
from mistream_export.networks.device import mixed_precision, training_device

COLUMNS = (*CATEGORIES["counselor"], *CATEGORIES["client"], *sorted(CODES))
ROBERTA = "FacebookAI/roberta-base"
_CATEGORY_COLUMNS = len(COLUMNS) - len(CODES)

Scorer = Callable[[Sequence[Conversation]], NDArray[np.float32]]
"""Gives a row of logits over `COLUMNS` for every turn."""


def _turns(conversations: Sequence[Conversation]) -> list[LabelledTurn]:
    return [turn for conversation in conversations for turn in conversation.turns]


def _targets(turns: Sequence[LabelledTurn]) -> NDArray[np.float32]:
    return np.array([[name == turn.category or name in turn.codes for name in COLUMNS] for turn in turns], np.float32)


def with_tuned_codes(scorer: Scorer, valid: Sequence[Conversation]) -> Scorer:
    """Moves each code's logit so that a cut at 0 gives its best F1 on `valid`."""
    turns = _turns(valid)
    counselor = [turn.role == "counselor" for turn in turns]
    logits, targets = scorer(valid)[counselor], _targets(turns)[counselor]
    cuts = np.zeros(len(COLUMNS), np.float32)
    for column in range(_CATEGORY_COLUMNS, len(COLUMNS)):
        precision, recall, candidates = precision_recall_curve(targets[:, column], logits[:, column])
        cuts[column] = candidates[(precision * recall / (precision + recall + 1e-9))[:-1].argmax()]
    return lambda conversations: scorer(conversations) - cuts


def fit_tfidf(train: Sequence[Conversation]) -> Scorer:
    models = {}
    for role in CATEGORIES:
        turns = [turn for turn in _turns(train) if turn.role == role]
        targets = _targets(turns)
        used = targets.any(axis=0)
        words = TfidfVectorizer(token_pattern=r"[\w']+|\?", ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        model = make_pipeline(words, OneVsRestClassifier(LogisticRegression(alpha=1 / 3, class_weight="balanced")))
        models[role] = used, model.fit([turn.text for turn in turns], targets[:, used])

    def score(conversations: Sequence[Conversation]) -> NDArray[np.float32]:
        texts = [turn.text for turn in _turns(conversations)]
        logits = np.zeros((len(texts), len(COLUMNS)), np.float32)
        for used, model in models.values():
            logits[:, used] = model.decision_function(texts)
        return logits

    return score


def _with_context(conversations: Sequence[Conversation]) -> Iterator[str]:
    for conversation in conversations:
        before = ""
        for turn in conversation.turns:
            yield f"{turn.role}: {turn.text}</s></s>{before}"
            before = " ".join(turn.text.split()[-30:])


def fit_roberta(train: Sequence[Conversation], folder: Path, epochs: int = 3, batch_size: int = 16) -> Scorer:
    """Each turn is read with the end of the one before. The tuned weights are kept in `folder` and used again."""
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(ROBERTA)
    tuned = (folder / "config.json").exists()
    model = AutoModelForSequenceClassification.from_pretrained(folder if tuned else ROBERTA, num_labels=len(COLUMNS))
    model.to(device := training_device())

    def batches(texts: list[str]) -> list[list[int]]:
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        return [order[start : start + batch_size] for start in range(0, len(order), batch_size)]

    def forward(texts: list[str]) -> torch.Tensor:
        with mixed_precision(device):
            inputs = tokenizer(texts, padding=True, truncation=True, max_length=128, return_tensors="pt")
            logits: torch.Tensor = model(**inputs.to(device)).logits
        return logits.float().cpu()

    if not tuned:
        texts, targets = list(_with_context(train)), torch.from_numpy(_targets(_turns(train)))
        shuffler, one_epoch = random.Random(0), batches(texts)
        plan = [batch for _ in range(epochs) for batch in shuffler.sample(one_epoch, len(one_epoch))]
        optimizer = torch.optim.AdamW(model.train().parameters(), lr=2e-5, fused=True)
        schedule = get_linear_schedule_with_warmup(optimizer, len(plan) // 10, len(plan))
        for batch in tqdm(plan, "RoBERTa"):
            categories, codes = forward([texts[index] for index in batch]).split(_CATEGORY_COLUMNS, dim=1)
            true_categories, true_codes = targets[batch].split(_CATEGORY_COLUMNS, dim=1)
            loss = functional.cross_entropy(categories, true_categories)
            loss += 3 * functional.binary_cross_entropy_with_logits(codes, true_codes)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        model.save_pretrained(folder)
    model.eval()

    @torch.no_grad()
    def score(conversations: Sequence[Conversation]) -> NDArray[np.float32]:
        texts = list(_with_context(conversations))
        logits = np.zeros((len(texts), len(COLUMNS)), np.float32)
        for batch in batches(texts):
            logits[batch] = forward([texts[index] for index in batch]).numpy()
        return logits

    return score
