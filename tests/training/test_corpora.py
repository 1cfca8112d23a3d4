import csv
import json

from mistream_export.corpora import load, load_for_training
from mistream_export.corpora.conversation import Conversation, LabelledTurn, Utterance
from mistream_export.corpora.laughter import label_humor
from mistream_export.corpora.model_labels import LABELS, read_written
from mistream_export.corpora.switchboard import plain_words
from mistream_export.training.examples import examples


def test_switchboard_markup_goes_and_its_words_stay():
    text = "{F Uh, } [ I, + I ] saw ((the moon)) <laughter>. # -- / *[[a transcriber's note]]"
    assert plain_words(text) == "Uh, I, I saw the moon."


def test_shared_laughs_are_labelled_and_pass_to_the_last_worded_turn():
    script = [("counselor", "a", True), ("client", "b", False), ("client", ".", True)]
    script += [("client", "c", False)] * 4 + [("counselor", "d", True)]
    turns = label_humor([LabelledTurn(role, text, laughs=laughs) for role, text, laughs in script])
    assert [turn.text for turn in turns if turn.humorous] == ["a", "b"]
    assert len(turns) == 7


def test_a_turn_is_cut_at_sentences_and_where_its_code_changes():
    turn = LabelledTurn("counselor", "Good. Very good and why", utterances=(Utterance(0, "AF"), Utterance(16, "QUO")))
    (example,) = examples(Conversation("made", "1", (turn,)))
    assert example.segments == ["Good.", "Very good", "and why"]
    assert example.new_code == [True, False, True]


def test_model_labels_cover_only_train_conversations():
    with (LABELS / "splits.csv").open() as lines:
        splits = {(row["corpus"], row["session"]): row["split"] for row in csv.DictReader(lines)}
    rows = map(json.loads, (LABELS / "codes.jsonl").read_text().splitlines())
    assert {splits[row["corpus"], row["session"]] for row in rows} == {"train"}


def test_the_written_dialogues_hold_every_code():
    assert len({part.code for talk in read_written() for turn in talk.turns for part in turn.utterances}) == 28


def test_training_sees_no_test_group_and_scoring_sees_no_model_label(corpora):
    test = load(corpora, {"test"})
    assert sum(talk.corpus == "annomi" for talk in test) == 22
    assert not {talk.group for talk in test} & {talk.group for talk in load_for_training(corpora)}
    assert not any(talk.model_empathy for talk in load(corpora, {"train"}))
