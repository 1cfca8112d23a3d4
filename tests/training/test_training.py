import msgspec
import numpy as np
import pytest
import torch

from mistream import Engine, UsageError, runtime
from mistream.bundle import open_bundle
from mistream.examples import example_turns
from mistream_export.corpora import load_for_training
from mistream_export.corpora.conversation import Conversation, LabelledTurn
from mistream_export.feeding import events_of, shared_by
from mistream_export.graphs.encoder import round_weights
from mistream_export.networks.coder import pool, utterance_of
from mistream_export.own.restoring import restore
from mistream_export.recipe import load_recipe
from mistream_export.training import joint, run
from mistream_plugins.marks import blank_marks
from mistream_plugins.segmentation import utterance_starts

RECIPE = load_recipe("tiny")


@pytest.fixture(scope="module")
def conversations(corpora):
    return run.at_most(RECIPE.conversations, load_for_training(corpora))


@pytest.fixture(scope="module")
def trained(conversations, tmp_path_factory):
    work, bundle = tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("bundle")
    coder = run.fit_networks(RECIPE, conversations, work)
    run.write_bundle(RECIPE, coder, conversations, bundle)
    return coder, work, bundle


def test_the_command_trains_a_bundle_that_streams(trained, corpora, tmp_path):
    run.train(RECIPE, corpora, trained[1], tmp_path / "model")
    *turns, summary = Engine(model=tmp_path / "model").run(example_turns("listening"))
    assert all(turn["results"]["misc"]["codes"] for turn in turns)
    assert summary["model"] == Engine(model=trained[2]).model
    with pytest.raises(UsageError, match="in the way"):
        run.train(RECIPE, corpora, trained[1], tmp_path / "model")


@torch.no_grad()
def test_torch_on_whole_sequences_equals_stepped_onnx(trained, monkeypatch):
    coder, _, bundle = trained
    load = runtime.Runtime.load
    monkeypatch.setattr(runtime.Runtime, "load", lambda self, cpu, cuda=None, **_: load(self, cuda or cpu))
    texts = [turn.text for turn in example_turns("listening")]
    texts.insert(5, " ".join(texts))  # longer than one piece
    turns = tuple(LabelledTurn("client" if place % 2 else "counselor", text) for place, text in enumerate(texts))
    conversation = Conversation("made", "1", turns)

    tokenizer = joint.load_tokenizer(RECIPE.encoder.pretrained)
    ids = [tokenizer.encode(blank_marks(text), add_special_tokens=False).ids for text in texts]
    lengths, clients = [len(turn) for turn in ids], torch.arange(len(texts)) % 2
    tokens = coder.encoder(ids, clients.tolist())
    starts = [utterance_starts(logits.numpy()) for logits in tokens[:, 0].split(lengths)]
    sums = pool(tokens[:, 1:], utterance_of(lengths, starts))
    tagged = coder.tag(sums, [len(turn) for turn in starts], clients, clients < 0, coder.initial_state(1))
    humor = coder.humor(pool(tokens[:, 1:], utterance_of(lengths, [[0]] * len(ids))), clients)[:, 0].sigmoid()

    engine = Engine(model=bundle)
    stepped = np.vstack([tags.chances for tags in shared_by("misc", bundle, [conversation])[0]])
    temperature = engine.bundle.manifest.analyzers["misc"]["temperature"]
    np.testing.assert_allclose(stepped, (tagged.codes / temperature).softmax(1), atol=1e-4)
    scores = [event["results"]["humor"]["score"] for event in events_of(engine, conversation)[:-1]]
    np.testing.assert_allclose(scores, humor, atol=1e-4)


def test_a_stopped_run_resumes_to_the_same_weights(trained, conversations, tmp_path, monkeypatch):
    steps = joint.tqdm

    class Stopping(steps):
        def __iter__(self):
            for step in super().__iter__():
                if step == 6:
                    raise KeyboardInterrupt
                yield step

    monkeypatch.setattr(joint, "tqdm", Stopping)
    with pytest.raises(KeyboardInterrupt):
        run.fit_networks(RECIPE, conversations, tmp_path)
    monkeypatch.undo()
    resumed = run.fit_networks(RECIPE, conversations, tmp_path)
    round_weights(resumed.encoder)
    torch.testing.assert_close(resumed.tagger.state_dict(), trained[0].tagger.state_dict(), rtol=0, atol=0)
    torch.testing.assert_close(resumed.encoder.state_dict(), trained[0].encoder.state_dict(), rtol=0, atol=0)


def test_a_checkpoint_of_other_settings_is_refused(trained, conversations):
    with pytest.raises(UsageError, match="other settings"):
        run.fit_networks(msgspec.structs.replace(RECIPE, seed=1, teachers=()), conversations, trained[1])


def test_a_narrowed_bundle_is_read_back_for_adapting(trained):
    coder, _, bundle = trained
    restored = restore(open_bundle(str(bundle))).encoder
    assert restored.layers[0].contract.weight.shape == (384, RECIPE.narrowed)
    torch.testing.assert_close(restored([[2000, 2001]], [False]), coder.encoder([[2000, 2001]], [False]))
