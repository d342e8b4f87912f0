from itertools import combinations

import pytest
import torch

from parsegym import Parser
from parsegym.data.corpora.sample import sample_corpus
from tests.agents.models import encode, tiny
from tests.decoding.test_repair import naive_is_tree
from tests.decoding.test_search import cross, headed_trees
from tests.envs.views.test_consistency import BRACKETED
from tests.rewards.naive import heads_faults

kinds = pytest.mark.parametrize("kind", ["fast", "paper", "joint"])


def test_the_hinge_loss_equals_brute_force():
    model, corpus = tiny([BRACKETED], "fast")
    batch, encoding = encode(model, corpus, [0])
    scorer, gold = model.network.spans, {(0, 3), (1, 3)}
    for shift in (-3, 0, 3):
        scorer.worth.bias.data.fill_(shift)
        scores = scorer(encoding.shared, batch.lengths).scores[0]
        trees = {
            frozenset(subset)
            for _, spans, _ in headed_trees(0, 3)
            for size in range(6)
            for subset in combinations(spans, size)
        }
        rival = max(sum(scores[span] for span in tree) + len(tree ^ gold) for tree in trees)
        hinge, _ = scorer.losses(encoding.shared, batch.lengths, corpus.chart(batch))
        assert hinge.item() == pytest.approx(rival - sum(scores[span] for span in gold), abs=1e-4)


@kinds
def test_span_scores_do_not_depend_on_padding_or_neighbours(kind):
    model, corpus = tiny(sorted(sample_corpus("dev")[:6], key=len), kind)
    n, found = len(corpus.sentences[0]), []
    for rows in (range(6), [0]):
        _, encoding = encode(model, corpus, rows)
        found.append(encoding.spans.scores[0, :n, : n + 1])
    assert found[0].any()
    torch.testing.assert_close(*found)


@kinds
def test_even_an_untrained_models_brackets_nest_and_agree_with_its_tree(kind):
    sentences = sample_corpus("dev")[:30]
    model, _ = tiny(sentences, kind)
    model.network.spans.worth.bias.data += 1
    long = [word for sentence in sentences for word in sentence.words][:230]
    parses = Parser(model)([*sentences, ["One"], long])
    for parsed in parses:
        spans = [bracket[:2] for bracket in parsed.brackets]
        assert naive_is_tree(parsed.heads)
        assert not heads_faults(parsed.heads, spans)
        assert spans == sorted(spans, key=lambda span: (span[0], -span[1]))
        assert not any(cross(*pair) for pair in combinations(spans, 2))
    assert len(parses[-1]) == 230 > 5 < len(parses[-1].brackets)
