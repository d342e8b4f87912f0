"""Lemmas, features and the other tag agree with the parse, whatever the network believes."""

import pickle
from dataclasses import replace

import pytest

import parsegym
from parsegym import Sentence
from parsegym.data.sentence import Confidence
from tests.parsing.test_stored_labels import MODEL as FORMAT_3

ROWS = [
    "dogs NOUN NNS dog Number=Plur 2 nsubj; saw VERB VBD see Tense=Past 0 root",
    "dogs NOUN NNS dog Number=Plur 2 nsubj; bark VERB VBP bark Tense=Pres 0 root",
    "the DET DT the _ 2 det; saw NOUN NN saw Number=Sing 0 root",
    "dog NOUN NN dogs Number=Sing|Typo=Yes 0 root; s X GW _ _ 1 goeswith",
]


def sentence(row):
    cells = zip(*map(str.split, row.split(";")), strict=True)
    words, upos, xpos, lemmas, feats, heads, deprels = cells
    return Sentence(words, upos, xpos, (*map(int, heads),), deprels, lemmas=lemmas, feats=feats)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model that has had a single update, and so knows little but its tables."""
    out = tmp_path_factory.mktemp("columns")
    slip = "the DET DT the _ 2 det; saw VERB NN saw Number=Sing 0 root".replace("saw", "cut")
    parsegym.write_corpus(map(sentence, ROWS * 110 + [slip]), train := out / "train.conllu")
    parsegym.write_corpus(map(sentence, ROWS), dev := out / "dev.conllu")
    (listed := out / "list.tsv").write_text("froze\tVERB\tfreeze\n")
    parsegym.train(train=train, dev=dev, lemmas=listed, out=out, hidden_size=8, epochs=0.01)
    return out / "pretrain"


@pytest.fixture(scope="module")
def parser(folder):
    return parsegym.load(folder)


def test_they_follow_a_given_tag(parser):
    given = Sentence(("saw", "saw", "froze"), upos=("NOUN", "VERB", "VERB"))
    [parse] = parser(
        [replace(given, heads=(2, 0, 2), deprels=("nsubj", "root", "nsubj"))], keep=True
    )
    assert parse.lemmas == ("saw", "see", "freeze")
    assert (parse.xpos[2], parse.feats[2]) in [("VBD", "Tense=Past"), ("VBP", "Tense=Pres")]


def test_they_and_the_games_tag_follow_the_other_tag_column(parser):
    tree = {"heads": (0, 1, 1, 1), "deprels": ("root", "nsubj", "nsubj", "det")}
    [parse] = parser([Sentence(("saw",) * 4, xpos=("NNS", "VBD", "VBP", "DT"), **tree)], keep=True)
    assert parse.upos == ("NOUN", "VERB", "VERB", "DET")
    assert parse.feats == ("Number=Plur", "Tense=Past", "Tense=Pres", "_")
    assert parse.lemmas[:2] == ("saw", "see")


def test_the_other_tag_follows_given_features(parser):
    given = Sentence(("zorb",) * 2, upos=("VERB",) * 2, feats=("Tense=Past", "Tense=Pres"))
    assert parser([given], keep=True)[0].xpos == ("VBD", "VBP")


def test_a_pair_of_tags_that_was_a_slip_is_never_chosen(parser):
    given = Sentence(("cut",), upos=("VERB",), feats=("Number=Sing",))
    assert parser([given], keep=True)[0].xpos[0] in ("VBD", "VBP")


def test_a_label_whose_words_have_no_lemma_or_features_gets_none(parser):
    tree = {"heads": (0, 1, 1), "deprels": ("root", "goeswith", "nsubj")}
    tags = {"upos": ("NOUN",) * 3, "xpos": ("NN", "NNS", "NNS")}
    [parse] = parser([Sentence(("saw", "dogs", "dogs"), **tags, **tree)], keep=True)
    assert parse.lemmas == ("saw", "_", "dog")
    assert parse.feats == ("Number=Sing|Typo=Yes", "_", "Number=Plur")


def test_lemmas_have_a_confidence_in_every_output(folder, parser, tmp_path):
    assert '"lemma": [' in (folder / "model.json").read_text()
    given = Sentence(("dogs", "zorbed"), lemmas=("hound", "_"))
    [parse] = parser([given], keep=True, confidence=True)
    tags, arcs, edges = sure = parse.confidence
    assert len(tags) == len(arcs) == 2 and not edges
    assert sure.lemmas[0] == 1 > sure.lemmas[1] > 0
    assert pickle.loads(pickle.dumps(sure)).lemmas == sure._replace(tags=()).lemmas == sure.lemmas
    for name in ("a.json", "a.conllu"):
        parsegym.write_corpus([parse], tmp_path / name)
    assert parsegym.read_corpus(tmp_path / "a.json")[0].confidence.lemmas == sure.lemmas
    [read] = parsegym.read_corpus(tmp_path / "a.conllu")
    assert read.misc[1].endswith(f"|LemmaProb={sure.lemmas[1]:.3f}")
    assert parser([read])[0].misc is None
    assert Confidence((0.5,)).lemmas == ()


def test_a_model_of_format_3_gets_the_fixes_that_need_no_training():
    words = ["Ask", "@CityBuses", "about", "#RoadWorks", "."]
    sentences = [["You", "’re", "right"], ["I", "’ll", "stay"], ["She", "swam"], ["They", "sing"]]
    first, *others = parsegym.load(FORMAT_3)([words, *sentences])
    assert first.lemmas == ("ask", *words[1:])
    assert [parse.lemmas[1] for parse in others] == ["be", "will", "swam", "sing"]
