"""An encoder in int8 is close to the one in float32, and reads each sentence as if alone."""

import copy

import pytest
import torch
from torch import nn

import parsegym
from parsegym.agents.modules.quantised_encoder import Int8Encoder, Int8RowLinear, _rounded_in_pairs
from parsegym.data.corpora.sample import sample_corpus
from tests.agents.modules.test_pretrained import build
from tests.training.test_runs import QUICK

SENTENCES = [sentence.words for sentence in sample_corpus("dev") if len(sentence) <= 8][:12]


@pytest.fixture(scope="module")
def encoders():
    exact = build("sentence-transformers/all-MiniLM-L6-v2").requires_grad_(False)
    shared = {id(x): x for x in (*exact.parameters(), exact.spec)}
    return exact, Int8Encoder(copy.deepcopy(exact, shared))


def read(encoder, sentences):
    """[words, size]"""
    lengths = torch.tensor([*map(len, sentences)])
    real = torch.arange(lengths.max()) < lengths[:, None]
    pieces = encoder.spec.pieces([word for sentence in sentences for word in sentence])
    return encoder(pieces[real.flatten().cumsum(0).view_as(real) * real], dropout=False)[real]


def error(ours, exact):
    return float((ours - exact).norm() / (exact - exact.mean(0)).norm())


def test_a_real_encoder_changes_little(encoders):
    exact, rounded = (read(encoder, SENTENCES) for encoder in encoders)
    assert 0.001 < error(rounded, exact) < 0.07


def test_neither_the_batch_nor_the_threads_change_a_sentence(encoders):
    alone = torch.cat([read(encoders[1], [sentence]) for sentence in SENTENCES])
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        together = read(encoders[1], SENTENCES)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    torch.testing.assert_close(together, alone, atol=1e-5, rtol=0)


@torch.no_grad()
def test_large_features_and_large_rows_leave_the_rest_their_precision():
    source, x = nn.Linear(64, 32), torch.randn(200, 64)
    x[:, 5] += 300
    rounded = Int8RowLinear(source, x[:100])
    x[-1] *= 1000
    assert error(rounded(x)[100:-1], source(x)[100:-1]) < 0.03
    assert (rounded(x)[-1] - source(x)[-1]).norm() < 0.03 * source(x)[-1].norm()


@pytest.mark.parametrize("inputs", [2, 63, 64])
def test_the_largest_inputs_cannot_overflow_sixteen_bits(inputs):
    weights = _rounded_in_pairs(torch.randn(500, inputs))[0].long()
    pairs = nn.functional.pad(weights, (0, 0, 0, inputs % 2)).unflatten(0, (-1, 2))
    for side in (pairs.clamp(min=0), pairs.clamp(max=0)):
        assert 255 * side.sum(1).abs().max() < 2**15
    assert weights.abs().max() > 100


def test_a_parser_in_int8_leaves_its_model_in_float32(bert, small_files, tmp_path):
    parsegym.train(train=small_files["dev"], out=tmp_path, encoder=bert, **QUICK)
    exact = parsegym.load(tmp_path / "pretrain", "cpu")
    rounded = parsegym.Parser(exact._model, precision="int8")
    for parser, is_rounded in ((exact, False), (rounded, True)):
        kinds = {*map(type, parser._backends.choose(None).model.network.modules())}
        assert (Int8RowLinear in kinds) == is_rounded
    assert parsegym.score(exact(SENTENCES), rounded(SENTENCES))["las"] > 80
