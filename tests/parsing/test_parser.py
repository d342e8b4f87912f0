from collections import Counter
from dataclasses import replace

import pytest
from udtools import udeval

import parsegym
from parsegym import InputError, Parser, Sentence
from parsegym.data.corpora.sample import sample_corpus
from tests.agents.models import ACTION_MODES, tiny
from tests.decoding.test_repair import has_cycle, naive_is_tree


@pytest.fixture(scope="module")
def parser(trained):
    return parsegym.load(trained / "pretrain")


def test_a_sentence_parses_alike_alone_and_in_a_padded_batch(parser):
    words = [sentence.words for sentence in sample_corpus("test")[:40]]
    together = parser(words)
    assert [sentence.words for sentence in together] == words
    assert together == [parser([sentence])[0] for sentence in words]
    assert len({sentence.heads for sentence in together}) > 20


def test_gold_in_the_input_is_neither_used_nor_passed_on(parser):
    gold = sample_corpus("test")[:20]
    for given, bare in zip(parser(gold), parser(s.words for s in gold), strict=True):
        assert replace(given, id=None) == bare


@pytest.mark.parametrize(("name", "mode"), ACTION_MODES)
def test_even_an_untrained_model_gives_well_formed_parses(name, mode):
    sentences = sample_corpus("dev")[:30]
    for parsed in Parser(tiny(sentences, name)[0], mode)([*sentences, ["One"]]):
        assert naive_is_tree(parsed.heads)
        assert [label == "root" for label in parsed.deprels] == [h == 0 for h in parsed.heads]
        assert "_" not in parsed.upos
        parents = {w: [e.head for e in parsed.edges if e.dependent == w] for w in range(1, 30)}
        assert not has_cycle(parents)


def test_udtools_accepts_and_agrees_on_parses_of_ewt(parser, data_dir, tmp_path):
    gold = parsegym.read_corpus(data_dir / "ewt/en_ewt-ud-dev.conllu.gz")[:500]
    parsegym.write_corpus(gold, tmp_path / "gold.conllu")
    parsegym.write_corpus(parser(gold), tmp_path / "system.conllu")
    files = [udeval.load_conllu_file(str(tmp_path / f"{n}.conllu")) for n in ("gold", "system")]
    theirs = udeval.evaluate(*files)
    ours = parsegym.score(gold, parsegym.read_corpus(tmp_path / "system.conllu"))
    for our_name, their_name in {"tag_acc": "UPOS", "uas": "UAS", "las": "LAS"}.items():
        assert 0 < ours[our_name] == pytest.approx(100 * theirs[their_name].f1)


def test_no_sentences_give_no_parses(parser):
    assert parser([]) == []


@pytest.mark.parametrize("bad", [["Dogs", "bark"], [[]], [["a", ""]], [["a\tb"]], [Sentence(())]])
def test_anything_but_text_or_lists_of_words_is_refused(parser, bad):
    with pytest.raises(InputError, match="words"):
        parser(bad)


def test_the_action_mode_is_the_fastest_with_or_without_moves(trained):
    folder, words = trained / "pretrain", [s.words for s in sample_corpus("test")[:60]]
    parser = parsegym.load(folder)
    fast, slow = (parser(words, actions=mode) for mode in ("several", "one"))
    assert parser(words) == fast != slow == parsegym.load(folder, actions="one")(words)

    def most_actions(parses):
        return max(max(Counter((m.step, m.word) for m in s.moves).values()) for s in parses)

    replayed, stepwise = parser(words, moves=True), parser(words, moves=True, actions="one")
    assert (replayed, stepwise) == (fast, slow)
    assert most_actions(replayed) > 2 and most_actions(stepwise) == 1
    with pytest.raises(InputError, match="actions cannot be 'two'"):
        parser(words, actions="two")


@pytest.mark.parametrize(("name", "message"), [("paper", "takes 'one'"), ("joint", "no game")])
def test_a_pace_that_a_model_lacks_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        Parser(tiny(sample_corpus("dev")[:3], name)[0], "several")
