"""Markup, headings, wrapped lines and colour codes, with the tokenisers of both shipped models."""

from functools import cache

import pytest

import parsegym
from parsegym.cli import main
from tests.text.test_everyday_text import CASES, case
from tests.text.toy_corpora import DEFAULT, split

load = cache(parsegym.load)
LONG = "The committee met on Monday to talk about the plan for the new"
RED, PLAIN = "\x1b[1;31m", "\x1b[0m"


@pytest.fixture(params=["en-dm", "en-ud"])
def parser(request):
    return load(request.param)


SENTENCES = [
    # Markup after a sentence's last mark
    ["**Save your work.** ", "Then restart."],
    ["*Is it saved?* ", "_It is!_ ", "__We go.__ ", "~~We stay.~~ ", "***We go.*** ", "Stop."],
    ['**_He said "go."_** ', "We went."],
    ["<b>Save it.</b> ", "<i>Then go.</i> ", "We wait."],
    ["[Read this.](docs/a.md) ", "Then go."],
    ["**See https://example.com/a.** ", "Then go."],
    ["It is free.* ", "Terms apply."],
    ["Save it. ", "**Then** restart. ", "`Now` go."],
    ["Press **Stop!** and wait."],
    # Headings
    ["We begin\n", "## 2. Setup\n", "install it\n", "# Use\n", "- run it"],
    ["Setup\n=====\n", "install it first\n---\n", "Run it."],
    ["== Setup ==\n", "Install it\n", "<h2>Use</h2>\n", "Run it."],
    ["**Setup**\n", "Run it."],
    ["Setup\n", "Install the tool first."],
    ["Getting started\n", f"{LONG}\nBoston office."],
    ["Sizes\n", "| a | b |\n", "| c | d |\n", "```sh\n", "make\n", "```\n", "Done."],
    ["The song was\n# 5 in the chart."],
    ["The dog saw\nMary in the park today."],
    ["We like\n**Boston**\nin the spring."],
    ["We follow\n#news today."],
    # Dashes at the margin
    ["He met the mayor\n- John Smith - and left."],
    [f"{LONG}\n- I think - office.\n", "It failed."],
    ["> The plan was costly\n> - far too costly."],
    ["It came to 2\n+ 3 in all."],
    ["Buy\n", "- rye\n", "- oats"],
    ["> Buy\n> ", "- rye\n> ", "- oats"],
    ["Buy\n", "- rye and\n  barley\n", "- oats"],
    ["Buy this:\n", "- rye"],
    ["Notes\n", "- Call the bank"],
]


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_sentence_ends(parser, line_break):
    for sentences in SENTENCES:
        sentences = [sentence.replace("\n", line_break) for sentence in sentences]
        found = [sentence.text for sentence in parser("".join(sentences))]
        assert found == [
            sentence.removeprefix("> ").removesuffix("\n> ").strip() for sentence in sentences
        ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("markdown", ["** Save your work . **", "Then restart ."]),
        ("heading", ["# Setup", "Install the tool first ."]),
        ("dash-wrap", ["The plan was costly - far too costly - and failed ."]),
        ("hyphen-wrap", ["The government raised taxes ."]),
    ],
)
def test_the_cases(parser, name, expected):
    assert [" ".join(sentence.words) for sentence in parser(case(name))] == expected


@pytest.mark.parametrize("gap", ["\n", "\r\n", " \n  ", f"{PLAIN}\n{RED}"])
def test_a_broken_word_is_one_word_with_the_place_of_both_halves(parser, gap):
    text = f"The govern-{gap}ment raised taxes. We paid."
    first, second = parser(text)
    assert first.lemmas[1] == "government"
    typed = ["The", f"govern-{gap}ment", "raised", "taxes", "."]
    assert [text[start:end] for start, end in first.offsets] == typed
    assert second.text == "We paid."
    assert [sentence.origin.line for sentence in DEFAULT.split(text, "text", False)] == [1, 2]


@pytest.mark.parametrize(
    ("wrapped", "unwrapped"),
    [
        ("a well-\nknown cook", "a well-known cook"),
        ("the GOVERN-\nMENT", "the GOVERNMENT"),
        ("a zorb\xad\nlike cat", "a zorblike cat"),
        ("the paleo‐\nbotanist's inter-\nest", "the paleobotanist's interest"),
        ("> the govern-\n> ment", "the government"),
        ("an anti-\nAmerican mood in 1990-\n1995", "an anti-American mood in 1990-1995"),
        ("at https://example.com/some-\nthing now", "at https://example.com/some-thing now"),
        ("the first-\nand second-class seats", "the first- and second-class seats"),
        ("we waited --\nand left", "we waited -- and left"),
        ("the govern-\n\nment", "the govern- \n\n ment"),
    ],
)
def test_a_wrapped_line_reads_as_if_it_were_not(parser, wrapped, unwrapped):
    assert [s.words for s in parser(wrapped)] == [s.words for s in parser(unwrapped)]


def test_given_lines_are_never_joined():
    assert split(DEFAULT, "govern-\nment", pretokenised=True) == "govern- | ment"
    assert split(DEFAULT, "govern-\nment", one_per_line=True) == "govern - | ment"


@pytest.mark.parametrize(
    ("on", "off"),
    [
        (RED, PLAIN),
        ("\x1b[38:2::255:0:0m\x1b[K", "\x1b(B\x1b[m"),
        ("\x1b]8;;https://example.com/?a=b\x1b\\", "\x1b]8;;\x07"),
    ],
)
def test_escape_sequences_are_no_words(parser, on, off):
    template = "{0}# Log{1}\r\n{0}It failed.{1} The {0}re{1}port is {0}here{1}\n{1}\nDone"
    text = template.format(on, off)
    coloured, plain = parser(text), parser(template.format("", ""))
    assert len(plain) == 4
    assert [(s.words, s.heads, s.misc) for s in coloured] == [
        (s.words, s.heads, s.misc) for s in plain
    ]
    typed = [text[start:end] for start, end in coloured[2].offsets]
    assert typed == ["The", f"re{off}port", "is", "here"]


@pytest.mark.parametrize("kind", ["auto", "lines", "tokens"])
def test_colour_in_a_file(kind, tmp_path, capfd):
    (tmp_path / "log").write_text(f"{RED}It{PLAIN} failed {PLAIN}\n")
    assert main(["parse", "en-ud", str(tmp_path / "log"), "--input-format", kind]) == 0
    rows = [line.split("\t") for line in capfd.readouterr().out.splitlines() if "\t" in line]
    assert [row[1] for row in rows] == ["It", "failed"]


def test_a_broken_word_in_a_file(capfd):
    assert main(["parse", str(CASES / "hyphen-wrap.txt")]) == 0
    assert "\n2\tgovernment\tgovernment\t" in capfd.readouterr().out
