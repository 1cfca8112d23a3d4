"""The fictional sessions that an analyzer is tried on."""

import string
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mistream.contract import Turn
from mistream.errors import UsageError
from mistream.examples import example_turns
from mistream.wire import check_record

_ODD = {
    "empty text": Turn(""),
    "blank text": Turn(" \n\t"),
    "only punctuation": Turn("...?"),
    "only a laughter mark": Turn("[laughs]"),
    "one word": Turn("Mm-hmm."),
    "accents, emoji and other scripts": Turn("Café, naïve — 7 días 🙂 我不知道"),
    "a long text": Turn("i keep going back and forth about it and " * 40),
    "no duration": Turn("Sorry, um, I can't. No! Maybe? Yes, thank you.", start=0.0, end=0.0),
    "people's codes": Turn("You want to stop. How would you begin?", codes=("REC", "QUO", "R+")),
    "a partial record": Turn("Well, I was", partial=True),
}
_ROLES = ("counselor", "client", "other")
_NEW_WORD_LETTERS = 6


@dataclass(frozen=True)
class TrialSession:
    turns: Sequence[Turn]
    about: Sequence[str]  # each turn, as a fault's message names it
    recurs: bool = True  # it is part of the long session too


def _session(name: str, turns: Sequence[Turn], about: Sequence[str], recurs: bool = True) -> TrialSession:
    # An id that came twice would revise a turn, so each turn has its own or none.
    named = [replace(turn, session=name, id=None if turn.id is None else place) for place, turn in enumerate(turns)]
    return TrialSession(named, about, recurs)


def _numbered(name: str, turns: Sequence[Turn], what: str) -> TrialSession:
    return _session(name, turns, [f"turn {place} of {what}" for place in range(len(turns))])


def _own_turn(given: Turn | Mapping[str, Any]) -> Turn:
    turn = check_record(given)
    if not isinstance(turn, Turn):
        raise UsageError(f"one of `turns` cannot be used: {getattr(turn, 'message', 'it is not a turn')}")
    return turn


def trial_sessions(own: Iterable[Turn | Mapping[str, Any]]) -> list[TrialSession]:
    listening = example_turns("listening")
    sessions = [
        _numbered("listening", listening, "an ordinary session"),
        _numbered("lecturing", example_turns("lecturing"), "another ordinary session"),
    ]
    for number, role in enumerate(_ROLES):
        odd = {f"a turn with {what} (role {role})": replace(turn, role=role) for what, turn in _ODD.items()}
        # Empty text comes both first, when totals are still zero, and after speech.
        about = [*odd, f"a turn with empty text after speech (role {role})", "a turn after one with empty text"]
        sessions.append(_session(role, [*odd.values(), Turn("", role=role), listening[number]], about, not number))
    if turns := [_own_turn(given) for given in own]:
        sessions.append(_numbered("yours", turns, "your `turns`"))
    return sessions


def _new_word(number: int) -> str:
    letters = string.ascii_lowercase
    return "".join(letters[number // len(letters) ** place % len(letters)] for place in range(_NEW_WORD_LETTERS))


def long_round(sessions: Sequence[TrialSession], number: int) -> list[Turn]:
    """One round of an endless session. Rounds are alike in length and form, but bring new words, ids and times."""
    turns = [turn for session in sessions if session.recurs for turn in session.turns if not turn.partial]
    return [
        replace(
            turn,
            text=f"{turn.text[:-1]} {_new_word(place)}{turn.text[-1]}" if " " in turn.text else turn.text,
            session="long",
            id=place,
            start=10.0 * place,
            end=10.0 * place + 7,
        )
        for place, turn in enumerate(turns, number * len(turns))
    ]
