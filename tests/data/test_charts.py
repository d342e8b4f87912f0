from dataclasses import replace

import torch

from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.corpus import Corpus
from parsegym.data.decode import annotate
from parsegym.data.schema import Schema
from parsegym.data.sentence import Bracket
from tests.envs.cases import CHASE


def through_a_chart(sentences):
    schema = Schema.of(sentences)
    corpus = Corpus(sentences, schema)
    batch = corpus.batch(torch.arange(len(corpus)))
    return [
        s.brackets
        for s in annotate(sentences, batch.gold.numpy(), schema, corpus.chart(batch).numpy())
    ]


def test_brackets_survive_a_chart():
    sentences = sample_corpus("dev")
    assert through_a_chart(sentences) == [sentence.brackets for sentence in sentences]


def test_unary_chains_keep_their_order_and_function_tags_go():
    labels = ("S-TPC=1", "VP", "VP", "-X-")
    chain = replace(CHASE, brackets=tuple(Bracket(0, 3, label) for label in labels))
    assert [bracket.label for bracket in through_a_chart([chain])[0]] == ["S", "VP", "VP", "-X-"]
