"""Hugging Face encoders: a tiny one built here, and one small real one."""

import json
import shutil
import signal
import string
from dataclasses import replace
from importlib.metadata import requires

import pytest
import sentencepiece
import torch
import transformers
from safetensors.torch import load_file

import parsegym
from parsegym import InputError
from parsegym.agents.modules.encoder_spec import _architecture, fetch_encoder
from parsegym.agents.modules.pretrained import PretrainedEncoder
from parsegym.data.corpus import Corpus
from parsegym.training.encoder_cache import EncoderCache
from tests.training.test_resume import outcome, signal_at
from tests.training.test_runs import QUICK

WORDS = ["Unbelievably", "big", "dogs", "(202)555-0100", "\u200b", "bark", "at", "night", "."]


def build(name, window=None):
    spec, weights = fetch_encoder(str(name))
    encoder = PretrainedEncoder(replace(spec, window=window or spec.window))
    encoder.transformer.load_state_dict(weights)
    return encoder


def by_the_library(encoder, ids):
    """Each piece's vector, for one window without its special pieces."""
    spec = encoder.spec
    output = encoder.transformer(
        torch.tensor([[*spec.prefix, *ids, *spec.suffix]]), output_hidden_states=True
    )
    mixed = torch.stack(output.hidden_states).mean(0)[0, 1:-1]
    return torch.nn.functional.layer_norm(mixed, mixed.shape[1:])


def test_a_word_is_the_mean_of_the_pieces_that_the_library_gives_it():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    encoder, words = build(name), [word for word in WORDS if word != "\u200b"]
    pieces = encoder.spec.pieces(words)
    ours = encoder(pieces[torch.tensor([[1, 2, *[0] * 6], [*range(1, 9)]])], dropout=False)[1]
    theirs = transformers.AutoTokenizer.from_pretrained(name)(words, is_split_into_words=True)
    vectors, owners = (
        by_the_library(encoder, theirs["input_ids"][1:-1]),
        torch.tensor(theirs.word_ids()[1:-1]),
    )
    assert len(owners) > len(words)
    torch.testing.assert_close(
        ours, torch.stack([vectors[owners == i].mean(0) for i in range(8)]), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize("n", [1, 8, 9, 12, 13, 26])
def test_past_the_limit_each_piece_is_read_in_its_most_central_window(bert, n):
    encoder = build(bert, window=8)
    pieces = encoder.spec.pieces([*string.ascii_lowercase])
    rows = torch.stack([torch.arange(1, 27), torch.arange(1, 27) * (torch.arange(26) < n)])
    ours, ids = encoder(pieces[rows], dropout=False)[1], pieces[1 : n + 1, 0].tolist()
    starts = [start for start in range(0, n, 4) if start == 0 or start + 4 < n]
    for place in range(n):
        start = min(starts, key=lambda start: abs(start + 3.5 - place))
        wanted = by_the_library(encoder, ids[start : start + 8])[place - start]
        torch.testing.assert_close(ours[place], wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("phase", "frozen"), [("joint", False), ("joint", True), ("pretrain", False)]
)
def test_it_trains_or_stays_frozen_and_the_folder_needs_it_no_more(
    bert, four_layers, tmp_path, phase, frozen
):
    copy, files = shutil.copytree(bert, tmp_path / "encoder"), four_layers["dev"]
    # Over an encoder, the joint parser has no BiLSTM to size.
    quick = QUICK | {"hidden_size": None} if phase == "joint" else QUICK
    parsegym.train(
        phase=phase, train=files, out=tmp_path, encoder=copy, freeze_encoder=frozen, **quick
    )
    shutil.rmtree(copy)
    name = "encoder.layer.0.output.dense.weight"
    stored = load_file(tmp_path / phase / "model.safetensors")[
        f"base.pretrained.transformer.{name}"
    ]
    original = load_file(bert / "model.safetensors")[name]
    assert torch.equal(stored, original) == frozen
    torch.testing.assert_close(stored, original, atol=0.01, rtol=0)
    assert json.loads((tmp_path / phase / "model.json").read_text())["encoder"]["window"] == 20
    parser, calls = parsegym.load(tmp_path / phase), []
    parser._model.network.base.pretrained.register_forward_hook(lambda *_: calls.append(1))
    assert len(parser([WORDS * 5])[0].heads) == 45
    assert len(calls) == 1
    if phase == "pretrain":
        assert parsegym.train(phase="rl", out=tmp_path, epochs=1, evaluations=1)["finished"]


def test_a_cached_encoder_reads_each_sentence_once_and_teaches_the_same(
    bert, small_files, tmp_path, monkeypatch
):
    calls, forward = [], PretrainedEncoder.forward
    monkeypatch.setattr(
        PretrainedEncoder, "forward", lambda *a, **k: calls.append(len(a[1])) or forward(*a, **k)
    )
    files = {"train": small_files["dev"], "dev": small_files["dev"]}
    budget = QUICK | {"epochs": 3, "evaluations": 1}
    parsegym.train(
        **files, out=tmp_path, encoder=bert, cache_encoder=True, encoder_layers=1, **budget
    )
    assert sum(calls) == 60 + 60  # once to train, and once to evaluate
    model = parsegym.load(tmp_path / "pretrain")._model
    encoder = model.network.base.pretrained
    assert len(encoder.transformer.encoder.layer) == 1
    assert encoder.mix.tolist() == [0, 0.5]
    corpus = Corpus(parsegym.read_corpus(small_files["dev"]), model.schema)
    features, batch = model.features(corpus.forms), corpus.batch(torch.tensor([7, 0, 31]))
    inputs, real = (features[batch.words], batch.lengths), batch.words > 0
    cached = model.network.eval().encode(*inputs, EncoderCache(encoder, corpus, features)(batch))
    direct = model.network.encode(*inputs)
    torch.testing.assert_close(
        cached.shared[:, 1:][real], direct.shared[:, 1:][real], atol=2e-3, rtol=0
    )


def test_a_run_with_a_cached_encoder_resumes_exactly(bert, small_files, tmp_path, monkeypatch):
    given = {"train": small_files["dev"], "encoder": bert, "cache_encoder": True, **QUICK}
    given |= {"epochs": 2, "batch_tokens": 100}
    parsegym.train(**given, out=tmp_path / "alone")
    signal_at(monkeypatch, 1, signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        parsegym.train(**given, out=tmp_path)
    parsegym.train(out=tmp_path, resume=True)
    assert outcome(tmp_path / "pretrain") == outcome(tmp_path / "alone/pretrain")


def test_a_stored_configuration_cannot_choose_the_code_that_runs(bert):
    spec, _ = fetch_encoder(str(bert))
    chosen = {"attn_implementation": "eager", "_attn_implementation": "eager"}
    encoder = PretrainedEncoder(replace(spec, config=spec.config | chosen))
    assert encoder.transformer.config._attn_implementation == "sdpa"


def test_a_folder_that_is_no_encoder_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot load the encoder"):
        fetch_encoder(str(tmp_path))


def test_an_encoder_with_only_a_sentencepiece_model_as_deberta_has(tmp_path):
    assert any("sentencepiece" in line and "transformers" in line for line in requires("parsegym"))
    special = {"pad": "[PAD]", "bos": "[CLS]", "eos": "[SEP]", "unk": "[UNK]"}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(WORDS),
        model_prefix=tmp_path / "spm",
        vocab_size=40,
        hard_vocab_limit=False,
        **{f"{name}_piece": piece for name, piece in special.items()},
        **{f"{name}_id": number for number, name in enumerate(special)},
    )
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
    config = transformers.DebertaV2Config(vocab_size=50, num_hidden_layers=1, **sizes)
    transformers.DebertaV2Model(config).save_pretrained(tmp_path)
    encoder = build(tmp_path)
    read = encoder(encoder.spec.pieces(["big", "dogs"])[None, 1:], dropout=False)
    assert read.shape == (1, 2, 8)
    assert not torch.allclose(read[0, 0], read[0, 1])


def test_no_part_of_a_stored_config_says_where_it_came_from():
    part = {"_name_or_path": "/home/jo/bert", "hidden_size": 8, "id2label": {0: "O"}}
    kept = {"hidden_size": 8, "id2label": {0: "O"}}
    assert _architecture(part | {"encoder": part}) == kept | {"encoder": kept}


def test_windows_of_similar_length_are_read_together(bert):
    encoder, shapes = build(bert), []
    encoder.transformer.register_forward_hook(
        lambda _, __, output: shapes.append(output[0].shape[:2])
    )
    pieces = encoder.spec.pieces(["a", "b", "extraordinarily"])
    # Sentences of two words each, with 2 or 16 pieces.
    rows = torch.tensor([[1, 2], [3, 1], [2, 1], [2, 3]]).repeat(32, 1)
    together = encoder(pieces[rows], dropout=False)
    assert shapes == [(64, 18), (64, 4)]
    alone = torch.cat([encoder(pieces[row[None]], dropout=False) for row in rows[:4]])
    torch.testing.assert_close(together, alone.repeat(32, 1, 1), atol=1e-4, rtol=0)
