import hashlib
import os
import re
import subprocess
import sys
from collections import defaultdict
from itertools import combinations, pairwise

import pytest

import parsegym
from parsegym.data.corpora import load_corpus
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.corpora.sample.lexicon import inflect
from parsegym.data.sentence import TOP_LABEL
from parsegym.storage.checkpoint import read_header

SPLITS = ("train", "dev", "test")
DIGEST = "c1e22495d06c23fa"


@pytest.fixture(scope="module")
def first():
    return [sentence for split in SPLITS for sentence in sample_corpus(split)]


@pytest.fixture(scope="module")
def second():
    return [sentence for split in SPLITS for sentence in sample_corpus(split, 2)]


@pytest.fixture(scope="module")
def corpus(first, second):
    return first + second[-1200:]


def test_splits_have_their_sizes_and_share_nothing(first, second):
    assert [len(sample_corpus(split)) for split in SPLITS] == [1500, 200, 200]
    assert [len(sample_corpus(split, 2)) for split in SPLITS] == [2400, 400, 400]
    for corpus in (first, second):
        assert len({s.words for s in corpus}) == len({s.id for s in corpus}) == len(corpus)
        assert all(re.fullmatch(r"2[0-9]{7}", sentence.id) for sentence in corpus)


def test_the_second_version_never_changes(second):
    """Stored runs resume on it, so a change to its grammar needs a third version."""
    layers = [(s.words, s.lemmas, s.xpos, s.heads, s.deprels, s.edges, s.brackets) for s in second]
    assert hashlib.sha256(repr(layers).encode()).hexdigest()[:16] == "a5fe045c08645c0e"


def test_a_new_run_takes_the_second_version_and_resumes_on_it(todays_sample, tmp_path):
    assert load_corpus("sample", ["dev"])["dev"] == sample_corpus("dev", 2)
    parsegym.write_corpus(sample_corpus("dev", 2)[:2], dev := tmp_path / "dev.jsonl")
    small = {"layers": ["tag"], "columns": False, "hidden_size": 8, "evaluations": 1}
    parsegym.train(dev=dev, out=tmp_path, epochs=1e-9, **small)
    assert parsegym.train(out=tmp_path, resume=True)["finished"]
    assert read_header(tmp_path / "pretrain")["progress"]["conversion"] == 2


def test_an_unknown_split_is_refused():
    with pytest.raises(ValueError, match="unknown split 'valid'"):
        sample_corpus("valid")


def test_callers_get_their_own_list_of_cached_sentences():
    mine = sample_corpus("dev")
    first = mine.pop(0)
    assert sample_corpus("dev")[0] is first


@pytest.mark.parametrize("hash_seed", ["1", "2"])
def test_every_process_generates_the_same_corpus(hash_seed):
    """Stored runs resume on it, so DIGEST must stay as it is."""
    layers = "[(s.id, s.words, s.lemmas, s.upos, s.xpos, s.heads, s.deprels, s.edges, s.brackets)"
    script = (
        "from parsegym.data.corpora.sample import sample_corpus\n"
        f"print({layers} for split in {SPLITS} for s in sample_corpus(split)], end='')"
    )
    environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment)
    assert hashlib.sha256(output).hexdigest()[:16] == DIGEST


@pytest.mark.parametrize("split", SPLITS)
def test_lengths(split):
    lengths = [len(sentence) for sentence in sample_corpus(split)]
    assert 3 <= min(lengths) <= max(lengths) <= 24
    assert 10 < sum(lengths) / len(lengths) < 12


def test_columns_are_complete(corpus):
    for s in corpus:
        assert {len(c) for c in (s.lemmas, s.upos, s.xpos, s.heads, s.deprels)} == {len(s)}


def test_heads_form_one_tree_with_function_words_as_leaves(corpus):
    for s in corpus:
        assert s.heads.count(0) == 1
        for word, (head, deprel) in enumerate(zip(s.heads, s.deprels, strict=True), 1):
            assert (head == 0) == (deprel == "root")
            if deprel in ("aux", "aux:pass", "cop", "case", "mark", "cc", "det", "punct"):
                assert word not in s.heads
            if deprel == "conj":
                assert head < word
            for _ in s.words:
                head = head and s.heads[head - 1]
            assert head == 0


def test_graphs_are_ordered_and_acyclic_with_one_top(corpus):
    for s in corpus:
        pairs = [(edge.dependent, edge.head) for edge in s.edges]
        assert pairs == sorted(set(pairs))
        assert [edge.label for edge in s.edges if edge.head == 0] == [TOP_LABEL]
        # No path is as long as the number of nodes, unless there is a cycle.
        frontier = set(range(len(s) + 1))
        for _ in range(len(s) + 1):
            frontier = {edge.dependent for edge in s.edges if edge.head in frontier}
        assert not frontier


def test_graphs_join_content_words_and_leave_function_words_out(corpus):
    for s in corpus:
        reached = {0}
        for _ in s.words:
            reached.update(*(edge[:2] for edge in s.edges if reached & set(edge[:2])))
        assert all(edge.head in reached for edge in s.edges)
        for word, (upos, xpos) in enumerate(zip(s.upos, s.xpos, strict=True), 1):
            if xpos == "TO":  # as in DM, it is a predicate only where it means "in order to"
                assert (word in reached) == (s.deprels[s.heads[word - 1] - 1] == "advcl")
            if upos in ("AUX", "PUNCT", "CCONJ") or xpos in ("POS", "WP", "WDT"):
                assert word not in reached
            if upos in ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "DET", "NUM"):
                assert word in reached


def test_brackets_nest_in_preorder_and_have_one_head_each(corpus):
    for s in corpus:
        assert s.brackets[0] == (0, len(s), "S")
        for earlier, later in combinations(s.brackets, 2):
            inside = earlier.start <= later.start and later.end <= earlier.end
            assert inside or earlier.end <= later.start
        for start, end, label in s.brackets:
            assert label in ("S", "SBAR", "NP", "WHNP", "VP", "PP", "ADJP", "ADVP")
            assert sum(not start < head <= end for head in s.heads[start:end]) == 1


def test_articles_fit_the_next_word(corpus):
    found = {
        (word.lower(), following[0] in "aeiou")
        for s in corpus
        for word, following in pairwise(s.words)
        if word.lower() in ("a", "an")
    }
    assert found == {("a", False), ("an", True)}


def test_verbs_agree_with_their_subjects(corpus):
    found = set()
    for s in corpus:
        arcs = list(zip(s.heads, s.deprels, strict=True))
        for i, (verb, deprel) in enumerate(arcs):
            if deprel.startswith("nsubj") and s.xpos[i] not in ("WP", "WDT"):
                plural = s.xpos[i] == "NNS" or s.lemmas[i] in ("we", "they")
                plural = plural or (i + 1, "conj") in arcs
                auxes = [j for j, head in enumerate(s.heads) if head == verb and s.upos[j] == "AUX"]
                found.add((plural, s.xpos[min([verb - 1, *auxes])]))
    assert {pair for pair in found if pair[1] in ("VBZ", "VBP")} == {(False, "VBZ"), (True, "VBP")}


def test_dev_has_a_few_unseen_words():
    seen = {lemma for s in sample_corpus("train") for lemma in s.lemmas}
    assert len(seen) > 300
    assert 0 < sum(lemma not in seen for s in sample_corpus("dev") for lemma in s.lemmas) < 40


def test_the_second_version_has_rare_words_in_dev():
    seen = {lemma for s in sample_corpus("train", 2) for lemma in s.lemmas}
    is_new = [lemma not in seen for s in sample_corpus("dev", 2) for lemma in s.lemmas]
    assert 0.02 < sum(is_new) / len(is_new) < 0.06


def test_in_the_second_version_the_same_tags_have_several_analyses(second):
    """The words decide between subject control, object control and a purpose."""
    found = defaultdict(set)
    for s in second:
        for i in range(len(s) - 3):
            if s.upos[i] == "VERB" and s.xpos[i + 1 : i + 4] == ("PRP", "TO", "VB"):
                acts = (i + 4, i + 2, "ARG1") in s.edges
                if s.heads[i + 3] == i + 1:
                    found[s.deprels[i + 3], "object" if acts else "subject"].add(s.lemmas[i])
    assert found.keys() == {("xcomp", "object"), ("xcomp", "subject"), ("advcl", "subject")}
    assert found["xcomp", "subject"] == {"promise", "threaten"}
    assert "persuade" in found["xcomp", "object"] - found["advcl", "subject"]


def test_training_data_has_ambiguity_and_every_construction():
    tags, attachments, deprels, labels = defaultdict(set), defaultdict(set), set(), set()
    for s in sample_corpus("train"):
        deprels.update(s.deprels)
        labels.update(edge.label for edge in s.edges)
        for word, upos, head in zip(s.words, s.upos, s.heads, strict=True):
            tags[word].add(upos)
            if upos == "ADP":
                attachments[word].add(s.deprels[head - 1])
    assert sum({"NOUN", "VERB"} <= found for found in tags.values()) >= 20
    assert all(attachments[word] == {"nmod", "obl"} for word in ("with", "on", "in", "for"))
    assert deprels >= {"acl:relcl", "advcl", "ccomp", "conj", "iobj", "nsubj:pass", "xcomp"}
    assert labels >= {"ARG1", "ARG2", "ARG3", "BV", "compound", "poss", "neg", "_and_c", "_or_c"}


@pytest.mark.parametrize(
    ("pattern", "heads", "deprels", "edges", "brackets"),
    [
        pytest.param(  # She asked him to wait.
            r"(PRP|NNP) VB[DZP] (PRP|NNP) TO VB \.",
            (2, 0, 2, 5, 2, 2),
            "nsubj root obj mark xcomp punct",
            [(2, 1, "ARG1"), (0, 2, TOP_LABEL), (2, 3, "ARG2"), (5, 3, "ARG1"), (2, 5, "ARG3")],
            "S:0-6 NP:0-1 VP:1-5 NP:2-3 S:3-5 VP:3-5 VP:4-5",
            id="object control",
        ),
        pytest.param(  # She tried to read the book.
            r"(PRP|NNP) VB[DZP] TO VB DT NNS? \.",
            (2, 0, 4, 2, 6, 4, 2),
            "nsubj root mark xcomp det obj punct",
            [
                (2, 1, "ARG1"),
                (4, 1, "ARG1"),
                (0, 2, TOP_LABEL),
                (2, 4, "ARG2"),
                (4, 6, "ARG2"),
                (5, 6, "BV"),
            ],
            "S:0-7 NP:0-1 VP:1-6 S:2-6 VP:2-6 VP:3-6 NP:4-6",
            id="subject control",
        ),
        pytest.param(  # The poem was not read.
            r"DT NNS? (is|are|was|were) RB VBN \.",
            (2, 5, 5, 5, 0, 5),
            "det nsubj:pass aux:pass advmod root punct",
            [(1, 2, "BV"), (5, 2, "ARG2"), (0, 4, TOP_LABEL), (4, 5, "neg")],
            "S:0-6 NP:0-2 VP:2-5 VP:4-5",
            id="negated passive",
        ),
    ],
)
def test_constructions(first, pattern, heads, deprels, edges, brackets):
    def shape(s):
        rows = zip(s.words, s.lemmas, s.xpos, strict=True)
        return " ".join(word if lemma == "be" else xpos for word, lemma, xpos in rows)

    matches = [s for s in first if re.fullmatch(pattern, shape(s))]
    assert matches
    for s in matches:
        assert s.heads == heads
        assert " ".join(s.deprels) == deprels
        assert list(s.edges) == edges
        assert " ".join(f"{b.label}:{b.start}-{b.end}" for b in s.brackets) == brackets


@pytest.mark.parametrize(
    ("lemma", "xpos", "form"),
    [
        ("story", "NNS", "stories"),
        ("essay", "NNS", "essays"),
        ("child", "NNS", "children"),
        ("watch", "VBZ", "watches"),
        ("try", "VBD", "tried"),
        ("agree", "VBD", "agreed"),
        ("plan", "VBN", "planned"),
        ("write", "VBD", "wrote"),
        ("write", "VBN", "written"),
    ],
)
def test_inflection(lemma, xpos, form):
    assert inflect(lemma, xpos) == form
