"""The page as a reader meets it, in headless Chromium."""

from dataclasses import replace

import pytest

from parsegym import explain, write_corpus
from parsegym.cli import main
from parsegym.data.sentence import Confidence, Sentence
from parsegym.drawing import format_page
from tests.drawing.browser import drawn, each
from tests.drawing.pictures import FRAMES, HOSTILE, MARKUP, PLAYED
from tests.scoring.test_analysis import GOLD, SYSTEM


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
    page.click("nav input", across=0.4)
    assert drawn(page) == FRAMES[2]
    paint = "getComputedStyle(e).fill"
    assert each(page, "g.new.pg-sem text", paint) == ["rgb(255, 255, 255)"] * 2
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
    assert each(page, "nav, .keys", "1") == []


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
    assert sorted(each(page, "g:not(.pg-number) text", "e.textContent")) == sorted(MARKUP * 5)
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


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_colours_follow_the_readers_scheme(visit, scheme):
    page = visit(PLAYED, scheme=scheme)
    light = "Math.max(...getComputedStyle(e).fill.match(/\\d+/g)) > 128"
    paper = light.replace("fill", "backgroundColor")
    assert each(page, "article", paper) == [scheme == "light"]
    assert each(page, ".pg-word text", light) == [scheme == "dark"] * 3


def test_doubts_are_shown(visit):
    confidence = Confidence((0.9, 0.4, 1, 1), (1, 1, 0.615, 1), (1, 1, 0.99))
    page = visit(replace(GOLD, confidence=confidence))
    assert each(page, ".doubtful text", "e.textContent") == ["advmod 62%", "VERB 40%"]
    assert each(page, "g.pg-tag", "e.dataset.hint")[0].endswith("\n90.0% sure")
    assert each(page, "header .note", "e.textContent") == ["check first: 2 bark, 3 loudly"]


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
    hints = each(page, "#s3 .pg-tag.wrong", "e.dataset.hint")
    assert hints == [f"NOUN – {explain('NOUN')}\nVERB – {explain('VERB')}"]
    assert each(page, "#s2 td", "e.textContent") == [f"1 {hostile}", "lemma", "<b>", hostile]
    assert page.run("document.querySelectorAll('img, b').length") == 0
    page.type("[name=query]", "advmod")
    assert each(page, "article", "e.id") == ["s3"]
    assert main([*command, "--worst", "1"]) == 0
    assert each(visit(written=True), "article", "e.id") == ["s3"]
