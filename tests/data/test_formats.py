import gzip
import os
from dataclasses import replace

import pytest

from parsegym.data.formats import read_corpus, write_corpus
from parsegym.data.sample import sample_corpus
from parsegym.data.sentence import Bracket, Edge, Sentence
from parsegym.errors import InputError


def table(text):
    """Rows are typed with spaces."""
    lines = text.split("\n")
    return "\n".join(line if line.startswith("#") else line.replace(" ", "\t") for line in lines)


SDP_2015 = table("""#SDP 2015
#20001001
1 Dogs dog NNS - - n:x ARG1 ARG1
2 want want VBP + + v:e-i-h _ _
3 sleep sleep VB - + v:e-i ARG2 _

#20001002
1 # _ # - - _
2 5 5 CD - - _

""")
SDP_2014 = table("""#20001001
1 Dogs dog NNS - - ARG1 ARG1
2 want want VBP + + _ _
3 sleep sleep VB - + ARG2 _

""")
COMPANION = table("#20001001\nNNS 2 nsubj\nVBP 0 root\nVB 2 xcomp\n\n")
COMPANION += "#20001002\n#\t0\troot\nCD\t1\tnum\n\n"
CONLLU = table("""# sent_id = a-1
# text = don't go
1-2 don't _ _ _ _ _ _ _ _
1 do do AUX VBP Mood=Imp 3 aux 3:aux|3:dep _
2 n't not PART RB _ 3 advmod 2.1:advmod|3:nmod:near _
2.1 go go VERB VB _ _ _ 3:conj _
3 go go VERB VB _ 0 root 0:root SpaceAfter=No

""")
GRAPH = (Edge(2, 1, "ARG1"), Edge(3, 1, "ARG1"), Edge(0, 2, "root"), Edge(2, 3, "ARG2"))


@pytest.fixture
def file(tmp_path):
    def write(content, name="in"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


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


@pytest.mark.parametrize("format", ["conllu", "sdp", "sdp2014", "ptb"])
def test_awkward_words_survive(tmp_path, format):
    words = ("#", "_", "(713)853-7041", "t(est)", "10 000", "10\xa0000", "(", ")", "\u3000", "é")
    sentence = Sentence(words, xpos=("X",) * 10, edges=(), brackets=(Bracket(0, 10, "S"),))
    write_corpus([sentence], tmp_path / "out", format)
    assert read_corpus(tmp_path / "out")[0].words == words


@pytest.mark.parametrize("text", [SDP_2015, SDP_2014, CONLLU, "(S\n (A b)\n (C d))\n"])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: (text.rstrip() + "\n").encode(),
        lambda text: ("\n" + text.replace("\n\n", "\n \t\n\n")).encode(),
        lambda text: text.replace("\t", " \t ").encode(),
    ],
    ids=["bom", "utf-16", "crlf", "no last blank", "more blanks", "padded cells"],
)
def test_untidy_files_read_like_clean_ones(file, text, change):
    clean = read_corpus(file(text))
    assert read_corpus(file(change(text))) == clean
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
        (SDP_2015.replace("\tARG2", ""), "in:5: found 8 .* with 2 predicates SDP has 9"),
        (SDP_2015.replace("+\t+", "+\t?"), r"in:4: expected \+ or -"),
        (SDP_2015.replace("ARG2", "ARG2|"), "in:5: .* holds an empty label"),
        (COMPANION, "in:2: three columns mean companion syntax"),
        (CONLLU.replace("not", "né").encode("latin-1"), "in:5: this line is not text"),
        (gzip.compress(CONLLU.encode())[:-20], "in: the gzip data is damaged"),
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


def test_a_pipe_is_written_to_and_not_replaced(file, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_corpus(read_corpus(file(CONLLU)), pipe)
        assert reader.read() == CONLLU.encode()
    assert pipe.is_fifo()
