import sys

import numpy as np
import pytest

from mistream import AnalyzerSpec, Engine, Result, Turn, UsageError, per_turn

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


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(name, source):
        (tmp_path / f"{name}_module.py").write_text(source)
        (folder := tmp_path / f"{name}-1.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (folder / "entry_points.txt").write_text(f"[mistream]\n{name} = {name}_module\n")
        monkeypatch.syspath_prepend(tmp_path)

    return install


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


@pytest.mark.parametrize("rubbish", [None, Result(float("nan")), Result(object()), Result(1, state={1, 2})])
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
