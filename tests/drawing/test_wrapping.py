"""Pictures are cut into rows that fit the window, and lose nothing by it."""

from dataclasses import replace
from itertools import combinations

import pytest

from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.sentence import Bracket, Edge, Move, Sentence
from tests.drawing.browser import drawn, each, texts
from tests.drawing.pictures import HOSTILE, PLAYED

LONG = Sentence(("Donaudampfschiff", "變化", "WWW", "широкий", ",") * 12, heads=tuple(range(60)))
HEBREW = Sentence(("שלום", "עולם") * 10, heads=(0, *[1] * 19), deprels=("root", *["conj"] * 19))
# In a narrow window, each of these words has a row to itself.
THREE_ROWS = Sentence(
    ("m" * 15, "w" * 17, "W" * 15),
    heads=(3, 3, 0),
    deprels=("nsubj", "aux", "root"),
    edges=(Edge(1, 3, "ARG1"),),
    brackets=(Bracket(0, 3, "S"),),
)
BOX = "(b => [b.left, b.top, b.right, b.bottom])(e.getBoundingClientRect())"


@pytest.mark.parametrize("width", [400, 1400])
def test_in_real_fonts_all_is_in_view_and_no_text_overlaps(visit, width):
    longest = sorted(sample_corpus("dev"), key=len)[-2:]
    sentences = [LONG, HEBREW, replace(HOSTILE, moves=()), *longest]
    page = visit(*sentences, size=(width, 9000))
    assert page.run("document.documentElement.scrollWidth <= innerWidth")
    assert set(each(page, "figure", "e.scrollWidth - e.clientWidth")) == {0}
    for number, sentence in enumerate(sentences, 1):
        assert texts(page, f"#s{number} .pg-word") == [*sentence.words]
        assert texts(page, f"#s{number} .pg-number") == [str(n + 1) for n in range(len(sentence))]
        arrows = each(page, f"#s{number} .pg-syn polygon", "+e.parentNode.dataset.word")
        assert sorted(arrows) == [*range(1, len(sentence) + 1)]
    for (left, top, right, bottom), boxes in each(
        page, "svg", f"[{BOX}, [...e.querySelectorAll('text')].map(e => {BOX})]"
    ):
        assert all(left <= a and top <= b and c <= right and d <= bottom for a, b, c, d in boxes)
        for a, b in combinations(boxes, 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    heights = each(page, "#s1 .pg-word", "e.getBoundingClientRect().height")
    assert min(heights) > 15, "the words were shrunk instead of wrapped"


def test_a_cut_mark_names_the_word_at_its_other_end(visit):
    page = visit(THREE_ROWS, size=(400, 900))
    rows = [drawn(page, f"svg:nth-child({n}) g") for n in (1, 2, 3)]
    assert rows == [
        {"syn 3>1 nsubj from 3", "sem 1>3 to 3", "bracket 3>1 S to 3"},
        {"syn 3>2 aux from 3"},
        {"syn 3>1 to 1", "syn 3>2 to 2", "syn 0>3 root", "sem 1>3 ARG1 from 1"}
        | {"bracket 3>1 S from 1"},
    ]
    # Each line runs to the side on which the text goes on.
    ((left, _, right, _),) = each(page, "svg:first-child", BOX)
    assert each(page, "svg:first-child path", f"Math.round({BOX}[2] - {right})") == [0] * 3
    assert each(page, "svg:last-child .pg-sem path", f"Math.round({BOX}[0] - {left})") == [0]


def test_rows_follow_the_window_and_keep_the_step_of_a_replay(visit):
    page = visit(replace(THREE_ROWS, moves=(Move(0, "syn", 1, 3, "nsubj"),)), size=(400, 900))
    page.press("ArrowLeft")
    assert texts(page, "output") == ["Step 1 of 1 +1 arc"]
    assert drawn(page, "g.pg-syn") == {"syn 3>1 nsubj from 3", "syn 3>1 to 1"}
    page.resize(1400, 900)
    page.paint()
    assert (len(texts(page, "svg")), drawn(page, "g.pg-syn.new")) == (1, {"syn 3>1 nsubj"})


def test_a_sentence_far_down_is_wrapped_when_it_comes_into_view(visit):
    page = visit(*[PLAYED] * 20, THREE_ROWS, size=(400, 600))
    page.run("document.querySelector('#s21').scrollIntoView()")
    page.paint()
    assert len(texts(page, "#s21 svg")) == 3
