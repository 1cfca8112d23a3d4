"""Meetings as Zoom saves them: display names, a trainer who looks on, and people who drop out and rejoin. Fiction."""

import pytest

from mistream import InputError

T, C, OTHER = "counselor", "client", "other"
TRAINEE, PLAYER, TRAINER = "Priya Raman, LCSW (she/her)", "Marcus Bell (he/him)", "Dr. Joan Whitfield, PhD | MINT"


def cloud(lines):
    cues = (f"{n}\n00:{n:02}:00.000 --> 00:{n:02}:30.000\n{name}: {text}\n" for n, (name, text) in enumerate(lines, 1))
    return "a.vtt", "\n".join(["WEBVTT\n", *cues])


def saved(lines):
    return "a.txt", "\n".join(f"[{name}] 14:{n:02}:00\n{text}\n" for n, (name, text) in enumerate(lines))


def talk(expected, counselor=TRAINEE, client=PLAYER):
    return [(counselor if role == T else client, text) for role, text in expected]


@pytest.fixture(params=[cloud, saved])
def roles(request, read):
    return lambda lines, **options: {turn.speaker: turn.role for turn in read(*request.param(lines), **options)}


@pytest.mark.parametrize(
    "name",
    [
        TRAINER,
        "Joan Whitfield she/her",
        "Joan Whitfield [she/her]",
        "Joan Whitfield (pronouns: she/her)",
        "Joan Whitfield, Ph.D., MSW, LCSW-C, CADC, MINT (she/her)",
        "Joan Whitfield - Trainer",
        "Joan’s iPhone (2)",
        "jwhitfield",
    ],
)
def test_a_display_name_is_a_speaker_even_with_one_line(name, roles, expected):
    lines = [*talk(expected), (name, "Time is up.")]
    assert roles(lines, counselor="Priya", client="Marcus") == {TRAINEE: T, PLAYER: C, name: OTHER}


def test_the_one_who_answers_the_named_counselor_is_the_client(roles, expected, notes):
    lines = [(TRAINER, "Take your time, both of you. " * 20), *talk(expected), (TRAINER, "Stop there.")]
    assert roles(lines, counselor="Priya") == {TRAINER: OTHER, TRAINEE: T, PLAYER: C}
    assert f"took {PLAYER}, who answers the counselor, as the client" in notes[0]


def test_between_two_who_answer_the_counselor_none_is_chosen(roles, expected, notes):
    lines = [*talk(expected), *talk(expected, client="Ana")]
    assert roles(lines, counselor="Priya") == {TRAINEE: T, PLAYER: OTHER, "Ana": OTHER}
    assert "nobody is the client" in notes[0]


@pytest.mark.parametrize("options", [{}, {"counselor": "Priya"}, {"counselor": "Raman", "client": "Marcus"}])
@pytest.mark.parametrize(("counselor", "client"), [(TRAINEE, "Marcus’s iPhone"), ("Priya (she/her)", "Marcus")])
def test_people_who_rejoin_under_another_name_keep_their_roles(counselor, client, options, roles, expected):
    lines = [*talk(expected), *talk(expected, counselor, client)]
    assert roles(lines, **options) == {TRAINEE: T, PLAYER: C, counselor: T, client: C}


@pytest.mark.parametrize("name", ["Marcus Roy", "Marcus's mother"])
def test_a_namesake_or_a_relative_is_someone_else(name, roles, expected):
    assert roles([*talk(expected), (name, "Hello.")], counselor="Priya", client="Bell")[name] == OTHER


def test_two_who_talk_with_each_other_are_two_people(roles, expected):
    lines = [*talk(expected, "Marcus", PLAYER), (TRAINER, "Stop there.")]
    assert roles(lines, client="Bell", counselor="Marcus") == {"Marcus": T, PLAYER: C, TRAINER: OTHER}


def test_names_with_commas_are_listed_apart(roles):
    with pytest.raises(InputError) as error:
        roles([(TRAINEE, "Hello."), (TRAINER, "Hello.")])
    assert f"({TRAINEE}; {TRAINER})" in str(error.value)


def test_the_recording_itself_is_refused_by_its_kind(read):
    with pytest.raises(InputError, match="it is a recording"):
        read("zoom.MP4", b"\0\0\0\x18ftypmp42")
