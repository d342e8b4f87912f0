from dataclasses import replace

import pytest

from parsegym.data.characters import IN_WORD, to_characters
from parsegym.data.formats import ptb
from parsegym.data.sentence import Bracket, Sentence
from parsegym.scoring import score


def trees(*lines):
    return list(ptb.read_sentences(enumerate(lines, 1), "a.ptb"))


@pytest.mark.parametrize(
    ("gold", "system", "right", "found", "wanted"),
    [
        # Neither the wrapper nor preterminals count.
        ("(ROOT (S (NP (N a)) (V b)))", "(TOP (S (X a) (VP (X b))))", 1, 2, 2),
        ("(S (NP-SBJ (N a)) (VP=x (V b)))", "(S-TPC (NP (N a)) (VP-PRD (V b)))", 3, 3, 3),
        ("(VP (V a) (PRT (R b)))", "(VP (V a) (ADVP-DIR (R b)))", 2, 2, 2),
        # A repeated bracket matches as often as the other side has it.
        ("(NP (NP (N a)))", "(NP (NP (NP (N a))))", 2, 3, 2),
        ("(NP (NP (N a)))", "(NP (N a))", 1, 1, 2),
        # Where punctuation hangs does not matter, and a bracket over nothing else goes.
        ("(S (NP (N a) (, ,)) (V b) (. .))", "(S (NP (N a)) (X (, ,)) (V b) (. .))", 2, 2, 2),
        ("(S (`` x) (NP (N a)) ('' y) (: z))", "(S (NP (`` x) (N a) ('' y) (: z)))", 2, 2, 2),
        # Only gold says what punctuation is.
        ("(S (NP (N a)) (, b))", "(S (NP (N a) (N b)))", 2, 2, 2),
        ("(S (NP (N a)) (N b))", "(S (NP (N a) (, b)))", 1, 2, 2),
        ("(S (NP (N a)) (-RRB- b))", "(S (NP (N a) (-RRB- b)))", 1, 2, 2),
        ("(S (NP (N a)) (PU b))", "(S (NP (N a) (PU b)))", 1, 2, 2),
        ("(S (NP (-NONE- *)) (VP (V a)))", "(S (TOP (VP (V a))))", 2, 2, 2),
    ],
)
def test_evalb_on_paper(gold, system, right, found, wanted):
    scores = score(trees(gold), trees(system))
    expected = [100 * right / found, 100 * right / wanted, 200 * right / (found + wanted)]
    assert [scores[f"bracket_{name}"] for name in "prf"] == pytest.approx(expected)


def test_brackets_are_pooled_over_the_gold_sentences_that_have_them():
    [tree] = trees("(S (NP (N a)) (V b))")
    bare = replace(tree, brackets=None)
    scores = score([tree, tree, bare], [tree, bare, tree])
    assert (scores["bracket_p"], scores["bracket_r"]) == (100, 50)
    assert "bracket_f" not in score([tree], [bare]) | score([bare], [tree])


WORDS = Sentence(
    ("ab", "cd"),
    xpos=("N", "V"),
    heads=(2, 0),
    deprels=("agent", "root"),
    brackets=(Bracket(0, 2, "S"), Bracket(0, 1, "NP")),
)
GOLD = to_characters(WORDS)
SPLIT = replace(GOLD, deprels=("agent", "agent", IN_WORD, "root"))


def test_word_scores_rest_on_the_sentences_segmented_rightly():
    wrong = replace(WORDS, xpos=("V", "V"), deprels=("goal", "root"), brackets=WORDS.brackets[:1])
    scores = score([GOLD] * 4, [GOLD, to_characters(wrong), SPLIT, Sentence(GOLD.words)])
    assert scores["las"] == 100 * (4 + 3 + 3) / 16
    expected = {"tag_acc": 75, "uas": 100, "las": 75, "lcm": 50, "bracket_p": 100, "bracket_r": 75}
    assert {key: scores[f"word_{key}"] for key in expected} == expected
    assert scores["segmented"] == 50


def test_the_keys_stay_when_nothing_is_segmented_rightly():
    scores = score([GOLD], [SPLIT])
    assert scores.keys() == score([GOLD], [GOLD]).keys()
    assert scores["segmented"] == scores["word_uas"] == 0


def test_word_scores_need_characters_and_a_segmentation():
    assert "segmented" not in score([WORDS], [WORDS])
    assert score([GOLD], [Sentence(GOLD.words, xpos=GOLD.xpos)]) == {
        "tag_acc": 100,
        "xpos_acc": 100,
    }
