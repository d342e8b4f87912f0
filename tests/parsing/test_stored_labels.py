"""Graph labels in the parses of a model of format 3, which learned them whole."""

from pathlib import Path

import pytest
import torch

import parsegym
from parsegym import Sentence
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.data.sentence import Edge
from parsegym.parsing.arc_labels import with_arc_labels

MODEL = Path(__file__).with_name("format-3")
"""The model that commit 8df1da3 shipped as en-ud. It learned from UD English EWT (CC BY-SA 4.0)."""
TEXT = (Path(__file__).parents[1] / "data/cases/case-label.txt").read_text()


@pytest.fixture(scope="module")
def parser():
    return parsegym.load(MODEL, "cpu")


def marked(parses):
    return [edge.label for parse in parses for edge in parse.edges if ":" in edge.label]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (TEXT, ["obl:behind", "obl:beside"]),
        ("We walked alongside the river and the road.", ["obl:alongside"] * 2 + ["conj:and"]),
        ("They left because of the rain.", ["obl:because_of"]),
        ("I smiled when he saw my dog.", ["advcl:when", "nmod:poss"]),
        ("We need bread, milk or eggs.", ["conj:or", "conj:or"]),
    ],
)
def test_labels_name_the_sentences_own_words(parser, text, labels):
    assert marked(parser(text)) == labels


def test_an_edge_is_not_doubted_for_a_marker_that_the_network_does_not_know(parser):
    [parse] = parser("A lamp stood beside the bed.", confidence=True)
    assert parse.confidence.edges[parse.edges.index((3, 6, "obl:beside"))] > 0.85


def test_a_given_label_stays_and_a_missing_one_is_filled_in(parser):
    words = ("The", "cat", "hid", "behind", "the", "sofa")
    given = [Sentence(words, edges=(Edge(3, 6, label),)) for label in ("obl:on", "obl:xyz", "_")]
    assert marked(parser(given, keep=True)) == ["obl:on", "obl:xyz", "obl:behind"]


def test_its_environment_has_the_labels_that_it_learned(parser):
    gold = parser(TEXT)[:1]
    env = parsegym.load_policy(MODEL, "cpu").make_env(gold)
    assert {"obl:behind", "obl:under"} <= {*env.unwrapped.vocabulary.sem_labels}


def test_edges_agree_with_the_words_and_the_tree_on_real_text(parser, data_dir):
    dev = parsegym.read_corpus(data_dir / "ewt/en_ewt-ud-dev.conllu.gz")[:150]
    for parse in parser(sentence.words for sentence in dev):
        words = {word.lower() for word in (*parse.words, *parse.lemmas)}
        for head, word, label in parse.edges:
            base, _, marker = label.partition(":")
            if parse.heads[word - 1] == head and parse.deprels[word - 1] != "orphan":
                assert parse.deprels[word - 1].split(":")[0] == base
            if marker and marker != "xsubj" and label not in parser._model.schema.syn_labels:
                assert {*marker.split("_")} <= words


def test_a_graph_with_labels_of_its_own_is_left_alone():
    parse = Parse(*torch.tensor([[[0, 0]], [[0, 1]], [[2, 1]]]), torch.zeros(1, 2, 3).short())
    parse.graph[0, 0, 0], parse.graph[0, 1, 1] = 1, 2
    for edges, wanted in ((["obj", "obl:in"], 1), (["ARG1", "ARG2"], 2), (["x", "obj:y"], 2)):
        schema = Schema("upos", [], ["obj", "root"], edges, ["root"], ["obj"], [0, 1, 1], False)
        assert with_arc_labels(parse.numpy(), schema).graph.tolist() == [
            [[1, 0, 0], [0, wanted, 0]]
        ]
