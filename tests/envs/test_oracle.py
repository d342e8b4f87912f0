import pytest
import torch
from pytest import approx

from parsegym import Sentence, read_corpus
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.corpus import Corpus
from parsegym.data.decode import annotate
from parsegym.data.schema import Schema
from parsegym.envs.action_spaces import OneAction, SeveralActions
from parsegym.envs.oracle import ShuffledActions, action_counts, by_slot
from parsegym.rewards import TaskReward
from tests.agents.models import random_state


def layers_of(sentence, column):
    edges = None if sentence.edges is None else sorted(sentence.edges)
    return sentence.words, sentence.tags(column), sentence.heads, sentence.deprels, edges


def check_replay(sentences, layers, sequential=False):
    torch.manual_seed(0)
    schema = Schema.of(sentences)
    corpus, reward = Corpus(sentences, schema), TaskReward(schema)
    space = OneAction(schema, sequential=sequential)
    earned, rebuilt = torch.zeros(3, dtype=torch.float64), {}
    for rows in corpus.plan_batches(4000):
        batch = corpus.batch(rows)
        steps = action_counts(batch.gold).amax(1)
        state = space.start(batch.lengths, batch.words.shape[1], batch.known)
        terms = reward.terms(batch, None)
        for _ in range(int(steps.max()) + 1):
            before, state = state, space.step(state, space.oracle(state, batch.gold))
            old, new = (reward.potential(x.parse, terms, x.done) for x in (before, state))
            rewards = new - old
            assert (rewards >= 0).all()
            earned += rewards.sum((0, 1), dtype=torch.float64)
        assert state.terminated.all()
        assert torch.equal(state.steps, steps + 1)
        bare = [Sentence(sentences[row].words) for row in rows.tolist()]
        rebuilt |= zip(rows.tolist(), annotate(bare, state.parse.numpy(), schema), strict=True)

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
    sequences, rows = ShuffledActions(batch.gold), torch.arange(3000)
    space = OneAction(schema)
    state, shuffled, played = space.start(batch.lengths, 1), 0, 0
    for step in (1, 2):
        state = space.step(state, space.oracle(state, batch.gold))
        shuffled += by_slot(sequences.prefix(rows, 0 * rows + step))
        played += by_slot(state.parse)
    for orders in (shuffled, played):
        assert orders.unique(dim=0, return_counts=True)[1].tolist() == approx([500] * 6, abs=80)


@pytest.mark.parametrize("kind", [OneAction, SeveralActions])
def test_with_erase_the_oracle_reaches_gold_from_any_state(kind):
    torch.manual_seed(0)
    sentences = sample_corpus("dev")[:50]
    schema = Schema.of(sentences)
    batch, space = Corpus(sentences, schema).batch(torch.arange(50)), kind(schema, 99, erase=True)
    state = random_state(space, batch)
    assert ((state.parse.graph > 0) & (batch.gold.graph == 0)).any()
    while not state.done.all():
        state = space.step(state, space.oracle(state, batch.gold))
    assert state.terminated.all()
    torch.testing.assert_close(state.parse, batch.gold)
