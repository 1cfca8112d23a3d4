import functools
import itertools
import logging
import math
import random
import subprocess
import sys
import time
from collections import Counter, deque
from dataclasses import dataclass
from importlib.metadata import entry_points

import numpy as np
import pytest

from mistream import AnalyzerSpec, Result, Turn, UsageError, per_turn
from mistream.testing import AnalyzerFault, check_analyzer

BUILT_IN = [
    spec
    for entry in entry_points(group="mistream")
    if entry.module.startswith("mistream_plugins.")
    for spec in getattr(entry.load(), "mistream_analyzers", list)()
]


def words(row):
    return row.turn.text.split()


def each(function, **declared):
    return per_turn("tried", **declared)(function)


def batched(step, state=None):
    class Batched:
        def __init__(self, context):
            self.count, self.last, self.log, self.filed, self.cache = 0, "", [], {}, {}

        def initial_state(self):
            return state

    Batched.step = step
    return AnalyzerSpec("tried", Batched)


def kept(update, state, **declared):
    """An analyzer whose next state is `update(row)`."""
    return each(lambda row: Result(1, update(row)), state=state, **declared)


def counts_on_self(self, rows):
    self.count += len(rows)
    return [Result(self.count) for _ in rows]


def last_text_on_self(self, rows):
    (before, self.last) = self.last, rows[-1].turn.text
    return [Result(len(before)) for _ in rows]


def logs_on_self(self, rows):
    self.log += rows
    return [Result(1) for _ in rows]


def in_a_closure():
    longest = 0

    def step(row):
        nonlocal longest
        longest = max(longest, len(row.turn.text))
        return Result(longest)

    return each(step)


SEEN, FILED, TABLE, RECENT = [], {}, {}, deque(maxlen=10_000)


def in_a_global(row):
    SEEN.append(row.index)
    return Result(len(SEEN))


def filed_by_session(row):
    FILED[row.turn.session, row.index] = len(row.turn.text) * (not row.turn.partial)
    return Result(FILED.get((row.turn.session, row.index - 1)))


def only_in_the_summary():
    turns = itertools.count()
    return each(lambda row: Result(1), summarize=lambda state: next(turns))


def mutates_state(row):
    row.state["turns"] += 1
    return Result(1, row.state)


def mutates_vectors(row):
    row.shared["encoder"].sums *= 2
    return Result(1)


def counter(row):
    counts = row.state.copy()
    counts[row.turn.role] += 1
    return counts


def share_of_batch(self, rows):
    longest = max(len(row.turn.text) for row in rows) or 1
    return [Result(len(row.turn.text) / longest, row.state) for row in rows]


def nested(levels):
    return [nested(levels - 1)] if levels else 0


FAULTY = {
    "a count on self": (batched(counts_on_self), "memory", r"Look at self\.count"),
    "the last text on self": (batched(last_text_on_self), "memory", r"Look at self\.last"),
    "a log on self that no result shows": (batched(logs_on_self), "memory", r"self\.log grows"),
    "a maximum in a closure": (in_a_closure(), "memory", "in a closure"),
    "a global": (each(in_a_global), "memory", "the global SEEN"),
    "a global by session and index": (each(filed_by_session), "memory", "row.state"),
    "hidden state in the summary": (only_in_the_summary(), "memory", "summary was"),
    "random numbers": (each(lambda row: Result(random.random())), "memory", "random number"),
    "the clock": (each(lambda row: Result(time.time())), "memory", "no clock"),
    "state changed in place": (each(mutates_state, state={"turns": 0}), "mutation", r"row\.state\['turns'\]"),
    "vectors changed in place": (each(mutates_vectors, requires=["encoder"]), "mutation", "row.shared"),
    "a summary that pops": (kept(lambda row: [1], [1], summarize=list.pop), "mutation", "summarize"),
    "scaled by the chunk": (batched(share_of_batch), "chunking", "depend on chunking"),
    "one result for a chunk": (batched(lambda self, rows: [Result(1)]), "chunking", "one mistream.Result"),
    "scaled by other sessions": (batched(share_of_batch, state=0), "sessions", "other sessions"),
    "the first row's state for all": (
        batched(lambda self, rows: [Result(1, rows[0].state + len(row.turn.text)) for row in rows], state=0),
        "sessions",
        "state was",
    ),
    "every text": (
        kept(lambda row: {"n": 1, "texts": [*row.state["texts"], row.turn.text]}, {"texts": []}),
        "growth",
        r"state\['texts'\] is still growing",
    ),
    "a vocabulary": (kept(lambda row: row.state | dict.fromkeys(words(row), 1), {}), "growth", "without bound"),
    "one long string": (kept(lambda row: row.state + row.turn.text[:1], ""), "growth", "without bound"),
    "a growing array": (kept(lambda row: np.append(row.state, 1.0), np.zeros(0)), "growth", "without bound"),
    "a list of vectors": (kept(lambda row: [*row.state, [0.5] * 1000], []), "growth", "without bound"),
    "a slow leak": (kept(lambda row: row.state + [0] * (row.index % 100 == 0), []), "growth", "without bound"),
    "a set": (kept(lambda row: {"roles": {row.turn.role}}, {}), "snapshot", r"state\['roles'\] is of type set"),
    "an object from the start": (kept(lambda row: None, object()), "snapshot", "at the start"),
    "ever deeper": (kept(lambda row: {"before": row.state}, {}), "snapshot", "ever deeper"),
    "number keys": (kept(lambda row: {row.index % 2: 1}, {}), "snapshot", "not a string"),
    "a Counter": (kept(counter, Counter()), "snapshot", "KeyError"),
    "a tuple that is compared": (each(lambda row: Result(row.state == (1,)), state=(1,)), "snapshot", "tuple"),
    "NaN": (each(lambda row: Result({"mean": 1 if words(row) else math.nan})), "nan", r"value\['mean'\].*empty text"),
    "NaN in an array of the state": (kept(lambda row: np.array([np.nan]), np.zeros(1)), "nan", "in state"),
    "infinity in the summary": (each(lambda row: Result(1), summarize=lambda state: math.inf), "nan", "in summary"),
    "an overflow in time": (kept(lambda row: row.state * 100, 1.0), "nan", "long session"),
    "a crash on empty text": (
        each(lambda row: Result(row.turn.text[-1])),
        "crash",
        "empty text.*IndexError at test_check",
    ),
    "a crash without times": (each(lambda row: Result(row.turn.end - row.turn.start)), "crash", "no times"),
    "a summary of no words": (
        kept(lambda row: row.state + len(words(row)), 0, summarize=lambda total: 1 / total),
        "crash",
        "summarize.*ZeroDivisionError",
    ),
    "an exit": (each(lambda row: sys.exit()), "crash", "SystemExit"),
    "a failed build": (AnalyzerSpec("tried", lambda context: 1 / 0), "crash", "built"),
    "a bare value": (each(lambda row: {"n": 1}), "result", "Wrap values in Result"),
    "a value that is not JSON": (each(lambda row: Result(b"")), "result", "of type bytes"),
    "a value of over 1 MB": (each(lambda row: Result("x" * (1 << 20))), "result", "limit of 1 MB"),
    "a summary of 33 levels": (each(lambda row: Result(1), summarize=lambda _: nested(33)), "result", "32 levels"),
    "state that was never declared": (each(lambda row: Result(1, {"n": 1})), "result", "starts with none"),
}


def cached_on_self(self, rows):
    self.count += 1  # a statistic that no result shows
    return [Result(self.cache.setdefault(row.turn.text, len(words(row)))) for row in rows]


def lazy_table(row):
    if not TABLE:
        TABLE.update(yes=1, no=-1)
    RECENT.append(row.index)
    logging.getLogger("tried").warning("a turn")
    return Result(sum(TABLE.get(word, 0) for word in words(row)))


class Opaque:
    pass


LENGTH = functools.cache(len)
SOUND = {
    "a counter": kept(lambda row: {"words": row.state["words"] + len(words(row))}, {"words": 0}, summarize=dict),
    "a short window": kept(lambda row: [*row.state, row.turn.text][-5:], []),
    "a window of a thousand turns": kept(lambda row: [*row.state, row.turn.text][-1000:], []),
    "a window as a tuple": kept(lambda row: (*row.state[1:], row.index), (0, 0)),
    "the longest turn": kept(lambda row: max(row.state, row.turn.text, key=len), ""),
    "a running set of codes": kept(
        lambda row: sorted({*row.state, *row.results["misc"]["codes"]}), [], requires=["misc"]
    ),
    "counts by speaker": kept(lambda row: row.state | {row.turn.speaker: row.index}, {}),
    "a cache on self": batched(cached_on_self),
    "a library's cache": each(lambda row: Result(LENGTH(row.turn.text))),
    "a lazy table and bounded logs": each(lazy_table),
    "numpy values": each(lambda row: Result({"n": np.float32(1), "v": np.arange(2), 3: np.bool_(True)})),
    "a value of 32 levels": each(lambda row: Result(nested(32))),
    "an object shared": each(lambda row: Result(shared=Opaque())),
    "the session's name": each(lambda row: Result(row.turn.session)),
    "rounding noise": batched(lambda self, rows: [Result(0.5 + 1e-7 * len(rows)) for _ in rows]),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_analyzer_fails_the_right_check(name):
    spec, check, message = FAULTY[name]
    with pytest.raises(AnalyzerFault, match=f"^tried .*{message}") as caught:
        check_analyzer(spec)
    assert caught.value.check == check


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_analyzer_passes(name):
    assert check_analyzer(SOUND[name]) is None


@pytest.mark.parametrize("model", ["default", "paper"])
@pytest.mark.parametrize("spec", BUILT_IN, ids=lambda spec: spec.name)
def test_every_built_in_passes(spec, model):
    assert check_analyzer(spec, model=model) is None


def test_the_built_ins_were_found():
    assert {spec.name for spec in BUILT_IN} >= {"encoder", "misc", "empathy", "humor", "fidelity", "cues"}


def test_own_turns_reach_a_fault_that_only_they_set_off_and_are_not_quoted():
    spec = each(lambda row: Result(1 / ("naltrexone" not in row.turn.text)))
    check_analyzer(spec)
    with pytest.raises(AnalyzerFault, match="turn 1 of your `turns`") as caught:
        check_analyzer(spec, turns=[Turn("Hello.", role="client"), {"role": "client", "text": "I take naltrexone."}])
    assert "naltrexone" not in str(caught.value)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_options_are_checked_and_reach_the_analyzer():
    @dataclass
    class Options:
        divisor: int

    def build(context):
        return each(lambda row: Result(1 / context.options.divisor)).build(context)

    spec = AnalyzerSpec("tried", build, options=Options)
    check_analyzer(spec, options={"divisor": 2})
    with pytest.raises(AnalyzerFault, match="ZeroDivisionError"):
        check_analyzer(spec, options={"divisor": 0})
    with pytest.raises(UsageError, match="tried has no option dividend"):
        check_analyzer(spec, options={"dividend": 2})


def test_it_can_require_another_analyzer_of_the_authors():
    length = per_turn("length")(lambda row: Result(len(row.turn.text)))
    spec = each(lambda row: Result(2 * row.results["length"]), requires=["length"])
    check_analyzer(spec, analyzers=[length])
    with pytest.raises(UsageError, match="tried requires length"):
        check_analyzer(spec)


def test_wrong_use_is_not_called_a_fault():
    with pytest.raises(UsageError, match="takes what per_turn gives"):
        check_analyzer(words)
    with pytest.raises(UsageError, match="neither `speaker` nor `role`"):
        check_analyzer(SOUND["a counter"], turns=[Turn("Who says this?")])


def test_it_needs_no_pytest():
    code = "import sys, mistream.testing; sys.exit('pytest' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
