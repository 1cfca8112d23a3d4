"""The shapes of the built-in analyzers' results. Tests hold the analyzers to them, field for field."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from mistream.codes import CATEGORIES, MISC8, MISC28
from mistream.coding import MITI_NAMES

Count = Annotated[int, Meta(ge=0)]
_Chance = Annotated[float, Meta(ge=0, le=1)]
_Rating = Annotated[float, Meta(ge=1, le=5)]
_Ratio = Annotated[float, Meta(ge=0)] | None  # None with no denominator
_Percent = Annotated[float, Meta(ge=0, le=100)] | None
_Fractions = Annotated[dict[str, tuple[float, float]], Meta(description="Each ratio's numerator and denominator.")]
_Code = Annotated[str, Meta(extra_json_schema={"enum": list(MISC28)})]
_Group = Annotated[str, Meta(extra_json_schema={"enum": list(MISC8)})]
_Category = Annotated[str, Meta(extra_json_schema={"enum": [name for table in CATEGORIES.values() for name in table]})]
_MitiCounts = Annotated[dict[str, Count], Meta(extra_json_schema={"required": list(MITI_NAMES)})]


class Utterance(Struct):
    span: Annotated[tuple[Count, Count], Meta(description="Characters of the turn's text, end excluded.")]
    code: _Code
    score: _Chance


class Misc(Struct):
    category: _Category | None
    codes: list[_Code]
    misc8: list[_Group]
    utterances: list[Utterance]
    seeking_collaboration: bool


class MiscSummary(Struct):
    codes: Annotated[dict[str, Count], Meta(description="In how many turns each code occurs.")]


class Empathy(Struct):
    """An estimate for feedback, never a verdict on a person. Null until the counselor has spoken."""

    score: _Rating | None
    interval: tuple[_Rating, _Rating] | None
    p_high: _Chance | None
    provisional: bool


class Mover(Struct):
    """A turn, and its effect on the empathy score."""

    index: Count
    effect: float


class EmpathySummary(Empathy):
    raised_by: list[Mover]
    lowered_by: list[Mover]


class Humor(Struct):
    score: _Chance
    humorous: bool
    shared_laughter: bool


class HumorSummary(Struct):
    humorous_turns: Count
    shared_laughter_turns: Count


class Fidelity(Struct):
    """The MITI ratios so far, and the number of a counselor's volley."""

    volley: Count | None
    reflection_to_question: _Ratio
    percent_complex: _Percent


class MitiScores(Struct):
    version: str
    volleys: Count
    counts: _MitiCounts
    questions: Count
    reflections: Count
    adherent: Count
    non_adherent: Count
    reflection_to_question: _Ratio
    percent_complex: _Percent
    fractions: _Fractions
    thresholds: dict[str, dict[Literal["fair", "good"], float]]
    not_measured: list[str]


class MiscScores(Struct):
    counts: dict[str, Count]
    change_talk: Count
    sustain_talk: Count
    percent_open: _Percent
    percent_complex: _Percent
    reflection_to_question: _Ratio
    percent_mi_consistent: _Percent
    percent_change_talk: _Percent
    fractions: _Fractions
    mi_consistent_codes: list[str]
    mi_inconsistent_codes: list[str]


class Talk(Struct):
    """How much each role said. `seconds` is null in a session without times."""

    words: dict[str, Count]
    seconds: dict[str, float] | None
    percent_counselor_words: _Percent
    percent_counselor_time: _Percent
    fractions: _Fractions


class FidelitySummary(Struct):
    miti4: MitiScores
    misc: MiscScores
    talk: Talk
    turns_coded_by_people: Count


class Cue(Struct):
    rule: str
    message: str


class PastCue(Cue):
    index: Count


class CuesSummary(Struct):
    counts: dict[str, Count]
    latest: PastCue | None


class TurnResults(Struct):
    """By analyzer. One that is off or has failed is absent, and a plugin's may be any JSON."""

    misc: Misc | UnsetType = UNSET
    empathy: Empathy | UnsetType = UNSET
    humor: Humor | UnsetType = UNSET
    fidelity: Fidelity | UnsetType = UNSET
    cues: list[Cue] | UnsetType = UNSET


class SummaryResults(Struct):
    """By analyzer, as for a turn."""

    misc: MiscSummary | UnsetType = UNSET
    empathy: EmpathySummary | UnsetType = UNSET
    humor: HumorSummary | UnsetType = UNSET
    fidelity: FidelitySummary | UnsetType = UNSET
    cues: CuesSummary | UnsetType = UNSET
