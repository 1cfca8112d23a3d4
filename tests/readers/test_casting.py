import pytest

from mistream import InputError, Problem, RoleModel, Turn
from mistream_export.corpora import load
from mistream_export.roles.scoring import score
from mistream_plugins.readers.role_model import first_is_counselor

T, C, OTHER = "counselor", "client", "other"
SMALL_TALK = "Dana Reyes: Nice weather.\nSam: Yes, lovely.\nDana Reyes: Might rain.\nSam: Could be.\n"


@pytest.fixture
def roles(read):
    return lambda text, **options: {turn.speaker: turn.role for turn in read("a.txt", text, **options)}


def script(expected, counselor, client):
    return "".join(f"{counselor if role == T else client}: {text}\n" for role, text in expected)


def test_when_the_model_is_unsure_it_names_the_speakers_and_the_flag(roles):
    with pytest.raises(InputError, match=r"cannot tell who the counselor is \(Dana Reyes, Sam\); pass --counselor"):
        roles(SMALL_TALK)


@pytest.mark.parametrize("options", [{"counselor": "DANA"}, {"client": ["Sam"]}])
def test_with_two_speakers_naming_one_settles_the_other(options, roles, notes):
    assert roles(SMALL_TALK, **options) == {"Dana Reyes": T, "Sam": C}
    assert not notes


def test_with_more_speakers_unnamed_ones_are_other_and_a_group_can_name_several_clients(roles, notes):
    group = SMALL_TALK + "Ana: Maybe so.\n"
    assert roles(group, counselor="Dana", client="Sam") == {"Dana Reyes": T, "Sam": C, "Ana": OTHER}
    assert "`other` to Ana" in notes[0]
    assert roles(group, client=["Sam", "Ana"]) == {"Dana Reyes": T, "Sam": C, "Ana": C}


@pytest.mark.parametrize(("counselor", "client"), [("P", "C"), ("C", "P"), ("Speaker 2", "Speaker 1")])
@pytest.mark.parametrize("first", [0, 1])
def test_the_model_goes_by_words_not_by_labels_or_order_and_says_whom_it_chose(
    counselor, client, first, roles, notes, expected
):
    assert roles(script(expected[first:], counselor, client)) == {counselor: T, client: C}
    assert f"took {counselor} as the counselor" in notes[0]


def test_a_lone_letter_means_what_its_partner_implies(roles):
    assert roles("C: Hi.\nT: Hello.") == {"C": C, "T": T}
    assert roles("C: Hi.\nPatient: Hello.") == {"C": T, "Patient": C}
    assert roles("A: Hi.\nB: Hello.\nC: Hey.", counselor="A") == {"A": T, "B": OTHER, "C": OTHER}


def test_a_bystander_is_other_but_two_who_talk_much_need_naming(roles, expected):
    text = script(expected, "Dana", "Sam")
    assert roles(text + "Ana: Time is up.") == {"Dana": T, "Sam": C, "Ana": OTHER}
    with pytest.raises(InputError, match="--counselor NAME and --client NAME"):
        roles(text + script(expected, "Dana", "Ana"))


def test_a_name_that_fits_nobody_or_several_is_an_error(roles, expected):
    with pytest.raises(InputError, match="no speaker is named dena"):
        roles(script(expected, "Dana", "Sam"), counselor="Dena")
    with pytest.raises(InputError, match="could be any of Sam Lee, Sam Roy"):
        roles("Sam Lee: Hi.\nSam Roy: Hello.", counselor="Sam")


def test_an_unsure_session_costs_no_other(read):
    records = read("a.csv", "session,speaker,text\na,Dana,Hi\na,Sam,Hi\nb,T,Hi\n")
    assert [(type(record), record.session) for record in records] == [(Problem, "a"), (Turn, "b")]


@pytest.mark.parametrize(
    "text",
    [
        "T: Hola, ¿cómo estás hoy? Cuéntame qué te trae.\nC: Mi médico me dijo que tengo que dejar de beber.",
        "T: Wie geht es Ihnen heute? Was führt Sie zu mir?\nC: Mein Arzt hat mich geschickt.",
        "T: 今天你想谈些什么呢？最近感觉怎么样\nC: 我的医生让我来的，我喝酒太多了",
    ],
    ids=["Spanish", "German", "Chinese"],
)
def test_speech_that_is_not_english_is_not_coded(text, roles):
    with pytest.raises(InputError, match="not English"):
        roles(text)


def test_terse_english_and_a_foreign_phrase_are_coded(roles, expected):
    assert roles("T: Drinks per week, roughly?\nC: Twelve beers, two wines, occasional whisky. Saturdays mainly.")
    assert roles(script(expected, "T", "C") + "C: Mi médico me dijo que tengo que dejar de beber por mi salud.")


def test_roles_are_right_on_the_professionally_transcribed_test_conversations(corpora):
    # The captions of HLQC are left out, since its own speaker labels are unreliable.
    conversations = [one for one in load(corpora, {"test"}) if one.corpus in ("annomi", "casaa")]
    counts = list(score(conversations, RoleModel(first_is_counselor)).values())
    assert sum(count["right"] for count in counts) >= 0.95 * len(conversations) > 0
    assert not any(count["swapped"] for count in counts)
