import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parsegym import InputError
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.sentence import Bracket, Edge, Move, Sentence
from parsegym.drawing import format_page
from parsegym.drawing.history import trace
from parsegym.drawing.layout import LABEL_HEIGHT, lay_out
from tests.drawing.pictures import FRAMES, HOSTILE, MARKUP, PLAYED

LABELS = st.sampled_from(["a", "WWW", "nmod:according_to", "語法"])


def shown(figure, frame):
    return [shape for shape in figure.shapes if shape.mark.first <= frame <= shape.mark.last]


def names(shapes):
    marks = [(shape.mark, shape.text) for shape in shapes if shape.mark.layer != "word"]
    return {f"{mark.layer} {mark.head}>{mark.word} {text}" for mark, text in marks}


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


@st.composite
def episodes(draw):
    """Anything at all: cycles, loops, crossings, missing heads and changes of mind."""
    length = draw(st.integers(1, 8))
    word, head = st.integers(1, length), st.integers(0, length)
    arcs = st.builds(Move, st.integers(0, 3), st.sampled_from(["syn", "sem"]), word, head, LABELS)
    spans = draw(st.lists(st.tuples(word, word).map(sorted), max_size=4))

    def column(cells):
        return draw(st.tuples(*[cells] * length))

    return Sentence(
        words=column(LABELS),
        upos=column(LABELS | st.just("_")),
        heads=column(st.integers(-1, length)),
        deprels=column(LABELS),
        edges=tuple(draw(st.lists(st.builds(Edge, head, word, LABELS), max_size=12))),
        brackets=tuple(Bracket(first - 1, last, draw(LABELS)) for first, last in spans),
        moves=tuple(draw(st.lists(arcs, max_size=12))),
    )


def test_frames_are_those_worked_out_on_paper():
    history = trace(PLAYED)
    assert (history.steps, history.last) == (4, 5)
    assert [names(shown(lay_out(history), frame)) for frame in range(6)] == FRAMES


def test_only_a_difference_makes_a_repair_frame():
    sentence = Sentence(("Go",), upos=("VERB",), xpos=("VB",), moves=(Move(0, "tag", 1, 0, "VB"),))
    assert trace(sentence).last == 1
    assert trace(replace(sentence, xpos=None)).last == 2
    assert trace(replace(sentence, moves=())).last == 0


def test_moves_are_no_part_of_a_sentences_value():
    assert replace(PLAYED, moves=()) == PLAYED
    assert "Move" not in repr(PLAYED)


@given(episodes())
def test_in_every_frame_labels_are_apart_and_arcs_join_their_words(sentence):
    history = trace(sentence)
    figure = lay_out(history)
    xs = [shape.centre[0] for shape in figure.shapes if shape.mark.layer == "word"]
    for frame in range(history.last + 1):
        for one, other in combinations(shown(figure, frame), 2):
            dx, dy = (abs(a - b) for a, b in zip(one.centre, other.centre, strict=True))
            assert dx >= (one.width + other.width) / 2 or dy >= LABEL_HEIGHT
    for shape in figure.shapes:
        (x, y), mark = shape.centre, shape.mark
        assert shape.width / 2 <= x <= figure.width - shape.width / 2
        assert figure.top <= y - LABEL_HEIGHT / 2 < y + LABEL_HEIGHT / 2 <= figure.bottom
        assert (y < 0) == (mark.layer == "syn")
        if shape.arrow:
            tail, tip = shape.line[0][1][0][0], shape.arrow[0][0]
            # An end may fan out towards a narrow neighbour, but never reaches it.
            for end, word in ((tail, mark.head or mark.word), (tip, mark.word)):
                assert [0, *xs][word - 1] < end < [*xs, figure.width][word]


def test_a_projective_tree_is_drawn_without_crossings():
    checked = 0
    for sentence in sample_corpus("dev")[:60]:
        spans = [sorted(pair) for pair in enumerate(sentence.heads, 1)]
        if any(a < c < b < d for a, b in spans for c, d in spans):
            continue
        arcs = [s for s in lay_out(trace(sentence)).shapes if s.mark.layer == "syn"]
        boxes = [(*sorted([s.line[0][1][0][0], s.arrow[0][0]]), -s.centre[1]) for s in arcs]
        for (left, right, _), (*legs, _) in combinations(sorted(boxes, key=lambda b: b[2]), 2):
            assert not any(left <= leg <= right for leg in legs)
        checked += 1
    assert checked > 30


def test_a_label_steps_aside_for_a_line_that_crosses_it():
    edges = Edge(1, 3, "x"), Edge(2, 5, "y")
    shapes = {s.text: s for s in lay_out(trace(Sentence(("mmmm",) * 5, edges=edges))).shapes}
    assert abs(shapes["x"].centre[0] - shapes["y"].line[0][1][0][0]) > shapes["x"].width / 2


def test_constituents_lie_under_their_children():
    brackets = Bracket(0, 3, "S"), Bracket(0, 1, "NP"), Bracket(1, 3, "XP"), Bracket(1, 3, "VP")
    ys = {s.text: s.centre[1] for s in lay_out(trace(replace(PLAYED, brackets=brackets))).shapes}
    assert ys["ARG1"] < ys["NP"] == ys["VP"] < ys["XP"] < ys["S"]


def test_right_to_left_scripts_start_on_the_right():
    for words, rising in [(("שלום", "עולם", "a"), False), (("hello", "world", "ש"), True)]:
        xs = [shape.centre[0] for shape in lay_out(trace(Sentence(words))).shapes]
        assert xs == sorted(xs, reverse=not rising)


@pytest.mark.parametrize(
    ("layers", "labels"),
    [
        ({}, []),
        ({"xpos": ("_", "VB")}, ["VB"]),
        ({"heads": (-1, 1), "deprels": ("_", "dep")}, ["dep"]),
        ({"heads": (2, 1)}, ["_", "_"]),
        ({"edges": (Edge(0, 1, "root"), Edge(1, 2, "p"), Edge(1, 2, "q"))}, ["p|q", "top"]),
        ({"brackets": (Bracket(0, 2, "S"),)}, ["S"]),
    ],
)
def test_any_layer_alone_and_unfinished(layers, labels):
    assert sorted(texts(Sentence(("a", "b"), **layers)._repr_svg_())) == sorted(["a", "b", *labels])


def test_a_head_outside_the_sentence_is_refused():
    with pytest.raises(InputError, match="outside the 3 words"):
        replace(PLAYED, heads=(2, 0, 4))._repr_svg_()


def test_a_notebook_gets_the_finished_parse_with_nothing_that_could_leak():
    assert PLAYED._repr_svg_() == replace(PLAYED, moves=())._repr_svg_()
    for markup in (HOSTILE._repr_svg_(), HOSTILE._repr_html_()):
        assert sorted(texts(markup)) == sorted(MARKUP * 5)
        nodes = list(ElementTree.fromstring(markup).iter())
        tags = {node.tag.rpartition("}")[2] for node in nodes}
        assert tags <= {"div", "svg", "g", "rect", "path", "polygon", "text"}
        assert not any("id" in node.attrib for node in nodes)


def test_characters_that_xml_forbids_get_a_stand_in():
    assert texts(Sentence(("a\x00\x1b", "\ud800\uffff"))._repr_svg_()) == ["a␀␛", "\ufffd\ufffd"]


def test_the_page_is_written_as_sentences_arrive():
    sentences = iter([PLAYED, HOSTILE])
    assert any("chase" in piece for piece in format_page(sentences))
    assert next(sentences) is HOSTILE


def test_the_page_needs_neither_torch_nor_matplotlib():
    code = (
        "import sys, parsegym; from parsegym.drawing import format_page;"
        "list(format_page([parsegym.Sentence(('a',))]));"
        "sys.exit(bool({'torch', 'matplotlib'} & {*sys.modules}))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
