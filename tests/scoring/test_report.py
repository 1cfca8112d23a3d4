"""The feedback page, as a trainer uses it in a browser."""

import pytest

from browser import chromium, page  # noqa: F401
from mistream import Turn
from mistream.examples import example_turns
from mistream.report import render, render_findings, render_scores, render_turn
from mistream.scores import Score

MARKUP = """</script></title><img src=x onerror=alert(1)><script>alert(2)</script>"'{{ 7 * 7 }}&amp;<!--"""
LINES = [  # Fiction
    ("counselor", "What brings you here?", "QUO"),
    ("client", "I want to stop smoking.", "R+"),
    ("counselor", "You are tired of it running your day.", "REC"),
    ("client", "I’ll quit on Monday.", "C+"),
    ("counselor", "You said that last time.", "CO"),
    ("client", "I like smoking.", "R-"),
    ("counselor", "You like it.", "RES"),
]


def session(name="Week 1", lines=LINES):
    return [
        Turn(text, role=role, session=name, codes=(code,), start=65 * place)
        for place, (role, text, code) in enumerate(lines)
    ]


@pytest.fixture
def opened(page, tmp_path):  # noqa: F811
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def show(events):
        path = tmp_path / "page.html"
        path.write_text(render(events), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield show
    assert page.faults == []
    assert set(requests) == {(tmp_path / "page.html").as_uri()}


def test_the_first_screen_has_the_scores_against_their_thresholds(opened, engine):
    shown = opened(engine.run(session()))
    ratio, complex_, empathy, _ = shown.locator(".cards .card").all_inner_texts()
    assert ratio.split()[3:5] == ["2.00", "Good"]
    assert "fair 1" in ratio
    assert "2 reflections to 1 question\n" in ratio
    assert complex_.split()[2:4] == ["50%", "Good"]
    assert "80% interval" in empathy
    assert "model’s estimates" in shown.inner_text(".caveat")
    box = shown.locator(".tiles").bounding_box()
    assert box["y"] + box["height"] < 720


def test_moments_are_quoted_with_their_times(opened, engine):
    shown = opened(engine.run(session()))
    strong, weak = shown.locator(".moments").all_inner_texts()
    assert "2:10 counselor\n\nYou are tired of it running your day." in strong
    assert "4:20 counselor\n\nYou said that last time." in weak
    assert [row.split("\t")[:2] for row in shown.locator(".leads tbody tr").all_inner_texts()] == [
        ["Open question", "1 of 1"],
        ["Complex reflection", "1 of 1"],
        ["Confront", "0 of 1"],
    ]


def test_search_and_the_timeline_work_by_keyboard(opened, engine):
    shown = opened(engine.run(session()))
    shown.focus("input[type=search]")
    for words, count in [("SMOKING", 2), ("i'll quit", 1), ("(", 0)]:
        shown.keyboard.press("ControlOrMeta+a")
        shown.keyboard.type(words)
        assert shown.locator(".turn:visible").count() == count
    shown.focus(".timeline")
    for key in ("Home", "ArrowRight", "ArrowRight"):
        shown.keyboard.press(key)
    assert shown.inner_text(".readout") == "2:10 counselor: You are tired of it running your day."
    shown.keyboard.press("Enter")
    assert shown.evaluate("document.activeElement.id") == "s1-2"
    shown.select_option("select", "change")
    assert shown.inner_text("output") == "2 of 7 turns"


def test_the_timeline_draws_each_kind_that_occurs_and_no_other(opened, engine):
    colours = opened(engine.run(session())).evaluate("""() => {
        const canvas = document.querySelector(".timeline canvas");
        const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
        return [...new Set(new Uint32Array(pixels.buffer))];
    }""")
    hues = {"reflection": "009e73", "non-adherent": "d55e00", "change": "332288", "adherent": "56b4e9"}
    drawn = [kind for kind, hue in hues.items() if int.from_bytes(bytes.fromhex(f"{hue}ff"), "little") in colours]
    assert drawn == ["reflection", "non-adherent", "change"]


def test_a_doubtful_code_looks_doubtful(opened, engine):
    events = list(engine.run(example_turns("listening")[:2]))
    for event, code, score in zip(events, ["QUO", "R+"], [0.3, 0.9], strict=False):
        event["results"]["misc"] |= {"utterances": [{"span": [0, 6], "code": code, "score": score}]}
        event["results"]["misc"]["seeking_collaboration"] = False
    shown = opened(events)
    tags = shown.locator(".turn .tag:not(.laughter)")
    assert tags.all_inner_texts() == ["Open question?", "Reason to change"]
    assert tags.evaluate_all("tags => tags.map(tag => getComputedStyle(tag).borderStyle)") == ["dashed", "solid"]
    assert shown.evaluate("Mistream.said(document.querySelector('.turn'))") == events[0]["text"]


@pytest.mark.parametrize("sessions", [1, 2])
def test_markup_in_speech_and_names_stays_text(opened, engine, sessions):
    turns = [
        Turn(MARKUP, speaker=MARKUP + role, role=role, session=MARKUP * number, codes=codes)
        for number in range(1, sessions + 1)
        for role, codes in [("counselor", ("REC",)), ("client", ("C+",)), ("counselor", None)]
    ]
    events = list(engine.run(turns))
    shown = opened(events)
    shown.focus(".timeline")
    shown.keyboard.press("End")
    assert (shown.locator("img").count(), shown.locator("script").count()) == (0, 1)
    for selector in (".session h1", ".who", ".moments blockquote", ".readout"):
        assert MARKUP in shown.locator(selector).first.inner_text()
    assert "<img" not in render_turn(events[0]) + render_findings(events) + render_scores(events[-1])


def test_sessions_are_compared_in_the_order_given(opened, engine):
    shown = opened(engine.run([*session("Week 9", LINES[:2]), *session("Week 10")]))
    assert shown.locator(".comparison tbody th").all_inner_texts() == ["1. Week 9", "2. Week 10"]
    assert shown.locator("td[data-score='miti4.percent_complex'] b").all_inner_texts() == ["–", "50%"]
    assert shown.locator(".trend canvas").count() == 3


def test_it_fits_a_phone_and_prints_the_whole_transcript(opened, engine):
    shown = opened(engine.run([*session(), Turn("x" * 400, role="client", session="y" * 200)]))
    shown.set_viewport_size({"width": 375, "height": 700})
    shown.wait_for_function("() => document.documentElement.scrollWidth <= 375")
    shown.locator("input").first.fill("Monday")
    assert shown.pdf().startswith(b"%PDF")
    assert shown.locator(".turn:visible").count() == 8


def test_sessions_that_are_open_or_lack_results_still_show(opened, engine):
    events = engine.feed([*session(), Turn("half a sen", role="client", session="Week 1", partial=True)])
    shown = opened([*(event | {"results": {}} for event in events), *engine.run(session("ended"))][:-2])
    assert shown.locator(".turn").count() == 14
    assert "No turns yet" in opened([]).inner_text("h1")


def test_the_command_writes_the_page_and_owns_up_to_bad_input(cli, saved, tmp_path):
    path = saved([{"role": "client", "text": "A café."}, {"role": "client"}])
    cli("report", path, "-o", tmp_path / "out.html", status=1)
    html = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "café" in html
    assert "The scores may be incomplete" in html


def test_a_pdf_is_not_written_as_html(cli, saved, tmp_path):
    cli("report", saved([{"role": "client", "text": "Hello."}]), "-o", tmp_path / "out.pdf", status=2)
    assert not (tmp_path / "out.pdf").exists()


def test_the_page_says_who_had_which_role_and_owns_up_to_having_no_client(opened, engine):
    turns = [Turn("Hello.", speaker=name, role=role) for name, role in [("Dana", "counselor"), ("Ana", "other")]]
    assert "Nobody was taken for the client" in opened(engine.run(turns)).inner_text("main")
    shown = opened(engine.run([*turns, Turn("Hello.", speaker="Sam", role="client")]))
    assert shown.inner_text("header .note").startswith("Counselor: Dana · Client: Sam · Not scored: Ana · 3 turns")
    assert "Nobody" not in shown.inner_text("main")


def test_only_turns_whose_codes_were_changed_are_marked_so(opened, engine):
    events = list(engine.run(session(lines=LINES[:2])))
    for event, code in zip(events, ["QUO", "R-"], strict=False):
        utterances = [{"span": [0, 6], "code": code, "score": 0.9}]
        event["results"]["misc"] |= {"utterances": utterances, "seeking_collaboration": False}
    shown = opened(events)
    assert shown.locator(".who").all_inner_texts() == ["counselor", "client\nrecoded"]
    assert "differ from the model’s in 1," in shown.inner_text(".caveat")


def test_rounding_never_lifts_a_score_onto_a_threshold():
    score = Score("", 39.96, True, "", "", {"fair": 40, "good": 50})
    assert (score.text, score.level) == ("39.96%", "below fair")
