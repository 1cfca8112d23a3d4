import pytest

from browser import chromium, page  # noqa: F401
from plugged import FAILING, MARKUP, WORDS, written

# ruff: noqa: F811
RECORD = {"role": "client", "text": "One two three."}


@pytest.fixture
def server(own_server, tmp_path):
    written(tmp_path, "words.py", WORDS)
    written(tmp_path, "failing.py", FAILING.replace("1 / 0", "1 / (row.index > 5)"))
    return own_server("--plugin", "words.py", "--plugin", "failing.py")


def test_results_reach_the_dashboard_and_time_the_metrics(server, page):
    expect = pytest.importorskip("playwright.sync_api").expect
    server.send("s", *[RECORD] * 5)
    page.goto(server.link)
    page.get_by_role("heading", name="s", exact=True).click()
    server.send("s", RECORD)
    expect(page.locator(".turn .extra")).to_have_text([f"words count 3, note {MARKUP}"] * 6, timeout=20_000)
    expect(page.locator(".plugins .card")).to_contain_text(["in_all 18", "Switched off"], timeout=20_000)
    assert (page.locator("main img").count(), page.faults) == (0, [])
    assert server.metric('mistream_analyzer_turns_total{analyzer="words"}') == 6
    assert server.metric('mistream_analyzer_seconds_total{analyzer="words"}') > 0


def test_it_stays_switched_off_over_a_restart_until_the_plugin_is_mended(server, tmp_path):
    server.send("short", *[RECORD] * 3)
    server.send("long", *[RECORD] * 70)  # This one comes back from a snapshot.
    server.kill()
    server.start()
    for name in ("short", "long"):
        assert "failing" not in server.send(name, *[RECORD] * 5)[-1]["results"]
        assert [*server.session(name)["summary"]["switched_off"]] == ["failing"]
    server.kill()
    written(tmp_path, "failing.py", FAILING.replace("1 / 0", "1"))
    server.start()
    server.send("long", RECORD)
    stored = server.session("long")
    assert [event["results"]["failing"] for event in stored["events"]] == [1] * 76
    assert "switched_off" not in stored["summary"]
