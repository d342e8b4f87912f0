import pytest

from parsegym.data import restyling
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.formats.jsonl import record_problem, to_record
from parsegym.data.sentence import Bracket, Edge, Sentence

BARK = Sentence(
    ("Dogs", "bark", "."),
    upos=("NOUN", "VERB", "PUNCT"),
    heads=(2, 0, 2),
    deprels=("nsubj", "root", "punct"),
    edges=(Edge(2, 1, "nsubj"), Edge(0, 2, "root"), Edge(2, 3, "punct")),
    brackets=(Bracket(0, 3, "S"), Bracket(0, 1, "NP"), Bracket(1, 2, "VP")),
)


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        (restyling.in_capitals, 'ANN DID N\'T SAY " HELLO " TO ME'),
        (restyling.in_lower_case, 'ann did n\'t say " hello " to me'),
        (restyling.in_title_case, 'Ann Did n\'t Say " Hello " To Me'),
        (restyling.with_long_words_capitalised, 'Ann did n\'t say " Hello " to me'),
        (restyling.with_other_quotes, "Ann did n’t say “ hello ” to me"),
    ],
)
def test_each_style(style, expected):
    sentence = Sentence(("Ann", "did", "n't", "say", '"', "hello", '"', "to", "me"))
    assert " ".join(style(sentence).words) == expected


def test_curly_quotes_become_straight():
    assert restyling.with_other_quotes(Sentence(("“", "’s", "”"))).words == ('"', "'s", '"')


def test_the_stop_goes_from_every_layer():
    assert restyling.without_final_stop(BARK) == Sentence(
        ("Dogs", "bark"),
        upos=("NOUN", "VERB"),
        heads=(2, 0),
        deprels=("nsubj", "root"),
        edges=(Edge(2, 1, "nsubj"), Edge(0, 2, "root")),
        brackets=(Bracket(0, 2, "S"), Bracket(0, 1, "NP"), Bracket(1, 2, "VP")),
    )


def test_a_stop_that_is_a_head_stays():
    sentence = Sentence(BARK.words, heads=(3, 0, 2), deprels=BARK.deprels)
    assert restyling.without_final_stop(sentence) == sentence


def test_restyled_sentences_are_well_formed_and_always_the_same():
    sentences = sample_corpus("train")[:600]
    found = restyling.restyled(sentences, 0.5)
    assert found == restyling.restyled(sentences, 0.5)
    assert 0.3 < sum(map(Sentence.__ne__, found, sentences)) / len(sentences) < 0.55
    assert not any(record_problem(to_record(sentence)) for sentence in found)
    assert restyling.restyled(sentences, 0) == sentences
