"""The page as a reader meets it, in headless Chromium."""

from dataclasses import replace
from itertools import combinations

import pytest

from parsegym import write_corpus
from parsegym.cli import main
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.sentence import Confidence, Sentence
from parsegym.drawing import format_page
from tests.drawing.browser import Browser, find_browser
from tests.drawing.pictures import FRAMES, HOSTILE, MARKUP, PLAYED
from tests.scoring.test_analysis import GOLD, SYSTEM

LONG = Sentence(("Donaudampfschiff", "變化", "WWW", "широкий", ",") * 9, heads=tuple(range(45)))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = find_browser()
    if not program:
        pytest.skip("there is no Chromium on PATH, and PARSEGYM_TEST_BROWSER names none")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and afterwards checks that it raised no complaint and fetched nothing."""
    path = tmp_path / "page.html"

    def visit(*sentences, written=False, **options):
        if not written:
            path.write_text("".join(format_page(sentences)), "utf-8")
        browser.open(path, **options)
        return browser

    yield visit
    assert browser.complaints() == []
    assert browser.requests() == [path.as_uri()]


def each(page, selector, expression):
    """The expression's value for each element ``e`` that takes up room on the page."""
    found = f"[...document.querySelectorAll('{selector}')]"
    return page.run(f"{found}.filter(e => e.getBoundingClientRect().width).map(e => {expression})")


def drawn(page, selector="#s1 g"):
    name = "`${e.classList[0].slice(3)} ${e.dataset.head}>${e.dataset.word} ${e.textContent}`"
    return set(each(page, selector + ":not(.pg-word)", name))


def status(page):
    return each(page, "output", "e.textContent.trim()")[0]


def test_buttons_step_through_the_episode(visit):
    page = visit(PLAYED, PLAYED)
    assert (drawn(page), status(page)) == (FRAMES[5], "Finished 4 steps, then repair")
    for frame in (4, 3, 2, 1, 0, 0):
        page.click("[name=previous]")
        assert drawn(page) == FRAMES[frame]
    assert drawn(page, "#s2 g") == FRAMES[5]
    reports = []
    for frame in range(1, 6):
        page.click("[name=next]")
        assert drawn(page) == FRAMES[frame]
        assert drawn(page, "g.new") == FRAMES[frame] - FRAMES[frame - 1]
        reports.append(status(page))
    assert reports[1] == "Step 2 of 4 +1 arc, +2 edges, 2 taken back"
    assert reports[4] == "Repair +1 tag, +1 arc, 1 taken back"
    page.click("[name=next]")
    assert (drawn(page), drawn(page, "g.new")) == (FRAMES[5], set())


def test_keys_and_the_slider(visit):
    page = visit(PLAYED)
    for key, frame in [("ArrowLeft", 4), ("Home", 0), ("ArrowRight", 1), ("End", 5)]:
        page.press(key)
        assert drawn(page) == FRAMES[frame]
    page.click("input", across=0.4)
    assert drawn(page) == FRAMES[2]
    paint = "getComputedStyle(e).fill"
    assert each(page, "g.new.pg-sem text", paint) == each(page, "svg > rect", paint) * 2
    page.press("ArrowRight")  # one step, although the slider would also take the key
    assert drawn(page) == FRAMES[3]


def test_playing_and_pausing(visit):
    page = visit(PLAYED)
    # The page's clock is replaced by one that ticks when the test says so.
    page.run(
        "var tick; setInterval = (f, _, card) => { tick = () => f(card); return 1 };"
        "clearInterval = () => { tick = null }"
    )
    page.click("[name=play]")
    for frame in range(3):
        assert drawn(page) == FRAMES[frame]
        page.run("tick()")
    page.click("[name=play]")
    assert (drawn(page), page.run("tick")) == (FRAMES[3], None)
    page.click("h2")
    page.press(" ")
    assert drawn(page) == FRAMES[4]
    page.run("tick(); tick()")
    assert (drawn(page), page.run("tick")) == (FRAMES[5], None)
    assert status(page).startswith("Finished")


@pytest.mark.parametrize(("moves", "scripts"), [(PLAYED.moves, False), ((), True)])
def test_without_scripts_or_moves_the_parse_is_finished(visit, moves, scripts):
    page = visit(replace(PLAYED, moves=moves), scripts=scripts)
    page.press("ArrowLeft")
    assert drawn(page) == FRAMES[5]
    assert each(page, "button, input, .keys", "1") == []


def test_pointing_at_a_word_leaves_its_arcs(visit):
    page = visit(PLAYED)
    page.point('.pg-word[data-word="3"]')
    assert drawn(page, "g:not(.aside, .pg-tag)") == {"syn 2>3 obj", "sem 2>3 ARG2"}
    page.point("h1")
    assert drawn(page, "g.aside") == set()


def test_markup_stays_text(visit):
    page = visit(HOSTILE, size=(3000, 900))
    page.click("summary")
    page.press("Home")
    page.press("End")
    assert sorted(each(page, "svg text", "e.textContent")) == sorted(MARKUP * 5)
    wanted = ["".join(MARKUP), " ".join(MARKUP), "\n".join(MARKUP)]
    assert each(page, "bdi, h2, pre", "e.textContent") == wanted
    assert each(page, "svg", "e.ariaLabel") == [" ".join(MARKUP)]
    found = "[document.title, document.scripts.length, document.images.length]"
    assert page.run(found) == ["parsegym", 1, 0]


def test_the_policy_would_stop_a_script_that_slipped_in(browser, tmp_path):
    text = "".join(format_page([PLAYED])).replace("<main>", "<main>" + MARKUP[0])
    (tmp_path / "page.html").write_text(text, "utf-8")
    browser.open(tmp_path / "page.html")
    assert browser.run("document.title") == "parsegym"
    assert "Content Security Policy" in str(browser.complaints())


def test_in_real_fonts_no_text_overlaps_or_leaves_its_picture(visit):
    sentences = [LONG, HOSTILE, *sorted(sample_corpus("dev"), key=len)[-3:]]
    page = visit(*sentences, size=(800, 3000))
    box = "(b => [b.left, b.top, b.right, b.bottom])(e.getBoundingClientRect())"
    for number, sentence in enumerate(sentences, 1):
        ((left, top, right, bottom),) = each(page, f"#s{number} svg", box)
        boxes = each(page, f"#s{number} text", box)
        assert len(boxes) > len(sentence)
        assert all(left <= a and top <= b and c <= right and d <= bottom for a, b, c, d in boxes)
        for a, b in combinations(boxes, 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_a_long_sentence_scrolls_and_the_page_does_not(visit):
    page = visit(LONG, size=(500, 800))
    page.press("ArrowRight", shift=True)
    assert each(page, "figure", "e.scrollLeft > 0 && e.scrollWidth > 2000") == [True]
    assert page.run("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colours_follow_the_readers_scheme(visit, scheme):
    page = visit(PLAYED, scheme=scheme)
    light = "Math.max(...getComputedStyle(e).fill.match(/\\d+/g)) > 128"
    assert each(page, "svg > rect", light) == [scheme == "light"]
    assert each(page, ".pg-word text", light) == [scheme == "dark"] * 3


def test_doubts_are_shown(visit):
    confidence = Confidence((0.9, 0.4, 1, 1), (1, 1, 0.615, 1), (1, 1, 0.99))
    page = visit(replace(GOLD, confidence=confidence))
    assert each(page, ".doubtful text", "e.textContent") == ["VERB 40%", "advmod 62%"]
    assert each(page, "g.pg-tag", "e.querySelector('title').textContent")[0] == "90.0% sure"
    assert each(page, ".note", "e.textContent") == ["check first: 2 bark, 3 loudly"]


def test_a_system_is_drawn_against_gold_with_the_worst_first(visit, tmp_path):
    hostile = "<img src=x onerror=alert(1)>"
    odd = Sentence((hostile, "</td>"), upos=("X", "X"), lemmas=(hostile, "a"), id=hostile)
    gold, system = [GOLD, odd, GOLD], [GOLD, replace(odd, lemmas=("<b>", "a")), SYSTEM]
    for name, sentences in {"gold": gold, "system": system}.items():
        write_corpus(sentences, tmp_path / name)
    command = [
        "score",
        str(tmp_path / "gold"),
        str(tmp_path / "system"),
        "-o",
        str(tmp_path / "page.html"),
    ]
    assert main(command) == 0
    page = visit(written=True)
    assert each(page, "article", "e.id") == ["s3", "s2"]
    assert "2 of 3 sentences differ" in each(page, ".summary", "e.textContent")[0]
    assert drawn(page, "#s3 g.wrong") == {
        *("tag 0>2 NOUN → VERB", "syn 2>3 nsubj → advmod", "syn 3>4 punct"),
        *("sem 2>1 ARG2 → ARG1", "sem 1>4 ARG2"),
    }
    assert drawn(page, "#s3 g.missed") == {"syn 2>4 punct", "sem 3>2 ARG1"}
    colours = (
        each(page, f"g.{kind}", "getComputedStyle(e).color")
        for kind in ("right", "wrong", "missed")
    )
    assert len({colour for own in colours for colour in own}) == 3
    assert each(page, "#s2 td", "e.textContent") == [f"1 {hostile}", "lemma", "<b>", hostile]
    assert page.run("document.querySelectorAll('img, b').length") == 0
    assert main([*command, "--worst", "1"]) == 0
    assert each(visit(written=True), "article", "e.id") == ["s3"]
