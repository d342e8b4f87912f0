"""The core on every device that is present, against gold and against the CPU."""

from dataclasses import replace

import pytest
import torch

import parsegym
from parsegym.envs import TensorEnv

DEVICES = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
pytestmark = pytest.mark.parametrize("device", DEVICES)


@pytest.mark.parametrize("mode", ["one", "several"])
def test_the_oracle_earns_the_potential_of_gold(device, mode, four_layers):
    options = {"corpus": four_layers["dev"], "actions": mode, "erase": True, "consistency": 1.0}
    env = TensorEnv(device=device, max_length=10, **options)
    state, earned = env.init(torch.arange(len(env.sentences))), 0.0
    while not state.done.all():
        assert env.action_masks(state).device == torch.device(device)
        state = env.step(state, env.oracle_action(state))
        earned += sum(env.reward_parts(state)[layer].sum() for layer in ("tag", "syn", "sem"))
    assert float(earned) / len(env.sentences) == pytest.approx(3, abs=1e-4)
    scores = parsegym.score(env.sentences, env.parses(state))
    assert scores["las"] == scores["sem_lf"] == 100


@pytest.mark.parametrize("phases", [("pretrain", "rl"), ("joint",)])
def test_a_model_learns_there_and_parses_as_on_the_cpu(device, phases, four_layers, tmp_path):
    first = {"hidden_size": 32, "batch_tokens": 100, "evaluations": 1, "epochs": 3, **four_layers}
    for phase, options in zip(phases, (first, {"epochs": 0.2}), strict=False):
        metrics = parsegym.train(phase=phase, out=tmp_path, device=device, **options)
    assert metrics["dev"]["las"] > 50
    gold = parsegym.read_corpus(four_layers["dev"])
    given = [parsegym.Sentence(s.words, heads=(s.heads[0], *[-1] * (len(s) - 1))) for s in gold]
    there, here = (
        parsegym.load(tmp_path / phase, name, precision=precision)(
            given, keep=True, confidence=True
        )
        for name, precision in ((device, "bfloat16"), ("cpu", "float32"))
    )
    # Without its mark, a tree that was partly given is scored too.
    agreement = parsegym.score(here, [replace(parse, comments=()) for parse in there])
    assert min(agreement[key] for key in ("las", "lemma_acc")) > 95
    if phase == "joint":  # so brief a run gives the policy no brackets yet
        assert agreement["bracket_f"] > 95
    assert [s.heads[0] for s in there] == [s.heads[0] for s in gold]


def test_the_shipped_model_gives_the_same_four_layers(device, four_layers):
    words = [sentence.words for sentence in parsegym.read_corpus(four_layers["dev"])]
    there, here = (
        parsegym.load("en-dm", name, precision=precision)(words)
        for name, precision in ((device, "bfloat16"), ("cpu", "float32"))
    )
    # Without its mark, a tree that was partly given is scored too.
    agreement = parsegym.score(here, [replace(parse, comments=()) for parse in there])
    assert min(agreement[key] for key in ("tag_acc", "las", "sem_lf", "bracket_f")) > 97
