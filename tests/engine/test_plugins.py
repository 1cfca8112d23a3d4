import asyncio
import itertools
import json
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from mistream import AnalyzerSpec, Engine, Result, Turn, UsageError, per_turn
from plugged import FAILING, HEAD, HOOK, WORDS, install, written  # noqa: F401

# ruff: noqa: F811
PLUGIN = """
from mistream import Result, hookimpl, per_turn

print("loading")

@per_turn("words", state={"total": 0})
def words(row):
    total = row.state["total"] + len(row.turn.text.split())
    return Result({"total": total}, state={"total": total})

@hookimpl
def mistream_analyzers():
    return [words]
"""


def say(*texts):
    return [Turn(text, role="counselor") for text in texts]


def test_a_third_party_plugin_is_imported_and_run_only_when_enabled(install, capsys):
    install("words", PLUGIN)
    assert "words" not in Engine().analyzers
    assert "words_module" not in sys.modules
    events = Engine(enable=["words"]).feed(say("one two", "three"))
    assert [event["results"]["words"] for event in events] == [{"total": 2}, {"total": 3}]
    assert capsys.readouterr() == ("", "loading\n")


@pytest.mark.parametrize("source", ["import absent", PLUGIN.replace("mistream_analyzers", "mistream_analysers")])
def test_a_broken_plugin_stops_nothing_unless_enabled(install, source):
    install("broken", source)
    Engine()
    with pytest.raises(UsageError, match="broken failed to load"):
        Engine(enable=["broken"])


def test_a_failure_costs_only_that_result_and_its_dependents_for_that_turn():
    @per_turn("fragile")
    def fragile(row):
        return Result({"fine": 1}[row.turn.text])

    @per_turn("dependent", requires=["fragile", "misc"], state=0)
    def dependent(row):
        return Result(row.state + row.shared["fragile"], state=row.state + 1)

    first, second, error, third = Engine(analyzers=[dependent, fragile]).feed(say("fine", "a secret", "fine"))
    assert (first["results"]["dependent"], third["results"]["dependent"]) == (1, 2)
    assert second["results"].keys() == first["results"].keys() - {"fragile", "dependent"}
    assert (error["type"], error["analyzer"], error["index"]) == ("error", "fragile", 1)
    assert "KeyError" in error["message"]
    assert "secret" not in error["message"]


@pytest.mark.parametrize(
    "rubbish",
    [
        None,
        Result(float("nan")),
        Result(object()),
        Result("\ud800"),
        Result("x" * (1 << 20)),
        Result(json.loads("[" * 200 + "]" * 200)),
        Result(1, state={1, 2}),
    ],
)
def test_rubbish_from_an_analyzer_is_its_own_failure(rubbish):
    turn, error = Engine(analyzers=[per_turn("odd", state=0)(lambda _: rubbish)]).feed(say("Hello."))
    assert "misc" in turn["results"]
    assert error["analyzer"] == "odd"


def test_changing_state_in_place_leaks_into_no_other_session_or_result():
    @per_turn("careless", requires=["misc"], state={"seen": np.zeros(1)})
    def careless(row):
        row.state["seen"] += 1
        row.results["misc"].clear()
        return Result(row.state["seen"], state=row.state)

    events = Engine(analyzers=[careless]).feed([Turn("Hi.", role="client", session=name) for name in "aab"])
    assert [event["results"]["careless"] for event in events] == [[1], [2], [1]]
    assert all(event["results"]["misc"] for event in events)


def test_stateless_analyzers_get_the_chunk_and_stateful_ones_get_waves():
    calls = {None: [], 0: []}

    class Watcher:
        def __init__(self, state):
            self.initial_state = lambda: state

        def step(self, rows):
            calls[self.initial_state()].append("".join(row.turn.session for row in rows))
            return [Result() for _ in rows]

    specs = [AnalyzerSpec(f"watch{state}", lambda _, state=state: Watcher(state)) for state in calls]
    Engine(analyzers=specs).feed([Turn("Hi.", role="client", session=name) for name in "aabca"])
    assert calls == {None: ["aabca"], 0: ["abc", "a", "a"]}


def test_a_failing_summary_leaves_the_others():
    spec = per_turn("odd", state=0, summarize=lambda state: 1 / state)(lambda _: Result())
    _, summary, error = Engine(analyzers=[spec]).run(say("Hello."))
    assert "empathy" in summary["results"]
    assert error["analyzer"] == "odd"


@pytest.mark.parametrize(
    ("requirements", "message"),
    [({"a": ["b"], "b": ["a"]}, "circle"), ({"a": ["absent"]}, "a requires absent"), ({"misc": []}, "two analyzers")],
)
def test_requirements_are_checked_at_start(requirements, message):
    with pytest.raises(UsageError, match=message):
        Engine(analyzers=[per_turn(name, requires=needs)(lambda _: Result()) for name, needs in requirements.items()])


@pytest.mark.parametrize("given", [7, [], [Result(1), Result(2)], itertools.repeat(Result(1))])
def test_a_step_must_give_one_result_for_each_row(given):
    analyzer = SimpleNamespace(initial_state=lambda: None, step=lambda _: given)
    _, error = Engine(analyzers=[AnalyzerSpec("odd", lambda _: analyzer)]).feed(say("Hello."))
    assert "for each row" in error["message"]


@pytest.mark.parametrize("kind", [SystemExit, GeneratorExit, asyncio.CancelledError])
def test_leaving_by_any_exception_is_a_failure_like_another(kind):
    def leave(_):
        raise kind

    turn, error, summary, late = Engine(analyzers=[per_turn("odd", summarize=leave)(leave)]).run(say("Hello."))
    assert "misc" in turn["results"].keys() & summary["results"].keys()
    assert error["message"] == late["message"]
    assert kind.__name__ in error["message"]


def test_a_failure_names_the_line_of_the_plugin_not_of_a_library(tmp_path):
    path = written(tmp_path, "parser.py", FAILING.replace("1 / 0", "__import__('json').loads(row.turn.text)"))
    _, error = Engine(plugins=path).feed(say("Hello."))
    assert error["message"] == "analyzer failing failed: JSONDecodeError at parser.py:5"


def test_a_file_runs_without_packaging_and_again_once_edited(tmp_path):
    path = written(tmp_path, "json.py", WORDS)  # Its name hides no module.
    assert Engine(plugins=[path, path]).feed(say("one two"))[0]["results"]["words"]["count"] == 2
    path.write_text(WORDS.replace("split()", "lower()"))
    assert Engine(plugins=[path]).feed(say("one two"))[0]["results"]["words"]["count"] == 7
    assert sys.modules["json"] is json
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, r"mine\.py cannot be read"),
        ("def (", r"mine\.py failed to load: SyntaxError.*line 1"),
        ("\nimport absent", r"ModuleNotFoundError at mine\.py:2: No module named 'absent'"),
        ("raise SystemExit(0)", "SystemExit"),
        (WORDS.replace("@hookimpl", ""), "offers nothing.*hookimpl"),
        (f"{HEAD}@hookimpl\ndef mistream_analyzers(): return [len]", "wrap it in per_turn"),
        (f"{HEAD}@hookimpl\ndef mistream_analyzers(): raise SystemExit", "failed in mistream_analyzers"),
        (f"{HEAD}a = AnalyzerSpec('a', lambda _: __import__('sys').exit()){HOOK}", "a failed to start: SystemExit"),
        (f"{HEAD}a = AnalyzerSpec('a', lambda _: None){HOOK}", r"initial_state\(\) and step"),
        (f"{HEAD}a = AnalyzerSpec('a', len, options=dict){HOOK}", "must be a dataclass"),
        (f"{HEAD}a = AnalyzerSpec('a', len, requires=None){HOOK}", "list of analyzers' names"),
        (f"{HEAD}a = AnalyzerSpec(None, len){HOOK}", "without a name"),
        (f"{HEAD}a = per_turn('a', state=set())(len){HOOK}", "a failed to start: its state is not JSON"),
    ],
)
def test_a_file_that_cannot_start_is_told_why(tmp_path, source, message):
    if source:
        written(tmp_path, "mine.py", source)
    with pytest.raises(UsageError, match=message):
        Engine(plugins=[tmp_path / "mine.py"], disable=["encoder"])


def test_a_plugin_can_require_the_codes_and_the_encoder():
    @per_turn("seen", requires=["misc", "encoder"])
    def seen(row):
        encoded = row.shared["encoder"]
        return Result({"codes": row.results["misc"]["codes"], "spans": encoded.spans, "vector": encoded.vector})

    alone = per_turn("alone", requires="misc")(lambda row: Result(sorted(row.shared)))
    first, second = (event["results"] for event in Engine(analyzers=[seen, alone]).feed(say("Why now?", "I see.")))
    assert (first["seen"]["codes"], first["alone"]) == (first["misc"]["codes"], ["misc"])
    assert (first["seen"]["spans"][0][0], first["seen"]["spans"][-1][1]) == (0, 8)
    assert len(first["seen"]["vector"]) == len(second["seen"]["vector"]) > 1
    assert first["seen"]["vector"] != second["seen"]["vector"]


def test_time_is_counted_by_analyzer_and_stays_out_of_events(monkeypatch):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(time, "perf_counter", lambda: clock.now)

    @per_turn("slow")
    def slow(_):
        clock.now += 2
        return Result()

    engine = Engine(analyzers=[slow], threads=1)
    events = engine.feed(say("One.", "Two.", "Three."))
    assert engine.timings == {name: (3, 6 * (name == "slow")) for name in engine.analyzers}
    assert events == Engine(threads=1).feed(say("One.", "Two.", "Three."))
