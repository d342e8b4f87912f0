"""``nlp.add_pipe("parsegym")``, which spaCy finds by its entry point."""

import os
import pickle
import subprocess
import sys

import pytest
import spacy
from hypothesis import example, given, settings
from hypothesis import strategies as st
from spacy.matcher import DependencyMatcher

TEXT = "The  teacher opened\nthe door in Oslo. She didn't wait.\n"
PIECES = ["The cook", "Ann", "sold", "wants to buy", "it", "and", "n't", "govern-\nment", ".", ","]
PIECES += [" "] * 6 + [
    "\n",
    "\r\n",
    "\n\n> ",
    "\t",
    "\xa0",
    "\u200b",
    "\ufeff",
    "\x1b[1m",
    "e\u0301",
]


def pipeline():
    nlp = spacy.blank("en")
    nlp.add_pipe("parsegym", config={"model": "en-ud"})
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


@settings(max_examples=100, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join))
@example("")
@example(" ")
@example(" \n Ann  sold the govern-\r\nment\u200b cars . ")
def test_any_text_comes_back_and_each_arguments_offsets_give_its_text(nlp, text):
    doc, parser = nlp(text), nlp.get_pipe("parsegym")._parser
    assert doc.text == text
    direct = [found for sentence in parser(text) for found in sentence.propositions()]
    for proposition in (*direct, *doc._.propositions):
        for argument in proposition.arguments:
            assert text[argument.start : argument.end] == argument.text
            assert doc.char_span(argument.start, argument.end).text == argument.text


def test_spacys_own_tools_read_the_parse(nlp):
    doc = nlp(TEXT)
    assert [sentence.text for sentence in doc.sents] == [TEXT[:37], TEXT[38:]]
    assert (doc[3].lemma_, doc[3].pos_, doc[3].tag_, doc[3].dep_) == ("open", "VERB", "VBD", "ROOT")
    assert [x.text for x in doc.noun_chunks] == ["The  teacher", "the door", "Oslo", "She"]
    assert ">nsubj<" in spacy.displacy.render(doc, jupyter=False)
    matcher = DependencyMatcher(nlp.vocab)
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"LEMMA": "open"}}
    thing = {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "thing", "RIGHT_ATTRS": {"DEP": "obj"}}
    matcher.add("opening", [[verb, thing]])
    assert [[doc[x].text for x in match] for _, match in matcher(doc)] == [["opened", "door"]]
    last = doc._.propositions[-1]
    assert (str(last), last.negated) == ("She | didn't wait", True) and 0.5 < last.confidence <= 1


def test_documents_are_parsed_in_batches_and_keep_their_order_and_context(nlp, monkeypatch):
    parser, sizes = nlp.get_pipe("parsegym")._parser, []
    documents = parser.documents
    monkeypatch.setattr(
        parser, "documents", lambda texts, **x: sizes.append(len(texts)) or documents(texts, **x)
    )
    pairs = [("Dogs bark.", 1), ("", 2), (TEXT, 3)]
    found = nlp.pipe(pairs, as_tuples=True, batch_size=2)
    assert [(doc.text, context) for doc, context in found] == pairs and sizes == [2, 1]


@pytest.mark.parametrize("place", [{"before": "parsegym"}, {"after": "parsegym"}])
def test_entities_are_found_before_it_or_after_it(nlp, place):
    nlp.add_pipe("entity_ruler", **place).add_patterns([{"label": "GPE", "pattern": "Oslo"}])
    doc = nlp(TEXT)
    nlp.remove_pipe("entity_ruler")
    assert [(x.text, x.label_, x.root.pos_) for x in doc.ents] == [("Oslo", "GPE", "PROPN")]


def test_a_pipeline_can_be_stored_and_sent_to_a_spawned_process(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    expected = nlp(TEXT)._.propositions
    assert spacy.load(tmp_path)(TEXT)._.propositions == expected
    component = pickle.loads(pickle.dumps(nlp.get_pipe("parsegym")))
    assert component(nlp.make_doc(TEXT))._.propositions == expected


FORKING = f"""
import sys, spacy
nlp = spacy.blank("en")
assert "parsegym.parsing" not in sys.modules and not spacy.tokens.Doc.has_extension("propositions")
nlp.add_pipe("parsegym", config={{"model": "en-ud", "device": "cpu"}})
nlp.add_pipe("ner").add_label("GPE")
nlp.initialize()
texts = [{TEXT!r} * 20, "Dogs bark.", "", "Cats sleep."]
def summary(**options):
    docs = nlp.pipe(texts, batch_size=1, **options)
    return [(x.text, x._.propositions, str([*x.noun_chunks, *x.ents])) for x in docs]
assert summary() == summary(n_process=2)
"""


def test_two_processes_beside_ner_give_what_one_does_after_torch_has_started_its_threads():
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", FORKING], check=True, env=environment, timeout=300)
