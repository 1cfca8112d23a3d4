"""A turn as the page shows it: its text in marked pieces, and its places on the timeline."""

from dataclasses import dataclass

from mistream.codes import CATEGORY_OF, NON_ADHERENT
from mistream.coding import CODE_NAMES, CODE_ROLES, MITI_OF, counted_codes, model_codes
from mistream.contract import Event
from mistream.scores import clock

DOUBTFUL_BELOW = 0.5  # the model then thinks its own code more likely wrong than right

KINDS = {
    "reflection": "Reflection",
    "question": "Question",
    "adherent": "MI-adherent",
    "input": "Information",
    "nonadherent": "Non-adherent",
    "change": "Change talk",
    "sustain": "Sustain talk",
    "laughter": "Laughter",
}
_KIND_OF = (
    {code: kind for code, kind in CATEGORY_OF.items() if kind in KINDS}
    | dict.fromkeys([*NON_ADHERENT, "PERSUADE"], "nonadherent")
    | {code: "adherent" for code, miti in MITI_OF.items() if miti in ("AF", "SEEK", "EMPHASIZE")}
    | {"Q": "question", "PWP": "input"}
)


@dataclass(frozen=True, slots=True)
class Mark:
    code: str
    score: float | None = None  # the model's, for an utterance

    @property
    def name(self) -> str:
        return CODE_NAMES.get(self.code, self.code)

    @property
    def kind(self) -> str:
        return _KIND_OF.get(self.code, "plain")

    @property
    def doubtful(self) -> bool:
        return self.score is not None and self.score < DOUBTFUL_BELOW


@dataclass(frozen=True, slots=True)
class Shown:
    event: Event
    pieces: list[tuple[str, Mark | None]]  # all of the text
    marks: list[Mark]  # every counted code
    loose: list[Mark]  # those that belong to the whole turn
    laughter: str | None

    @property
    def role(self) -> str:
        return str(self.event["role"])

    @property
    def recoded(self) -> bool:
        """Whether people's codes differ from the model's."""
        misc = self.event["results"].get("misc")
        return bool(misc) and self.role != "other" and counted_codes(self.event) != model_codes(misc)

    @property
    def when(self) -> str:
        return clock(self.event["start"]) if "start" in self.event else f"turn {self.event['index'] + 1}"

    @property
    def kinds(self) -> list[str]:
        found = {mark.kind for mark in self.marks} | ({"laughter"} if self.laughter else set())
        return [kind for kind in KINDS if kind in found]


def _laughter(event: Event) -> str | None:
    humor = event["results"].get("humor")
    if humor and humor["humorous"]:
        return "Shared laughter" if humor["shared_laughter"] else "Humor?"
    return None


def shown(event: Event) -> Shown:
    text, misc = event["text"], event["results"].get("misc")
    codes = [code for code in counted_codes(event) if CODE_ROLES.get(code) == event["role"]]
    pieces: list[tuple[str, Mark | None]] = []
    done = 0
    # People's codes have no spans, so they take the model's only where they are the same codes.
    for utterance in misc["utterances"] if misc and codes == model_codes(misc) else ():
        start, stop = utterance["span"]
        mark = Mark(utterance["code"], None if "codes" in event else utterance["score"])
        pieces += [(text[done:start], None), (text[start:stop], mark)]
        done = stop
    pieces.append((text[done:], None))
    placed = [mark for _, mark in pieces if mark]
    loose = [Mark(code) for code in codes[len(placed) :]]
    return Shown(event, [piece for piece in pieces if piece[0]], placed + loose, loose, _laughter(event))
