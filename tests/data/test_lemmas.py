from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsegym.data.lemmas import Scripts, learn_scripts, with_word_scripts_marked
from parsegym.data.sentence import Origin, Sentence, cells_in

SEEN = {
    **{"Dogs": "dog", "cats": "cat", "cities": "city", "ponies": "pony", "was": "be"},
    **{"gemacht": "machen", "gesagt": "sagen", "Paris": "Paris", "ROME": "Rome"},
}


@pytest.mark.parametrize(
    ("form", "lemmas"),
    [
        ("berries", {"berries", "berrie", "berry"}),
        ("gelacht", {"gelacht", "lachen"}),
        ("OSLO", {"oslo", "OSLO", "Oslo"}),
        ("Was", {"was", "Was", "wa", "be"}),
        ("swas", {"swas", "swa"}),
        ("s", {"s"}),
    ],
)
def test_scripts_carry_over_to_unseen_words(form, lemmas):
    assert {*Scripts(learn_scripts(SEEN.items())).choices(form)} - {form.title()} == lemmas - {
        form.title()
    }


def test_a_lemma_that_many_unlike_forms_share_is_offered_to_all():
    names = [(f"Q{n}", "_generic_") for n in range(20)]
    assert "_generic_" in Scripts(learn_scripts(names)).choices("Zed")
    assert "_generic_" not in Scripts(learn_scripts(names[:5])).choices("Zed")


def test_format_3s_scripts_of_one_word_are_told_from_its_rules():
    names = ["lower\t\t\t\t", "lower\t\t\ties\ty", "lower\t\t\tam\tbe", "lower\t\t\thad\thave"]
    scripts = Scripts(with_word_scripts_marked(names, ["city", "cities", "am", "be", "team"]))
    assert [scripts.choices(form) for form in ("ponies", "Am", "swam", "shad")] == [
        {"ponies": 1, "pony": 2},
        {"be": 3, "am": 1},
        {"swam": 1},
        {"shad": 1},
    ]


WORDS = st.text("abAİßσΣ猫 -", min_size=1, max_size=6)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=25))
def test_each_training_pair_can_be_produced(pairs):
    scripts = Scripts(learn_scripts(pairs))
    assert all(lemma in scripts.choices(form) for form, lemma in pairs)


def test_a_blank_is_no_features_but_only_where_features_are_annotated():
    full = Sentence(("a", "b"), upos=("X", "Y"), feats=("A=1", "_"), lemmas=("a", "_"))
    without = replace(full, feats=None, lemmas=None)
    corpus = [
        full,
        without,
        replace(full, upos=("X", "_")),
        replace(without, origin=Origin("other")),
    ]
    assert [[*cells] for cells in cells_in(corpus, "feats")] == [
        ["A=1", "_"],
        ["_", "_"],
        ["A=1", None],
        [None, None],
    ]
    assert cells_in(corpus, "lemmas")[:2] == [["a", None], [None, None]]
