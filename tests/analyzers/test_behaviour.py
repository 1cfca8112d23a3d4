"""What any coder would say of plain cases. The sentences are fiction, and some are close to the training frames."""

import pytest

from mistream import Turn

BEFORE = "I've been going to bed at three and I can't get up for my lectures."


def last(engine, *texts, role="counselor"):
    """The codes of the last turn, which is `role`'s. Speakers alternate."""
    roles = [role, "client" if role == "counselor" else "counselor"]
    turns = [Turn(text, role=roles[(len(texts) - 1 - place) % 2]) for place, text in enumerate(texts)]
    return list(engine.run(turns))[-2]["results"]["misc"]


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("So it sounds like the late nights are costing you your mornings?", "reflection"),
        ("So you're feeling worn out and you're missing your lectures?", "reflection"),
        ("what would you like your mornings to look like", "question"),
        ("Tell me more about those evenings.", "question"),
        ("do you drink coffee after dinner", "question"),
        ("Most adults need seven to nine hours, and screens delay the body clock.", "input"),
        ("Mm-hmm.", "other"),
    ],
)
def test_the_counselors_meaning_counts_more_than_punctuation(engine, text, category):
    assert last(engine, BEFORE, text)["category"] == category


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("I really want to give up vaping.", "change"),
        ("I really don't want to give up vaping.", "sustain"),
        ("I'm going to cut down this week.", "change"),
        ("I'm not going to cut down this week.", "sustain"),
        ("I live about ten minutes from here.", "neutral"),
    ],
)
def test_negation_turns_change_talk_around(engine, text, category):
    assert last(engine, "Where does that leave you?", text, role="client")["category"] == category


def test_okay_facilitates_only_when_it_stands_alone(engine):
    assert last(engine, BEFORE, "Okay.")["codes"] == ["FA"]
    assert "FA" not in last(engine, BEFORE, "Okay. When did that start?")["codes"]


def test_advice_differs_by_permission(engine):
    advice = "You could try leaving your phone in the kitchen overnight."
    asking = "Would it be okay if I made a suggestion?"
    assert last(engine, BEFORE, advice)["codes"] == ["ADW"]
    assert last(engine, BEFORE, asking, "Yes, please.", advice)["codes"] == ["ADP"]
    assert last(engine, BEFORE, asking)["seeking_collaboration"]
    assert not last(engine, BEFORE, "When did that start?")["seeking_collaboration"]


def test_a_question_at_the_end_of_a_600_word_turn_is_found(engine):
    lecture = "Caffeine stays in the blood for several hours, and it makes deep sleep shorter and lighter. " * 38
    question = "What do you make of all that?"
    utterance = last(engine, BEFORE, lecture + question)["utterances"][-1]
    assert (utterance["code"], utterance["span"]) == ("QUO", [len(lecture), len(lecture + question)])


def test_utterances_are_found_without_punctuation(engine):
    text = "so you're exhausted and you're worried about failing the year what would you like to do about it"
    reflection, question = last(engine, BEFORE, text)["utterances"]
    assert reflection["code"] in ("RES", "REC")
    assert (question["code"], text[slice(*question["span"])]) == ("QUO", "what would you like to do about it")
