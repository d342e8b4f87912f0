"""``to_spacy``, and what spaCy then does with the ``Doc``."""

from dataclasses import replace
from pathlib import Path

import pytest
from spacy.tokens import Doc, DocBin

import parsegym
from parsegym import InputError
from parsegym.data.sentence import Confidence
from parsegym.text import Tokeniser
from tests.propositions.gold import gold

CASES = Path(__file__).parent / "cases"
SINGS = gold("The/2/det cook/3/nsubj sings/0/root", "1/BV/2 3/ARG1/2 0/root/3")
# Only the graph says that it is Ann Lee who goes.
PLEDGES = replace(
    gold("Ann/3/nsubj Lee/1/flat pledges/0/root Bob/3/obj to/6/mark/PART go/3/xcomp", "6/ARG1/2"),
    confidence=Confidence((1,) * 6, (0.5, 1, 1, 1, 1, 1), (0.25,)),
)
ROWS = ["Ann Lee | pledges | Bob | to go", "Ann Lee | go"]


def split(text, **conventions):
    return [*Tokeniser(**conventions).split(text, "text", by_character=False)]


def rows(doclike):
    return [*map(str, doclike._.propositions)]


@pytest.mark.parametrize(
    "text",
    [
        (CASES / "spacy-space.txt").read_text("utf-8"),
        "\r\n  It left.\r\n\r\nIt can't\treach\xa0Oslo.",
        "> It left.\n> It was far from\u200b Oslo.",
    ],
)
def test_the_text_and_its_offsets_survive(text):
    sentences = split(text, multiword_clitics=["n't"])
    doc = parsegym.to_spacy(sentences)
    assert doc.text == text and len([*doc.sents]) == 2
    spans = [doc.char_span(*span).text for sentence in sentences for span in sentence.offsets]
    assert spans == [word for sentence in sentences for word in sentence.words]


def test_a_given_text_is_kept_to_its_end_and_must_be_the_one_that_was_parsed():
    text = "\ufeffIt \x1b[1mleft\x1b[0m. Good. \n\n\n"
    assert parsegym.to_spacy(split(text), text=text).text == text
    for sentences in (split("It left."), split(text)[::-1], [SINGS]):
        with pytest.raises(InputError, match="was not parsed from this text"):
            parsegym.to_spacy(sentences, text=text)


def test_words_that_were_typed_as_one_share_a_token():
    sentence = gold("Il/2/nsubj vient/0/root de/5/case le/5/det port/2/obl", "5/det/4 4/x/3")
    offsets = (0, 2), (3, 8), (9, 11), (9, 11), (12, 16)
    doc = parsegym.to_spacy(replace(sentence, text="Il vient du port", offsets=offsets))
    assert [(x.text, x.head.text, x.dep_) for x in doc][2] == ("du", "port", "case")
    assert doc[2]._.parents == [(3, "det")] and doc.text == "Il vient du port"


@pytest.mark.parametrize("model", ["en-ud", "en-dm"])
def test_noun_chunks_and_universal_tags(model):
    doc = parsegym.to_spacy(parsegym.load(model)((CASES / "spacy-chunks.txt").read_text("utf-8")))
    assert [chunk.text for chunk in doc.noun_chunks] == ["The old cook", "a house", "her brother"]
    assert [token.pos_ for token in doc[:4]] == ["DET", "ADJ", "NOUN", "VERB"]


def test_a_chunk_has_all_of_a_name_and_none_of_a_copular_clause():
    tree = "Ann/6/nsubj Lee/1/flat is/6/cop a/6/det fish/6/compound cook/0/root/NOUN and/8/cc"
    doc = parsegym.to_spacy(gold(tree + " baker/6/conj"))
    assert [chunk.text for chunk in doc.noun_chunks] == ["Ann Lee", "a fish cook", "baker"]
    assert [chunk.text for chunk in doc[2:6].noun_chunks] == ["a fish cook"]


def test_propositions_have_the_documents_indices_and_offsets():
    doc = parsegym.to_spacy([SINGS, PLEDGES])
    _, pledges, goes = doc._.propositions
    assert (pledges.predicate, goes.embedded_in, goes.confidence) == (5, 5, 0.25)
    [who] = goes.arguments
    assert who.words == (3, 4) and doc.char_span(who.start, who.end).text == "Ann Lee"
    assert [rows(sentence) for sentence in doc.sents] == [["The cook | sings"], ROWS]
    assert rows(doc[:4]) == ["The cook | sings"] and rows(doc[4:]) == rows(doc[2:2]) == []


def test_the_extensions_survive_slicing_joining_and_storing():
    doc = parsegym.to_spacy([SINGS, PLEDGES])
    sliced = doc[3:].as_doc(copy_user_data=True)
    joined = Doc.from_docs([sliced, parsegym.to_spacy(SINGS), sliced])
    stored = DocBin(docs=[joined], store_user_data=True).to_bytes()
    [restored] = DocBin().from_bytes(stored).get_docs(doc.vocab)
    assert (doc[4]._.parents, sliced[1]._.parents) == ([(8, "ARG1")], [(5, "ARG1")])
    assert rows(sliced) == ROWS
    for whole in (joined, restored):
        assert [whole[place]._.parents for place in (7, 8, 10)] == [
            [(6, "BV"), (8, "ARG1")],
            [(8, "root")],
            [(14, "ARG1")],
        ]
        assert rows(whole) == [*ROWS, "The cook | sings", *ROWS]
        assert whole._.propositions[-1].confidence == 0.25
        assert [*whole.noun_chunks][2].text == "The cook"


def test_a_parent_that_is_sliced_off_is_not_found_in_what_is_joined_on():
    doc = parsegym.to_spacy(SINGS)
    joined = Doc.from_docs([doc[:2].as_doc(copy_user_data=True), doc])
    assert joined[1]._.parents == [(0, "BV")]


def test_merged_tokens_keep_the_parents_of_all_their_words():
    doc = parsegym.to_spacy(PLEDGES)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert doc[0]._.parents == [(4, "ARG1")] and rows(doc) == ROWS
