"""The converter on section 00 of the real treebank."""

from dataclasses import replace
from graphlib import TopologicalSorter

import pytest

from parsegym.data.formats import read_corpus
from parsegym.data.redwoods import SPLITS, convert_sections, source_files
from parsegym.scoring import score
from parsegym.writing import write_corpus


@pytest.fixture(scope="module")
def conversion(data_dir):
    return convert_sections(data_dir / "erg", [0])


def test_agreement_with_official_dm(conversion, data_dir):
    by_id = {sentence.id: sentence for sentence in conversion.sentences}
    # The trial set is older than the 2015 release in its negation.
    by_id = {key: s for key, s in by_id.items() if not {"not", "n’t"} & {*map(str.lower, s.words)}}
    shared = [gold for gold in read_corpus(data_dir / "sdp/trial.dm.sdp") if gold.id in by_id]
    alike = [gold for gold in shared if gold.words == by_id[gold.id].words]
    assert len(alike) >= 0.97 * len(shared) > 160
    assert score(alike, [by_id[gold.id] for gold in alike])["sem_lf"] >= 96


def test_every_analysis_converts(conversion):
    assert len(conversion.sentences) == 1866
    assert conversion.left_out == {"no analysis in the treebank": 55}


def test_heads_form_one_tree(conversion):
    for sentence in conversion.sentences:
        assert sentence.heads.count(0) == sentence.deprels.count("root") == 1
        TopologicalSorter({word: [head] for word, head in enumerate(sentence.heads, 1)}).prepare()


def test_brackets_nest_and_each_has_one_head_word(conversion):
    for sentence in conversion.sentences:
        assert sentence.brackets[0][:2] == (0, len(sentence))
        open_ends = []
        for start, end, _ in sentence.brackets:
            open_ends = [other for other in open_ends if other > start]
            assert all(end <= other for other in open_ends)
            open_ends.append(end)
            assert sum(not start < head <= end for head in sentence.heads[start:end]) == 1


def test_graphs_are_ordered_and_acyclic(conversion):
    for sentence in conversion.sentences:
        pairs = [(edge.dependent, edge.head) for edge in sentence.edges]
        assert pairs == sorted(set(pairs))
        order = TopologicalSorter()
        for dependent, head in pairs:
            order.add(dependent, head)
        order.prepare()


@pytest.mark.parametrize("name", ["corpus.conllu", "corpus.sdp"])
def test_graphs_survive_a_file(conversion, tmp_path, name):
    written = conversion.sentences[:300]
    write_corpus(written, tmp_path / name)
    read = read_corpus(tmp_path / name)
    assert [(s.id, s.words, s.edges) for s in read] == [(s.id, s.words, s.edges) for s in written]


def test_every_layer_comes_back_from_conllu(conversion, tmp_path):
    written = conversion.sentences[:500]
    assert write_corpus(written, tmp_path / "corpus.conllu") == {}
    # The only comment is the id.
    assert [replace(s, comments=()) for s in read_corpus(tmp_path / "corpus.conllu")] == written


def test_source_files_are_in_the_release(data_dir):
    released = (data_dir / "erg/BLOBS.txt").read_text().split()
    assert {*source_files(s for split in SPLITS.values() for s in split)} <= {*released}


def test_contracted_modal_verbs_have_their_full_lemmas(conversion):
    words = (zip(s.words, s.xpos, s.lemmas, strict=True) for s in conversion.sentences)
    modals = {(form, lemma) for own in words for form, tag, lemma in own if tag == "MD"}
    assert {("’ll", "will"), ("’d", "would"), ("wo", "will"), ("ca", "can")} <= modals
    assert not any(lemma.startswith("’") for _, lemma in modals)
