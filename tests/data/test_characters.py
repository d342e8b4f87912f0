from dataclasses import replace
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsegym.data.characters import IN_WORD, is_by_character, to_characters, to_words
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.formats import read_corpus
from parsegym.data.limits import MAX_WORDS
from parsegym.data.sentence import Bracket, Edge, Origin, Sentence
from parsegym.errors import InputError
from parsegym.writing import write_corpus


def spans(*triples):
    return tuple(Bracket(*triple) for triple in triples)


WORDS = Sentence(
    ("小貓", "吃", "三文魚"),
    xpos=("N", "V", "N"),
    heads=(2, 0, 2),
    deprels=("agent", "root", "goal"),
    edges=(Edge(2, 1, "ARG1"), Edge(0, 2, "root"), Edge(2, 3, "ARG2")),
    brackets=spans((0, 3, "S"), (0, 1, "NP"), (1, 3, "VP"), (2, 3, "NP")),
    lemmas=("貓", "吃", "魚"),
    idle_predicates=(3,),
)
CHARACTERS = Sentence(
    tuple("小貓吃三文魚"),
    xpos=tuple("NNVNNN"),
    heads=(2, 3, 0, 6, 6, 3),
    deprels=(IN_WORD, "agent", "root", IN_WORD, IN_WORD, "goal"),
    edges=(Edge(3, 2, "ARG1"), Edge(0, 3, "root"), Edge(3, 6, "ARG2")),
    brackets=spans(
        *[(0, 6, "S"), (0, 2, "NP"), (0, 2, "N")],
        *[(2, 6, "VP"), (2, 3, "V"), (3, 6, "NP"), (3, 6, "N")],
    ),
    lemmas=tuple("_貓吃__魚"),
    idle_predicates=(6,),
)


def test_a_worked_example():
    assert to_characters(WORDS) == CHARACTERS
    assert to_words(CHARACTERS) == WORDS


def test_a_head_that_is_not_known_stays_so():
    words = replace(WORDS, heads=(-1, 0, 2), deprels=("_", "root", "goal"))
    assert to_characters(words).heads == (2, -1, 0, 6, 6, 3)
    assert to_words(to_characters(words)) == words


def columns(length, *values):
    return st.tuples(*[st.sampled_from(values)] * length)


@st.composite
def trees(draw, length):
    order = draw(st.permutations(range(1, length + 1)))
    heads = {word: draw(st.sampled_from(order[:i] or [0])) for i, word in enumerate(order)}
    return tuple(heads[word] for word in sorted(heads))


@st.composite
def nested(draw, start, end):
    brackets = [Bracket(start, end, x) for x in draw(st.lists(st.sampled_from("AB"), max_size=2))]
    if end - start > 1 and draw(st.integers(0, 4)):
        middle = draw(st.integers(start + 1, end - 1))
        brackets += draw(nested(start, middle)) + draw(nested(middle, end))
    return tuple(brackets)


@st.composite
def sentences(draw, tokens, labels):
    words = tuple(draw(st.lists(tokens, min_size=1, max_size=7)))
    length = len(words)
    pairs = st.tuples(st.integers(1, length), st.integers(0, length), st.sampled_from("pq"))
    column = st.none() | columns(length, "A", "B", "_")
    return Sentence(
        words,
        heads=draw(trees(length)),
        deprels=draw(columns(length, *labels)),
        edges=tuple(Edge(head, word, x) for word, head, x in sorted(draw(st.sets(pairs)))),
        brackets=draw(nested(0, length)),
        idle_predicates=tuple(sorted(draw(st.sets(st.integers(1, length))))),
        **{name: draw(column) for name in ("upos", "xpos", "lemmas", "feats", "misc", "frames")},
    )


@given(sentences(st.text("a字 _(", min_size=1, max_size=3), "xy"))
def test_the_conversion_inverts_with_either_layer_or_both(sentence):
    for lacking in ({}, {"heads": None, "deprels": None}, {"brackets": None, "edges": None}):
        words = replace(sentence, **lacking)
        assert to_words(to_characters(words)) == words
    assert is_by_character([to_characters(sentence)])


def obeys_heads(bracket, heads):
    inside = heads[bracket.start : bracket.end]
    return sum(not bracket.start < head <= bracket.end for head in inside) == 1


@settings(max_examples=200)
@given(sentences(st.sampled_from("abc"), (IN_WORD, IN_WORD, IN_WORD, "x")))
def test_any_output_becomes_a_well_formed_parse(output):
    brackets = tuple(bracket for bracket in output.brackets if obeys_heads(bracket, output.heads))
    parse = to_words(replace(output, brackets=brackets))
    assert "".join(parse.words) == "".join(output.words)
    if output.xpos:
        assert parse.xpos == tuple(
            output.xpos[end - 1] for end in accumulate(map(len, parse.words))
        )
    assert parse.heads.count(0) == 1 and IN_WORD not in parse.deprels
    ancestors = parse.heads
    for _ in parse.words:
        ancestors = [word and parse.heads[word - 1] for word in ancestors]
    assert not any(ancestors)
    for index, first in enumerate(parse.brackets):
        assert 0 <= first.start < first.end <= len(parse) and obeys_heads(first, parse.heads)
        for later in parse.brackets[index + 1 :]:
            assert later.start >= first.end or first.start <= later.start < later.end <= first.end
    assert len({*parse.edges}) == len(parse.edges)
    assert all(head <= len(parse) and 0 < word <= len(parse) for head, word, _ in parse.edges)


def test_arcs_decide_where_the_layers_disagree():
    output = Sentence(
        tuple("abcdef"),
        xpos=tuple("ABCDEF"),
        # A chain makes a word of abc. The arc from e to f makes one too, but that to d points left.
        heads=(2, 3, 0, 3, 6, 1),
        deprels=(IN_WORD, IN_WORD, "root", IN_WORD, IN_WORD, "x"),
        edges=(Edge(2, 1, "inside"), Edge(1, 5, "p"), Edge(3, 6, "p")),
        brackets=spans((0, 6, "S"), (1, 4, "cuts"), (4, 6, "NP"), (4, 5, "E"), (5, 6, "F")),
    )
    assert to_words(output) == Sentence(
        ("abc", "d", "ef"),
        xpos=tuple("CDF"),
        heads=(0, 1, 1),
        deprels=("root", "_", "x"),
        edges=(Edge(1, 3, "p"),),
        brackets=spans((0, 3, "S"), (2, 3, "NP")),
    )


def test_without_a_tree_a_character_outside_word_brackets_is_a_word():
    parse = to_words(Sentence(tuple("abcd"), brackets=spans((0, 4, "S"), (1, 3, "N"))))
    assert parse == Sentence(("a", "bc", "d"), brackets=spans((0, 3, "S")))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"heads": None, "deprels": None, "brackets": None}, "no tree or brackets"),
        ({"deprels": ("agent", "root", IN_WORD)}, "reserved label"),
        ({"extra_rows": ((0, "1-2\t小貓吃"),)}, "multiword tokens"),
        ({"words": ("小貓", "", "魚")}, "empty word"),
        ({"words": ("貓" * MAX_WORDS, "吃", "魚")}, "would have over"),
    ],
)
def test_what_cannot_invert_is_refused(change, cause):
    with pytest.raises(InputError, match=f"a.conllu:7: .*{cause}"):
        to_characters(replace(WORDS, **change, origin=Origin("a.conllu", 7)))


def test_bare_characters_have_no_words():
    with pytest.raises(InputError, match="no tree or brackets"):
        to_words(Sentence(tuple("abc")))


def test_telling_a_corpus_by_character():
    short = replace(WORDS, words=tuple("貓吃魚"))
    assert is_by_character([replace(CHARACTERS, brackets=None)])
    assert is_by_character([replace(CHARACTERS, heads=None, deprels=None)])
    assert is_by_character([to_characters(short)])
    for corpus in ([], [WORDS], [short], [CHARACTERS, WORDS], [Sentence(tuple("abc"))]):
        assert not is_by_character(corpus)


@pytest.mark.parametrize("name", ["a.conllu", "a.ptb"])
def test_awkward_characters_survive_a_file(tmp_path, name):
    words = ("10 000", "(#_)", "e\u0301\u3000\u00a0")
    write_corpus([replace(WORDS, words=words, xpos=("NN-1", "-LRB-", "#"))], tmp_path / name)
    [sentence] = read_corpus(tmp_path / name)
    write_corpus([to_characters(sentence)], tmp_path / name)
    read = read_corpus(tmp_path / name)
    assert is_by_character(read) and to_words(read[0]) == sentence


def test_the_sample_inverts():
    for sentence in sample_corpus("dev"):
        assert to_words(to_characters(sentence)) == sentence


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_sinica_inverts(data_dir, split):
    for words in read_corpus([data_dir / f"sinica/{split}.{x}.gz" for x in ("conllu", "ptb")]):
        assert to_words(to_characters(words)) == words
