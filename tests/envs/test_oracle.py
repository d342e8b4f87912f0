import pytest
import torch
from pytest import approx

from parsegym import Sentence, read_corpus
from parsegym.data.corpus import Corpus
from parsegym.data.decode import annotate
from parsegym.data.sample import sample_corpus
from parsegym.data.schema import Schema
from parsegym.envs.game import Game
from parsegym.envs.oracle import GoldPlan
from parsegym.rewards import TaskReward


def layers_of(sentence, column):
    edges = None if sentence.edges is None else sorted(sentence.edges)
    return sentence.words, sentence.tags(column), sentence.heads, sentence.deprels, edges


def check_replay(sentences, layers, sequential=False):
    torch.manual_seed(0)
    schema = Schema.of(sentences)
    corpus, reward = Corpus(sentences, schema), TaskReward(schema)
    game = Game(schema, sequential=sequential)
    earned, rebuilt = torch.zeros(3, dtype=torch.float64), {}
    for rows in corpus.plan_batches(4000):
        batch = corpus.batch(rows)
        plan, everyone = GoldPlan(game, batch.gold), torch.arange(len(rows))
        state = game.start(batch.lengths, batch.words.shape[1], batch.known)
        for step in range(int(plan.steps.max()) + 1):
            planned = plan.parse_at(everyone, torch.full_like(everyone, step))
            assert all(map(torch.equal, planned, state.parse))
            before, state = state, game.step(state, plan.actions(step))
            rewards = reward(before.parse, state.parse, batch.gold, batch.known)
            assert (rewards >= 0).all()
            earned += rewards.sum((0, 1), dtype=torch.float64)
        assert state.terminated.all()
        assert torch.equal(state.steps, plan.steps + 1)
        bare = [Sentence(sentences[row].words) for row in rows.tolist()]
        rebuilt |= zip(rows.tolist(), annotate(bare, state.parse, schema), strict=True)

    for row, sentence in enumerate(sentences):
        assert layers_of(rebuilt[row], schema.tag_column) == layers_of(sentence, schema.tag_column)
    assert earned.tolist() == approx([len(sentences) * layer for layer in layers])


@pytest.mark.parametrize("sequential", [False, True])
def test_shuffled_gold_rebuilds_the_sample_and_earns_3n(sequential):
    check_replay(sample_corpus("dev"), (1, 1, 1), sequential)


@pytest.mark.parametrize("sequential", [False, True])
def test_shuffled_gold_rebuilds_ewt_dev_and_earns_3n(data_dir, sequential):
    sentences = read_corpus(data_dir / "ewt" / "en_ewt-ud-dev.conllu.gz")
    assert len(sentences) == 2001
    check_replay(sentences, (1, 1, 1), sequential)


@pytest.mark.parametrize("sequential", [False, True])
def test_shuffled_gold_rebuilds_dm_trial_and_earns_2n(data_dir, sequential):
    sentences = read_corpus(data_dir / "sdp" / "trial.dm.sdp")
    assert len(sentences) == 192
    check_replay(sentences, (1, 0, 1), sequential)


def test_every_order_of_a_tokens_gold_actions_is_equally_likely():
    torch.manual_seed(0)
    sentences = [
        Sentence(("Go",), ("VERB",), heads=(0,), deprels=("root",), edges=((0, 1, "root"),))
    ]
    schema = Schema.of(sentences)
    batch = Corpus(sentences, schema).batch(torch.zeros(3000, dtype=torch.long))
    plan = GoldPlan(Game(schema), batch.gold)
    orders = torch.cat([plan.actions(step).operations for step in range(3)], 1)
    _, counts = orders.unique(dim=0, return_counts=True)
    assert counts.tolist() == approx([500] * 6, abs=80)
