import json
import re
from pathlib import Path

import onnx
import pytest
from click.testing import CliRunner

from mistream import Engine, Turn, UsageError
from mistream.cli import main
from mistream.examples import example_turns
from mistream.runtime import PROVIDERS, cuda
from mistream.runtime.buckets import BucketedGraph
from mistream.runtime.graph import open_session

EXAMPLES = [*example_turns("listening"), *example_turns("lecturing")]
WORDS = " ".join(turn.text for turn in EXAMPLES).split()
# Lengths on both sides of every bucket's edge, and turns of several pieces.
TURNS = EXAMPLES + [
    Turn(text, role="counselor", session="lengths")
    for text in ["", *("so " * count for count in (1, 16, 17, 32, 33, 64, 65, 128, 129)), " ".join(WORDS)]
]


def results(engine, turns):
    return [event["results"] for event in engine.feed(turns)]


def encoder_file(engine):
    return Path(next(iter(engine.runtime.graphs))).name


def test_cuda_agrees_with_the_cpu(on_cuda):
    """The CPU's 8-bit activations add noise that the float graphs lack."""
    pairs = list(zip(results(on_cuda, TURNS), results(Engine(device="cpu"), TURNS), strict=True))
    assert sum(a["misc"]["codes"] == b["misc"]["codes"] for a, b in pairs) >= 0.9 * len(pairs)
    for a, b in pairs:
        assert a["empathy"]["score"] == pytest.approx(b["empathy"]["score"], abs=0.1)
        assert a["humor"]["score"] == pytest.approx(b["humor"]["score"], abs=0.02)


def test_on_cuda_a_turn_alone_is_coded_as_in_a_batch(on_cuda):
    together = results(on_cuda, TURNS)
    for session in list(on_cuda.sessions):
        on_cuda.forget(session)
    for expected, turn in zip(together, TURNS, strict=True):
        (found,) = results(on_cuda, [turn])
        assert found["misc"]["utterances"] == [
            part | {"score": pytest.approx(part["score"], abs=1e-2)} for part in expected["misc"]["utterances"]
        ]
        assert found["empathy"]["score"] == pytest.approx(expected["empathy"]["score"], abs=1e-2)


@pytest.mark.parametrize("max_sessions", [1, 100])
def test_on_cuda_each_file_of_a_folder_gets_its_own_result(on_cuda, max_sessions, tmp_path):
    talks, config = tmp_path / "talks", tmp_path / "config.yaml"
    config.write_text(f"{{device: cuda, max_sessions: {max_sessions}}}")
    talks.mkdir()
    texts = {"a": ["What brings you in?"], "b": ["How was it?", "That sounds hard."], "c": ["Tell me more."]}
    for name, said in texts.items():
        (talks / f"{name}.txt").write_text("".join(f"Counselor: {text}\nClient: Well.\n" for text in said))
    arguments = ["analyze", talks, "--config", config, "-o", tmp_path / "out"]
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
    for name, said in texts.items():
        *turns, summary = map(json.loads, (tmp_path / "out" / f"{name}.jsonl").read_text().splitlines())
        assert [turn["text"] for turn in turns[::2]] == said
        assert (summary["session"], summary["turns"]) == (name, 2 * len(said))


def test_the_encoder_is_captured_whole_in_float16_and_the_heads_stay_on_the_cpu(on_cuda):
    encoder, *heads = on_cuda.runtime.graphs.values()
    assert (encoder_file(on_cuda), encoder.detail) == ("encoder.half.onnx", "every node, as CUDA graphs")
    assert encoder.device == cuda._DEVICE
    assert [head.device for head in heads] == ["cpu"] * 3


def test_the_cuda_graphs_work_out_no_shapes_and_hold_no_integer_products(engine):
    files = engine.bundle.manifest.graphs["encoder"]
    for name in (files.cuda, files.half):
        kinds = {node.op_type for node in onnx.load(engine.bundle.file(name), load_external_data=False).graph.node}
        assert "MatMul" in kinds
        assert not kinds & {"Shape", "Range", "If", "Loop", "MatMulIntegerToFloat", "QuantizeLinear"}


def test_float16_that_misses_parity_gives_way_to_float32(stand_in, monkeypatch):
    monkeypatch.setattr(cuda, "_TOLERANCE", 1e-4)
    assert encoder_file(Engine(device="cuda")) == "encoder.float.onnx"


def test_a_gpu_that_computes_wrongly_is_never_used(stand_in, monkeypatch):
    run = BucketedGraph.run
    monkeypatch.setattr(BucketedGraph, "run", lambda self, inputs: [run(self, inputs)[0] * 1.1])
    engine = Engine()
    assert encoder_file(engine) == "encoder.int8.onnx"
    assert "differ from the CPU's" in engine.runtime.no_cuda


def test_a_graph_without_buckets_names_the_operators_left_to_the_cpu(engine, monkeypatch):
    monkeypatch.setattr(cuda, "_find_driver", lambda: None)
    monkeypatch.setattr(cuda, "_session", lambda path, switch: open_session(path, PROVIDERS["cpu"], switch))
    assert re.fullmatch(r"but .*Sigmoid.* on the CPU", cuda.load(engine.bundle.file("humor.onnx")).detail)


@pytest.mark.parametrize("driver", [False, True])
def test_without_a_gpu_auto_is_quiet_and_cuda_gives_the_cure(has_cuda, driver, monkeypatch, capfd):
    if has_cuda:
        pytest.skip("a GPU works here")
    if driver:  # The provider itself is then tried, and fails.
        monkeypatch.setattr(cuda, "_find_driver", lambda: None)
    assert set(Engine().runtime.placements.values()) == {"cpu"}
    assert capfd.readouterr() == ("", "")
    with pytest.raises(UsageError, match=r"cannot use CUDA: .*install.*--device cpu"):
        Engine(device="cuda")
