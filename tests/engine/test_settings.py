import shutil
from dataclasses import dataclass

import pytest

from mistream import AnalyzerSpec, Engine, Result, UsageError, per_turn
from mistream.bundle import SHIPPED, open_bundle
from mistream.config import load_config
from plugged import HEAD, HOOK, written

WITH_GRAPH = f"""from __future__ import annotations
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
import numpy as np
{HEAD}
@dataclass
class Options:
    graph: Path
    unit: Literal["words", "letters"] = "words"
    most: int = 100

    def __post_init__(self):
        if self.most < 1:
            raise ValueError("most must be 1 or more")

class Square:
    def __init__(self, context):
        self.options = context.options
        self.graph = context.runtime.load(self.options.graph, self.options.graph)

    def initial_state(self):
        return None

    def step(self, rows):
        sizes = [len(row.turn.text.split() if self.options.unit == "words" else row.turn.text) for row in rows]
        (squares,) = self.graph.run({{"x": np.array(sizes, np.float32)}})
        return [Result([square, self.graph.device]) for square in squares]

square = AnalyzerSpec("square", Square, options=Options)
{HOOK}"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_keywords_override_the_file(tmp_path, encoding):
    path = tmp_path / "settings.yaml"
    path.write_text("counselor: Zoë\nthreads: 2\ndisable: [humor]\nenable:\n", encoding, newline="\r\n")
    config = load_config(path, threads=1, device=None)
    assert (config.counselor, config.threads, config.disable, config.device) == (("Zoë",), 1, ("humor",), "auto")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("thread: 2", "unknown field `thread`"),
        ("threads: many", "threads"),
        ("device: tpu", "device"),
        ("[1, 2", "not valid YAML"),
        ("disable: humour", "no analyzer or plugin is named humour"),
        ("{disable: misc, enable: empathy}", "empathy is enabled but requires misc"),
        ("options: {humor: {speed: 3}}", "humor has no option speed"),
        ("options: {absent: {}}", "absent"),
        ("plugins: words", "--enable NAME"),
        ("model: nowhere", "nowhere is not a model"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, message):
    (path := tmp_path / "settings.yaml").write_text(text)
    with pytest.raises(UsageError, match=message):
        Engine(path)


def test_disabling_an_analyzer_drops_those_that_require_it():
    assert Engine(disable="misc").analyzers == ["encoder", "humor"]


def test_an_analyzer_gets_typed_options():
    @dataclass
    class Options:
        size: int = 1

    def build(context):
        return per_turn("sized")(lambda _: Result(context.options.size)).build(context)

    spec = AnalyzerSpec("sized", build, options=Options)
    (event,) = Engine(analyzers=[spec], options={"sized": {"size": 3}}).feed({"role": "client", "text": ""})
    assert event["results"]["sized"] == 3
    with pytest.raises(UsageError, match="size"):
        Engine(analyzers=[spec], options={"sized": {"size": "big"}})


@pytest.fixture
def squaring(tmp_path):
    """Writes settings with these options, beside a plugin that has its own graph."""
    onnx = pytest.importorskip("onnx")
    text = '<ir_version: 9, opset_import: ["": 17]> square (float[n] x) => (float[n] y) { y = Mul(x, x) }'
    onnx.save(onnx.parser.parse_model(text), graph := tmp_path / "square.onnx")
    written(tmp_path, "square.py", WITH_GRAPH)
    head = f"plugins: square.py\ndisable: encoder\noptions:\n  square:\n    graph: {graph}\n"
    return lambda option: written(tmp_path, "settings.yaml", f"{head}    {option}\n")


def test_a_plugin_runs_its_own_graph_with_options_from_yaml(squaring):
    (event,) = Engine(squaring("unit: letters"), device="cpu").feed({"role": "client", "text": "Hello"})
    assert event["results"] == {"square": [25, "cpu"]}


def test_a_plugins_graph_is_on_cuda_if_that_is_asked_for_or_else_refused(squaring):
    path = squaring("unit: words")
    if Engine(path, device="auto").runtime.no_cuda:
        with pytest.raises(UsageError, match="cannot use CUDA"):
            Engine(path, device="cuda")
    else:
        (event,) = Engine(path, device="cuda").feed({"role": "client", "text": "One two three"})
        assert event["results"] == {"square": [9, "cuda"]}


@pytest.mark.parametrize(
    ("option", "message"),
    [("unit: lines", "unit"), ("most: many", "most"), ("most: 0", "1 or more"), ("mots: 3", "no option mots")],
)
def test_a_wrong_option_of_a_plugin_is_named(squaring, option, message):
    with pytest.raises(UsageError, match=f"square.*{message}"):
        Engine(squaring(option))


def test_a_bundle_is_checked_against_its_manifest(tmp_path):
    folder = shutil.copytree(SHIPPED / "default", tmp_path / "copy")
    assert open_bundle(str(folder)).fingerprint == open_bundle("default").fingerprint
    with (folder / "tagger.onnx").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(UsageError, match=r"tagger\.onnx does not match"):
        open_bundle(str(folder))
    (folder / "tagger.onnx").unlink()
    with pytest.raises(UsageError, match=r"tagger\.onnx is missing"):
        open_bundle(str(folder))


def test_the_shipped_bundles_stay_within_45_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED.glob("*/*")) <= 45e6
