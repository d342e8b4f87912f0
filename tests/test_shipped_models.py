import io
import json
import re
import shutil
from pathlib import Path

import pytest
import safetensors

import parsegym
from parsegym.cli import main
from parsegym.storage.description import DESCRIPTION, WEIGHTS
from parsegym.storage.finding import PACKAGED, SHIPPED

TEXT = "The dogs chased a cat."
CASES = Path(__file__).parent / "text/cases"
MODEL_CASES = Path(__file__).parent / "model_cases"
# Written apart from the package's own patterns. The exceptions are reserved for examples.
MAIL = r"[A-Za-z0-9.]@(?!example\.(?:org|com))[\w-]+\.[A-Za-z]"
TELEPHONE = r"(?<![\d.])(?:\d{3}[-.) ]{1,2}\d{3}[-. ]|\d{3}-)(?<!555-)\d{4}(?!\d)"
IN_MODELS = r"\w@\w|\w://\w|www\.\w|\w\.(?:com|org|net|edu|gov)\b"


def parsed(capfd, *args):
    assert main(["parse", *map(str, args)]) == 0
    return [line.split("\t") for line in capfd.readouterr().out.splitlines() if "\t" in line]


@pytest.mark.parametrize("name", SHIPPED)
def test_each_is_small_has_a_card_and_holds_no_vectors_or_paths(name):
    assert {path.name for path in (PACKAGED / name).iterdir()} == {
        DESCRIPTION,
        WEIGHTS,
        "README.md",
    }
    assert sum(path.stat().st_size for path in (PACKAGED / name).iterdir()) <= 12e6
    description = json.loads((PACKAGED / name / DESCRIPTION).read_bytes())
    assert not description["lexicon"]["vector_words"]
    assert '"/' not in json.dumps([description.get(key) for key in ("options", "recipe", "config")])


def test_all_together_are_small():
    assert sum(path.stat().st_size for path in PACKAGED.glob("*/*")) <= 45e6


def text_of(path):
    if path.suffix != ".safetensors":
        return path.read_text("utf-8")
    with safetensors.safe_open(path, "pt") as file:
        return json.dumps([file.metadata(), file.keys()])


def test_nothing_in_the_package_holds_a_mail_address_or_a_telephone_number():
    """The wheel ships no file but these and the README."""
    files = [path for path in PACKAGED.parent.rglob("*.*") if "__pycache__" not in path.parts]
    assert PACKAGED / "en-ud" / DESCRIPTION in files
    for path in [*files, Path(__file__).parents[1] / "README.md"]:
        pattern = f"{MAIL}|{TELEPHONE}" + (f"|{IN_MODELS}" if path.name == DESCRIPTION else "")
        # A word's shape, such as xx@xx.xx, and its last four characters name nobody.
        text = re.sub(r'"(?:shape|[ps]\d):[^"]*"', "", text_of(path))
        assert re.findall(pattern, text) == [], path


def test_a_first_name_is_its_own_lemma():
    parser = parsegym.load("en-ud")
    assert parser((CASES / "lemma-email.txt").read_text())[0].lemmas[0] == "Daniel"
    names = ["Ken", "Mike", "Kay", "David", "Sara", "Vince", "Susan"]
    assert [s.lemmas[0] for s in parser([name, "called", "."] for name in names)] == names


@pytest.fixture(scope="module")
def large():
    return parsegym.load("en-large", "cpu")


def analyses(parser, *names):
    """By word, its tag, its lemma and whether it is the root."""
    parses = parser("\n\n".join((MODEL_CASES / name).read_text("utf-8") for name in names))
    rows = (zip(s.words, s.upos or s.xpos, s.lemmas, s.heads, strict=True) for s in parses)
    return {word: (tag, lemma, head == 0) for own in rows for word, tag, lemma, head in own}


def test_lemmas_are_words(large):
    names = [f"lemma-{kind}.txt" for kind in ("nonword", "irregular", "curly", "handle")]
    wanted = {"fed": "feed", "baking": "bake", "fled": "flee", "shook": "shake", "leaves": "leaf"}
    wanted |= {"’re": "be", "’ll": "will", "@CityBuses": "@CityBuses", "#RoadWorks": "#RoadWorks"}
    for parser in (large, *map(parsegym.load, ("en", "en-ud", "en-dm"))):
        found = analyses(parser, *names)
        assert {word: found[word][1] for word in wanted} == wanted


def test_en_dm_reads_capitals_as_lower_case():
    found = analyses(parsegym.load("en-dm"), "caps.txt")
    assert (found["DRIVERS"], found["PARKED"]) == (("NNS", "driver", False), ("VBD", "park", True))


@pytest.fixture(params=["en", "en-large"])
def with_all_layers(request, large):
    return large if request.param == "en-large" else parsegym.load(request.param)


def test_they_know_ordinary_words(with_all_layers):
    found = analyses(
        with_all_layers, "short-verb.txt", "headline.txt", "lemma-has.txt", "lemma-acronym.txt"
    )
    for verb in ("work", "Book", "like", "Reject"):
        assert found[verb] == ("VERB", verb.lower(), True)
    assert (found["Collapse"][0], found["'s"][1], found["LED"][1]) == ("VERB", "have", "LED")


def test_they_give_a_ud_tree_a_dm_graph_and_penn_brackets(with_all_layers):
    (parse,) = with_all_layers(TEXT)
    assert parse.deprels == ("det", "nsubj", "root", "det", "obj", "punct")
    assert {(3, 2, "ARG1"), (3, 5, "ARG2"), (4, 5, "BV")} <= set(parse.edges)
    assert parse.brackets == ((0, 6, "S"), (0, 2, "NP"), (2, 5, "VP"), (3, 5, "NP"))
    assert "# graph_scheme = DM" in parse.comments
    assert with_all_layers("A well-known cook.")[0].words == (
        "A",
        "well",
        "-",
        "known",
        "cook",
        ".",
    )


def test_with_no_network_en_large_says_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(
        parsegym.InputError, match=r"FacebookAI/roberta-base \(502 MB\).*hf download"
    ):
        parsegym.load("en-large")
    assert all(parsegym.load(name)(TEXT) for name in ("en", "en-ud", "en-dm"))


@pytest.mark.parametrize("name", [(), ("en-dm",)])
def test_the_default_and_en_dm_give_a_dm_graph(name):
    (parse,) = parsegym.load(*name)(TEXT)
    assert parse.lemmas == ("the", "dog", "chase", "a", "cat", ".")
    assert set(parse.edges) == {
        (1, 2, "BV"), (3, 2, "ARG1"), (0, 3, "root"), (3, 5, "ARG2"), (4, 5, "BV")
    }  # fmt: skip


def test_en_ud_gives_a_ud_tree():
    (parse,) = parsegym.load("en-ud")(TEXT)
    assert parse.upos == ("DET", "NOUN", "VERB", "DET", "NOUN", "PUNCT")
    assert parse.heads == (2, 3, 0, 5, 3, 3)
    assert parse.deprels == ("det", "nsubj", "root", "det", "obj", "punct")


@pytest.mark.parametrize(
    ("args", "label"),
    [
        ([], "nsubj"),
        (["-"], "nsubj"),
        (["story"], "nsubj"),
        (["en-dm"], "sb-hd"),
        (["en-dm", "story"], "sb-hd"),
    ],
)
def test_a_lone_argument_is_a_file_or_a_model(args, label, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "story").write_text(TEXT)
    typed = b"" if "story" in args else TEXT.encode()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(typed))))
    assert parsed(capfd, *args)[1][7] == label


def test_a_lone_argument_that_is_neither_is_named(capfd):
    assert main(["parse", "stroy.txt"]) == 2
    assert "stroy.txt: is no file, no model folder" in capfd.readouterr().err


def test_a_folder_of_that_name_wins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(PACKAGED / "en-ud", "en-dm")
    assert parsegym.load("en-dm")(TEXT)[0].deprels[1] == "nsubj"


@pytest.mark.parametrize("how", ["gold", "text"])
def test_a_run_starts_from_one(how, tmp_path, small_files):
    own = {"train": small_files["dev"], "dev": small_files["dev"]}
    if how == "text":
        own |= {"phase": "rl", "adapt": small_files["dev"], "reward": "f1"}
    metrics = parsegym.train(init_from="en-ud", out=tmp_path, epochs=1, evaluations=1, **own)
    before, after = (point["dev"]["las"] for point in metrics["history"])
    assert before > 70 < after
    assert metrics["history"][-1]["update"] > 0
