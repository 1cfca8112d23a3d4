"""Counts a text's words, and its function words by category."""

import re
import tomllib
from importlib.resources import files

_LISTS = tomllib.loads(files("mistream_style_matching").joinpath("function_words.toml").read_text("utf-8"))
CATEGORIES = {name: frozenset(words.split()) for name, words in _LISTS.items()}

_NOTE = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|\((?:laugh|chuckl|sigh|pause|inaudible)\w*\)")  # a transcriber's
_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_ENDINGS = {"m": "am", "re": "are", "ve": "have", "ll": "will", "d": "would"}
_IRREGULAR = {"can't": "can not", "cannot": "can not", "won't": "will not", "ain't": "is not", "let's": "let us"}
_TAKES_IS = frozenset({"he", "she", "it", "that", "there", "here", "what", "who", "where", "how"})  # else 's may own


def _parts(word: str) -> list[str]:
    if word in _IRREGULAR:
        return _IRREGULAR[word].split()
    if word.endswith("n't"):
        return [word.removesuffix("n't"), "not"]
    stem, _, ending = word.partition("'")
    return [stem, "is" if ending == "s" and stem in _TAKES_IS else _ENDINGS.get(ending, "")]


def count_words(text: str) -> dict[str, int]:
    """The count of each category, and of all `words`. A contraction is one word, but may count in two categories."""
    words = [_parts(word) for word in _WORD.findall(_NOTE.sub(" ", text.lower().replace("’", "'")))]
    counts = {name: sum(not members.isdisjoint(parts) for parts in words) for name, members in CATEGORIES.items()}
    return counts | {"words": len(words)}
