import csv
import io
import json
import subprocess

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from mistream import Engine, UsageError
from mistream.bundle import open_bundle
from mistream.cli import main
from mistream.examples import example_turns
from mistream.report import render
from mistream_export.evaluation.scorecard import Figure
from mistream_export.graphs.encoder import write_encoder
from mistream_export.graphs.heads import write_humor, write_tagger
from mistream_export.own.comparison import Change, as_markdown
from mistream_export.own.restoring import restore

SMALL = "kind: fresh\nencoder: {layers: [0]}\ntraining: {steps: 30, lanes: 4, turns: 4, head_learning_rate: 0.004}\n"


def train(folder, recipe, *arguments):
    (folder / "recipe.yaml").write_text(recipe)
    words = ["train", folder / "recipe.yaml", *arguments, "--work", folder / "work", "-o", folder / "model"]
    result = CliRunner().invoke(main, map(str, words), env={"MISTREAM_CORPORA": None}, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return folder / "model", result.stdout


def results(model):
    return [event["results"] for event in Engine(model=model, device="cpu").run(example_turns("listening"))]


@pytest.fixture(scope="module")
def fresh(tmp_path_factory, lab_rows, write_table):
    folder = tmp_path_factory.mktemp("fresh")
    write_table(folder / "coded.csv", lab_rows())
    return train(folder, SMALL + "data: coded.csv")


@pytest.fixture(scope="module")
def bare(tmp_path_factory, lab_rows):
    """From MITI codes alone: no client codes, no ratings, no laughter."""
    folder, miti = tmp_path_factory.mktemp("bare"), {"QUO": ["Q"], "QUC": ["Q"], "RES": ["SR"], "GI": ["GI"]}
    records = [
        {"session": row["session"], "role": row["role"], "text": row["text"].removesuffix(" [laughs]")}
        | {"codes": miti.get(row["codes"])}
        for row in lab_rows()
    ]
    (folder / "coded.jsonl").write_text("\n".join(map(json.dumps, records)))
    return train(folder, SMALL, folder / "coded.jsonl")


def test_a_fresh_bundle_learns_the_codes_and_streams(fresh, command):
    said = {"QUO": "How do you see it?", "RES": "So you tried twice.", "GI": "Patches last a day."}
    lines = "".join(json.dumps({"role": "counselor", "text": text}) + "\n" for text in said.values())
    streamed = subprocess.run([*command, "stream", "--model", fresh[0]], input=lines, capture_output=True, text=True)
    *turns, summary = (json.loads(line)["results"] for line in streamed.stdout.splitlines())
    assert [turn["misc"]["codes"] for turn in turns] == [[code] for code in said]
    assert 1 <= summary["empathy"]["score"] <= 5
    assert summary["humor"]["shared_laughter_turns"] == 0


def test_a_fresh_bundle_is_free_of_the_defaults_terms_and_its_card_of_speech(fresh):
    manifest, card = open_bundle(str(fresh[0])).manifest, (fresh[0] / "model-card.md").read_text(encoding="utf-8")
    assert manifest.trained_on == ["sentence-transformers/all-MiniLM-L6-v2", "own data"]
    assert "commercial" not in manifest.terms + card
    assert "Monday" not in card
    for text in (card, fresh[1]):
        assert "| Before | After |" in text
        assert "Counselor, MISC codes, macro-F1" in text
        assert "Empathy, mean error" in text
    assert not list((fresh[0].parent / "work").iterdir())


def test_what_the_data_cannot_teach_is_left_out(bare):
    encoders = [f"encoder.{kind}.onnx" for kind in ("int8", "float", "half")]
    assert {path.name for path in bare[0].glob("*.onnx")} == {*encoders, "tagger.onnx"}
    found = results(bare[0])
    assert all(result.keys() == {"misc", "fidelity"} for result in found)
    assert {code for result in found for code in result["misc"]["codes"]} <= {"QUO", "QUC", "RES", "GI"}
    assert found[1]["misc"]["category"] is None
    assert not any(result["misc"]["seeking_collaboration"] for result in found[:-1])
    assert "It has no empathy analyzer: its training data had 0 rated sessions" in bare[1]
    assert "<html" in render(Engine(model=bare[0]).run(example_turns("listening")))
    with pytest.raises(UsageError, match="has no humor analyzer: its training data had 0 turns with shared laughter"):
        Engine(model=bare[0], enable="humor")


def test_restored_networks_give_the_same_graphs(fresh, tmp_path):
    bundle = open_bundle(str(fresh[0]))
    coder = restore(bundle)
    write_tagger(coder.tagger, bundle.manifest.analyzers["misc"]["temperature"], tmp_path / "tagger.onnx")
    write_humor(coder.humor, tmp_path / "humor.onnx")
    for name in ("tagger.onnx", "humor.onnx"):
        assert (tmp_path / name).read_bytes() == (fresh[0] / name).read_bytes()
    write_encoder(coder.encoder, tmp_path)
    runtime, ids = Engine(model=fresh[0]).runtime, [2054, 2003, 2009, 1029]
    with torch.no_grad():
        expected = coder.encoder([ids], [True])
    for path in (fresh[0] / "encoder.float.onnx", tmp_path / "encoder.float.onnx"):
        (tokens,) = runtime.load(path).run({"ids": np.array([ids]), "client": np.array([1])})
        np.testing.assert_allclose(tokens[0], expected, atol=1e-4)


def test_the_default_adapts_to_a_corrected_sheet_and_keeps_what_the_sheet_does_not_teach(
    tmp_path, lab_rows, write_table
):
    rows = [{key: row[key] for key in ("session", "role", "text")} for row in lab_rows(sessions=5)]
    sheet = (
        CliRunner().invoke(main, ["analyze", str(write_table(tmp_path / "raw.csv", rows)), "--format", "csv"]).stdout
    )
    corrected = [
        row | {"codes": "ST"} if "clinic" in row["text"] else row
        for row in csv.DictReader(io.StringIO(sheet.removeprefix("\ufeff")))
    ]
    recipe = "kind: adapt\npasses: 20\ntraining: {lanes: 4, turns: 4, steps: 40, head_learning_rate: 0.002}"
    model, printed = train(tmp_path, recipe, write_table(tmp_path / "corrected.csv", corrected))
    (event,) = Engine(model=model).feed({"role": "counselor", "text": "The clinic opens at nine."})
    assert event["results"]["misc"]["codes"] == ["ST"]
    assert "It keeps the empathy head of its base: its training data had 0 rated sessions" in printed
    assert open_bundle(str(model)).manifest.terms == open_bundle("default").manifest.terms
    assert results(model)[-1].keys() == results("default")[-1].keys()


@pytest.mark.parametrize(("code", "alone"), [("FI", True), ("FA", False)])
def test_adapting_keeps_the_rule_for_okay_unless_the_coders_give_fa(tmp_path, lab_rows, write_table, code, alone):
    rows = [row | {"codes": code} if "clinic" in row["text"] else row for row in lab_rows(sessions=5)]
    model, _ = train(tmp_path, "kind: adapt\ntraining: {steps: 2}", write_table(tmp_path / "coded.csv", rows))
    assert open_bundle(str(model)).manifest.analyzers["misc"]["facilitates_alone"] is alone


def test_adapting_learns_the_level_of_a_labs_ratings(fresh, tmp_path, lab_rows, write_table):
    rows = [row | {"empathy": 1 + int(row["session"][1:]) % 2} for row in lab_rows()]
    recipe = f"kind: adapt\nbase: {fresh[0]}\ntraining: {{steps: 2}}"
    model, _ = train(tmp_path, recipe, write_table(tmp_path / "coded.csv", rows))
    turns = [{"role": row["role"], "text": row["text"]} for row in rows[:32]]
    before, after = ([*Engine(model=one).run(turns)][-1]["results"]["empathy"]["score"] for one in (fresh[0], model))
    assert after < before - 0.5


def test_a_fall_is_said_plainly():
    low, high = Figure(0.5, 0.4, 0.6, 5), Figure(0.7, 0.6, 0.8, 5)
    assert as_markdown([Change("F1", low, high), Change("mean error", high, low)]).endswith("No held-out score fell.")
    changes = [Change("F1", high, low), Change("mean error", low, high), Change("coverage", high, low)]
    assert "WORSE than the one before on held-out sessions in: F1; mean error." in as_markdown(changes)
