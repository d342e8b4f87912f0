"""The corpus english, from tiny made-up treebanks."""

import shutil

import pytest

from parsegym.data.corpora import load_corpus
from parsegym.data.domains import by_domain
from parsegym.data.redwoods import convert_sections
from parsegym.data.sentence import Bracket
from parsegym.errors import InputError
from parsegym.text import Tokeniser
from tests.data.redwoods.test_redwoods import CANNOT, SLEEP, analysis, graph, write_section

SPLITS = ("train", "dev", "test")
COMPOUND = analysis(
    "Barn/NN +-/: +owls/NNS hoot/VBP",
    "(sb-hd_mc_c (n-hdn_cpd_c (hd-pct_c barn@0 hyphen_pct@1) owl@2) hoot@3)",
    ["_hoot_v_1@3 ARG1: x2", "_owl_n_1@2", "_barn_n_1@0-1", "compound@0-2 ARG1: x2 ARG2: x3"],
)


def clause(subject, verb="fly"):
    tokens = " +".join(f"{part}/NN" for part in subject.split())
    last = len(subject.split()) - 1
    tree = f"(sb-hd_mc_c noun@0-{last} verb@{last + 1})"
    return analysis(f"{tokens} {verb}/VBP", tree, [f"_v@{last + 1} ARG1: x2", f"_n@0-{last}"])


def conllu(name, *rows):
    lines = ["\t".join(row.split()) for row in rows]
    return "\n".join([f"# sent_id = {name}", "# note = mine", *lines, "", ""])


def two_words(name, noun):
    return conllu(
        name,
        f"1 {noun} {noun} NOUN NNS Number=Plur 2 nsubj 2:nsubj _",
        "2 run run VERB VBP _ 0 root 0:root _",
    )


HYPHENATED = conllu(
    "ewt-2",
    "1-2 Don't _ _ _ _ _ _ _ _",
    "1 Do do AUX VB _ 5 aux 5:aux _",
    "2 n't not PART RB _ 5 advmod 5:advmod _",
    "3 dry dry ADJ JJ _ 5 advmod 5.1:advmod SpaceAfter=No|Note=x",
    "4 - - PUNCT HYPH _ 3 punct 3:punct SpaceAfter=No",
    "5 clean clean VERB VB _ 0 root 0:root _",
    "5.1 clean clean VERB VB _ _ _ 5:conj _",
)
GUM = conllu(
    "GUM_news_a-1",
    "1 You you PRON PRP Case=Nom|Number=Sing|Person=2 3 nsubj 3:nsubj _",
    "2 really really ADV RB Degree=Pos 3 advmod 3:advmod _",
    "3 know know VERB VBP _ 0 root 0:root _",
    "4 people person NOUN NNS Number=Plur 3 obj 3:obj _",
    "5 well well ADV RB Degree=Pos 3 advmod 3:advmod _",
    "6 ; ; PUNCT : _ 3 punct 3:punct _",
)


@pytest.fixture(autouse=True)
def in_one_process(tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)


@pytest.fixture
def source(tmp_path):
    for part in ("ewt", "ewt-brackets", "gum", "erg"):
        (tmp_path / part).mkdir()
    for split, noun in zip(SPLITS, ("Dogs", "Cats", "Hens"), strict=True):
        ewt, gum = two_words("ewt-1", noun), two_words(f"GUM_bio_{split}-1", f"Old{noun}")
        (tmp_path / f"ewt-brackets/{split}.conllu").write_text(ewt)
        (tmp_path / f"ewt-brackets/{split}.ptb").write_text(f"(S (NP (NNS {noun})) (VBP run))")
        if split == "train":
            ewt += HYPHENATED + two_words("ewt-3", "HENS")
            gum = GUM + two_words("GUM_fiction_a-1", "Elves")
        (tmp_path / f"ewt/en_ewt-ud-{split}.conllu").write_text(ewt)
        (tmp_path / f"gum/{split}.conllu").write_text(gum)
    repeats = [clause("Sea - birds"), clause("Cats", "run")]
    sections = {0: [COMPOUND, SLEEP, *repeats], "vm6": [CANNOT] * 40, 20: [clause("Sea - birds")]}
    for section, items in (sections | {21: [clause("Bats")], "cb": [clause("Ann’s")]}).items():
        write_section(tmp_path / "erg", section, items)
    return tmp_path


@pytest.fixture
def train(source):
    return {s.id: s for s in load_corpus("english", ["train"], source)["train"]}


def test_each_source_gives_only_its_own_layers(train):
    bracketed, hyphenated, gum, redwoods = map(
        train.get, ("ewt-1", "ewt-2", "GUM_news_a-1", "20001002")
    )
    assert bracketed.brackets == (Bracket(0, 2, "S"), Bracket(0, 1, "NP"))
    assert (bracketed.heads, bracketed.feats) == ((2, 0), ("Number=Plur", "_"))
    assert (hyphenated.brackets, gum.brackets) == (None, None)
    assert (bracketed.edges, gum.edges, hyphenated.edges, hyphenated.empty_edges) == (
        (None, None, None, ())
    )
    assert [row.split()[:2] for _, row in hyphenated.extra_rows] == [["1-2", "Don't"]]
    assert graph(redwoods) == {"TOP root sleep", "sleep ARG1 Owls"}
    assert not (redwoods.xpos or redwoods.lemmas or redwoods.heads or redwoods.brackets)
    assert "GUM_fiction_a-1" not in train


def test_gum_takes_the_conventions_of_ewt(train):
    gum = train["GUM_news_a-1"]
    assert gum.feats == ("Case=Nom|Person=2", "_", "_", "Number=Plur", "Degree=Pos", "_")
    assert (gum.lemmas[3], gum.xpos[5]) == ("people", ",")


def test_a_compound_is_trained_on_both_joined_and_split(train):
    assert graph(train["20001001"]) == {"TOP root hoot", "hoot ARG1 Barn-owls"}
    assert train["20001001-ud"].words == ("Barn", "-", "owls", "hoot")
    assert graph(train["20001001-ud"]) == {"TOP root hoot", "hoot ARG1 owls", "Barn compound owls"}
    assert [name for name in train if name.endswith("-ud")] == ["20001001-ud"]


def test_most_graphs_have_straight_apostrophes(train):
    clitics = [s.words[2] for name, s in train.items() if name.startswith("vm6")]
    assert {*clitics} == {"n't", "n’t"} and 25 <= clitics.count("n't") <= 35


def test_no_held_out_sentence_is_trained_on_in_any_form(train):
    assert not {"ewt-3", "20001003", "20001003-ud", "20001004"} & train.keys()


def test_dev_keeps_the_words_of_redwoods_and_names_its_domains(source):
    dev = load_corpus("english", ["dev"], source)["dev"]
    assert by_domain(dev) == {"ewt": [0], "gum": [1], "wsj": [2], "cb": [3]}
    assert [s.words[0] for s in dev[2:]] == ["Sea-birds", "Ann’s"]


def test_the_graphs_do_not_change_how_text_is_split(train):
    trees = [sentence for sentence in train.values() if sentence.heads]
    tokeniser = Tokeniser.of([*train.values(), *[train["20001001"]] * 9])
    assert tokeniser == Tokeniser.of(trees)
    [sentence] = tokeniser.split("Barn-owls don't", "", by_character=False)
    assert sentence.words == ("Barn", "-", "owls", "do", "n't")


def test_what_is_missing_is_named_with_its_source(source):
    with pytest.raises(InputError, match=r"(?s)pass --data-dir.*amir-zeldes/gum"):
        load_corpus("english", ["dev"])
    (source / "ewt-brackets/dev.ptb").unlink()
    with pytest.raises(InputError, match=r"lacks dev\.ptb .*propbank-release"):
        load_corpus("english", ["dev"], source)
    shutil.rmtree(source / "gum")
    with pytest.raises(InputError, match=r"(?s)lacks gum/;.*amir-zeldes/gum"):
        load_corpus("english", ["dev"], source)


def test_where_ud_splits_a_word(tmp_path):
    subjects = ["and / or", "62 % - owned", "non - oil - based", "e - mail", "3 / 4", "1990 - 91"]
    cannot = analysis(
        "Owls/NNS cannot/MD sleep/VB",
        "(sb-hd_mc_c owl@0 (hd-cmp_u_c cannot@1 sleep@2))",
        ["neg@1 ARG1: h2", "_can_v_modal@1 ARG1: h3", "_sleep_v_1@2"],
    )
    write_section(tmp_path, 0, [*map(clause, subjects), cannot])
    *split, negated = convert_sections(tmp_path, [0], ud_words=True).sentences
    assert [" ".join(s.words[:-1]) for s in split] == [
        "and / or",
        "62 % - owned",
        "non-oil - based",
    ]
    assert graph(negated) == {"TOP root not", "not neg can", "can ARG1 sleep"}
