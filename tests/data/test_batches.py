import pytest
import torch

from parsegym import Sentence
from parsegym.data.corpus import Corpus
from parsegym.data.schema import Schema
from tests.envs.cases import CHASE


@pytest.mark.parametrize("shuffle", [False, True])
def test_batches_hold_every_sentence_once_and_keep_to_the_budget(shuffle):
    torch.manual_seed(0)
    lengths = [*torch.randint(1, 40, (300,)).tolist(), 128, 128, 128, 1000]
    corpus = Corpus([Sentence(("a",) * n) for n in lengths], Schema.of([CHASE]))
    groups = corpus.plan_batches(600, shuffle)
    assert sorted(torch.cat(groups).tolist()) == list(range(len(lengths)))
    for rows in groups:
        width = max(lengths[row] for row in rows)
        assert len(rows) == 1 or len(rows) * width * max(1, width / 64) <= 600
    assert len(groups) < 18
