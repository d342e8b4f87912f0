"""What goes through CoNLL-U comes back, and what a format cannot hold is named."""

from pathlib import Path

import pytest

from parsegym import Edge, InputError, Sentence, read_corpus, write_corpus
from parsegym.cli import main
from parsegym.data.formats import stream_corpus
from parsegym.data.sentence import Bracket, Confidence
from parsegym.writing import format_corpus
from tests.data.formats.corpus_files import CONLLU, CONLLX, SDP_2014, TREES, table

CASES = Path(__file__).parents[1] / "cases"
TWO = (CASES / "two.conllu").read_text()
COMMENT = "# constituency = (ROOT (S (NP (NNS Dogs)) (VP (VBP bark))))\n"
BRACKETS = ((0, 2, "S"), (0, 1, "NP"), (1, 2, "VP"))


def convert(*paths):
    assert main(["convert", *map(str, paths[:-1]), "-o", str(paths[-1])]) == 0
    return paths[-1]


def warnings_in(caplog):
    return [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]


def test_a_frame_is_in_misc(tmp_path):
    text = convert(CASES / "frames.sdp", tmp_path / "a.conllu").read_text()
    assert "2\tbark\tbark\t_\tVBP\t_\t_\t_\t0:root\tFrame=v:e-i\n" in text
    back = convert(tmp_path / "a.conllu", tmp_path / "a.sdp")
    assert back.read_bytes() == (CASES / "frames.sdp").read_bytes()


@pytest.mark.parametrize("name", ["trial", "peking.id"])
def test_sdp_comes_back_from_conllu(data_dir, tmp_path, caplog, name):
    source = data_dir / f"sdp/{name}.dm.sdp"
    back = convert(convert(source, tmp_path / "a.conllu"), tmp_path / "a.sdp")
    assert back.read_bytes() == source.read_bytes()
    assert not warnings_in(caplog)


def test_frames_and_predicates_share_misc_with_the_users_items(tmp_path):
    sentence = Sentence(
        ("a", "b", "c"),
        edges=(),
        frames=(r"x|y \p", "_", "v:e"),
        idle_predicates=(2, 3),
        misc=("SpaceAfter=No|MyFrame=1", "_", "_"),
    )
    write_corpus([sentence], tmp_path / "out")
    assert read_corpus(tmp_path / "out") == [sentence]


def test_a_remark_in_sdp_reaches_conllu(file):
    (sentence,) = read_corpus(file(SDP_2014.replace("\n", "\n# checked twice\n", 1)))
    assert next(format_corpus([sentence], "conllu")).startswith("# checked twice\n# sent_id = 2")


def test_a_projective_tree_that_differs_goes_to_misc(file):
    (sentence,) = read_corpus(file(CONLLX.replace("P\t3\tP", "P\t2\tQ")))
    assert (sentence.heads, sentence.misc) == ((3, 3, 0), ("PHEAD=2|PDEPREL=Q", "_", "_"))


def test_traces_are_counted_as_they_are_dropped(file, caplog):
    read_corpus(path := file(TREES * 2))
    assert warnings_in(caplog) == [f"{path}: left out traces (2), with the indices that bind them"]


def test_brackets_are_in_stanzas_comment(tmp_path):
    both = convert(CASES / "two.conllu", CASES / "two.ptb", tmp_path / "a.conllu")
    assert both.read_text() == COMMENT + TWO
    assert convert(both, tmp_path / "b.conllu").read_text() == COMMENT + TWO
    assert convert(both, tmp_path / "a.ptb").read_text() == (CASES / "two.ptb").read_text()


def test_a_bracket_file_replaces_the_brackets_in_comments(file):
    (sentence,) = read_corpus([file(COMMENT.replace("(S", "(X") + TWO), CASES / "two.ptb"])
    assert (sentence.heads, sentence.brackets) == ((2, 0), BRACKETS)


@pytest.mark.parametrize("brackets", [(), (Bracket(0, 9, "S"), Bracket(1, 3, "NP-SBJ"))])
@pytest.mark.parametrize("column", ["upos", "xpos", "lemmas"])
def test_awkward_words_and_tags_keep_their_brackets(tmp_path, column, brackets):
    words = ("(", "-LRB-", "10 000", "a\fb", "\\", "t(est)", "\\(", ":)", "#")
    tags = ("(", "-LRB-", "A B", "-NONE-", "X", "_", "X", ")", "#")
    sentence = Sentence(words, brackets=brackets, **{column: tags})
    write_corpus([sentence], tmp_path / "out")
    assert read_corpus(tmp_path / "out") == [sentence]


def test_another_kind_of_constituency_stays_a_comment(file):
    (sentence,) = read_corpus(file("# constituency = Leeds (East)\n" + TWO))
    assert (sentence.comments, sentence.brackets) == (("# constituency = Leeds (East)",), None)


@pytest.mark.parametrize(
    ("comments", "message"),
    [
        (COMMENT.replace("Dogs", "Cats"), "in:3: .*word 1 is 'Cats' here, but 'Dogs'"),
        (COMMENT.replace("))))", ")))"), "in:3: unbalanced brackets"),
        (COMMENT * 2, "in:4: this sentence has a constituency tree already"),
    ],
)
def test_a_faulty_tree_in_a_comment(file, comments, message):
    path = file("# sent_id = 1\n\n" + comments + TWO)
    with pytest.raises(InputError, match=message):
        read_corpus(path)
    assert [(s.heads, s.brackets) for s in stream_corpus(path, None)] == [((2, 0), None)]


def test_convert_names_what_sdp_leaves_out(tmp_path, caplog):
    convert(CASES / "gapping.conllu", CASES / "gapping.conllu", tmp_path / "a.sdp")
    assert warnings_in(caplog) == [
        "left out, since sdp cannot hold them: edges of empty nodes (8), empty nodes (2), "
        "FEATS cells (8), ids (2), sentence texts (2), tree arcs (12), UPOS tags (12)"
    ]


FULL = table("""# sent_id = a-1
# text = don't go
# speaker = A
# constituency = (ROOT (S (VBP do) (RB n't) (VP (VB go))))
1-2 don't _ _ _ _ _ _ _ _
1 do do AUX VBP Mood=Imp 3 aux 3:aux|3:dep Predicate=Yes
2 n't not PART RB _ 3 advmod 2.1:advmod Frame=neg
2.1 go go VERB VB _ _ _ 3:conj _
3 go go VERB VB _ 0 root 0:top SpaceAfter=No

""")
ROWS = {"FEATS cells": 1, "MISC cells": 1, "multiword tokens": 1, "empty nodes": 1}
ROWS |= {"edges of empty nodes": 2}
OLDER = ROWS | {"UPOS tags": 3, "ids": 1, "sentence texts": 1, "comments": 1}
SDP = OLDER | {"tree arcs": 3, "labels of tops": 1, "brackets": 2}
SDP_PARTS = {"lemmas": 3, "frames": 1, "predicates with no argument": 1}
DRAWN = ("lemmas", "FEATS cells")


@pytest.mark.parametrize(
    ("format", "losses"),
    {
        "conllu": {},
        "json": {},
        "sdp": SDP,
        "sdp2014": SDP | {"frames": 1},
        "cpn": OLDER | SDP_PARTS | {"words": 3, "graph edges": 3, "brackets": 2},
        "ptb": OLDER | SDP_PARTS | {"tree arcs": 3, "graph edges": 3},
        "html": {name: count for name, count in (ROWS | SDP_PARTS).items() if name not in DRAWN},
    }.items(),
)
def test_each_writer_returns_what_it_leaves_out(file, tmp_path, caplog, format, losses):
    sentences = read_corpus(file(FULL))
    assert write_corpus(sentences, tmp_path / "out", format) == losses
    assert len(warnings_in(caplog)) == bool(losses)
    if not losses:
        assert read_corpus(tmp_path / "out") == sentences


def test_what_only_json_holds(file, tmp_path):
    sentences = read_corpus(file('{"words": ["a"], "offsets": [[4, 5]], "document": 0}'))
    assert write_corpus(sentences, tmp_path / "out") == {"offsets": 1, "document names": 1}
    unsure = Sentence(("a", "b"), edges=(Edge(1, 2, "_"),), confidence=Confidence(edges=(0.5,)))
    losses = write_corpus([unsure], tmp_path / "out.sdp")
    assert losses == {"edges with no label": 1, "confidence scores": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ((CASES / "range.conllu").read_text(), "in:1: the token 1-9 runs past the sentence"),
        (CONLLU.replace("1-2", "2-1"), "in:3: the token 2-1 must run from one word to a later"),
        (CONLLU.replace("1-2", "1-1"), "in:3: the token 1-1 must run"),
        (CONLLU.replace("1-2", "0-2"), "in:3: the token 0-2 must run"),
        (CONLLU.replace("1-2", "2-3"), "in:3: the token 2-3 must stand just above word 2"),
        (CONLLU.replace("\n2\t", "\n2-3\tx" + "\t_" * 8 + "\n2\t"), "in:5: .* 2-3 overlaps"),
        (CONLLU.replace("2.1", "9.1"), "in:6: the empty node 9.1 must stand between words 9"),
        (CONLLU.replace("\n3\t", "\n2.1\tx" + "\t_" * 8 + "\n3\t"), "in:7: .* 2.1 already"),
        (CONLLU.replace("3:conj", "4:conj"), "in:6: expected HEAD:LABEL .* found '4:conj'"),
        (CONLLU.replace("2.1:", "2.2:"), "in:5: the head 2.2 is no empty node"),
        (
            '{"words": ["a"], "extra_rows": [[0, "1-2\\tab' + "\\t_" * 8 + '"]]}',
            "in:1: the token 1-2 runs past",
        ),
        ('{"words": ["a"], "empty_edges": [["1.1", 1, "x"]]}', "in:1: .* 1.1, which is no empty"),
    ],
    ids=lambda text: text[-20:],
)
def test_tokens_and_empty_nodes_must_fit_their_sentence(file, text, message):
    with pytest.raises(InputError, match=message):
        read_corpus(file(text))
