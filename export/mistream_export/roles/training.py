"""Fits the role model's weights."""

from collections import Counter
from collections.abc import Sequence

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from mistream_export.corpora.conversation import Conversation, as_captions
from mistream_plugins.readers.role_model import turn_features

_LEAST_GROUPS = 12  # A feature must occur in this many unrelated conversations, which keeps names and topics out.
_MOST_FEATURES = 3000


def fit(conversations: Sequence[Conversation]) -> dict[str, float]:
    """Each feature's weight. Turns are seen both as written and as captions."""
    examples = [
        (turn_features(turn.text), turn.role == "counselor", conversation.group)
        for conversation in (*conversations, *map(as_captions, conversations))
        for turn in conversation.turns
    ]
    groups = Counter(name for name, _ in {(name, group) for names, _, group in examples for name in names})
    ranked = sorted(groups, key=lambda name: (-groups[name], name))[:_MOST_FEATURES]
    kept = {name for name in ranked if groups[name] >= _LEAST_GROUPS}
    rows = [dict.fromkeys(known := names & kept, len(known or "-") ** -0.5) for names, _, _ in examples]
    vectorizer = DictVectorizer()
    regression = LogisticRegression(fit_intercept=False, max_iter=300)
    regression.fit(vectorizer.fit_transform(rows), [label for _, label, _ in examples])
    return {
        name: round(float(weight), 2)
        for name, weight in zip(vectorizer.feature_names_, regression.coef_[0], strict=True)
    }
