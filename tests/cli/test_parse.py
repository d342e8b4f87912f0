"""``parsegym parse`` and ``parsegym.load``, as they are used every day."""

import io
import json
import re
import shutil
import subprocess
import sys
from itertools import count, islice

import huggingface_hub
import pytest

import parsegym
from parsegym import InputError
from parsegym.cli import main
from parsegym.data.corpora.sample import sample_corpus
from tests.cli.test_models import run

TEXT = "The cook smiles. Dogs don't\nbark!\n\n<script> waits"
WORDS = [("The", "cook", "smiles", "."), ("Dogs", "do", "n't", "bark", "!")]
CONLLU = """# newdoc id = d
# text = Don't go
1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\tNote=yes
1\tDo\tdo\tX\t_\tMood=Imp\t3\tx\t_\t_
2\tn't\tnot\tX\t_\t_\t3\tx\t_\t_
2.1\tyou\t_\t_\t_\t_\t_\t_\t3:nsubj\t_
3\tgo\tgo\tX\t_\t_\t0\tx\t_\tSpaceAfter=No

"""


@pytest.fixture(scope="module")
def model(trained):
    return trained / "pretrain"


@pytest.fixture
def parse(model, capfd, monkeypatch):
    def through_a_pipe(text, *flags):
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode())))
        )
        return run(capfd, "parse", model, *flags)

    return through_a_pipe


def words_of(lines):
    return [tuple(json.loads(line)["words"]) for line in lines.splitlines()]


def test_raw_text_is_parsed_alike_from_a_pipe_a_file_and_python(parse, model, tmp_path, capfd):
    assert words_of(parse(TEXT, "--format", "json"))[:2] == WORDS
    (tmp_path / "in.conllu").write_text(TEXT, "utf-16")
    run(capfd, "parse", model, tmp_path / "in.conllu", "-o", tmp_path / "out.json")
    assert parsegym.read_corpus(tmp_path / "out.json") == parsegym.load(model)(TEXT)
    assert parse("") == ""
    assert parsegym.load(model)(" \n") == []


def test_the_input_can_be_lines_or_tokens(parse):
    assert words_of(parse("Go. Now.\nStop", "--format", "json", "--input-format", "lines"))[1:] == [
        ("Stop",)
    ]
    assert words_of(parse("Go. # _\n", "--format", "json", "--input-format", "tokens")) == [
        ("Go.", "#", "_")
    ]


def test_conllu_keeps_all_that_is_not_predicted(parse):
    given, found = (
        CONLLU.replace("3:nsubj", "_").replace("1-2", "# copied = features\n1-2").splitlines(),
        [x for x in parse(CONLLU).splitlines() if not x.startswith(("# graph", "# constituency"))],
    )
    assert len(found) == len(given)
    for before, after in zip(given, found, strict=True):
        if before[1:2] == "\t":
            before, after = before.split("\t"), after.split("\t")
            assert [after[i] for i in (0, 1, 5, 9)] == [before[i] for i in (0, 1, 5, 9)]
            assert after[3] != "X"
        else:
            assert after == before


@pytest.mark.parametrize(
    ("format", "layer"), [("conllu", "heads"), ("sdp", "edges"), ("ptb", "brackets")]
)
def test_each_format_holds_its_layer(parse, model, tmp_path, format, layer):
    (tmp_path / "out").write_text(parse(TEXT, "--format", format))
    read, wanted = parsegym.read_corpus(tmp_path / "out"), parsegym.load(model)(TEXT)
    assert [(s.words, getattr(s, layer)) for s in read] == [
        (s.words, getattr(s, layer)) for s in wanted
    ]


def test_the_page_replays_and_words_stay_text(parse):
    page = parse("<img/src=x> waits", "--format", "html", "--input-format", "tokens")
    assert "&lt;img/src=x&gt;" in page
    assert "<img" not in page


def test_the_moves_build_the_parse(model):
    whole = 0
    for parsed in parsegym.load(model)(sample_corpus("test")[:30], True, "one"):
        assert [move.step for move in parsed.moves] == sorted(move.step for move in parsed.moves)
        assert len({move[:4] for move in parsed.moves}) == len(parsed.moves)
        tags = {m.word: m.label for m in parsed.moves if m.layer == "tag"}
        arcs = {m.word: (m.head, m.label) for m in parsed.moves if m.layer == "syn"}
        edges = {(m.head, m.word): m.label for m in parsed.moves if m.layer == "sem"}
        whole += (tags, arcs, edges) == (
            dict(enumerate(parsed.upos, 1)),
            dict(enumerate(zip(parsed.heads, parsed.deprels, strict=True), 1)),
            parsed.labels_by_pair(),
        )
    assert whole > 3  # the others were repaired


def test_endless_input_is_streamed_in_order(model):
    sentences = (["word"] * (number % 7) + [str(number)] for number in count())
    numbers = [parsed.words[-1] for parsed in islice(parsegym.load(model).stream(sentences), 200)]
    assert numbers == [*map(str, range(200))]
    assert int(next(sentences)[-1]) < 1000


def test_a_thousand_words_among_short_sentences_take_under_2_gb(model, tmp_path):
    short = ["Dogs", "bark", "."]
    lines = [short] * 200 + [(short * 334)[:1000]] + [short] * 200
    (tmp_path / "in").write_text("".join(" ".join(line) + "\n" for line in lines))
    flags = [
        "parse",
        model,
        tmp_path / "in",
        "--input-format",
        "tokens",
        "--format",
        "json",
        "--device",
        "cpu",
    ]
    script = (
        "from parsegym.cli import main, sys; main(); sys.exit(open('/proc/self/status').read())"
    )
    if sys.platform != "linux":
        pytest.skip("peak memory is read from /proc")
    result = subprocess.run([sys.executable, "-c", script, *flags], capture_output=True, text=True)
    assert words_of(result.stdout) == [*map(tuple, lines)]
    assert int(result.stderr.split("VmHWM:")[1].split()[0]) < 2e6


def test_past_the_limit_text_is_cut_and_a_token_list_is_not_parsed(model, caplog):
    parser = parsegym.load(model)
    pieces = parser("Fine .\n\n" + "word " * 2001)
    assert "<text>:3: " in caplog.text
    assert sum(map(len, pieces)) == 2003
    assert all(piece.heads.count(0) == 1 for piece in pieces)
    long, short = parser([["word"] * 2001, ["Fine"]])
    assert (long.heads, short.heads) == ((-1,) * 2001, (0,))


@pytest.mark.parametrize("text", ['{"format": 9}', "{", "[]", '{"format": 1, "options": 3}'])
def test_a_damaged_or_newer_folder_gets_one_line(model, tmp_path, capfd, text):
    folder = shutil.copytree(model, tmp_path / "model")
    (folder / "model.json").write_text(text)
    assert main(["parse", str(folder), __file__]) == 2
    [message] = capfd.readouterr().err.splitlines()
    assert "model.json" in message
    assert ("upgrade" in message) == ("9" in text)


def test_a_model_loads_from_the_hub(model, tmp_path, monkeypatch):
    asked = []

    def download(name, file, revision=None):
        asked.append((name, file, revision))
        if name != "someone/parser":
            raise OSError("404")
        (tmp_path / "abc123").mkdir(exist_ok=True)
        return shutil.copy(model / file, tmp_path / "abc123")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.chdir(tmp_path)
    assert parsegym.load("someone/parser")(TEXT) == parsegym.load(model)(TEXT)
    assert [revision for *_, revision in asked] == [None, "abc123"]
    with pytest.raises(InputError, match=r"someone/else: is no folder.*404"):
        parsegym.load("someone/else")
    with pytest.raises(InputError, match="not a model folder"):
        parsegym.load("abc123/typo")
    assert len(asked) == 3


@pytest.mark.parametrize(
    "flags", [[], ["--precision", "int8"], ["--layers", "tag", "syn"], ["--actions", "one"]]
)
def test_the_page_ends_on_the_parse_that_other_formats_hold(parse, tmp_path, flags):
    text = "\n".join(" ".join(sentence.words) for sentence in sample_corpus("test")[:30])
    flags = ["--input-format", "tokens", *flags]
    (tmp_path / "out").write_text(parse(text, *flags))
    cards = parse(text, *flags, "--format", "html").split("<article")[1:]
    mark = r'class="pg-(syn|sem)[^>]*data-word="(\d+)" data-head="(\d+)"[^>]*data-last="\d+">'
    for card, sentence in zip(cards, parsegym.read_corpus(tmp_path / "out"), strict=True):
        shown = {(layer, int(word), int(head)) for layer, word, head in re.findall(mark, card)}
        arcs = {("syn", word, head) for word, head in enumerate(sentence.heads, 1)}
        assert shown == arcs | {("sem", word, head) for head, word, _ in sentence.edges or ()}
