import pytest

from mistream import Engine, UsageError, runtime
from mistream.examples import example_turns


@pytest.fixture(scope="module")
def has_cuda():
    return "cuda" in Engine().runtime.placements.values()


def assert_close_to_the_cpu(other, engine):
    """8-bit activations add noise that the float graph lacks."""
    records = [*example_turns("listening"), *example_turns("lecturing")]
    pairs = [(a["results"], b["results"]) for a, b in zip(other.feed(records), engine.feed(records), strict=True)]
    assert sum(a["misc"]["codes"] == b["misc"]["codes"] for a, b in pairs) >= 0.9 * len(pairs)
    for a, b in pairs:
        assert a["empathy"]["score"] == pytest.approx(b["empathy"]["score"], abs=0.1)
        assert a["humor"]["score"] == pytest.approx(b["humor"]["score"], abs=0.02)


def test_the_float_graph_holds_the_same_model(engine, monkeypatch):
    load = runtime.Runtime.load
    monkeypatch.setattr(runtime.Runtime, "load", lambda self, cpu, cuda=None: load(self, cuda or cpu))
    assert_close_to_the_cpu(Engine(), engine)


def test_cuda_agrees_with_the_cpu(engine, has_cuda):
    if not has_cuda:
        pytest.skip("no working GPU")
    assert_close_to_the_cpu(Engine(device="cuda"), engine)


@pytest.mark.parametrize("driver", [False, True])
def test_without_a_gpu_auto_is_quiet_and_cuda_gives_the_cure(has_cuda, driver, monkeypatch, capfd):
    if has_cuda:
        pytest.skip("a GPU works here")
    if driver:  # The provider itself is then tried, and fails.
        monkeypatch.setattr(runtime, "_find_driver", lambda: None)
    assert set(Engine().runtime.placements.values()) == {"cpu"}
    assert capfd.readouterr() == ("", "")
    with pytest.raises(UsageError, match=r"cannot use CUDA: .*install.*--device cpu"):
        Engine(device="cuda")
