"""What people type and paste, split alike whichever English corpus the conventions come from."""

from pathlib import Path

import pytest

from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.formats import read_corpus
from parsegym.text import Tokeniser
from tests.text.toy_corpora import CHARACTERS, CHINESE, DEFAULT, learnt, split, typed

CASES = Path(__file__).parent / "cases"


def case(name):
    return (CASES / f"{name}.txt").read_text(encoding="utf-8")


@pytest.fixture(scope="module", params=["default", "sample", "ewt"])
def english(request):
    if request.param == "ewt":
        data = request.getfixturevalue("data_dir")
        return Tokeniser.of(read_corpus(data / "ewt/en_ewt-ud-train.conllu.gz"))
    return Tokeniser.of(sample_corpus("train")) if request.param == "sample" else DEFAULT


EVERYDAY = [
    # Notes
    (
        case("citation"),
        "Rye grows in cold soil . [ 4 ] | Wheat does not . [ 5 ] [ 6 ] | Oats do .",
    ),
    ('It is "hot."[citation needed] We go.', 'It is " hot . " [ citation needed ] | We go .'),
    ("Rye grows. [4, 5] Oats do.² We go.", "Rye grows . [ 4 , 5 ] | Oats do . ² | We go ."),
    ("Rye grows.[4] [Oats] do.\n[5] Li", "Rye grows . [ 4 ] | [ Oats ] do . | [ 5 ] Li"),
    # Abbreviations
    (
        case("abbreviation").replace("10-12", "10"),
        "This follows Moreau et al. ( 2011 ) closely . | "
        "The crust is thin ( Fig. 4a ) , see pp. 10 .",
    ),
    (
        "See Fig. S1, Vol. II (Abb. 3). Eat a fig. Go.",
        "See Fig. S1 , Vol. II ( Abb. 3 ) . | Eat a fig . | Go .",
    ),
    ("No. Greta left. We are No. 1 now.", "No . | Greta left . | We are No. 1 now ."),
    (case("pronoun-i"), "Tom is taller than I . | Do you agree ?"),
    ("So do I. Greta met I. M. Pei.", "So do I . | Greta met I. M. Pei ."),
    ("We need plan B. You agree.", "We need plan B . | You agree ."),
    # Invisible characters
    (case("invisible"), "The soup is hot . | We wait . | Then we eat ."),
    ("\ufeffWe wait.", "We wait ."),
    ("\u202aMr\u200e. Li\u202c \u2060 left\u200f.\u200d We go.", "Mr. Li left . | We go ."),
    ("A tit\xadle\n\u200b\nWe go.", "A title | We go ."),
    # Missing spaces
    (case("no-space"), "The bakery closed . | The owner left ."),
    ("Is it shut?Greta left.It is!I know.", "Is it shut ? | Greta left . | It is ! | I know ."),
    # Apostrophes
    (case("acute"), "It 's cold and we do n't care ."),
    ("I don`t, you don‘t, he doesnʼt, Jo´s", "I do n't , you do n't , he does n't , Jo 's"),
    # Domain names
    ("Try web2.com, 163.com or a.b2.example.org.", "Try web2.com , 163.com or a.b2.example.org ."),
    ("Try my-site24.co.uk or x.3m.se now", "Try my-site24.co.uk or x.3m.se now"),
    # Lists and quoted mail
    ("Buy\n* rye\n  Flour\n• oats\nThen go.", "Buy | * rye Flour | • oats | Then go ."),
    ("Do this:\na) mix\nb) bake\n10. Eat", "Do this : | a ) mix | b ) bake | 10 . Eat"),
    ("It is on page\n12. We saw it\n-5 times.", "It is on page 12 . | We saw it - 5 times ."),
    (
        "Jo wrote\n> > Send it\n>> now\n> Why\n>\n> not\nOk",
        "Jo wrote | Send it now | Why | not | Ok",
    ),
]


@pytest.mark.parametrize(("text", "expected"), EVERYDAY)
def test_everyday_text(english, text, expected):
    assert split(english, text) == expected


def test_an_abbreviation_before_a_range_is_whole(english):
    _, second = split(english, case("abbreviation")).split(" | ")
    assert second.startswith("The crust is thin ( Fig. 4a ) , see pp. 10")


def test_each_list_item_is_a_sentence(english):
    found = split(english, case("lists")).split(" | ")
    assert found[:3] == ["To install :", "- Download the archive", "- Unpack it"]
    assert found[3].replace(" ", "") == "1.Openthe[manual](docs/a.md)."
    assert found[4:] == ["Please send it again today ."]


def test_a_dotted_name_ends_no_sentence(english):
    assert "|" not in split(english, "We call System.Console and java.util.List here.")


def test_forms_keep_what_was_typed_inside_them(english):
    assert typed(english, case("acute")) == "It ´s cold and we do n´t care ."
    assert typed(english, "\u200eA tit\xadle\u200b.") == "A tit\xadle ."


def test_joiners_that_shape_a_word_are_read():
    assert split(DEFAULT, "می\u200cروم അവന്\u200d ‼\ufe0f") == "می\u200cروم അവന്\u200d ‼\ufe0f"


def test_a_zero_width_space_parts_words_in_a_script_without_spaces():
    assert typed(CHINESE, "研究生喜歡") == "研究生 喜歡"
    assert typed(CHINESE, "研究\u200b生喜歡") == "研究 生 喜歡"


def test_a_lookalike_that_the_corpus_has_as_a_letter_is_left():
    assert split(learnt("Це мʼяч ."), "Це сімʼя") == "Це сімʼя"
    assert split(learnt("Це м'яч ."), "Це сімʼя") == "Це сім'я"


FINNISH = learnt("Hän tuli 3. kerran~ .", "Hän on 3. sijalla~ .", "Se oli 5~ .", "Hän lähti~ .")
GERMAN = learnt("Er kam am 3. Mai~ .", "Er ist 5~ .", "Er weiß , dass er geht~ .")


@pytest.mark.parametrize(
    ("tokeniser", "text", "expected"),
    [
        (FINNISH, case("ordinal"), "Kauppa avataan 14. maaliskuuta . | Hän tuli 3. kerran ."),
        (FINNISH, "Se oli 3. Pekka tuli\n1. kerran.", "Se oli 3 . | Pekka tuli 1. kerran ."),
        (GERMAN, "Am 14. Juni war er 20. Er ging.", "Am 14. Juni war er 20 . | Er ging ."),
        (GERMAN, "Es war 2020. Anna ging.", "Es war 2020 . | Anna ging ."),
        (DEFAULT, "We were 14. Greta left.", "We were 14 . | Greta left ."),
    ],
)
def test_ordinals_are_learnt(tokeniser, text, expected):
    assert split(tokeniser, text) == expected


def test_an_abbreviation_that_is_also_a_word_is_learnt():
    tokeniser = learnt("Lee el art. 5 y el art. 6~ .", "El pop art es art hoy~ .")
    assert split(tokeniser, "Es art. Ana lee art. 7.") == "Es art . | Ana lee art. 7 ."


def test_a_pronoun_is_no_initial_although_the_corpus_has_such_a_name():
    tokeniser = learnt("I met John I. Smith .", "I met I. M. Pei .")
    assert split(tokeniser, case("pronoun-i")) == "Tom is taller than I . | Do you agree ?"
    assert split(tokeniser, "Ask Ann I. Lee.") == "Ask Ann I. Lee ."


def test_the_corpus_outvotes_the_english_defaults():
    tokeniser = learnt("Ik zag Jan~ .", "3 keer zag ik het al~ .", "Dat weet I. Bos al~ .")
    wanted = "Ik ken Jan . | 5 keer al . | Vraag I. Smit ."
    assert split(tokeniser, "Ik ken Jan. 5 keer al. Vraag I. Smit.") == wanted


def test_stops_are_attached_in_a_line_too_but_never_to_a_character():
    assert split(DEFAULT, "> See Fig. 4", one_per_line=True) == "> See Fig. 4"
    assert split(CHARACTERS, "書(p.4)a.,") == "書 ( p . 4 ) a . ,"
