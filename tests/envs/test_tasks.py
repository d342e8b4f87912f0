"""The named tasks, in all three views, and what they let an agent observe."""

import json
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from pytest import approx

import parsegym
from parsegym import InputError, Sentence, evaluate_agent
from parsegym.data.corpora import load_corpus
from parsegym.envs import ParseEnv, TensorEnv
from parsegym.storage.folder import load_model
from tests.data.corpora.archives import build_open_sdp
from tests.envs.cases import CHASE, ID, SLEEP, SMALL

pytestmark = pytest.mark.filterwarnings("ignore:left out")


@pytest.fixture(scope="module")
def dm(data_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dm")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PARSEGYM_CACHE", str(folder / "cache"))
        yield {"data_dir": str(build_open_sdp(data_dir, folder))}


def test_each_split_has_the_training_splits_vocabulary_in_each_view(dm):
    train = gymnasium.make("parsegym/DM-v0", **dm).unwrapped
    assert len(train.sentences) == 152
    others = (
        gymnasium.make("parsegym/DM-v0", split="dev", max_length=20, **dm).unwrapped,
        gymnasium.make_vec("parsegym/DM-v0", 2, split="test", **dm),
        parsegym.parallel_env("parsegym/DM-v0", split="dev", **dm),
        TensorEnv("parsegym/DM-v0", split="test", **dm),
    )
    assert [env.sentences[0].id[:3] for env in others] == ["220", "221", "220", "221"]
    assert all(env.vocabulary == train.vocabulary for env in others)
    assert others[2].metadata["name"] == "dm_v0"
    check_env(others[0])


def test_the_short_tier_has_only_short_sentences_and_misses_none(dm):
    env = gymnasium.make("parsegym/DMShort-v0", **dm).unwrapped
    short = [s for s in load_corpus("dm", ["train"], dm["data_dir"])["train"] if len(s) <= 15]
    assert [*env.sentences] == short
    assert env.observation_space["words"].shape == (15,)
    scores = evaluate_agent(lambda _: env.oracle_action(), env)
    assert (scores["sem_lf"], scores["return"]) == approx((100, 2))


def test_unseen_only_leaves_out_the_sentences_that_training_has(tmp_path):
    relabelled = replace(CHASE, upos=("X", "X", "X"))
    shouted = replace(CHASE, words=("DOGS", "chase", "cats"))
    splits = {"train": [CHASE], "dev": [relabelled, shouted], "test": [relabelled]}
    for split, sentences in splits.items():
        trees = [replace(sentence, edges=None) for sentence in sentences]
        parsegym.write_corpus(trees, tmp_path / f"en_ewt-ud-{split}.conllu")
    task = {"id": "parsegym/EWTShort-v0", "data_dir": tmp_path}
    assert len(TensorEnv(**task, split="dev").sentences) == 2
    env = TensorEnv(**task, split="dev", unseen_only=True)
    assert ([s.words for s in env.sentences], env.left_out) == ([shouted.words], ())
    with pytest.raises(InputError, match="every sentence of test is also in train"):
        TensorEnv(**task, split="test", unseen_only=True)


def test_every_ids_keywords_are_json():
    ids = [name for name in gymnasium.registry if name.startswith("parsegym/")]
    assert len(ids) == 13
    for name in ids:
        spec = gymnasium.spec(name)
        assert json.loads(spec.to_json())["kwargs"] == spec.kwargs


def test_the_oracle_rebuilds_ewt_dev_but_for_labels_that_training_lacks(data_dir):
    options = {"split": "dev", "data_dir": data_dir / "ewt", "max_length": 75, "step_limit": 30}
    env = gymnasium.make_vec("parsegym/EWT-v0", 128, info_masks=False, **options)
    scores = evaluate_agent(lambda _: env.oracle_action(), env)
    assert (len(env.sentences), scores["tag_acc"], scores["las"]) == (2001, 100, 100)
    assert 99.9 < scores["sem_lf"] < scores["sem_lp"] == 100


def test_a_task_pays_for_all_five_rules_once_the_parse_is_complete(sample_task):
    env = gymnasium.make(sample_task, consistency=1.0).unwrapped
    info = env.reset(seed=0)[1]
    rules = {"heads", "tree", "acyclic", "command", "unique"}
    assert {key.removeprefix("reward_") for key in info if key.startswith("reward_")} == rules
    label, n = env.vocabulary.syn_labels[1], len(env.sentences[info["sentence"]])
    assert env.step(env.action_from_names([f"SYN-0-{label}"]))[4]["reward_tree"] == 0
    assert env.step(env.action_from_names([]))[4]["reward_tree"] == approx(-(n - 1) / n / 5)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (ID, {"split": "dev"}, "split is an option of a task"),
        (ID, {"data_dir": "erg"}, "data_dir is an option of a task"),
        ("parsegym/EWT-v0", {"split": "valid"}, "split must be one of"),
        ("parsegym/EWT-v0", {"corpus": [CHASE]}, "a task has its own sentences"),
        ("parsegym/EWT-v0", {"data_dir": "no/such/folder"}, "names nothing that exists"),
        ("parsegym/EWT-v1", {}, "choose from parsegym/Parse-v0, parsegym/Redwoods-v0"),
        (ID, {"payment": "shared"}, "payment must be one of"),
        ("parsegym/EWT-v0", {"unseen_only": True}, "option of a task's split 'dev' or 'test'"),
        (ID, {"flat": "yes"}, "flat must be True or False"),
        (ID, {"vectors": "no.txt"}, "no.txt: is no file"),
        (ID, {"encodings": "no/such/model"}, "is not a model folder"),
    ],
)
def test_a_bad_option_is_named(name, options, message):
    with pytest.raises(InputError, match=message):
        parsegym.parallel_env(name, **options)


def test_a_word_has_its_own_vector_even_if_training_never_saw_it(tmp_path):
    (path := tmp_path / "vectors.txt").write_text("dogs 1 2\nSeals 3 4\nseals 5 6\n")
    unseen = Sentence(("Seals", "Dogs", "honk"))
    vocabulary = ParseEnv(**SMALL).vocabulary
    env = ParseEnv(corpus=[unseen], max_length=4, vocabulary=vocabulary, vectors=str(path))
    observation, _ = env.reset()
    assert observation["words"][0] == 1
    assert observation["vectors"].tolist() == [[3, 4], [1, 2], [0, 0], [0, 0]]
    check_env(env, skip_render_check=True)


def test_encodings_are_the_models_own_whatever_the_batch(trained):
    folder, before = trained / "pretrain", torch.get_rng_state()
    envs = gymnasium.make_vec(ID, 2, **SMALL, encodings=str(folder))
    assert torch.equal(torch.get_rng_state(), before)
    observations, _ = envs.reset(options={"sentence": [0, 1]})
    assert observations in envs.observation_space
    model = load_model(folder, torch.device("cpu"))
    features = model.features(SLEEP.words)[None, 1:]
    alone = model.network.eval().encode(features, torch.tensor([2])).shared[0, 1:].detach()
    np.testing.assert_allclose(observations["encodings"][1, :2], alone, atol=1e-5)
    assert not observations["encodings"][1, 2:].any()


def test_a_policy_plays_a_task_in_that_tasks_units(trained, sample_task):
    policy = parsegym.load_policy(trained / "pretrain")
    own, task = policy.make_env(sample_task, 64, split="dev"), TensorEnv(sample_task, split="dev")
    assert (own.sentences, own.vocabulary.units) == (task.sentences, task.vocabulary.units)
    assert own.vocabulary.units != policy.make_env([CHASE]).vocabulary.units
    assert evaluate_agent(policy.act, own)["tag_acc"] > 50
