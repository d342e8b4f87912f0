"""Every kind of drawing refuses a sentence that would take too long to lay out."""

from dataclasses import replace
from itertools import product

import pytest

import parsegym
from parsegym import Edge, InputError, Sentence
from parsegym.cli import main
from parsegym.data.sentence import Bracket, Move
from parsegym.drawing import draw_html, draw_svg, format_page
from parsegym.drawing.pixels import draw_pixels

BARE = Sentence(("w",) * 71, edges=())
DENSE = replace(BARE, edges=tuple(Edge(h, d, "a") for d, h in product(range(1, 72), repeat=2)))
MESSAGE = "it has 5,041 edges, and the limit is 5,000"


def draw_page(sentence):
    return "".join(format_page([sentence]))


@pytest.mark.parametrize(
    "draw", [draw_svg, draw_html, draw_page, lambda s: draw_pixels(s, "", (64, 64))]
)
def test_too_many_edges_or_brackets_are_refused(draw):
    with pytest.raises(InputError, match=MESSAGE):
        draw(DENSE)
    with pytest.raises(InputError, match="5,001 brackets"):
        draw(replace(BARE, brackets=(Bracket(0, 71, "S"),) * 5001))


def test_arcs_that_a_replay_takes_back_count_too():
    moves = tuple(Move(step, "syn", 1, 2 + step % 2, "a") for step in range(5001))
    with pytest.raises(InputError, match="5,001 arcs"):
        draw_page(replace(BARE, moves=moves))


def test_the_commands_name_the_line_and_leave_no_page(tmp_path, capfd):
    gold, system, page = (str(tmp_path / name) for name in ("a.json", "b.json", "page.html"))
    parsegym.write_corpus([BARE, DENSE], gold)
    parsegym.write_corpus([BARE, BARE], system)
    for command in (["convert", gold], ["score", gold, system]):
        assert main([*command, "-o", page]) == 2
        error = capfd.readouterr().err
        assert "a.json:2: " in error and MESSAGE in error
        assert not (tmp_path / "page.html").exists()
