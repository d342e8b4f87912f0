"""What passes from a parser's input to its output is marked, and never scored."""

import json
from dataclasses import replace

import pytest

import parsegym
from parsegym import Sentence
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.schemes import DM_MARK
from parsegym.drawing import draw_svg, format_page
from parsegym.drawing.history import trace
from tests.cli.test_models import run

GAPPING = """# sent_id = mine-7
# text = Sue likes tea and Bo coffee
1\tSue\tSue\tPROPN\tNNP\tNumber=Sing\t2\tnsubj\t2:nsubj\t_
2\tlikes\tlike\tVERB\tVBZ\t_\t0\troot\t0:root\t_
3\ttea\ttea\tNOUN\tNN\tNumber=Sing\t2\tobj\t2:obj\t_
4\tand\tand\tCCONJ\tCC\t_\t5\tcc\t5.1:cc\t_
5\tBo\tBo\tPROPN\tNNP\tNumber=Sing\t2\tconj\t5.1:nsubj\t_
5.1\tlikes\tlike\tVERB\tVBZ\t_\t_\t_\t2:conj:and\t_
6\tcoffee\tcoffee\tNOUN\tNN\tNumber=Sing\t5\torphan\t5.1:obj\t_

"""
GOLD = [
    replace(s, feats=("Case=Nom",) * len(s), frames=("v:e-i",) * len(s), comments=())
    for s in sample_corpus("dev")[:8]
]
# Each name in a mark, the field that it stands for, and a score that rests on that field.
NAMES = {
    "upos": ("upos", "tag_acc"),
    "xpos": ("xpos", "xpos_acc"),
    "lemmas": ("lemmas", "lemma_acc"),
    "features": ("feats", "feats_acc"),
    "tree": ("heads", "las"),
    "graph": ("edges", "sem_lf"),
    "frames": ("frames", "sem_sf"),
    "brackets": ("brackets", "bracket_f"),
}


@pytest.fixture
def gapping(tmp_path):
    (tmp_path / "gold.conllu").write_text(GAPPING)
    return tmp_path / "gold.conllu"


def test_a_dm_parse_of_ud_has_no_ud_edge_and_no_score_for_features(gapping, capfd, caplog):
    run(capfd, "parse", "en-dm", gapping, "-o", out := gapping.with_name("out.conllu"))
    lines = out.read_text().splitlines()
    assert "# copied = upos features" in lines
    assert "5.1\tlikes\tlike\tVERB\tVBZ\t_\t_\t_\t_\t_" in lines
    [parse], [gold] = parsegym.read_corpus(out), parsegym.read_corpus(gapping)
    assert (parse.upos, parse.feats, parse.empty_edges) == (gold.upos, gold.feats, ())
    scores = json.loads(run(capfd, "score", gapping, out, "--json"))
    assert "lemma_acc" in scores and "feats_acc" not in scores
    assert "no score for what the parser copied" in caplog.text and "features (in 1)" in caplog.text

    evaluated = run(capfd, "evaluate", "en-dm", gapping, "--json", "-o", out)
    assert "feats_acc" not in json.loads(evaluated)
    assert parsegym.read_corpus(out) == [parse]


def test_a_new_ud_graph_has_no_empty_node_but_a_copied_one_is_whole(gapping, caplog):
    [gold] = parsegym.read_corpus(gapping)
    [parse] = parsegym.load("en-ud")([gold])
    assert (parse.extra_rows, parse.copied) == ((), ())
    assert "empty nodes go" in caplog.text
    [parse] = parsegym.load("en-ud", layers=["tag", "syn"])([gold])
    assert (parse.extra_rows, parse.empty_edges) == (gold.extra_rows, gold.empty_edges)
    assert (parse.edges, parse.copied) == (gold.edges, ("graph",))


@pytest.mark.parametrize(
    ("layers", "predicted"),
    [
        (None, "upos xpos lemmas tree graph brackets"),
        (["tag"], "upos xpos lemmas"),
        (["syn"], "tree"),
        (["sem"], "graph"),
        (["bracket"], "brackets"),
    ],
)
def test_all_is_either_predicted_and_scored_or_copied_and_not(trained, layers, predicted):
    parser = parsegym.load(trained / "pretrain", layers=layers)
    parses, blind = parser(GOLD), parser(s.words for s in GOLD)
    copied = tuple(name for name in NAMES if name not in predicted.split())
    assert {parse.copied for parse in parses} == {copied}
    for name, (field, _) in NAMES.items():
        wanted = GOLD if name in copied else blind
        assert [getattr(s, field) for s in parses] == [getattr(s, field) for s in wanted]
    scores = parsegym.score(GOLD, parses)
    assert scores == parsegym.score(GOLD, blind)
    assert [name for name, (_, key) in NAMES.items() if key in scores] == predicted.split()


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize("layers", [["tag"], ["syn", "sem", "bracket"]])
@pytest.mark.parametrize("format", ["conllu", "json", "sdp", "sdp2014", "ptb", "cpn"])
def test_no_format_lets_a_copy_be_scored(trained, tmp_path, format, layers, keep):
    parses = parsegym.load(trained / "pretrain", layers=layers)(GOLD, keep=keep)
    parsegym.write_corpus(parses, tmp_path / "out", format)
    files = [tmp_path / "out"]
    if format == "cpn":
        parsegym.write_corpus(parses, tmp_path / "words.sdp")
        files.insert(0, tmp_path / "words.sdp")
    scores, honest = parsegym.score(GOLD, files, "xpos"), parsegym.score(GOLD, parses, "xpos")
    assert bool(scores) != keep
    assert scores.items() <= honest.items()


def test_sdp_has_a_mark_only_where_it_cannot_do_without(trained, tmp_path, caplog):
    parser = parsegym.load(trained / "pretrain", layers=["sem"])
    parsegym.write_corpus(parser(GOLD), tmp_path / "copied.sdp")
    parsegym.write_corpus(parser(Sentence(s.words, id=s.id) for s in GOLD), tmp_path / "blind.sdp")
    assert (tmp_path / "copied.sdp").read_text() == (tmp_path / "blind.sdp").read_text()
    assert "lemmas" in caplog.records[-1].message
    parsegym.write_corpus(parser(GOLD, keep=True), tmp_path / "kept.sdp")
    kept = parsegym.read_corpus(tmp_path / "kept.sdp")
    assert [(s.lemmas, s.edges) for s in kept] == [(s.lemmas, s.edges) for s in GOLD]
    assert kept[0].comments == ("# kept = xpos lemmas graph frames",)


def test_one_given_cell_marks_its_layer_and_a_column_of_gaps_does_not(trained):
    given = Sentence(("Dogs", "bark"), upos=("_", "_"), heads=(2, -1), deprels=("_", "_"))
    [parse] = parsegym.load(trained / "pretrain")([given], keep=True)
    assert parse.comments == (DM_MARK, "# kept = tree")


def test_parsing_again_renews_the_marks_and_spares_the_users_comments(trained, tmp_path, capfd):
    own = "# copied = from the 1998 edition"
    parser = parsegym.load(trained / "pretrain")
    kept = parser([replace(s, comments=(own,)) for s in GOLD], keep=True)
    assert {s.comments for s in parser(parser(kept))} == {
        (own, DM_MARK, "# copied = features frames")
    }
    # A file that was completed with --keep is as good a gold file as any.
    parsegym.write_corpus(kept, path := tmp_path / "kept.json")
    assert "las" in json.loads(run(capfd, "evaluate", trained / "pretrain", path, "--json"))
    assert parsegym.score(path, GOLD)["las"] == 100


def test_the_analyses_leave_copies_out_too(trained, tmp_path, capfd):
    gold, copy, page = (tmp_path / name for name in ("gold.json", "copy.json", "errors.html"))
    parsegym.write_corpus(GOLD, gold)
    run(capfd, "parse", trained / "pretrain", gold, "--layers", "syn", "-o", copy)
    found = json.loads(
        run(capfd, "score", gold, copy, "--by", "label", "--against", gold, "-o", page, "--json")
    )
    assert [*found["by"]] == ["syn"] and not {"tag_acc", "sem_lf"} & {*found["against"]}
    assert 'g class="pg-syn' in page.read_text() and 'g class="pg-sem' not in page.read_text()


def test_the_page_names_copies_and_does_not_show_them_as_played_or_repaired(trained, gapping):
    [parse] = parsegym.load(trained / "pretrain", layers=["syn"])(GOLD[:1], moves=True)
    firsts = {(mark.layer, mark.first > 0) for mark in trace(parse).marks}
    assert firsts == {("syn", True), *((x, False) for x in ("word", "tag", "sem", "bracket"))}
    assert "from the input: upos, xpos, lemmas" in "".join(format_page([parse]))
    [parse] = parsegym.load("en-dm")(parsegym.read_corpus(gapping))
    assert ">VBZ<" in draw_svg(parse) and ">VERB<" not in draw_svg(parse)
