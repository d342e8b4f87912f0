import bz2
import gzip
import lzma
import os
import re
from collections import Counter
from dataclasses import replace

import pytest

from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.formats import read_corpus
from parsegym.data.sentence import Bracket, Edge, Sentence
from parsegym.errors import InputError
from parsegym.writing import format_corpus, write_corpus
from tests.data.formats.corpus_files import (
    COMPANION,
    CONLLU,
    CONLLX,
    MALT,
    SDP_2014,
    SDP_2015,
    TREES,
    every_format,
    table,
)

GRAPH = (Edge(2, 1, "ARG1"), Edge(3, 1, "ARG1"), Edge(0, 2, "root"), Edge(2, 3, "ARG2"))


def test_sdp_2015(file):
    first, second = read_corpus(file(SDP_2015))
    assert (first.id, first.words, first.edges) == ("20001001", ("Dogs", "want", "sleep"), GRAPH)
    assert (first.xpos, first.frames) == (("NNS", "VBP", "VB"), ("n:x", "v:e-i-h", "v:e-i"))
    assert first.heads is first.upos is first.brackets is None
    assert second.edges == ()


def test_sdp_2014_has_no_frames(file):
    (sentence,) = read_corpus(file(SDP_2014))
    assert (sentence.edges, sentence.frames) == (GRAPH, None)


def test_a_remark_is_not_an_id(file):
    (sentence,) = read_corpus(file(SDP_2014.replace("\n", "\n# checked twice\n", 1)))
    assert sentence.id == "20001001"


def test_conllu(file):
    (sentence,) = read_corpus(file(CONLLU))
    assert (sentence.id, sentence.words, sentence.heads) == ("a-1", ("do", "n't", "go"), (3, 3, 0))
    assert sentence.edges == ((3, 1, "aux"), (3, 1, "dep"), (3, 2, "nmod:near"), (0, 3, "root"))


def test_companion_adds_trees_by_id(file, tmp_path):
    first, second = COMPANION.split("\n\n", 1)
    sentences = read_corpus([file(SDP_2015), file(second + first, "cpn")])
    assert [sentence.heads for sentence in sentences] == [(2, 0, 2), (0, 1)]
    assert sentences[0].edges == GRAPH
    write_corpus(sentences, tmp_path / "out.cpn")
    assert (tmp_path / "out.cpn").read_text() == COMPANION


def test_a_companion_may_start_with_a_bracket_tag(file):
    companion = table("#20001001\n( 2 punct\nVBP 0 root\nVB 2 xcomp\n")
    assert read_corpus([file(SDP_2014), file(companion, "cpn")])[0].heads == (2, 0, 2)


@pytest.mark.parametrize(
    ("text", "format"), [(SDP_2015, "sdp"), (SDP_2014, "sdp2014"), (CONLLU, "conllu")]
)
def test_round_trip_through_gzip(file, tmp_path, text, format):
    write_corpus(read_corpus(file(gzip.compress(text.encode()))), tmp_path / "out.gz", format)
    assert gzip.decompress((tmp_path / "out.gz").read_bytes()).decode() == text


@pytest.mark.parametrize(
    "name",
    [f"sdp/{name}.dm.sdp" for name in ("trial", "en.id", "peking.id")]
    + [f"ewt/en_ewt-ud-{split}.conllu.gz" for split in ("train", "dev", "test")],
)
def test_real_files_keep_every_byte(data_dir, tmp_path, name):
    source = data_dir / name
    output = tmp_path / source.name.removesuffix(".gz")
    write_corpus(read_corpus(source), output)
    unpack = gzip.decompress if source.suffix == ".gz" else bytes
    assert output.read_bytes() == unpack(source.read_bytes())


def test_layers_that_are_missing_stay_missing(tmp_path):
    bare = Sentence(("a", "b"))
    sentences = [
        bare,
        replace(bare, upos=("X", "Y")),
        replace(bare, heads=(0, 1), deprels=("root", "dep")),
        replace(bare, edges=()),
        replace(bare, edges=(Edge(1, 2, "ARG1"),)),
    ]
    write_corpus(sentences, tmp_path / "out")
    assert read_corpus(tmp_path / "out") == sentences
    (tmp_path / "out").write_text((tmp_path / "out").read_text().replace("\n", " \n"))
    assert read_corpus(tmp_path / "out") == sentences


@pytest.mark.parametrize("format", ["sdp", "sdp2014", "cpn", "ptb"])
def test_a_missing_layer_is_not_written_as_annotation(tmp_path, format):
    with pytest.raises(InputError, match=f"sentence 2 has no .*, which {format} needs"):
        write_corpus([sample_corpus("dev")[0], Sentence(("a",))], tmp_path / "out", format)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", ["conllu", "sdp", "sdp2014", "ptb", "json"])
def test_awkward_words_survive(tmp_path, format):
    words = ("#", "_", "(202)555-0100", "t(est)", "10 000", "10\xa0000", "(", ")", "\u3000", "é")
    sentence = Sentence(words, xpos=("X",) * 10, edges=(), brackets=(Bracket(0, 10, "S"),))
    write_corpus([sentence], tmp_path / "out", format)
    assert read_corpus(tmp_path / "out")[0].words == words


@every_format
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\t", "\xa0\t").encode(),
        lambda text: text.encode() + b"\x1a\n",
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: (text.rstrip() + "\n").encode(),
        lambda text: ("\n" + text.replace("\n\n", "\n \t\n\n")).encode(),
        lambda text: text.replace("\t", " \t ").encode(),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: gzip.compress(text.encode()) + bytes(3),
        lambda text: lzma.compress(text.encode(), preset=0),
        lambda text: bz2.compress(text.encode()),
    ],
    ids=[
        "bom",
        "utf-16",
        "no-break spaces",
        "ctrl-z",
        "crlf",
        "no last blank",
        "more blanks",
        "padded cells",
        "big-endian",
        "cr",
        "gzip",
        "xz",
        "bzip2",
    ],
)
def test_untidy_files_read_like_clean_ones(file, text, change):
    clean = read_corpus(file(text))
    assert read_corpus(file(change(text), "语料 é.mrg")) == clean
    # These two have no comment to end a sentence, so only a blank line does.
    if text not in (CONLLX, MALT) or change(text) != text[:-1].encode():
        assert read_corpus(file(change(text) * 2)) == clean * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "in: there is no sentence"),
        ("# only a comment\n", "in: there is no sentence"),
        (CONLLU.replace("\tMood=Imp", ""), "in:4: found 9 tab-separated columns"),
        (CONLLU.replace("Mood=Imp", ""), "in:4: column 6 is empty"),
        (table("1 Dogs NNS\n"), "in:1: found 3 tab-separated columns"),
        (CONLLU.replace("3\taux", "4\taux"), "in:4: the head '4' is not a number from 0 to 3"),
        (CONLLU.replace("0\troot", "1\troot"), "in:4: word 1 is its own ancestor"),
        (CONLLU.replace("0:root", "root"), "in:7: expected HEAD:LABEL"),
        (CONLLU.replace("\n3\t", "\n4\t"), "in:7: expected word number 3"),
        (SDP_2015.replace("\tARG2", ""), "in:5: found 8 .* with 2 predicates .* SDP has 9"),
        (SDP_2015.replace("+\t+", "+\t?"), r"in:4: expected \+ or -"),
        (SDP_2015.replace("ARG2", "ARG2|"), "in:5: .* holds an empty label"),
        (SDP_2015 + "#20001003\n", "in:11: the sentence that starts here has no words"),
        (CONLLU + "# text = cut sh", "in:9: the sentence that starts here has no words"),
        ("#20001000\n\n" + SDP_2014, "in:1: the sentence that starts here has no words"),
        (TREES + "<S ID=2>\n", "in:4: the sentence that starts here has no words"),
        (CONLLX.replace("ROOT\t0", "ROOT\t_"), "in:1: expected HEAD:LABEL"),
        (MALT.replace("\tSUB", ""), "in:2: found 3 .* Malt-TAB"),
        (table("1 Owls 2 SUB\n2 hoot 0 ROOT\n"), "in:1: found 4 .* CoNLL-U has 10"),
        ("\nOwls hoot.\n", "in:2: this is in no corpus format"),
        ("(Aside) Owls hoot.\n", "in:1: this is in no corpus format"),
        (CONLLU.replace("not", "\ud800").encode("utf-16", "surrogatepass"), "in:5: .* not text"),
        (CONLLU.replace("1-2", "2-Jan"), "in:3: .*spreadsheet turned a range"),
        (re.sub("(?m)^([123])\t", r"\1.0\t", CONLLX), "in:1: .* found '1.0'"),
        (MALT.replace("3", "3.0"), "in:1: the head '3.0'"),
        (b"PK\3\4\x14\0", "in: this is a zip archive or an Office file"),
        ("# global.columns = ID UPOS\n1\tX\n", "in:1: global.columns must name FORM"),
        ("# global.columns = ID FORM\n1\ta\tX\n", "in:2: found 3 .* global.columns names 2"),
        (COMPANION, "in:2: three columns mean companion syntax"),
        (CONLLU.replace("not", "né").encode("latin-1"), "in:5: this line is not text"),
        (gzip.compress(CONLLU.encode(), mtime=0)[:-20], "in: the gzip data is damaged"),
    ],
)
def test_bad_input_names_file_and_line(file, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(file(content))


@pytest.mark.parametrize(
    ("companion", "message"),
    [
        (COMPANION.replace("20001002", "20001003"), "in:7: .*cpn has no tree for .*#20001002"),
        (COMPANION.replace("VB\t2\txcomp\n", ""), "cpn:1: .* has 2 words here, but 3"),
        (COMPANION * 2, "cpn:10: each tree needs an #ID line of its own"),
    ],
)
def test_companion_out_of_step(file, companion, message):
    with pytest.raises(InputError, match=message):
        read_corpus([file(SDP_2015), file(companion, "cpn")])


def test_a_remark_at_the_end_is_reported(file, caplog):
    assert len(read_corpus(file(CONLLU + "# sen"))) == 1
    assert "in:9: no sentence follows" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        CONLLX,
        *(re.sub(r"(\t\w+){2}\n", end, CONLLX) for end in ("\t_\t_\n", "\t\t\n", "\n")),
        CONLLX.replace("NN\t", "NNS\t").replace("VB\t", "VBP\t"),
        re.sub(r"\t_\t\S+(\t\S+\t_)", r"\t_\t_\1", CONLLX),
        re.sub(r"\t_\t\S+(\t\S+\t_)", r"\t_\1\t_", CONLLX),
        CONLLX.replace("1\t-LRB-", "1\t("),
        MALT,
    ],
)
def test_a_penn_treebank_beside_its_dependencies(file, text):
    (sentence,) = read_corpus([file(text), file(TREES, "wsj.mrg")])
    assert (sentence.words[1:], sentence.xpos) == (("Owls", "hoot"), ("-LRB-", "NNS", "VBP"))
    assert (sentence.heads, sentence.deprels) == ((3, 3, 0), ("P", "SUB", "ROOT"))
    assert sentence.brackets == ((0, 3, "S"), (1, 2, "NP-SBJ"), (2, 3, "VP"))
    assert sentence.edges is sentence.misc is None


@pytest.mark.parametrize("gap", ["\n", " "])
def test_a_chinese_treebank_beside_its_dependencies(file, gap):
    tree = f"<S ID=1>{gap}( (IP-HLN (NP-SBJ (-NONE- *pro*))\n\t(VP (VV 下雨)) (PU 。)) ){gap}</S>\n"
    sgml = f"<DOC>\n<DATE>一月 (二)</DATE>\n<P>\n{tree}{tree}</P>\n</DOC>\n"
    rows = table("1 下雨 _ VV VV _ 0 root _ _\n2 。 _ PU PU _ 1 punct _ _\n\n")
    sentences = read_corpus([file(rows * 2), file(sgml, "chtb.nw")])
    assert [(s.heads, s.brackets) for s in sentences] == [
        ((0, 1), ((0, 2, "IP-HLN"), (0, 1, "VP")))
    ] * 2


@pytest.mark.parametrize("word", ["#", "#1", "(", "<", "{", "[", "1", "*x*", "10 000"])
def test_any_word_can_start_a_malt_row(file, word):
    (sentence,) = read_corpus(file(f"{word}\tX\t0\tROOT\n{word}\tX\t1\tP\n"))
    assert sentence.words == (word, word)


def test_sdp_ids_are_official_and_unique():
    given = ["20000002", "a", None, "20000002", "22100001", "20000003", "1"]
    losses = Counter()
    text = "".join(
        format_corpus((Sentence(("a",), edges=(), id=id) for id in given), "sdp", losses)
    )
    assert re.findall("#2(.*)", text) == [f"{n:07}" for n in (2, 3, 4, 5, 2100001, 6, 7)]
    assert losses == {"ids": 4}


@pytest.mark.parametrize("words", [(), ("",), ("a\tb",), ("a\nb",), ("\ud800",)])
def test_words_that_no_file_can_hold_are_refused(tmp_path, words):
    with pytest.raises(InputError, match="sentence 1: expected words"):
        write_corpus([Sentence(words)], tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "start"), [("a.json", '{"words"'), ("a.JSONL", '{"words"'), ("a.html", "<!doctype")]
)
def test_an_extension_chooses_the_format(tmp_path, name, start):
    write_corpus([Sentence(("a",))], tmp_path / name)
    assert (tmp_path / name).read_text("utf-8").lower().startswith(start)


def test_a_pipe_is_written_to_and_not_replaced(file, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_corpus(read_corpus(file(CONLLU)), pipe)
        assert reader.read() == CONLLU.encode()
    assert pipe.is_fifo()
