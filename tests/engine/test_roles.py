import pytest

from mistream import InputError, UsageError
from mistream.roles import label_key, live_role, named_roles


def roles(speakers, counselor=(), client=()):
    seen, found = {}, []
    for speaker in speakers:
        try:
            seen[label_key(speaker)] = live_role(speaker, None, named_roles(counselor, client), seen)
            found.append(seen[label_key(speaker)])
        except InputError:
            found.append("?")
    return " ".join(found)


@pytest.mark.parametrize(
    ("speakers", "flags", "expected"),
    [
        (["THERAPIST", "Patient", "counsellor", "Client 2"], {}, "counselor client counselor client"),
        (["T", "C"], {}, "counselor client"),
        (["T", "P"], {}, "counselor client"),
        (["Client", "C"], {}, "client counselor"),
        (["C", "T", "C"], {}, "? counselor client"),
        (["P", "C"], {}, "? ?"),
        (["C", "P"], {"counselor": ["p"]}, "client counselor"),
        (["Therapist", "Client", "Zed"], {}, "counselor client ?"),
        (["Sam", "Dana", "Lee", "Sam"], {"counselor": ["dana"]}, "client counselor other client"),
        (["Sam", "Dana", "Lee"], {"client": ["Sam", "Lee"]}, "client counselor client"),
        (["Lee", "Dana"], {"counselor": ["Dana"], "client": ["Sam"]}, "other counselor"),
    ],
)
def test_roles_of_a_live_session(speakers, flags, expected):
    assert roles(speakers, **flags) == expected


def test_a_speaker_keeps_the_role_that_a_record_gave(engine):
    events = engine.feed(
        [{"speaker": "Dana", "role": "counselor", "text": "Hi."}, {"speaker": "dana", "text": "Well?"}]
    )
    assert events[1]["role"] == "counselor"


def test_one_name_cannot_have_both_roles():
    with pytest.raises(UsageError, match="both"):
        named_roles(["Dana"], ["dana"])
