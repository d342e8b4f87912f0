"""Text with no sentence end in it."""

import tracemalloc
from collections import deque
from itertools import count, islice

import pytest

from parsegym.data.limits import MAX_WORDS
from tests.text.toy_corpora import CHARACTERS, CHINESE, DEFAULT, PENN, WEB, read, recovered


def test_only_a_stretch_past_the_limit_is_cut_and_its_place_is_logged(caplog):
    assert [*map(len, read(DEFAULT, "a " * MAX_WORDS))] == [MAX_WORDS]
    assert not caplog.messages
    text = "Fine.\n\nSo " + "a " * 3 * MAX_WORDS + "end. Then" + " b" * 200
    first, *pieces, last = found = read(DEFAULT, text)
    assert (len(first), len(last)) == (2, 201)
    assert all(5 <= len(piece) <= 60 for piece in pieces)
    assert recovered(found) == text + "\n"
    assert [s.id for s in found] == [str(n + 1) for n in range(len(found))]
    (warning,) = caplog.records
    assert warning.levelname == "WARNING" and warning.message.startswith("in.txt:3: ")


@pytest.mark.parametrize(
    ("tokeniser", "unit", "last"),
    [
        (DEFAULT, "we mix, stir, and fold it in\n", "in"),
        (DEFAULT, "we mix, stir, and fold it in; ", ";"),
        (DEFAULT, "we (all) say “mix it in;” ", "”"),
        (DEFAULT, "we mix and fold it in, ", ","),
        (WEB, "well-known-and-far-off ", "off"),
        (CHARACTERS, "我們有書、他們有書；", "；"),
        (CHARACTERS, "我們有三本書、", "、"),
    ],
)
def test_the_best_boundary_is_taken(tokeniser, unit, last):
    assert {s.words[-1] for s in read(tokeniser, unit * 500)} == {last}


@pytest.mark.parametrize("tokeniser", [DEFAULT, WEB, CHINESE, CHARACTERS])
@pytest.mark.parametrize("unit", ["word ", ")", "研究", "don't ", "a,", "a.,"])
def test_nothing_is_lost_and_no_piece_is_long(tokeniser, unit):
    found = read(tokeniser, unit * (MAX_WORDS + 1))
    assert max(map(len, found)) <= 60
    assert recovered(found) == unit * (MAX_WORDS + 1) + "\n"


def test_words_count_and_not_tokens():
    assert max(map(len, read(WEB, "don't " * (MAX_WORDS // 2 + 1)))) <= 60
    assert [*map(len, read(PENN, "a " * (MAX_WORDS - 1) + "Inc."))] == [MAX_WORDS]


def test_characters_count_for_a_model_that_reads_them():
    text = "研究生" * (MAX_WORDS // 2) + " " + "x" * 100 + " 研究"
    assert len(read(CHINESE, text)) == 1
    found = read(CHINESE, text, by_character=True)
    assert sorted(len("".join(s.words)) for s in found)[-2:] in ([n, 100] for n in range(50, 61))
    assert recovered(found) == text + "\n"


def test_an_endless_sentence_takes_bounded_memory():
    def peak(pieces):
        tracemalloc.start()
        deque(islice(DEFAULT.read(((n, "word " * 50) for n in count(1)), ""), pieces), maxlen=0)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(400) < 1.2 * peak(50)


@pytest.mark.parametrize("option", ["one_per_line", "pretokenised"])
def test_a_line_stays_whole(option, caplog):
    found = read(DEFAULT, "a " * (MAX_WORDS + 5) + "\nGo on", **{option: True})
    assert [*map(len, found)] == [MAX_WORDS + 5, 2]
    assert not caplog.messages
