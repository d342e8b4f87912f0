import gzip
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.formats import ptb, read_corpus
from parsegym.data.limits import MAX_DEPTH
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.writing import format_corpus, write_corpus

TREE = "(S (NP (DT the) (NN dog)) (VP (VBZ barks)))"


def read(text):
    return list(ptb.read_sentences(enumerate(text.split("\n"), 1), "in"))


def rewrite(sentences):
    return "".join(format_corpus(sentences, "ptb"))


@pytest.mark.parametrize(
    "text",
    [
        TREE,
        f"( {TREE} )",
        f"({TREE})",
        f"(ROOT {TREE})",
        f"(S1 {TREE})",
        f"(VROOT {TREE})",
        f"( (TOP {TREE}))",
        f"(TOP\n{TREE}\n)",
        TREE.replace(" ", "\n  "),
        TREE.replace(" (", "("),
        TREE.replace(")", " )").replace("(", "( "),
        f"*x* notice *x*\n# comment (a\n<S ID=1>\n({TREE})\n</S>",
    ],
)
def test_layouts_and_roots(text):
    (sentence,) = read(text)
    assert (sentence.words, sentence.xpos) == (("the", "dog", "barks"), ("DT", "NN", "VBZ"))
    assert sentence.brackets == ((0, 3, "S"), (0, 2, "NP"), (2, 3, "VP"))
    assert rewrite([sentence]) == f"(TOP {TREE})\n"


def test_traces_and_indices_go_and_function_tags_stay():
    text = "((S (NP-SBJ-1 (NN it)) (VP=2 (VB tries) (S (NP-SBJ (NP (-NONE- *-1))) (VP (VB it))))))"
    assert rewrite(read(text)) == "(TOP (S (NP-SBJ (NN it)) (VP (VB tries) (S (VP (VB it))))))\n"


@pytest.mark.parametrize(
    "text", ["(TOP (S (VP (VP (VB go)))))\n", "(TOP (VB go))\n", "(TOP (A (B c)) (D (E f)))\n"]
)
def test_unary_chains_and_roots_without_a_constituent(text):
    assert rewrite(read(text)) == text


@pytest.mark.parametrize(
    ("spelling", "word"),
    [
        ("-LRB-", "("),
        ("-LCB-", "{"),
        ("t-LRB-est-RRB-", "t(est)"),
        ("t(est)", "t(est)"),
        ("(202)555-0100", "(202)555-0100"),
        ("(", "("),
        (")", ")"),
        ("10 000", "10 000"),
        ("10-SPC-000", "10 000"),
        ("#", "#"),
        ("\\(", "("),
        ("\\)", ")"),
        (":-\\)", ":-)"),
        ("t\\(es\\)t", "t(es)t"),
        ("\\", "\\"),
        (":\\", ":\\"),
    ],
)
def test_spellings_of_a_word(spelling, word):
    assert read(f"(S (X {spelling}) (Y {spelling}))")[0].words == (word, word)


def test_an_escaped_bracket_in_a_tree_of_many_lines():
    assert read("(S (-LRB- \\()\n(X \\)\n(-RRB- \\))\n(X a))")[0].words == ("(", "\\", ")", "a")


def test_each_bracket_is_written_as_it_was_read():
    text = "(TOP (S (X -LSB-) (X [) (X a-RCB-) (X }) (X -LRB-)))\n"
    (sentence,) = read(text)
    assert (sentence.words, rewrite([sentence])) == (("[", "[", "a}", "}", "("), text)
    assert rewrite(ptb.add_brackets([Sentence(sentence.words)], [sentence])) == text
    assert "(X a) (X b)" in rewrite([replace(sentence, words=tuple("abcde"))])


def test_brackets_in_any_order_are_written_as_a_tree():
    sentence = Sentence(("a", "b"), brackets=((0, 1, "NP"), (0, 2, "S")))
    assert rewrite([sentence]) == "(TOP (S (NP (_ a)) (_ b)))\n"


def test_the_deepest_tree():
    text = "(TOP " + "(S " * (MAX_DEPTH - 2) + "(X a)" + ")" * (MAX_DEPTH - 1) + "\n"
    assert rewrite(read(text)) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{TREE}\n{TREE[:-1]}\n{TREE}", "in:2: unbalanced .* the end of the file"),
        (f"(TOP {TREE}\n(TOP {TREE}))", "in:1: unbalanced .* at line 2"),
        (f"({TREE}\n({TREE}))", "in:1: unbalanced .* at line 2"),
        (f"{TREE}\n{TREE})", r"in:2: found '\)' outside any tree"),
        ("(S\n(NP (DT the) dog))", "in:2: .* 'dog' beside a bracket"),
        ("(S (NN dog\n(VB barks)))", "in:2: .* 'dog' beside a bracket"),
        (f"{TREE}\n(())", "in:2: .* empty bracket"),
        ("(S (-NONE- *))", "in:1: this tree has no words"),
    ],
)
def test_bad_trees_name_file_and_line(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["(", ")", "(S ", "(A b)", "c", " ", "\n", "(-NONE- *)"])))
def test_any_input_is_refused_or_can_be_written_back(pieces):
    sentences = []
    with suppress(InputError):
        sentences = read("(S " + "".join(pieces) + ")")
    again = read(rewrite(sentences))
    assert [(s.words, s.xpos) for s in again] == [(s.words, s.xpos) for s in sentences]


def test_brackets_join_the_file_before_them(tmp_path):
    sentences = sample_corpus("dev")
    conllu, trees = tmp_path / "dev.conllu", tmp_path / "dev.ptb"
    write_corpus(sentences, conllu)
    write_corpus(sentences, trees)
    joined = read_corpus([conllu, trees])
    assert [(s.heads, s.brackets) for s in joined] == [(s.heads, s.brackets) for s in sentences]
    assert len(read_corpus([trees, trees])) == 2 * len(sentences)
    assert len(read_corpus([conllu, trees, trees])) == 2 * len(sentences)


def test_words_are_checked_when_joining(tmp_path):
    conllu, trees = tmp_path / "a.conllu", tmp_path / "a.ptb"
    write_corpus([Sentence(("-LRB-", "1/2"))] * 2, conllu)
    good = "(S (X -LRB-) (CD 1\\/2))\n"
    trees.write_text(good * 2)
    assert read_corpus([conllu, trees])[0].words == ("-LRB-", "1/2")
    trees.write_text(good + good.replace("2", "3"))
    with pytest.raises(InputError, match=r"a.ptb:2: sentence 2 differs: word 2 .*a.conllu:4"):
        read_corpus([conllu, trees])
    trees.write_text(good)
    with pytest.raises(InputError, match=r"a.conllu:4: sentence 2 of 2 has no partner in .*a.ptb"):
        read_corpus([conllu, trees])


@pytest.mark.parametrize(("corpus", "count"), [("gum", 1575), ("sinica", 1000)])
def test_real_treebanks_join(data_dir, corpus, count):
    sentences = read_corpus([data_dir / corpus / f"dev.{kind}.gz" for kind in ("conllu", "ptb")])
    assert len(sentences) == count
    again = read(rewrite(sentences))
    assert [(s.words, s.brackets) for s in again] == [(s.words, s.brackets) for s in sentences]


def test_sinica_keeps_every_byte(data_dir):
    path = data_dir / "sinica/dev.ptb.gz"
    assert rewrite(read_corpus(path)).encode() == gzip.decompress(path.read_bytes())


def outcome(text):
    try:
        return [(sentence, sentence.tree_words) for sentence in read(text)]
    except InputError as error:
        return str(error)


@settings(max_examples=500)
@given(
    st.recursive(
        st.sampled_from(["(NN a)", "(-LRB- -LCB-)", "(-NONE- *)", "(_ b)", r"(X \)", "(X é\xa0)"]),
        lambda inner: st.builds(
            "({} {})".format,
            st.sampled_from(["TOP", "S", "NP-SBJ-1", "NP=2", ""]),
            st.lists(inner, min_size=1, max_size=3).map(" ".join),
        ),
        max_leaves=6,
    ),
    st.integers(0, 60),
    st.sampled_from(["", "", "(", ")", " ", "x", "(S ", "(NN c)"]),
    st.integers(0, 1),
)
def test_a_tree_on_one_line_is_read_as_it_is_token_by_token(tree, place, added, removed):
    text = tree[:place] + added + tree[place + removed :]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ptb._Tree, "take_line", lambda *_: False)
        slowly = outcome(text)
    assert outcome(text) == slowly
