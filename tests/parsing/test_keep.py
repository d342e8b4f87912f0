"""``keep``: what is given stays, and the rest is parsed around it."""

import random
from dataclasses import replace

import pytest
import torch

import parsegym
from parsegym import Edge, InputError, Parser, Sentence
from parsegym.cli import main
from parsegym.data.corpora.sample import sample_corpus
from parsegym.storage.folder import load_model
from tests.agents.models import ACTION_MODES, tiny
from tests.decoding.test_repair import naive_is_tree

GOLD = sample_corpus("dev")[:25]


def with_gaps(gold, rng):
    """Some words with all their annotation, some with a part of an arc, and some with none."""
    kinds = [rng.choice(["whole", "head", "label", "tag", "none", "none"]) for _ in gold.words]

    def only(cells, gap, *kept):
        return tuple(x if kind in kept else gap for x, kind in zip(cells, kinds, strict=True))

    edges = [edge for edge in gold.edges if kinds[edge.dependent - 1] == "whole"]
    return Sentence(
        gold.words,
        upos=only(gold.upos, "_", "whole", "tag"),
        heads=only(gold.heads, -1, "whole", "head"),
        deprels=only(gold.deprels, "_", "whole", "label"),
        edges=tuple(e._replace(label="_") if e.head and rng.random() < 0.3 else e for e in edges),
    )


@pytest.mark.parametrize(("name", "mode"), [*ACTION_MODES, ("joint", None)])
def test_an_untrained_model_keeps_all_that_is_given_and_leaves_no_gap(name, mode):
    parser, rng = Parser(tiny(GOLD, name, step_limit=4)[0], mode), random.Random(0)
    partial = [with_gaps(sentence, rng) for sentence in GOLD]
    for given, parse in zip(partial, parser(partial, keep=True, confidence=True), strict=True):
        for column in ("upos", "heads", "deprels"):
            cells = zip(getattr(given, column), getattr(parse, column), strict=True)
            assert all(new not in ("_", -1) and old in ("_", -1, new) for old, new in cells)
        assert naive_is_tree(parse.heads)
        closed = {edge.dependent for edge in given.edges}
        own = [edge for edge in parse.edges if edge.dependent in closed]
        assert [edge[:2] for edge in own] == [edge[:2] for edge in given.edges]
        assert all(old.label in ("_", new.label) for old, new in zip(given.edges, own, strict=True))
        assert name == "joint" or all(edge.label != "_" for edge in parse.edges)
        assert all(
            p == 1 for p, tag in zip(parse.confidence.tags, given.upos, strict=True) if tag != "_"
        )
    assert [replace(s, comments=s.comments[:-2]) for s in parser(GOLD, keep=True)] == GOLD
    words = [sentence.words for sentence in GOLD]
    assert parser(words, keep=True) == parser(words)


def test_given_arcs_move_other_words_and_not_only_themselves(trained):
    parser, gold = parsegym.load(trained / "pretrain"), sample_corpus("dev")[:300]
    given = [Sentence(s.words, heads=s.heads, deprels=s.deprels) for s in gold]
    free, kept = parser(given), parser(given, keep=True)
    assert [[*s.arcs()] for s in kept] == [[*s.arcs()] for s in gold]
    assert parsegym.score(gold, kept)["sem_lf"] > parsegym.score(gold, free)["sem_lf"]


def test_what_the_model_could_never_give_is_kept_too(trained):
    given = Sentence(
        ("Dogs", "bark", "cats", "purr"),
        upos=("NEW", "_", "_", "_"),
        heads=(2, 0, -1, 0),
        deprels=("root", "_", "_", "new"),
        edges=(Edge(1, 1, "loop"), Edge(2, 1, "a"), Edge(2, 1, "b")),
        lemmas=("hound", "_", "_", "_"),
    )
    [parse] = parsegym.load(trained / "pretrain")([given], keep=True, confidence=True, moves=True)
    assert (parse.upos[0], parse.deprels[::3], parse.heads[1::2]) == (
        "NEW",
        ("root", "new"),
        (0, 0),
    )
    assert parse.edges[:3] == given.edges and parse.lemmas[:2] == ("hound", "bark")
    assert len(parse.confidence.edges) == len(parse.edges)
    assert parse.moves[0].step == 0 and (0, "syn", 1, 2, "root") in parse.moves


def test_faulty_annotation_is_refused_and_not_dropped(trained, tmp_path, capfd):
    cycle = Sentence(("a", "b"), heads=(2, 1), deprels=("x", "x"))
    for given in (cycle, replace(cycle, heads=(7, 0))):
        with pytest.raises(InputError, match="cannot be kept"):
            parsegym.load(trained / "pretrain")([given], keep=True)
    parsegym.write_corpus([cycle], path := tmp_path / "cycle.conllu")
    assert main(["parse", str(trained / "pretrain"), str(path), "--keep"]) != 0
    assert "cycle.conllu:1: word 1 is its own ancestor" in capfd.readouterr().err


def test_a_label_alone_chooses_its_head_and_an_edited_parse_is_taken(trained):
    parser = parsegym.load(trained / "pretrain")
    [first] = parser("The cook smiles", confidence=True)
    edited = replace(first, heads=None, deprels=("_", "root", "_"), edges=None)
    [parse] = parser([edited], keep=True, confidence=True)
    assert first.heads[1] != 0 == parse.heads[1] and parse.deprels.count("root") == 1


def test_the_vectors_of_given_tags_mend_the_tree(small_files, tmp_path):
    budget = {"epochs": 3, "evaluations": 1, "hidden_size": 32, "batch_tokens": 100}
    parsegym.train(**small_files, **budget, out=tmp_path, locked_share=1)
    model = load_model(tmp_path / "pretrain", torch.device("cpu"))
    # With every word masked, only the tags say anything about the tree.
    dev = parsegym.read_corpus(small_files["dev"])
    gold = [Sentence(("?",) * len(s), upos=s.upos, heads=s.heads, deprels=s.deprels) for s in dev]

    def las():
        parses = Parser(model)([Sentence(s.words, upos=s.upos) for s in gold], keep=True)
        return parsegym.score(gold, parses)["las"]

    with_vectors = las()
    model.network.locks.tags.weight.data.zero_()
    assert with_vectors > las() + 5
