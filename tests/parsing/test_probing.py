"""Markers in the parses of a model of format 3, which learned its labels whole."""

from pathlib import Path

import pytest

import parsegym
from parsegym import Sentence
from parsegym.data.sentence import Edge

TEXT = (Path(__file__).parents[1] / "data/cases/case-label.txt").read_text()


@pytest.fixture(scope="module")
def parser():
    return parsegym.load("en-ud", "cpu")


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
    env = parsegym.load_policy("en-ud", "cpu").make_env(gold)
    assert {"obl:behind", "obl:under"} <= {*env.unwrapped.vocabulary.sem_labels}
