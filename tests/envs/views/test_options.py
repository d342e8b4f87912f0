from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import parsegym
from parsegym import InputError, Sentence
from parsegym.envs import ParseEnv
from tests.envs.cases import CHASE, ID, SLEEP, SMALL, play, started


def test_a_corpus_is_a_path_or_paths_or_sentences(tmp_path):
    path = tmp_path / "chase.conllu"
    parsegym.write_corpus([CHASE], path)
    for corpus, count in [(path, 1), (str(path), 1), ([path, str(path)], 2), (iter([CHASE]), 1)]:
        sentences = ParseEnv(corpus=corpus).sentences
        assert [sentence.edges for sentence in sentences] == [CHASE.edges] * count
    with pytest.raises(InputError, match=r"missing\.conllu"):
        ParseEnv(corpus=tmp_path / "missing.conllu")


def test_long_sentences_are_left_out_with_one_counted_warning():
    with pytest.warns(UserWarning, match="left out 2 of 3 sentences") as caught:
        envs = gymnasium.make_vec(ID, 4, corpus=[CHASE, SLEEP, CHASE], max_length=2)
    assert len(caught) == 1
    assert envs.sentences == (SLEEP,)
    assert envs.vocabulary.units == (1 / 2, 0, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_length": 1}, "no sentence fits in max_length=1: the shortest has 2"),
        ({"max_length": 0}, "max_length must be"),
        ({"step_limit": 2.5}, "step_limit must be"),
        ({"corpus": []}, "no sentences"),
        ({"corpus": [CHASE, "more.conllu"]}, "corpus must be"),
        ({"corpus": [["Dogs", "bark"]]}, "corpus must be"),
        ({"corpus": [Sentence(("Hello",))]}, "no annotation"),
        ({"corpus": [SLEEP], "layers": ["syn"]}, "no annotation"),
        ({"corpus": [SLEEP], "tags": "xpos"}, "no XPOS"),
        ({"layers": ["syntax"]}, "layers must be"),
        ({"layers": "syn"}, "layers must be"),
        ({"layers": []}, "layers must be"),
        ({"tags": "pos"}, "tags must be"),
        ({"render_mode": "svg"}, "render_mode must be"),
        ({"vocabulary": ["Dogs"]}, "vocabulary must be"),
        ({"reward_weights": (1, 1)}, "reward_weights must be"),
        ({"reward_weights": (1, -1, 1)}, "reward_weights must be"),
        ({"reward_weights": {"tag": 1, "syn": 1, "sem": 1}}, "reward_weights must be"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        ParseEnv(**SMALL | options)


def test_an_unknown_option_and_an_empty_batch_are_refused():
    with pytest.raises(TypeError, match="max_len"):
        parsegym.parallel_env(max_len=3)
    with pytest.raises(InputError, match="num_envs"):
        gymnasium.make_vec(ID, 0)


@pytest.mark.parametrize("sentence", [2, -1, 0.0, "0", True])
def test_a_sentence_that_is_not_there_is_refused(sentence):
    with pytest.raises(ValueError, match="from 0 to 1"):
        started(sentence)


def test_the_vocabulary_names_every_number():
    vocabulary = started().vocabulary
    assert vocabulary.words == ("<pad>", "<unk>", "Cats", "Dogs", "cats", "chase", "sleep")
    assert vocabulary.tags == ("_", "NOUN", "VERB")
    assert vocabulary.syn_labels == ("_", "nsubj", "obj", "root")
    assert vocabulary.sem_labels == ("_", "ARG1", "ARG2")
    assert " ".join(vocabulary.operations) == (
        "NOTHING TOP_PRED ERASE TAG-NOUN TAG-VERB SYN-nsubj SYN-obj SYN-root SEM-ARG1 SEM-ARG2"
    )


def test_layers_and_tags_choose_the_operations():
    env = started(layers=["tag"], tags="xpos")
    assert env.vocabulary.operations[3:] == ("TAG-NNS", "TAG-VBP")
    assert play(env, "TAG-NNS TOP_PRED") == pytest.approx([2 / 3, 0, 0, 0])
    assert env.current_parse() == Sentence(CHASE.words, xpos=("NNS", "_", "_"))


def test_a_dev_environment_has_the_training_environments_numbers():
    train = started()
    dev = ParseEnv(
        corpus=[Sentence(("<pad>", "Birds", "sleep"))], max_length=4, vocabulary=train.vocabulary
    )
    assert (dev.observation_space, dev.action_space) == (
        train.observation_space,
        train.action_space,
    )
    assert dev.reset()[0]["words"].tolist() == [1, 1, 6, 0]
    assert play(dev, "NOTHING TAG-NOUN") == [0, 0, 0, 0]
    assert dev.current_parse().upos == ("_", "NOUN", "_")


def test_options_must_agree_with_a_vocabulary():
    vocabulary = started(layers=["tag"]).vocabulary
    with pytest.raises(InputError, match="vocabulary's are 'upos'"):
        started(vocabulary=vocabulary, tags="xpos")
    with pytest.raises(InputError, match="none of these layers: sem"):
        started(vocabulary=vocabulary, layers=["sem"])


def test_only_rewards_depend_on_gold():
    other = replace(CHASE, upos=("VERB",) * 3, heads=(0, 1, 1), edges=None, lemmas=CHASE.words)
    vocabulary = started().vocabulary
    envs = [started(corpus=[gold], vocabulary=vocabulary) for gold in (CHASE, other)]
    envs[0].action_space.seed(0)
    assert data_equivalence(*(env.reset() for env in envs))
    for _ in range(6):
        assert np.array_equal(*(env.action_masks() for env in envs))
        action = envs[0].action_space.sample()
        assert data_equivalence(*(env.step(action)[0] for env in envs))
        assert envs[0].current_parse() == envs[1].current_parse()


def test_labels_may_hold_hyphens_and_digits():
    odd = Sentence(("(", "a"), ("-LRB-", "1-2"), heads=(2, 0), deprels=("3-x", "root"))
    env = started(corpus=[odd])
    assert play(env, "TAG--LRB- TAG-1-2") == [0.5, 0.5, 0, 0]
    assert play(env, "SYN-2-3-x") == [0.5, 0, 0, 0]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["TAG-ADJ"], "no 'TAG-ADJ'"),
        (["SYN-2-amod"], "no 'SYN-amod'"),
        (["SYN-nsubj"], "needs a target"),
        (["ERASE"], "needs a target"),
        (["SEM-5-ARG1"], "beyond max_length"),
        (["NOTHING"] * 5, "up to 4 names"),
        ("TOP", "a list"),
    ],
)
def test_a_bad_name_is_refused(names, message):
    with pytest.raises(ValueError, match=message):
        started().action_from_names(names)
