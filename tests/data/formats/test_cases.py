"""Files as other tools and spreadsheets write them, of kinds that are easy to misread."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import pytest

from parsegym import InputError, Sentence, read_corpus, score, write_corpus
from parsegym.cli import main
from parsegym.data.formats import stream_corpus
from parsegym.writing import format_corpus
from tests.data.formats.corpus_files import CONLLU, CONLLX, MALT, SDP_2014, SDP_2015, table

CASES = Path(__file__).parents[1] / "cases"


def read(*names):
    return read_corpus([CASES / name for name in names])


def stream(path, *options):
    def read_text(lines, name):
        return (Sentence((text.strip(),)) for _, text in lines)

    return list(stream_corpus(path, read_text, *options))


def written(sentences, format):
    return "".join(format_corpus(sentences, format))


@pytest.mark.parametrize(
    "name", ["half-annotated.conllu", "spaces-after.conllu", "brown-id.sdp", "braces.ptb"]
)
def test_convert_keeps_every_byte(tmp_path, name):
    assert main(["convert", str(CASES / name), "-o", str(tmp_path / name)]) == 0
    assert (tmp_path / name).read_bytes() == (CASES / name).read_bytes()


def test_a_companion_keeps_its_ids_too():
    text = written(read("brown-id.sdp", "brown-id.cpn"), "cpn")
    assert text == (CASES / "brown-id.cpn").read_text()


@pytest.mark.parametrize(
    "text",
    [
        table("1 a _ _ _ _ _ _ _ _\n2 b _ _ X _ 0 _ _ _\n3 c _ _ _ _ _ dep _ _\n"),
        table("1 a _ _ _ _ _ _ _ _\n2 b _ _ X _ 0 _ 0 _\n3 c _ _ _ _ _ dep _ _\n"),
        table("1 a _ _ _ _ _ _\n2 b _ _ X _ 0 _\n3 c _ _ _ _ _ dep\n"),
        table("a _ _ _\nb X 0 _\nc _ _ dep\n"),
        '{"words": ["a", "b", "c"], "xpos": ["_", "X", "_"], "heads": ["_", 0, null], '
        '"deprels": ["_", "_", "dep"]}',
    ],
    ids=["conllu", "conllx", "eight columns", "malt", "json"],
)
def test_gaps_are_read_and_written_back(file, text):
    gaps = Sentence(tuple("abc"), xpos=tuple("_X_"), heads=(-1, 0, -1), deprels=("_", "_", "dep"))
    assert read_corpus(file(text)) == [gaps]
    assert '"heads": ["_", 0, "_"]' in written([gaps], "json")
    assert written([gaps], "cpn") == table("#20000001\n_ _ _\nX 0 _\n_ _ dep\n\n")


def test_labels_are_kept_where_no_head_is_known(file):
    for text in (table("1 a _ _ _ _ _ dep _ _"), '{"words": ["a"], "deprels": ["dep"]}'):
        assert read_corpus(file(text)) == [Sentence(("a",), heads=(-1,), deprels=("dep",))]


def test_nil_in_a_companion_is_no_head(file):
    (sentence,) = read("nil.sdp", "nil.cpn")
    assert (sentence.heads, sentence.deprels) == ((2, 0, -1), ("subj_head", "ROOT", "_"))
    companion = file("#22000001\n#\tNIL\tNIL\nX\t_\t_\nX\t0\troot\n")
    assert read_corpus([CASES / "nil.sdp", companion])[0].heads == (-1, -1, 0)


def test_an_id_with_no_rows_in_a_companion_is_no_tree(file, caplog):
    assert [s.heads for s in read("gap.sdp", "gap.cpn")] == [(2, 0)]
    graphs = file((CASES / "nil.sdp").read_text() + (CASES / "gap.sdp").read_text())
    assert [s.heads for s in read_corpus([graphs, CASES / "gap.cpn"])] == [None, (2, 0)]
    assert "gap.cpn:1: this id has no rows" in caplog.text
    last = file((CASES / "nil.cpn").read_text() + "#22000002\n", "cpn")
    assert [s.heads for s in read_corpus([graphs, last])] == [(2, 0, -1), None]


@pytest.mark.parametrize(
    "text",
    [
        (CASES / "cycle.conllu").read_text(),
        table("1 Owls owl X _ _ 7 a 9:a _\n2 hoot hoot X _ _ -1 b root _\n"),
        table("1 Owls owl   _    _\n2 hoot hoot       \n"),
        table("1 Owls owl X X _ ? a\n2 hoot hoot X X _ 2 b\n"),
        table("#SDP 2015\n#20000001\n1 Owls owl X ? + _\n2 hoot hoot  + - _ A| B C\n"),
        '{"words": ["Owls", "hoot"], "lemmas": ["owl", "hoot"], "heads": [2, 1], "upos": ["X"]}',
    ],
    ids=["cycle", "heads and DEPS", "empty cells", "eight columns", "sdp", "json"],
)
def test_faulty_annotation_does_not_stop_a_parse(file, text):
    (sentence,) = stream(file(text))
    assert (sentence.words, sentence.lemmas) == (("Owls", "hoot"), ("owl", "hoot"))
    assert sentence.heads is sentence.edges is None
    with pytest.raises(InputError):
        read_corpus(file(text))


@pytest.mark.parametrize("header", ["#SDP 2015\n", ""])
def test_the_input_files_of_semeval(file, header):
    path = file((CASES / "input.tt").read_text().replace("#SDP 2015\n", header))
    wanted = Sentence(("Owls", "hoot"), xpos=("NNS", "VBP"), lemmas=("owl", "hoot"), id="22000001")
    assert stream(path) == read_corpus(path) == [wanted]


@pytest.mark.parametrize(
    ("name", "misc"), [("plus-order.conllu", None), ("plus-extra.conllu", ("MY:NE=*",) * 2)]
)
def test_columns_are_read_as_they_are_named(file, name, misc):
    (sentence,) = read(name)
    assert (sentence.upos, sentence.xpos) == (("NOUN", "VERB"), ("NNS", "VBP"))
    assert (sentence.heads, sentence.misc) == ((2, 0), misc)
    assert read_corpus(file(written([sentence], "conllu"))) == [sentence]
    assert "global.columns" not in written([sentence], "conllu")


def test_words_and_tags_are_refused_until_their_columns_are_named(file):
    with pytest.raises(InputError, match=r"word-tag.tsv:1: .*# global.columns = FORM XPOS"):
        stream(CASES / "word-tag.tsv")
    rows = (CASES / "word-tag.tsv").read_text() + "(\t-LRB-\n#owls\tNN\n#\t#\n"
    text = f"# global.columns = FORM XPOS\n{rows}\n# global.columns = UPOS FORM\nINTJ\tHi\n"
    assert stream(file(text)) == [
        Sentence(("The", "cook", "smiles"), xpos=("DT", "NN", "VBZ")),
        Sentence(("(", "#owls", "#"), xpos=("-LRB-", "NN", "#")),
        Sentence(("Hi",), upos=("INTJ",)),
    ]


def test_a_spreadsheets_quotes_are_taken_off(caplog):
    assert read("sheet-quotes.conllu")[0].words == ('"', "Hi", ",", '"')
    assert "sheet-quotes.conllu:1: taking off a spreadsheet's quoting" in caplog.text


@pytest.mark.parametrize("text", [CONLLU, CONLLX, MALT, SDP_2014, SDP_2015], ids=len)
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_any_table_as_a_spreadsheet_saves_it(file, text, quoting):
    for word in ("go", "Owls", "Dogs"):
        text = text.replace(word, '5"')
    saved = io.StringIO()
    rows = ([*line.split("\t"), *[""] * 12][:12] for line in text.splitlines())
    csv.writer(saved, "excel-tab", quoting=quoting).writerows(rows)
    clean, sheet = read_corpus(file(text)), file(saved.getvalue().encode("utf-16"))
    assert read_corpus(sheet) == stream(sheet) == clean


@pytest.mark.parametrize(
    ("text", "word"), [("", '""'), ("", '"a"'), ("", '"'), ('# text = a """" b\n', '""""')]
)
def test_a_word_keeps_quotes_of_its_own(file, text, word):
    assert read_corpus(file(f"{text}1\t{word}" + "\t_" * 8))[0].words == (word,)


def test_prose_that_starts_with_a_number():
    assert stream(CASES / "year.txt") == [Sentence(("2020 was a year - - bad.",))]


def test_another_encoding_is_named_and_never_guessed():
    path = CASES / "windows-1252.txt"
    assert stream(path, "auto", "cp1252") == [Sentence(("The café is open. It’s warm.",))]
    with pytest.raises(InputError, match=r"windows-1252.txt:1: .*--encoding"):
        stream(path)


@pytest.mark.parametrize(
    ("saved", "named"),
    [
        *((name, name) for name in ("gb18030", "big5", "shift_jis", "utf-16-be", "utf-8-sig")),
        ("utf-16-le", "UTF16"),
        ("utf-8-sig", "latin-1"),
        ("utf-16", "cp1252"),
    ],
)
def test_convert_takes_an_encoding_which_a_mark_overrules(file, tmp_path, saved, named):
    path, out = file("(S (X 雨))\n".encode(saved)), tmp_path / "out.ptb"
    assert main(["convert", str(path), "-o", str(out), "--encoding", named]) == 0
    assert out.read_text("utf-8") == "(TOP (S (X 雨)))\n"


@pytest.mark.parametrize("name", ["ansi", "hex", "rot13", "idna", "", 1252])
def test_an_unknown_encoding(file, name):
    with pytest.raises(InputError, match="--encoding takes a name"):
        read_corpus(file(CONLLU), name)


def test_brackets_escaped_with_backslashes():
    assert read("backslash.ptb")[0].words == ("Rye", "(", "grain", ")", "grows")


def test_a_root_is_not_scored_under_any_name():
    (gold,) = read("s1-gold.ptb")
    assert score([gold], read("s1.ptb"))["bracket_f"] == 100
    rooted = replace(gold, brackets=((0, 2, "ROOT"), *gold.brackets))
    assert score([gold], [rooted])["bracket_f"] == 100


@pytest.mark.parametrize("format", ["conllu", "sdp", "sdp2014", "cpn", "ptb", "json", "html"])
def test_every_format_takes_an_unparsed_sentence(tmp_path, format):
    blank, path = ("_",) * 2001, tmp_path / "out"
    sentence = Sentence(("owl",) * 2001, blank, None, (-1,) * 2001, blank, (), ())
    write_corpus([sentence], path, format)
    if format in ("cpn", "html"):
        assert path.read_text("utf-8").count("_\t_\t_\n" if format == "cpn" else "owl") >= 2001
    else:
        assert [s.words for s in stream(path)] == [sentence.words]
