import subprocess
import sys
from dataclasses import replace

import pytest

import parsegym
from parsegym import Edge, InputError, Sentence
from parsegym.data.sentence import Confidence
from parsegym.text import Tokeniser

TEXT = "Dogs don't bark. Go"
BARE = [*Tokeniser(multiword_clitics=["n't"]).split(TEXT, "text", by_character=False)]
PARSES = [
    replace(
        BARE[0],
        upos=("NOUN", "AUX", "PART", "VERB", "odd"),
        lemmas=("dog", "do", "not", "bark", "."),
        feats=("Number=Plur", *"____"),
        heads=(4, 4, 4, 0, 4),
        deprels=("nsubj", "aux", "advmod", "root", "punct"),
        edges=(Edge(4, 1, "ARG1"), Edge(3, 4, "neg")),
        confidence=Confidence((1,) * 5, (0.9, 1, 1, 1, 0.5), (0.7, 0.6)),
    ),
    replace(BARE[1], upos=("VERB",), heads=(0,), deprels=("root",), edges=(Edge(0, 1, "root"),)),
]


def test_a_spacy_doc():
    doc = parsegym.to_spacy(PARSES)
    assert doc.text == TEXT and [s.text for s in doc.sents] == [s.text for s in PARSES]
    assert [t.idx for t in doc] == [start for s in PARSES for start, _ in s.offsets]
    assert [(t.head.i, t.dep_) for t in doc][2:] == [
        (3, "advmod"),
        (3, "ROOT"),
        (3, "punct"),
        (5, "ROOT"),
    ]
    assert (doc[0].lemma_, doc[0].pos_, doc[0].morph.get("Number")) == ("dog", "NOUN", ["Plur"])
    assert (doc[4].pos_, doc[4].tag_, str(doc[4].morph)) == ("", "odd", "")
    assert [t._.parents for t in doc] == [[(3, "ARG1")], [], [], [(2, "neg")], [], [(5, "root")]]
    assert [s.text for s in parsegym.to_spacy(BARE).sents] == [s.text for s in BARE]
    mixed = [PARSES[1], BARE[0], Sentence(("a", "b", "c"), heads=(2, -1, -1), feats=("sg|m",) * 3)]
    texts = [sentence.text for sentence in parsegym.to_spacy(mixed).sents]
    assert texts == ["Go\n", "Dogs don't bark.", "a b c"]
    assert len(parsegym.to_spacy([])) == 0
    with pytest.raises(InputError, match="several documents"):
        parsegym.to_spacy([replace(s, document=n) for n, s in enumerate(PARSES)])


def test_a_pandas_table():
    table = parsegym.to_pandas(PARSES)
    assert [TEXT[a:b] for a, b in zip(table.start, table.end, strict=True)] == [*table.form]
    assert [*table.sentence] == [1] * 5 + [2] and [*table["head"]] == [4, 4, 4, 0, 4, 0]
    assert [*table.nsmallest(3, "lowest_prob").form] == [".", "bark", "Dogs"]
    assert table.edges[0] == [(4, "ARG1")] and "xpos" not in table


def test_a_networkx_graph():
    graph = parsegym.to_networkx(PARSES[0])
    assert [*graph[4][1].values()] == [
        {"layer": "syn", "label": "nsubj", "prob": 0.9},
        {"layer": "sem", "label": "ARG1", "prob": 0.7},
    ]
    assert graph.nodes[3]["lemma"] == "not"
    assert [*parsegym.to_networkx(PARSES[0], "sem").edges()] == [(3, 4), (4, 1)]
    assert not parsegym.to_networkx(Sentence(("a",), heads=(-1,))).edges


def test_no_library_is_imported_until_it_is_used(monkeypatch):
    code = "import sys, parsegym; assert not {'spacy', 'pandas', 'networkx'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(InputError, match="pip install pandas"):
        parsegym.to_pandas(PARSES)
