"""No model keeps a mail address, web address or telephone number. All of these are made up."""

import json
import shutil
from dataclasses import asdict, replace

import pytest

import parsegym
from parsegym import Sentence
from parsegym.data.contacts import has_contact, public_label
from parsegym.data.lemmas import Scripts, learn_scripts
from parsegym.data.lexicon import Lexicon
from parsegym.data.sentence import Edge
from parsegym.text import Tokeniser

CONTACTS = [
    *("jo.quux@example.org", "Quux@SALES", "quu...@example.com", "mailto:quux", "雨@quux.example"),
    *("https://quux.example/a", "www.quux.example", "quux.com", "quux.ch", "a.co.uk/quux"),
    *("202-555-0177", "(202)555-0177", "202.555.0177", "555-0177", "2025550177", "x50177"),
    *("+44 20 7946 0177", "01.99.00.01.77", "030/23125177", "1-800-555-0177", "192.0.2.177"),
]
WORDS = [
    *("@", "e.g.", "U.S.", "Ph.D.", "w.va.", "a.m", "notes.doc", "www", "and/or", "1990s"),
    *("1,250,000", "12345.67", "3.1415926", "01/19/2001", "2001-02-03", "1990-1995", "10:30:59"),
]
TINY = {"hidden_size": 16, "epochs": 1, "evaluations": 1}


@pytest.mark.parametrize("word", CONTACTS + WORDS)
def test_contacts_are_told_from_words(word):
    assert has_contact(word) == (word in CONTACTS)


def test_odd_labels_are_no_contacts():
    labels = ["NP@VP", "@NP", "S.com", "N.org", "nmod:a.k.a.", "ncms0000000", "(S\\NP)/NP"]
    assert [*map(public_label, labels)] == labels


def assert_clean(stored):
    stored = stored.lower()
    assert [word for word in CONTACTS if word.lower() in stored] == []
    assert "quux@" not in stored and "@sales" not in stored


def stored_text(folder):
    description = json.loads((folder / "model.json").read_bytes())
    return json.dumps(description, ensure_ascii=False)


def test_a_trained_model_keeps_none(tmp_path):
    def sentence(contact):
        return Sentence(
            ("Jo", "has", contact),
            upos=("PROPN", "VERB", "X"),
            xpos=("NNP", "VBZ", "202-555-0177"),
            lemmas=(contact, "have", contact.upper()),
            feats=("Fixed=jo.quux@example.org", "_", "_"),
            heads=(2, 0, 2),
            deprels=("nsubj", "root", "obl:quux.com"),
            edges=(Edge(2, 1, "nsubj"), Edge(0, 2, "root"), Edge(2, 3, "obl:www.quux.example")),
        )

    corpus, vectors = tmp_path / "corpus.conllu", tmp_path / "vectors.txt"
    parsegym.write_corpus([*map(sentence, CONTACTS)] * 3, corpus)
    vectors.write_text("".join(f"{word} 0.5 1\n" for word in ["has", *CONTACTS[:15]]), "utf-8")
    parsegym.train(train=corpus, dev=corpus, vectors=vectors, out=tmp_path, **TINY)
    stored = stored_text(tmp_path / "pretrain")
    assert_clean(stored)
    assert "<withheld-" not in stored
    assert json.loads(stored)["lexicon"]["vector_words"] == ["has"]


def test_a_stored_model_gives_none_away_and_passes_none_on(trained, small_files, tmp_path):
    old = shutil.copytree(trained / "pretrain", tmp_path / "old")
    description = json.loads((old / "model.json").read_bytes())
    words, scripts = description["lexicon"]["words"], description["schema"]["columns"]["lemmas"]
    words[:2] = CONTACTS[:2]
    scripts[-1] = "lower\t\t\tjo\tJoQuux@SALES"
    description["schema"]["tags"][-1] = "202-555-0177"
    description["tokeniser"]["whole"].append("555-0177")
    (old / "model.json").write_text(json.dumps(description))

    parsegym.train(init_from=old, **small_files, out=tmp_path, epochs=0.1, evaluations=1)
    stored = stored_text(tmp_path / "pretrain")
    assert_clean(stored)
    # Each other word still has its own row of the weights.
    assert json.loads(stored)["lexicon"]["words"][2 : len(words)] == words[2:]


@pytest.mark.parametrize(
    ("script", "form"),
    [
        ("lower\t\t\tjo\tJoQuux@SALES", "Jo"),
        ("lower\t\t\t\t@sales", "Jo"),
        ("lower\t\twww.\t\t", "quux"),
        ("lower\t\t\t\t-0177", "555"),
        ("constant\t\t\t\t202-555-0177", "Jo"),
    ],
)
def test_no_stored_script_adds_one_to_a_word(script, form):
    assert Scripts(["lower\t\t\t\t", script]).choices(form) == {form.lower(): 1}


def test_a_lemma_may_show_what_its_form_shows():
    pairs = [("1,250,000", "1250000"), ("Oslo:ssa", "Oslo"), ("EU:ssa", "EU")]
    scripts = Scripts(learn_scripts(pairs))
    assert "1250000" in scripts.choices("1,250,000")
    assert [*scripts.choices("Quux.com:ssa")] == ["Quux.com:ssa"]


def test_the_parts_of_a_number_are_not_listed_side_by_side():
    lexicon = Lexicon.of(["call", "555", "0177", "or", "300", "now"] * 3)
    assert lexicon.words == ["call", "or", "now", "0177", "300", "555"]
    assert lexicon.spellings.index("s4:0177") < lexicon.spellings.index("s4:300")


def test_no_table_of_a_tokeniser_keeps_one():
    tokeniser = replace(
        Tokeniser(),
        whole=["Dr.", "Quux@SALES"],
        ends={"www.quux.example. A": True, "Dr. A": False},
        multiwords={"quux.com's": ["quux.com", "'s"], "q's": ["quux.ch", "'s"]},
    )
    assert_clean(json.dumps(asdict(tokeniser)))
    assert (tokeniser.whole, tokeniser.ends) == (["Dr."], {"Dr. A": False})
