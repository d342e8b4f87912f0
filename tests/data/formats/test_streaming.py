"""Telling prose from a corpus, and reading and writing no later than is possible."""

import gc
import gzip
import io
import sys
import tracemalloc
import zlib
from itertools import islice
from types import SimpleNamespace

import pytest

from parsegym.data.formats import read_corpus, stream_corpus
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.writing import write_corpus
from tests.data.formats.corpus_files import COMPANION, CONLLU, CONLLX, FILES, MALT, SDP_2014


def as_prose(lines, name):
    return (
        Sentence((text.rstrip("\n"),), id=f"{name}:{number}")
        for number, text in lines
        if text.strip()
    )


@pytest.fixture
def pipe(monkeypatch):
    """Makes standard input give these pieces, one at each read."""

    def feed(pieces):
        pieces = iter(pieces)
        buffer = SimpleNamespace(read1=lambda size: next(pieces, b""))
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=buffer))

    return feed


def then_silence(*pieces):
    yield from pieces
    raise AssertionError("this read would wait for ever")


@pytest.mark.parametrize(
    "text",
    [
        "Owls hoot.",
        "(Wire) - Owls hoot.",
        "(This is all in brackets.)",
        "(Two words)",
        "(Two words)\nOwls hoot.",
        "(a) Owls (a bird) hoot (at night).",
        "(see (Lee 2001) and (Kim 2002) for more)",
        "(I (the author) think so.)",
        "(Applause (long and loud))",
        "((laughs)) well",
        "(((hugs)))",
        "(An aside that runs\nover two lines.)",
        "(新华社 北京)下雨了。",
        "# Owls",
        "# Owls\n\n## At night\nThey hoot.",
        "#owls hoot\n#1 bird",
        "<p>Owls hoot.</p>\n<p>(At night.)</p>",
        "<bob> hello",
        "[1] Lee, 2001.",
        '["Hush," he said.]',
        "[ ]",
        "{braces} too",
        "\tOwls hoot.\tThey do.",
        "Owls\thoot\tloudly",
        "1\tOwls hoot.\n2\tDogs bark.",
        "1\tpositive\tA fine film, all told.",
        "1\tIntroduction\nOwls hoot.",
        "1 + 2 - 3 is 0 , they say",
        "1 in 4 owls hoots before 9 at night",
        "10 000 owls , 3 dogs and 2 cats",
        "2020 was a year - - bad.",
        "1 was a number - - odd.",
        "3 fill in _ _ _ the gaps _ _",
        '"Hush, now"',
        "I/O is slow. I/O and TCP/IP are I/O\nAC/DC 1/2 3/4",
        "Audio CD\nPlan B\nTOP STORY\nAustin TX",
    ],
)
def test_prose_goes_whole_to_the_tokeniser(file, text):
    path = file(text)
    wanted = list(as_prose(enumerate(text.split("\n"), 1), path))
    assert list(stream_corpus(path, as_prose)) == wanted


@pytest.mark.parametrize(
    "text",
    [
        *FILES.values(),
        "(s\n (np\n  (n owls))\n (v hoot))",
        "(\n(S\n(V hoot)))",
        "(np (n owls))",
        "(N owls)\n(S (N owls) (V hoot))",
        "(S (NP the owls) (VP hoot))",
        "*x* notice *x*\n<DOC>\n<S ID=1>( (IP (VV 下雨)) )</S>",
        "1\t10 000\t10 000\tNUM\tCD\tA=B\t0\troot\t0:root\tGloss=ten thousand",
        '[ "a \\" b" ]',
    ],
)
def test_a_corpus_is_known_by_its_content(file, text):
    assert list(stream_corpus(file(text), as_prose)) == read_corpus(file(text))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (CONLLU.replace("\t", " "), 3),
        (CONLLX.replace("\t", "  "), 1),
        (CONLLX.replace("\t", ";"), 1),
        (SDP_2014.replace("\t", " "), 2),
        (SDP_2014.replace("\t", " ").partition("\n")[2], 1),
        ("1 Hush hush VERB VB Mood=Imp 0 root 0:root SpaceAfter=No", 1),
        ("# sent_id = 1\nOwls hoot.", 2),
        ("# sent_id = 1\n", 1),
        ("x" + CONLLX[1:], 1),
        (CONLLX[2:], 1),
        ("1\tOwls\n2\thoot\n", 1),
        ("1\tOwls\n" + CONLLX.partition("\n")[2], 1),
        ("My corpus\n\n" + CONLLX, 3),
        ("ID\tFORM\tLEMMA\n" + CONLLU, 1),
        (MALT.replace("3\tP", "3"), 1),
        (COMPANION, 2),
        ("(S (NP (DT the) owl))", 1),
        ("(S (N owls) (V hoot)", 1),
        ("S (NP (DT the) (NN owl)) (VP (VBZ hoots)))", 1),
        ("(s np (d the) (n owl)) (v hoots))", 1),
        ("( (S", 1),
        ("['a', 'b']", 1),
        ("Hi\tUH\n\nThe\tDT\n", 1),
        ("(\t-LRB-\n#owls\tNN\n", 1),
        ("The\tDT\tthe\ncook\tNN\tcook\n", 1),
        ("The DT B-NP\ncook NN I-NP\nsmiles VBZ B-VP\n", 3),
        ("The/DT cook/NN smiles/VBZ ./.", 1),
        ("Owls;NNS;2;nsubj\nhoot;VBP;0;root\n", 1),
        ('"# sent_id = 1"\nOwls hoot.', 2),
        ('{\n "words": ["a"]\n}', 1),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_faulty_corpus_is_not_taken_for_prose(file, text, line):
    with pytest.raises(InputError, match=f"in:{line}: "):
        list(stream_corpus(file(text), as_prose))


def test_the_guess_can_be_overruled(file):
    assert len(list(stream_corpus(file(CONLLU), as_prose, "text"))) == 7
    assert next(stream_corpus(file("(N owls)"), as_prose, "corpus")).words == ("owls",)
    with pytest.raises(InputError, match="in:1: this is in no corpus format"):
        list(stream_corpus(file("Owls hoot."), as_prose, "corpus"))


@pytest.mark.parametrize("input_format", ["auto", "corpus", "text"])
@pytest.mark.parametrize("content", [b"", b" \n\n", b"\xff\xfe", gzip.compress(b"")], ids=len)
def test_empty_input_has_no_sentences(file, content, input_format):
    assert not list(stream_corpus(file(content), as_prose, input_format))


def unfinished_gzip(text):
    packer = zlib.compressobj(wbits=31)
    return packer.compress(text.encode()) + packer.flush(zlib.Z_SYNC_FLUSH)


@pytest.mark.parametrize(
    "text", [*FILES.values(), "a\n", "<bob> hi\n", "(Hush)\n"], ids=lambda text: text[:9]
)
@pytest.mark.parametrize("encode", [str.encode, lambda s: s.encode("utf-16"), unfinished_gzip])
def test_standard_input_is_not_read_ahead(file, pipe, text, encode):
    wanted = [sentence.words for sentence in stream_corpus(file(text), as_prose)]
    pipe(then_silence(*(bytes([byte]) for byte in encode(text))))
    assert [s.words for s in islice(stream_corpus("-", as_prose), len(wanted))] == wanted


def test_standard_input_is_named_in_messages(pipe):
    pipe([b"a\n\xff\n"])
    with pytest.raises(InputError, match="<stdin>:2: this line is not text"):
        list(stream_corpus(None, as_prose))


@pytest.mark.parametrize("text", [CONLLU, FILES["ptb"], FILES["json"], "Owls hoot.\n"], ids=len)
def test_memory_does_not_grow_with_the_input(pipe, text):
    pipe(text.encode() for _ in range(1001))
    sentences = stream_corpus(None, as_prose)
    next(sentences)
    tracemalloc.start()
    try:
        assert sum(1 for _ in islice(sentences, 1000)) == 1000
        gc.collect()
        # Python's own caches take up to half of this, and the lines alone would take more.
        assert tracemalloc.get_traced_memory()[0] < 60_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("format", ["conllu", "sdp", "cpn", "ptb", "json", "html"])
def test_each_result_leaves_before_the_next_is_made(monkeypatch, format):
    received = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BufferedWriter(received), "ascii"))

    def sentences():
        for word in "雨雪":
            yield Sentence((word,), heads=(0,), deprels=(word,), edges=(), brackets=())
            assert word.encode() in received.getvalue()

    write_corpus(sentences(), None, format)
    assert "雪".encode() in received.getvalue()
