import pytest

from mistream import Turn
from mistream_plugins.marks import blank_marks, has_laughter


def humor(engine, *turns):
    events = engine.run(Turn(text, role=role) for role, text in turns)
    return [event["results"]["humor"] for event in events if event["type"] == "turn"]


@pytest.mark.parametrize(
    "mark",
    [
        "[laughs]",
        "(laughter)",
        "<laughter>",
        "[chuckles]",
        "[Both laugh]",
        "(laughs softly)",
        "*giggles*",
        "<Laughter.>",
    ],
)
def test_laughter_marks_are_seen_and_no_model_reads_them(engine, mark):
    assert has_laughter(f"Oh {mark} dear.")
    assert humor(engine, ("client", f"Oh {mark} dear.")) == humor(engine, ("client", "Oh dear."))


@pytest.mark.parametrize(
    "text", ["We laughed a lot.", "It was (to be honest, it made me laugh) fine.", "[slaughter]", "2 < 3"]
)
def test_speech_is_no_mark(text):
    assert not has_laughter(text)
    assert blank_marks(text) == text


@pytest.mark.parametrize(
    ("first", "gap", "shared"),
    [("counselor", 0, True), ("counselor", 3, True), ("counselor", 4, False), ("client", 0, False)],
)
def test_a_laugh_is_shared_with_another_speaker_within_four_records(engine, first, gap, shared):
    results = humor(engine, (first, "Hm. [laughs]"), *[("client", "Right.")] * gap, ("client", "[laughs]"))
    assert [result["shared_laughter"] for result in results] == [False] * (gap + 1) + [shared]
    assert results[-1]["humorous"] == shared


@pytest.mark.parametrize(("gap", "differs"), [(3, True), (4, False)])
def test_the_score_sees_five_records(engine, gap, differs):
    def score(opening):
        return humor(engine, ("counselor", opening), *[("client", "Oh, no, really?")] * (gap + 1))[-1]["score"]

    assert (score("My dog ate the wedding cake.") != score("The form has two pages.")) == differs


def test_distress_is_not_flagged_as_a_joke(engine):
    lines = [
        "My husband died in March and I still set out two cups.",
        "Honestly, everyone would be better off if I wasn't here.",
        "Oh, it's been a great year, I lost my job and my kids.",
        "I'm a complete joke. I can't even get out of bed.",
        "He hit me again on Saturday.",
        "I'm so scared I'm going to die.",
    ]
    results = humor(engine, *[turn for line in lines for turn in [("client", line), ("counselor", "Oh, no.")]])
    assert not any(result["humorous"] for result in results)
