"""Notices speech that is evidently not English, which the models cannot code."""

import re

from mistream.contract import End, Problem, Record, Turn

_ENGLISH = frozenset(
    re.findall(
        r"\w+",
        """a about after again all also always am an and any are around as at back bad be because been before being bit
        but by can change come coming could day days did didn do does doing don down drink drinking each even every
        family feel fine first five for four friends from get give glad go going good got great guess had hard has
        have he health hear hello help her here hi him his hmm home how huh i if in into is it just keep kind know
        last let life like little live ll long look lot m make many maybe me mean meet might mm more morning most
        much must my name need never new next nice night no not now of off oh okay on one only or other our out over
        people please quit re really right s said say says see she should since smoke smoking so some something
        sorry sort start still stop sure t take talk tell than thank thanks that the them then there these they
        thing things think this those three through time to today too try trying two uh um up us use ve very want
        wants was way we week weeks well were what when where which while who why will with work would yeah year
        years yes you your""",
    )
)
_ENGLISH_SHARE = 0.4  # of words. These make up about 0.7 of English speech, and neighbouring languages share a few.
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
