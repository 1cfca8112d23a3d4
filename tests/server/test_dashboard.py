from urllib.parse import quote

import pytest

from browser import chromium, page  # noqa: F401

# ruff: noqa: F811
expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=20_000)

MARKUP = '<img src=x onerror="alert(1)"></p><script>alert(2)</script>'


def watch(page, server, session, link=None):
    page.goto(link or server.link)
    expect(page.locator("h1")).to_have_text("Sessions")
    page.goto(f"{server.url}/#session={quote(session, safe='')}")


def spoken(page):
    return page.evaluate("[...document.querySelectorAll('.turn')].map(Mistream.said)")


def test_watching_from_the_link_to_the_summary(page, server, name, talk):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(server.link)
    server.send(name, *talk(2))
    page.get_by_role("heading", name=name, exact=True).click()
    expect(page.locator(".turn")).to_have_count(2)
    server.send(name, {"role": "counselor", "text": "You are", "partial": True})
    expect(page.locator(".turn.partial")).to_contain_text("You are")
    server.send(name, {"role": "counselor", "text": "You are in denial.", "codes": ["CO"]})
    expect(page.locator(".turn").last.locator(".cue").filter(has_text="confrontation")).to_be_visible()
    server.send(name, talk(1)[0] | {"text": "Come in."})
    expect(page.locator(".turn").first).to_contain_text("Come in.")
    assert spoken(page) == ["Come in.", talk(2)[1]["text"], "You are in denial."]
    empathy = server.api.post(f"/v1/sessions/{name}/end").json()["results"]["empathy"]["score"]
    expect(page.locator("h1 .status")).to_have_text("Ended")
    expect(page.locator(".scores .card", has_text="Empathy").locator("b")).to_have_text(f"{empathy:.1f}")
    assert all(url.startswith(server.url) and "token" not in url.partition("#")[0] for url in [*requests, page.url])
    assert page.faults == []


def test_reconnecting_leaves_no_gap(page, own_server, talk):
    server, records = own_server(), talk(8)
    server.send("s", *records[:3])
    watch(page, server, "s")
    expect(page.locator(".turn")).to_have_count(3)
    server.kill()
    expect(page.locator("#offline")).to_be_visible()
    page.context.set_offline(True)
    server.start()
    records[1] |= {"text": "I have been away."}
    server.send("s", records[1], *records[3:7])
    page.context.set_offline(False)
    expect(page.locator("#offline")).to_be_hidden()
    server.send("s", records[7])
    expect(page.locator(".turn")).to_have_count(8)
    assert spoken(page) == [record["text"] for record in records]


def test_practising_on_a_phone_then_the_report_and_deleting(page, server):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(server.link)
    page.get_by_role("button", name="Practise").click()
    for count, text in enumerate(["What brings you in?", "My wombat."], 1):
        page.get_by_placeholder("Type a turn").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator(".turn")).to_have_count(count)
        expect(page.get_by_placeholder("Type a turn")).to_have_value("")
    expect(page.locator(".turn.client")).to_contain_text("My wombat.")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    with page.expect_download() as download:
        page.get_by_role("button", name="Download report").click()
    assert "My wombat." in download.value.path().read_text("utf-8")
    page.get_by_role("button", name="Delete", exact=True).click()
    page.get_by_role("button", name="Delete for good").click()
    expect(page.locator("h1")).to_have_text("Sessions")
    assert b"wombat" not in server.on_disk()
    assert page.faults == []


def test_a_dropped_file_opens_as_a_session(page, server, name):
    page.goto(server.link)
    expect(page.locator("h1")).to_have_text("Sessions")
    files = page.evaluate_handle(
        "([text, name]) => { const files = new DataTransfer(); files.items.add(new File([text], name)); return files }",
        ["Therapist: What brings you in?\nClient: My knee.\n", f"{name}.txt"],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": files})
    expect(page.locator(".turn")).to_have_count(2)
    expect(page.locator("h1")).to_have_text(f"{name} Ended")


def test_an_upload_asks_who_the_counselor_is(page, server, name, tmp_path):
    (path := tmp_path / f"{name}.txt").write_text("Dana: Hello.\nSam: Hello.\nDana: Fine.\nSam: Fine.\n")
    page.goto(server.link)
    page.set_input_files("[type=file]", path)
    expect(page.locator("#notice")).to_contain_text("Dana, Sam")
    page.get_by_label("Who is the counselor?").fill("Sam")
    page.get_by_role("button", name="Upload again").click()
    expect(page.locator(".turn.counselor .who")).to_have_text(["Sam", "Sam"])


def test_markup_in_speech_and_names_stays_text(page, server):
    server.send(quote(MARKUP, safe=""), {"role": "client", "speaker": MARKUP, "text": MARKUP})
    page.goto(server.link)
    page.get_by_role("heading", name=MARKUP).click()
    expect(page.locator(".who bdi")).to_have_text(MARKUP)
    expect(page.locator("h1 bdi")).to_have_text(MARKUP)
    assert spoken(page) == [MARKUP]
    assert (page.locator("main img, main script").count(), page.faults) == (0, [])


def test_an_observer_sees_no_way_to_write(page, server, name, talk):
    server.send(name, *talk(1))
    watch(page, server, name, server.observer_link)
    expect(page.get_by_role("button")).to_have_text(["Sign out", "Download report"])


def test_signing_in_with_the_token(page, server):
    page.goto(server.url)
    for token, shown in (("wrong", "not this server’s token"), (server.token, "Upload a transcript")):
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(shown)


def test_the_api_pages_load_nothing_from_elsewhere(page, server):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{server.url}/docs")
    expect(page.locator(".opblock").first).to_contain_text("/turns")
    assert all(url.startswith((server.url, "data:")) for url in requests)
    assert page.faults == []
