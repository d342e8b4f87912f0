"""The page lists each sentence's propositions."""

from dataclasses import replace

import pytest

from parsegym import Sentence, explain
from parsegym.data.sentence import Confidence
from parsegym.drawing import format_page
from tests.drawing.browser import texts
from tests.drawing.pictures import MARKUP, PLAYED

REPORTED = Sentence(
    ("Ann", "said", "old", "dogs", "do", "not", "bark"),
    upos=("PROPN", "VERB", "ADJ", "NOUN", "AUX", "PART", "VERB"),
    heads=(2, 0, 4, 7, 7, 7, 2),
    deprels=("nsubj", "root", "amod", "nsubj", "aux", "advmod", "ccomp"),
    lemmas=("Ann", "say", "old", "dog", "do", "not", "bark"),
    text="Ann said old\ndogs do not bark",
    offsets=((0, 3), (4, 8), (9, 12), (13, 17), (18, 20), (21, 24), (25, 29)),
)


def test_a_proposition_has_its_roles_and_remarks_and_points_to_its_words(visit):
    page = visit(REPORTED)
    assert texts(page, "h2") == ["Ann said old dogs do not bark"]
    assert texts(page, "ol li") == [
        "Ann\xa0ARG1 said old dogs do not bark\xa0ARG2",
        "old dogs\xa0ARG1 do not bark negated not given as a fact: Ann said …",
    ]
    page.point("ol li:last-child span")
    assert texts(page, ".pg-word:not(.aside)") == ["old", "dogs"]
    assert texts(page, ".hint") == [f"ARG1 – {explain('ARG1', 'role')}"]
    page.click("[name=proposition]")
    assert texts(page, "ol") == []


def test_markup_stays_text_and_a_doubt_is_shown(visit):
    doubtful = Confidence(tags=(1, 1, 1), arcs=(0.5, 1, 1), edges=(0.5, 1, 1))
    page = visit(replace(PLAYED, words=MARKUP[:3], lemmas=MARKUP[1:4], confidence=doubtful))
    assert texts(page, "ol :is(bdi, b)") == [*MARKUP[:3]]
    assert len(texts(page, "ol .note")) == 1
    assert page.run("[document.scripts.length, document.images.length]") == [1, 0]


@pytest.mark.parametrize(
    "changes", [{"deprels": ("sb-hd", "root", "hd-cmp")}, {"upos": None}, {"heads": (3, 1, 2)}]
)
def test_a_parse_that_has_no_propositions_is_still_drawn(changes):
    page = "".join(format_page([replace(PLAYED, **changes)]))
    assert ">chase</text>" in page
    assert "<ol" not in page
