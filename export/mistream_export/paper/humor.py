"""The three humor systems of Ramakrishna et al. (2018): a linear SVM, HGlove and HEnd2End."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from mistream.errors import UsageError
from mistream_export.corpora.conversation import Conversation
from mistream_export.corpora.laughter import laughs_enough
from mistream_export.networks.device import mixed_precision
from mistream_export.paper import words
from mistream_export.paper.cache import Cache
from mistream_export.paper.recipe import HumorRecipe, PaperRecipe
from mistream_plugins.lexicon import FEATURES, Lexicon
from mistream_plugins.marks import blank_marks

WORD_WIDTH, SENTENCE_WIDTH, CONTEXT_WIDTH = 100, 200, 50
LENGTH = 5  # utterances in a sequence
_READ_TOGETHER = 128  # utterances
_MOST_DEVIATIONS = 5  # A counselling turn can be many times longer than any Switchboard utterance.


@dataclass(frozen=True)
class Call:
    """A conversation's utterances, as the systems read them."""

    rows: list[Tensor]  # of the word vectors
    features: Tensor
    humorous: Tensor


def word_vectors(conversations: Sequence[Conversation], recipe: PaperRecipe, cache: Cache) -> words.Vectors:
    """gensim sees only conversations that the filter drops, so no fold's text is in its vectors."""
    if recipe.glove:
        return words.glove(Path(recipe.glove).expanduser(), conversations, WORD_WIDTH, recipe.vectors)
    dropped = [talk for talk in conversations if talk.split == "train" and not laughs_enough(talk.turns)]
    trained = words.cbow(dropped, WORD_WIDTH, recipe.vectors, cache)
    return words.Vectors(trained.words, trained.table / (2 * trained.table.std()))  # about GloVe's scale


def call(conversation: Conversation, vectors: words.Vectors, lexicon: Lexicon) -> Call:
    turns = conversation.turns
    return Call(
        [torch.tensor(vectors.rows(words.tokens(turn.text)) or [0]) for turn in turns],
        torch.from_numpy(np.array([lexicon.features(blank_marks(turn.text)) for turn in turns])),
        torch.tensor([turn.humorous for turn in turns]),
    )


def joined(calls: Sequence[Call]) -> Call:
    if not calls:
        raise UsageError("no conversation has five shared laughs; read more of Switchboard")
    return Call(
        [rows for one in calls for rows in one.rows],
        torch.cat([one.features for one in calls]),
        torch.cat([one.humorous for one in calls]),
    )


class Hierarchical(nn.Module):
    """Word LSTM, utterance LSTM, humor features, two tanh layers, and the logits of a softmax."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, table: Tensor, end_to_end: bool) -> None:
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(table.clone(), freeze=not end_to_end)
        self.encoder = nn.LSTM(WORD_WIDTH, SENTENCE_WIDTH, batch_first=True)
        self.classifier = nn.LSTMCell(SENTENCE_WIDTH, CONTEXT_WIDTH)
        self.dropout = nn.Dropout(0.5)
        self.dense = nn.Sequential(
            *(nn.Linear(CONTEXT_WIDTH + len(FEATURES), 100), nn.Tanh(), self.dropout),
            *(nn.Linear(100, 25), nn.Tanh(), self.dropout),
            nn.Linear(25, 2),
        )
        self.register_buffer("mean", torch.zeros(len(FEATURES)))
        self.register_buffer("deviation", torch.ones(len(FEATURES)))

    def sentences(self, rows: Sequence[Tensor]) -> Tensor:
        """The word LSTM's output at each utterance's last word."""
        lengths = torch.tensor([len(utterance) for utterance in rows])
        order, parts = lengths.argsort(), []
        for places in order.split(_READ_TOGETHER):
            outputs, _ = self.encoder(self.embedding(pad_sequence([rows[at] for at in places.tolist()], True)))
            parts.append(outputs[torch.arange(len(places)), lengths[places] - 1])
        return torch.cat(parts)[order.argsort()].float()

    def contexts(self, sentences: Tensor, carried: Tensor) -> Tensor:
        """The utterance LSTM's outputs over sequences. Where `carried` is 0 it starts afresh after that utterance."""
        hidden = cell = sentences.new_zeros(sentences.shape[0], CONTEXT_WIDTH)
        outputs = []
        for sentence, carry in zip(self.dropout(sentences).unbind(1), carried.unbind(1), strict=True):
            hidden, cell = self.classifier(sentence, (hidden, cell))
            outputs.append(hidden)
            hidden, cell = hidden * carry, cell * carry
        return torch.stack(outputs, 1)

    def judge(self, contexts: Tensor, features: Tensor) -> Tensor:
        scaled = ((features - self.mean) / self.deviation).clamp(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        logits: Tensor = self.dense(torch.cat([self.dropout(contexts), scaled], -1))
        return logits

    def margin(self, windows: Tensor, features: Tensor) -> Tensor:
        """The log-odds at each window's last utterance. Column 0 is 1 for an utterance and 0 for a gap before it."""
        logits = self.judge(self.contexts(windows[..., 1:], windows[..., :1])[:, -1], features)
        return logits[:, 1] - logits[:, 0]

    @torch.no_grad()
    def margins(self, calls: Sequence[Call], length: int) -> list[Tensor]:
        """Each utterance is read with those before it in a window of `length`, as a stream reads it."""
        found = []
        sentences = self.eval().sentences(joined(calls).rows).split([len(one.rows) for one in calls])
        for one, vectors in zip(calls, sentences, strict=True):
            padded = functional.pad(functional.pad(vectors, (1, 0), value=1), (0, 0, length - 1, 0))
            found.append(self.margin(padded.unfold(0, length, 1).transpose(1, 2), one.features))
        return found


def _blocks(calls: Sequence[Call]) -> Tensor:
    """The places of the joined utterances, five by five within each conversation."""
    sizes = [len(one.rows) for one in calls]
    places = torch.arange(sum(sizes)).split(sizes)
    return torch.cat([part[: len(part) // LENGTH * LENGTH].view(-1, LENGTH) for part in places])


def fit_network(
    calls: Sequence[Call], table: Tensor, end_to_end: bool, length: int, recipe: HumorRecipe
) -> Hierarchical:
    """Blocks are cut into sequences of at most `length`, so every length trains on the same batches of utterances."""
    data, blocks = joined(calls), _blocks(calls)
    network = Hierarchical(table, end_to_end)
    network.mean, network.deviation = data.features.mean(0), data.features.std(0).clamp(min=1e-3)
    optimizer = torch.optim.RMSprop(network.parameters(), lr=1e-3)
    has_humor = data.humorous[blocks].any(1)
    funny, plain = blocks[has_humor], blocks[~has_humor]
    drawn = None if recipe.plain_blocks is None else round(len(funny) * recipe.plain_blocks)
    carried = (torch.arange(1, LENGTH + 1) % length > 0).float()[None, :, None]
    for _ in range(recipe.epochs):
        epoch = torch.cat([funny, plain[torch.randperm(len(plain))[:drawn]]])
        for batch in epoch[torch.randperm(len(epoch))].split(recipe.batch):
            with mixed_precision("cpu", recipe.bfloat16):
                sentences = network.sentences([data.rows[place] for place in batch.flatten().tolist()])
            logits = network.judge(network.contexts(sentences.unflatten(0, batch.shape), carried), data.features[batch])
            torch.autograd.backward(
                functional.cross_entropy(logits.flatten(0, 1), data.humorous[batch].flatten().long())
            )
            optimizer.step()
            optimizer.zero_grad()
    return network.eval()


def svm_margins(train: Sequence[Call], held_out: Sequence[Call], vectors: words.Vectors) -> list[Tensor]:
    def inputs(one: Call) -> Tensor:
        return torch.cat([vectors.means([rows.tolist() for rows in one.rows]), one.features], 1)

    svm = make_pipeline(
        StandardScaler(), LinearSVC(loss="hinge", C=0.01, class_weight="balanced", tol=0.1, random_state=0)
    )
    data = joined(train)
    with warnings.catch_warnings(action="ignore"):
        svm.fit(inputs(data).numpy(), data.humorous.numpy())
    return [torch.from_numpy(svm.decision_function(inputs(one).numpy())) for one in held_out]
