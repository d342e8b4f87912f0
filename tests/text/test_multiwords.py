"""Multiword tokens that training never saw."""

import pytest

from parsegym import Sentence, read_corpus
from parsegym.text import Tokeniser


def corpus(multiwords, others):
    rows = {
        form: ((0, f"1-{len(words.split())}\t{form}" + "\t_" * 8),)
        for form, words in multiwords.items()
    }
    several = [
        Sentence((*words.split(), "x"), extra_rows=rows[form]) for form, words in multiwords.items()
    ]
    return [*several, Sentence(tuple(others.split()))]


def words_of(tokeniser, text):
    [sentence] = tokeniser.split(text, "text", by_character=False)
    return " ".join(sentence.words), len(sentence.extra_rows)


SPANISH = corpus(
    {f"{verb}lo": f"{verb} lo" for verb in ("comprar", "mirar", "tomar", "dar", "llamar")}
    | {f"{stem}ándome": f"{stem}ando me" for stem in ("mir", "llam", "tom")},
    "solo pelo malo cielo Carlo come",
)
HEBREW = corpus({f"וה{noun}": f"ו ה {noun}" for noun in ("בית", "ספר", "ילד")}, "ורד ויזה")


@pytest.mark.parametrize(
    ("sentences", "text", "words", "count"),
    [
        (SPANISH, "Cantarlo hablándome", "Cantar lo hablando me", 2),
        (SPANISH, "Carlo hilo nome", "Carlo hilo nome", 0),
        (HEBREW, "והכלב ורוד", "ו ה כלב ורוד", 1),
    ],
)
def test_they_are_split_like_those_with_the_same_edge(sentences, text, words, count):
    assert words_of(Tokeniser.of(sentences), text) == (words, count)


def test_a_kind_that_is_held_out_of_ewt_is_still_split(data_dir):
    train = read_corpus(data_dir / "ewt/en_ewt-ud-train.conllu.gz")
    rest = [s for s in train if not any(x.lower() in ("don't", "don’t") for *_, x in s.tokens())]
    assert len(train) - len(rest) > 200
    assert words_of(Tokeniser.of(rest), "Fonts don't hadnt") == ("Fonts do n't had nt", 2)
