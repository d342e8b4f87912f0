"""The converter on a treebank made up here, with a grammar of a few rules."""

import gzip
import re
import subprocess
import sys
from itertools import count

import pytest

import parsegym
from parsegym.data.corpora import load_corpus
from parsegym.data.domains import by_domain
from parsegym.data.redwoods import SPLITS, convert_sections, source_files
from parsegym.data.redwoods.profiles import profile_folder
from parsegym.data.sentence import Bracket
from parsegym.errors import InputError

RULES = "sb-hd_mc_c 2 1\nhd-cmp_u_c 2 0\nhd-pct_c 2 0\nsp-hd_n_c 2 1\nmrk-nh_n_c 2 0\n"
SETTINGS = """[transparent]
nominalization ARG1 ; a comment
[relational]
/_c$/ L-HNDL R-HNDL
compound ARG2 ARG1
poss ARG2 ARG1
[lexical]
/^_.*/
named
"""
SCHEMA = """item:
  i-id :integer :key

parse:
  parse-id :integer :key
  i-id :integer :key
  p-input :string

result:
  parse-id :integer :key
  derivation :string
  mrs :string
"""


def analysis(tagged, tree, predicates, top=1):
    """An item's three fields, from a short notation.

    A token is FORM/TAG, after a "+" if it touches the one before. The tree's leaves, and the
    predicates' places, are NAME@FIRST or NAME@FIRST-LAST in tokens. Predicate N is the variable
    xN, with the label hN.
    """
    tokens, offsets, end = [], [], -1
    for number, token in enumerate(tagged.split()):
        form, tag = token.removeprefix("+").rsplit("/", 1)
        start = end + (not token.startswith("+"))
        end = start + len(form)
        offsets.append((start, end))
        vertices = f"{number}, {number}, {number + 1}"
        tokens.append(f'({vertices}, <{start}:{end}>, 1, "{form}", 0, "null", "{tag}" 1.0)')

    def span(place):
        return offsets[int(place[2])][0], offsets[int(place[3] or place[2])][1]

    def leaf(place):
        features = r"token [ +FROM \"{}\" +TO \"{}\" ]".format(*span(place))
        return f'({place[1]} ("a (form)" 1 "{features}"))'

    def predicate(place):
        number = next(numbers)
        return "{}<{}:{}> LBL: h{n} ARG0: x{n}".format(place[1], *span(place), n=number)

    place, numbers = re.compile(r"([\w+-]+)@(\d+)(?:-(\d+))?"), count(1)
    relations = " ".join(f"[ {place.sub(predicate, each)} ]" for each in predicates)
    mrs = f"[ LTOP: h0 RELS: < {relations} > HCONS: < h0 qeq h{top} > ]"
    return " ".join(tokens), place.sub(leaf, tree), mrs


SLEEP = analysis(
    "Owls/NNS sleep/VBP +./.",
    "(sb-hd_mc_c owl@0 (hd-pct_c sleep@1 period_pct@2))",
    ["_sleep_v_1@1-2 ARG1: x2", "_owl_n_1@0"],
)


def write_section(erg, section, items):
    """An item that is None has no analysis."""
    (erg / "etc").mkdir(exist_ok=True)
    (erg / "etc/rules.hds").write_text(RULES + "aj-hdn_norm_c 2 1\nn-hdn_cpd_c 2 1\n")
    (erg / "etc/dm.cfg").write_text(SETTINGS)
    folder = erg / profile_folder(section)
    folder.mkdir(parents=True)
    (folder / "relations").write_text(SCHEMA)
    by_id = {
        f"2{section:0>2}01{number:03d}" if isinstance(section, int) else str(number): item
        for number, item in enumerate(items, 1)
    }
    tables = {
        "item": [[key] for key in by_id],
        "parse": [[key, key, item[0] if item else ""] for key, item in by_id.items()],
        "result": [[key, *item[1:]] for key, item in by_id.items() if item],
    }
    for name, rows in tables.items():
        text = "".join("@".join(row).replace("\\", "\\\\") + "\n" for row in rows)
        (folder / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    return folder


@pytest.fixture
def convert(tmp_path):
    def convert_one(*parts, **options):
        write_section(tmp_path, 0, [analysis(*parts, **options)])
        (sentence,) = convert_sections(tmp_path, [0]).sentences
        return sentence

    return convert_one


def graph(sentence):
    words = ("TOP", *sentence.words)
    return {f"{words[head]} {label} {words[word]}" for head, word, label in sentence.edges}


def test_contraction_possessive_and_quotes(convert):
    sentence = convert(
        "Ann/NNP +’s/VBZ owl/NN does/VBZ +n’t/JJ “/NN +hoot/VB +./. +”/NN",
        "(sb-hd_mc_c (sp-hd_n_c (sp-hd_hc_c ann@0 apostrophe_s_2_lex@1) owl@2)"
        " (hd-cmp_u_c doesnt@3-4 (pct-hd_c quote_pct@5 (hd-pct_c hoot@6 period_pct@7-8))))",
        [
            "neg@3-4 ARG1: h2",
            "_hoot_v_1@5-8 ARG1: x3",
            "_owl_n_1@2",
            "poss@1 ARG1: x3 ARG2: x5",
            "named@0",
        ],
    )
    assert sentence.id == "20001001"
    assert " ".join(sentence.xpos) == "NNP POS NN VBZ RB `` VB . ''"
    assert sentence.heads == (2, 3, 4, 0, 4, 7, 4, 7, 7)
    assert " ".join(sentence.deprels) == "sp-hd sp-hd sb-hd root neg pct-hd hd-cmp hd-pct hd-pct"
    assert sentence.brackets == (
        Bracket(0, 9, "S"),
        Bracket(0, 3, "NP"),
        Bracket(0, 2, "NP"),
        Bracket(3, 9, "VP"),
        Bracket(3, 5, "VP"),
    )
    assert graph(sentence) == {
        "TOP root n’t",
        "n’t neg hoot",
        "hoot ARG1 owl",
        "Ann poss owl",
    }


def test_a_hyphenated_word_takes_the_place_of_its_highest_part(convert):
    sentence = convert(
        "New/NNP Delhi/NNP +-/: +bred/VBN owls/NNS",
        "(aj-hdn_norm_c (n-hdn_cpd_c (n-hdn_cpd_c new@0 (hd-pct_c delhi@1 dash_pct@2)) bred@3)"
        " owl@4)",
        [
            "_owl_n_1@4",
            "_breed_v_1@3 ARG2: x1",
            "named@1",
            "named@0",
            "compound@0-1 ARG1: x3 ARG2: x4",
        ],
    )
    assert sentence.words == ("New", "Delhi-bred", "owls")
    assert sentence.heads == (2, 3, 0)
    assert graph(sentence) == {"TOP root owls", "Delhi-bred ARG2 owls", "New compound Delhi-bred"}


def test_the_first_conjunct_heads_both_layers(convert):
    sentence = convert(
        "Owls/NNS and/CC bats/NNS fly/VBP",
        "(sb-hd_mc_c (n-n_crd-t_c owl@0 (mrk-nh_n_c and@1 bat@2)) fly@3)",
        ["_fly_v_1@3 ARG1: x2", "_and_c@1 ARG1: x3 ARG2: x4", "_owl_n_1@0", "_bat_n_1@2"],
    )
    assert sentence.heads == (4, 3, 1, 0)
    assert sentence.deprels == ("sb-hd", "mrk-nh", "crd", "root")
    assert graph(sentence) == {"TOP root fly", "fly ARG1 Owls", "Owls _and_c bats"}


def test_an_opening_conjunction_is_the_top(convert):
    sentence = convert(
        "But/CC run/VB", "(mrk-nh_n_c but@0 run@1)", ["_run_v_1@1", "_but_c@0 ARG2: x1"]
    )
    assert graph(sentence) == {"TOP root But", "But ARG2 run"}


def test_the_last_word_heads_a_fixed_expression(convert):
    sentence = convert(
        "ad/FW hoc/FW nests/NNS",
        "(aj-hdn_norm_c ad_hoc@0-1 nest@2)",
        ["_nest_n_1@2", "_ad+hoc_a_1@0-1 ARG1: x1"],
    )
    assert sentence.heads == (2, 3, 0)
    assert graph(sentence) == {"TOP root nests", "hoc ARG1 nests", "hoc mwe ad"}


def test_a_cycle_loses_its_longest_edge(convert):
    sentence = convert(
        "a/NN b/NN c/NN",
        "(n-hdn_cpd_c a@0 (n-hdn_cpd_c b@1 c@2))",
        ["_a_n_1@0 ARG1: x2", "_b_n_1@1 ARG1: x3", "_c_n_1@2 ARG1: x1"],
    )
    assert graph(sentence) == {"TOP root a", "a ARG1 b", "b ARG1 c"}


def test_a_sentence_of_punctuation_has_a_root(convert):
    sentence = convert("…/NN ?/.", "(hd-pct_c dots@0 qmark_pct@1)", ["unknown@0-1"])
    assert sentence.heads == (0, 1)
    assert [bracket[:2] for bracket in sentence.brackets] == [(0, 2)]


def test_everything_left_out_is_counted(tmp_path):
    tokens, tree, mrs = SLEEP
    broken = [("", tree, mrs), (tokens, tree[:-1], mrs), (tokens, "", mrs)]
    broken += [(tokens, tree, mrs[:end]) for end in range(0, len(mrs) - 2, 5)]
    write_section(tmp_path, 3, [None, SLEEP, *broken, None])
    sentences, missing, left_out = convert_sections(tmp_path, range(2, 5))
    assert [sentence.id for sentence in sentences] == ["20301002"]
    assert missing == [2, 4]
    assert left_out == {"no analysis in the treebank": 2, "failed conversion": len(broken)}


def test_spawned_workers_need_no_main_guard_and_keep_the_order(tmp_path):
    for section in range(3):
        write_section(tmp_path, section, [SLEEP])
    script = tmp_path / "script.py"
    script.write_text(
        "import multiprocessing, sys; from parsegym.data.redwoods import convert_sections;"
        "multiprocessing.set_start_method('spawn', force=True);"
        "print(*(s.id for s in convert_sections(sys.argv[1], [2, 0, 1], workers=2).sentences))"
    )
    run = subprocess.run([sys.executable, script, tmp_path], capture_output=True, text=True)
    assert run.stdout == "20201001 20001001 20101001\n"
    assert run.stderr == ""  # off a terminal, there is no progress bar


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", " \r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\t\n").encode("utf-16"),
        lambda text: text.replace("  ", "\t").encode() + b"\x1a",
    ],
    ids=["spaces", "utf-16", "ctrl-z"],
)
def test_files_that_an_editor_saved(tmp_path, save):
    write_section(tmp_path, 0, [SLEEP, None])
    for path in (tmp_path / name for name in source_files([0])):
        unpack = gzip.decompress if path.suffix == ".gz" else bytes
        path.write_bytes(save(unpack(path.read_bytes()).decode()))
    (sentence,), _, left_out = convert_sections(tmp_path, [0])
    assert (sentence.id, sentence.words) == ("20001001", ("Owls", "sleep", "."))
    assert left_out == {"no analysis in the treebank": 1}


@pytest.mark.parametrize("name", source_files([1]))
@pytest.mark.parametrize("damage", ["missing", "empty", "cut", "web page"])
def test_a_damaged_file_is_named(tmp_path, name, damage):
    for section in range(2):
        write_section(tmp_path, section, [SLEEP])
    path = tmp_path / name
    if damage == "missing":
        path.unlink()
    else:
        page = b"<html>@ 404 @ Not @ Found</html>\n"
        path.write_bytes({"empty": b"", "cut": path.read_bytes()[:13], "web page": page}[damage])
    with pytest.raises(InputError, match=re.escape(str(path))):
        convert_sections(tmp_path, [0, 1], workers=1)


def test_a_worker_passes_its_error_on(tmp_path):
    write_section(tmp_path, 0, [SLEEP])
    (write_section(tmp_path, 1, [SLEEP]) / "result.gz").unlink()
    with pytest.raises(InputError, match=r"result\.gz: cannot be read"):
        convert_sections(tmp_path, [0, 1], workers=2)


def test_bad_requests(tmp_path):
    write_section(tmp_path, 0, [SLEEP])
    with pytest.raises(InputError, match="wsj20"):
        convert_sections(tmp_path, SPLITS["dev"])
    with pytest.raises(InputError, match="workers"):
        convert_sections(tmp_path, [0], workers=0)


def test_without_pydelphin_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "delphin", None)
    with pytest.raises(InputError, match=re.escape("parsegym[redwoods]")):
        convert_sections(tmp_path, [0])


CANNOT = analysis(
    "Owls/NNS ca/MD +n’t/RB sleep/VB",
    "(sb-hd_mc_c owl@0 (hd-cmp_u_c cant@1-2 sleep@3))",
    ["neg@1-2 ARG1: h2", "_can_v_modal@1-2 ARG1: h3", "_sleep_v_1@3 ARG1: x4", "_owl_n_1@0"],
)


def test_negation_has_one_edge_to_what_it_negates(tmp_path):
    spelt_out = analysis(
        "Owls/NNS do/VBP not/RB sleep/VB",
        "(sb-hd_mc_c owl@0 (hd-cmp_u_c (hd-cmp_u_c do@1 not@2) sleep@3))",
        ["neg@2 ARG1: h2", "_sleep_v_1@3 ARG1: x3", "_owl_n_1@0"],
    )
    write_section(tmp_path, 0, [CANNOT, spelt_out])
    assert [graph(s) - {"sleep ARG1 Owls"} for s in convert_sections(tmp_path, [0]).sentences] == [
        {"TOP root n’t", "n’t neg ca", "ca ARG1 sleep"},
        {"TOP root not", "not neg sleep"},
    ]
    older = convert_sections(tmp_path, [0], version=1).sentences
    assert [graph(s) - {"sleep ARG1 Owls"} for s in older] == [
        {"TOP root n’t", "n’t neg ca", "n’t ARG1 sleep"},
        {"TOP root not", "not ARG1 sleep"},
    ]


def test_other_domains_lose_their_markup_and_are_marked(tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
    italic = analysis(
        "⌊//NN ⌊/Owls/⌋/NNS eat/VBP ⌋/NN",
        "(sb-hd_mc_c (n-hdn_cpd_c mark@0 owl@1) (hd-cmp_u_c eat@2 foreign@3))",
        ["_eat_v_1@2 ARG1: x2 ARG2: x3", "_owl_n_1@1", "named@3"],
    )
    for section, item in ((20, SLEEP), ("ws213", italic), ("cb", SLEEP)):
        write_section(tmp_path, section, [item])
    dev = load_corpus("redwoods-all", ["dev"], tmp_path)["dev"]
    assert [s.id for s in dev] == ["22001001", "ws213-1", "cb-1"]
    assert by_domain(dev) == {"wsj": [0], "ws213": [1], "cb": [2]}
    assert (dev[1].words, dev[1].heads) == (("Owls", "eat", "<foreign/>"), (2, 0, 2))
    assert graph(dev[1]) == {"TOP root eat", "eat ARG1 Owls", "eat ARG2 <foreign/>"}


def test_a_run_that_began_on_the_older_conversion_resumes_on_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
    for section in (0, 20):
        write_section(tmp_path, section, [CANNOT, SLEEP])
    corpus = {"data": "redwoods", "data_dir": tmp_path, "out": tmp_path / "run"}
    with monkeypatch.context() as patch:
        patch.setattr("parsegym.data.redwoods.VERSION", 1)
        parsegym.train(**corpus, epochs=1, hidden_size=8)
    for epochs in (2, 3):
        metrics = parsegym.train(out=tmp_path / "run", resume=True, epochs=epochs)
        assert metrics["history"][-1]["epoch"] == epochs
