"""The tables of lemmas, learned from a few words. No network has a say here."""

import gzip
import json
from dataclasses import replace

import pytest

from parsegym import InputError, Sentence
from parsegym.data.columns import learn_columns
from parsegym.data.lemma_lists import pack_hashes, read_lemma_list, unpack_hashes
from parsegym.data.schema import Schema
from parsegym.training.column_tables import with_column_tables
from parsegym.training.corpora import CorpusOptions

CORPUS = """
dogs/NOUN/NNS/dog cats/NOUN/NNS/cat saw/NOUN/NN/saw wolves/NOUN/NNS/wolf calves/NOUN/NNS/calf
lead/NOUN/NN/lead cat/NOUN/NN/cat saw/VERB/VBD/see led/VERB/VBD/lead walked/VERB/VBD/walk
jumped/VERB/VBD/jump hoped/VERB/VBD/hope liked/VERB/VBD/like walking/VERB/VBG/walk
jumping/VERB/VBG/jump hoping/VERB/VBG/hope making/VERB/VBG/make found/VERB/VBD/find
found/VERB/VB/found walk/VERB/VB/walk rate/VERB/VB/rate am/AUX/VBP/be 'll/AUX/MD/will
n’t/PART/RB/not o'clock/ADV/RB/o'clock Dogs/PROPN/NNPS/Dog
"""
LIST = """# form, tag and lemma
bake\tVERB\tbake
freeze\tVERB\tfreeze
froze\tVERB\tfreeze
baked\tVERB\tbake
walk\tVERB\twalk
jump\tVERB\tjump
hope\tVERB\thope
like\tVERB\tlike
make\tVERB\tmake

leaves\tNOUN\tleaf
leaves\tNOUN\tleave
jo\tNOUN\tjo.quux@example.org
"""


def learned(corpus=CORPUS, lists=(), tags="upos", schema=None):
    words, upos, xpos, lemmas = zip(*(word.split("/") for word in corpus.split()), strict=True)
    sentences = [Sentence(words, upos=upos, xpos=xpos, lemmas=lemmas)]
    if schema is None:
        columns = learn_columns(sentences, ["lemmas", "xpos" if tags == "upos" else "upos"])
        schema = replace(Schema.of(sentences, tags), columns=columns)
    return with_column_tables(schema, sentences, CorpusOptions(lemmas=lists))


def best(schema, form, tag, other="_"):
    lemmas, _, biases = schema.lemmatiser.readings(form, tag, other)
    return lemmas[biases.index(max(biases))]


@pytest.fixture
def listed(tmp_path):
    (path := tmp_path / "list.tsv.gz").write_bytes(gzip.compress(LIST.encode()))
    return (str(path),)


@pytest.mark.parametrize(
    ("word", "lemma"),
    [
        (("saw", "VERB"), "see"),
        (("saw", "NOUN"), "saw"),
        (("SAW", "VERB"), "see"),
        (("Dogs", "NOUN"), "dog"),
        (("Dogs", "PROPN"), "Dog"),
        (("rating", "VERB", "VBG"), "rate"),
        (("rated", "VERB", "VBD"), "rate"),
        (("sing", "VERB", "VBG"), "sing"),
        (("swam", "AUX", "VBP"), "swam"),
        (("led", "NOUN", "NN"), "led"),
        (("’ll", "AUX"), "will"),
        (("n't", "PART"), "not"),
        (("o’clock", "ADV"), "o'clock"),
    ],
)
def test_a_lemma_follows_the_tags_and_is_a_known_word_if_it_can_be(word, lemma):
    assert best(learned(), *word) == lemma


def test_the_network_alone_picks_among_the_lemmas_that_a_form_had():
    schema = learned(CORPUS + "found/VERB/VBD/find " * 9)
    lemmas, scripts, biases = schema.lemmatiser.readings("found", "VERB", "VBD")
    assert dict(zip(lemmas, biases, strict=True)) == {"find": 0, "found": 0} and all(scripts)


@pytest.mark.parametrize(
    "form", ["@CityBuses", "#RoadWorks", "https://example.com/Help/Topics", "Jo@example.org"]
)
def test_an_address_or_a_handle_stays_as_typed(form):
    assert learned().lemmatiser.readings(form, "NOUN", "NNS").lemmas == (form,)


def test_lemmas_have_the_corpus_apostrophe():
    schema = learned("o’clock/ADV/RB/o’clock")
    assert best(schema, "o'clock", "ADV") == best(schema, "o’clock", "ADV") == "o’clock"


def test_a_list_teaches_lemmas_and_is_not_stored(listed):
    schema = learned(lists=listed)
    assert best(learned(), "froze", "VERB", "VBD") == "froze"
    words = ("froze", "VERB", "VBD"), ("Baking", "VERB", "VBG"), ("leaves", "NOUN", "NNS")
    assert [best(schema, *word) for word in words] == ["freeze", "bake", "leaf"]
    assert best(schema, "froze", "NOUN", "NN") == "froze"
    stored = json.dumps(schema.lemma_tables)
    assert "bake" not in stored and "quux" not in stored


def test_a_list_of_universal_tags_serves_a_model_of_other_tags(listed):
    assert best(learned(lists=listed, tags="xpos"), "froze", "VBD") == "freeze"


def test_a_further_corpus_corrects_the_tables_and_keeps_the_rest(listed):
    first = learned(lists=listed)
    assert learned(schema=first).lemma_tables == first.lemma_tables
    second = learned("saw/VERB/VB/saw", schema=first)
    assert [best(second, form, "VERB") for form in ("saw", "led", "froze")] == [
        *("saw", "lead", "freeze")
    ]


def test_the_filter_is_stored_whole():
    hashes = {0, 1, 255, 256, 70_000, 2**28 - 1}
    assert unpack_hashes(pack_hashes(hashes)) == hashes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fed\tVERB\tfeed\nfled VERB flee\n", r"list:2: expected 3 columns.*found 1"),
        ("lead\tVERB\tled\n", "list: has its lemmas first"),
        ("fed\tVERB\tfeed\nsat\tup\tVERB\tsit up\n", r"list:2: expected 3 columns.*found 4"),
        ("\nfed\t\tfeed\n", "list:2: the tag is missing"),
        ("fed\tVERB\t_\n", "list:1: the lemma is missing"),
        ("# nothing\n", "list: has no line"),
        ("fed\tfeed\tVERB\n", "list: none of its tags, such as 'feed', matches"),
    ],
)
def test_a_bad_list_is_named_with_its_line(tmp_path, text, message):
    (path := tmp_path / "list").write_text(text)
    with pytest.raises(InputError, match=message):
        learned(lists=(str(path),))


def test_further_columns_and_a_spreadsheets_quotes_are_no_part_of_a_word(tmp_path):
    (path := tmp_path / "list").write_text('#\tSYM\t#\t7\n"\tX\t"\n"fed"\t"VERB"\t"feed"\t"2"\n')
    assert read_lemma_list(path) == [("#", "SYM", "#"), ('"', "X", '"'), ("fed", "VERB", "feed")]


def test_only_a_corpus_with_most_of_its_words_gives_tables_to_a_model_of_format_3():
    old = replace(learned(), lemma_tables={"vocabulary": ["am", "be", "saw", "led", "cat"]})
    assert learned("cat/NOUN/NN/cat", schema=old).lemma_tables == old.lemma_tables
    assert best(old, "am", "AUX") == "be"
    new = learned(schema=old)
    assert (best(new, "saw", "NOUN"), new.lemma_tables["vocabulary"]) == ("saw", [])


def test_a_further_corpus_rules_out_no_lemma_that_it_only_lacks():
    second = learned("found/VERB/VBD/find", schema=learned())
    assert {*second.lemmatiser.readings("found", "VERB", "VB").lemmas} == {"find", "found"}


def test_a_further_corpus_can_end_a_rule_but_starts_none_for_a_known_tag():
    first = learned("a/DET/DT/a s/X/GW/_ " * 20)
    assert first.column_rules["tags_without_lemma"] == ["X"]
    second = learned("a/DET/DT/_ s/X/GW/s t/SYM/NFP/_ " * 20, schema=first)
    assert second.column_rules["tags_without_lemma"] == ["SYM"]
