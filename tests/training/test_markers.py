"""A model that learns labels without their markers, from training to its uses."""

import json
import shutil
from itertools import product

import pytest

import parsegym
from parsegym import Sentence
from parsegym.data.sentence import Edge

VERBS, NOUNS = ("hid", "sat", "ran"), ("sofa", "bed", "desk")


def sentence(verb, preposition, noun):
    heads, deprels = (0, 3, 1), ("root", "case", "obl")
    edges = Edge(0, 1, "root"), Edge(3, 2, "case"), Edge(1, 3, f"obl:{preposition}")
    return Sentence((verb, preposition, noun), ("VERB", "ADP", "NOUN"), None, heads, deprels, edges)


def corpus(*prepositions):
    return [sentence(*words) for words in product(VERBS, prepositions, NOUNS)]


UNSEEN = corpus("behind", "beside")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("markers")
    parsegym.write_corpus(corpus("in", "on", "under", "near"), out / "train.conllu")
    parsegym.write_corpus(UNSEEN, out / "dev.conllu")
    files = {split: out / f"{split}.conllu" for split in ("train", "dev")}
    parsegym.train(**files, out=out, hidden_size=16, batch_tokens=30, epochs=10, evaluations=1)
    return out / "pretrain"


def test_markers_that_training_never_saw_are_parsed_and_scored(folder):
    assert json.loads((folder / "metrics.json").read_text())["dev"]["sem_lf"] == 100
    parses = parsegym.load(folder)((s.words for s in UNSEEN), confidence=True)
    assert [s.edges for s in parses] == [s.edges for s in UNSEEN]


def test_its_environment_plays_bare_labels_and_a_users_reward_gets_whole_ones(folder):
    seen = []

    def reward(parse, source):
        seen.extend(edge.label for edge in parse.edges)
        return 0

    policy = parsegym.load_policy(folder, actions="several")
    env = policy.make_env(UNSEEN[:1], reward=reward)
    assert env.unwrapped.vocabulary.sem_labels == ("_", "case", "obl")
    observation, _ = env.reset(seed=0)
    env.step(policy.act(observation))
    assert "obl:behind" in seen


def test_damaged_markers_are_named_when_the_model_opens(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    description = json.loads((copy / "model.json").read_text())
    description["schema"]["marker_fields"]["slots"] = {"nmod": 1}
    (copy / "model.json").write_text(json.dumps(description))
    with pytest.raises(parsegym.InputError, match=r"model\.json.*is damaged"):
        parsegym.load(copy)
