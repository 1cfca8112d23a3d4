"""Notices speech that is evidently not English, which the models cannot code."""

import re

from mistream.contract import End, Problem, Record, Turn

# Frequent in English speech, and not also frequent in its neighbours, as "a", "in", "me", "no", "so" and "was" are.
_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        """the you your and that this it what how why with have has had not but they them there about would could like
        just know think feel yeah yes are were been when if from because really going get got some much more very my
        she her his said things any don didn does did right""",
    )
)
_ENGLISH_SHARE = 0.15  # of words; English conversation has about 0.4
# Some scripts put no space between words, so two of their characters count as one.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\d_]+")
_ENOUGH_WORDS = 10
_SAMPLE = 4000  # characters
_SETTLED = 300  # characters of English, after which a live session is no longer checked


def _not_english(text: str) -> str | None:
    words = _WORD.findall(text.lower())
    if len(set(words)) < _ENOUGH_WORDS or sum(word in _ENGLISH for word in words) >= _ENGLISH_SHARE * len(words):
        return None
    import py3langid  # It takes a second to load, so it is asked only about doubtful text.

    ranks = py3langid.rank(text)
    language, score = ranks[0]
    # Scores are log-likelihoods. Lists of names and terse English trail the best language by less than this.
    if score - dict(ranks)["en"] < 2 * len(words) ** 0.5 + 10 or language == "zxx":
        return None
    return f"the speech is not English (it looks like language {language!r}), and the models code only English"


def language_problem(turns: list[Turn]) -> str | None:
    """Why a whole session cannot be coded, if it cannot."""
    step = len(turns) // 100 + 1
    chosen = turns[::step]
    return _not_english(" ".join(turn.text[: _SAMPLE // len(chosen) + 100] for turn in chosen))


class LanguageGate:
    """Holds back the turns of live sessions for as long as what they say is evidently not English."""

    def __init__(self) -> None:
        self._heard: dict[str, str | None] = {}  # None once the session is known to be English

    def check(self, record: Record) -> Record:
        if isinstance(record, End):
            self._heard.pop(record.session, None)
        if not isinstance(record, Turn) or (heard := self._heard.get(record.session, "")) is None:
            return record
        heard = f"{heard} {record.text[:_SAMPLE]}"
        problem = _not_english(heard)
        if not record.partial:
            self._heard[record.session] = heard[-_SETTLED:] if problem or len(heard) < _SETTLED else None
        return Problem(problem, record.line, record.session) if problem else record
