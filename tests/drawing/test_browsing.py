"""Finding one's way in a page: hints, switches for layers, search and order."""

from dataclasses import replace

from parsegym import explain
from parsegym.data.sentence import Confidence, Edge, Sentence
from parsegym.drawing.hints import label_hints
from parsegym.drawing.history import trace
from tests.drawing.browser import drawn, each, texts
from tests.drawing.pictures import FRAMES, MARKUP, PLAYED

FULL = replace(
    PLAYED,
    lemmas=("dog", "chase", "_"),
    xpos=("NNS", "VBP", "NNS"),
    feats=("Number=Plur|Odd=Yes", "_", MARKUP[0]),
    moves=(),
)
CAFE = Sentence(("Café", "’s", "sold"), heads=(3, 3, 0), deprels=("nsubj:pass", "aux", "root"))


def shown(page):
    return " ".join(each(page, "article", "e.id"))


def test_pointing_explains_a_label_and_gives_a_words_features(visit):
    page = visit(FULL, size=(400, 700))

    def hint(selector):
        page.point(selector + " text")
        assert each(page, ".hint", "e.getBoundingClientRect().right <= innerWidth") == [True]
        return texts(page, ".hint")[0].replace("\u2068", "").replace("\u2069", "").splitlines()

    assert hint('.pg-sem[data-word="3"]') == ["2 chase → 3 cats", f"ARG2 – {explain('ARG2', 'dm')}"]
    assert hint(".pg-tag") == ["NOUN – common noun: the [house]"]
    tag = "NNS – plural noun: two [houses]"
    assert hint(".pg-word") == [tag, "Number=Plur – plural: [houses]", "Odd=Yes"]
    assert hint('.pg-word[data-word="3"]') == [tag, MARKUP[0]]
    page.point("h1")
    assert texts(page, ".hint") == []


def test_a_label_is_explained_in_the_scheme_of_its_layer():
    def lines(*labels):
        edges = tuple(Edge(3, word, label) for word, label in enumerate(labels, 1))
        hints = label_hints(trace(Sentence(("a", "b", "c"), edges=edges)).marks)
        return next(own for mark, own in hints.items() if mark.label == "compound")

    assert lines("compound", "ARG1") == [f"compound – {explain('compound', 'dm')}"]
    assert lines("compound", "nsubj") == [f"compound – {explain('compound', 'ud')}"]
    assert lines("compound", "agent") == []


def test_a_layer_that_is_switched_off_gives_up_its_room(visit):
    page = visit(FULL)
    everything = FRAMES[5] | {"lemma 0>1 dog", "lemma 0>2 chase"}
    assert drawn(page) == everything
    assert texts(page, "label") == ["propositions", "syntax", "lemmas", "tags", "semantics"]
    left, heights = everything, each(page, "svg", "e.clientHeight")
    for layer in ("lemma", "syn", "tag", "sem"):
        page.click(f"[name={layer}]")
        page.paint()
        left = {mark for mark in left if not mark.startswith(layer)}
        assert drawn(page) == left
        heights += each(page, "svg", "e.clientHeight")
        assert heights[-1] < heights[-2]
    page.click("[name=syn]")
    page.paint()
    assert drawn(page) == {mark for mark in everything if mark.startswith("syn")}


def test_search_finds_parts_of_words_lemmas_and_whole_labels(visit):
    page = visit(PLAYED, replace(CAFE, lemmas=("café", "be", "sell")))
    for query, cards in {
        "DOG": "s1",
        "cafe 's": "s2",
        "sell": "s2",
        "nsubj": "s1 s2",
        "nsubj:pass": "s2",
        "subj": "",
        "amod": "",  # only the replay has it
        "cats sold": "",
        "(.*": "",
        " ": "s1 s2",
        "cat ARG1": "s1",
    }.items():
        page.type("[name=query]", query)
        assert shown(page) == cards, query
    assert sorted(texts(page, ".found text")) == ["ARG1", "cats"]
    assert texts(page, ".count") == ["1 of 2 sentences"]
    page.press("Home")  # which moves the cursor, and no replay
    page.press("ArrowLeft")
    assert drawn(page) == FRAMES[5]


def test_sentences_are_sorted_by_their_lowest_confidence(visit):
    def sure(*arcs):
        return replace(CAFE, confidence=Confidence(arcs=arcs))

    page = visit(sure(0.7, 0.7, 0.7), CAFE, sure(1, 0.2, 1), sure(0.9, 1, 1))
    assert texts(page, "data") == ["lowest 70%", "lowest 20%", "lowest 90%"]
    for option, cards in {1: "s3 s1 s4 s2", 2: "s4 s1 s3 s2", 0: "s1 s2 s3 s4"}.items():
        page.run(
            f"document.forms[0].order.selectedIndex = {option};"
            "document.forms[0].order.dispatchEvent(new Event('input', {bubbles: true}))"
        )
        assert shown(page) == cards
    assert texts(visit(CAFE), "select") == []
