"""The algorithm ``ppo``, and the judgements that a run stores."""

import json
from collections import Counter

import pytest
import torch

import parsegym
from parsegym import InputError
from parsegym.training.algorithms.ppo import PPO, clipped_loss
from parsegym.training.optimiser import Optimiser
from tests.training import judges
from tests.training.test_adapt import NEW, adapt, stored  # noqa: F401
from tests.training.test_resume import outcome
from tests.training.test_runs import weights

pytestmark = pytest.mark.usefixtures("adapt")


@pytest.fixture
def run(request):
    adapting = request.getfixturevalue("adapt")
    usual = {"reward": judges.short_arcs, "rehearsal": 0, "stay_close": 0, "reuse": 2}
    return lambda name="run", **options: adapting(NEW[:20], name, **usual | options)


def asked():
    return Counter((source.origin.line, repr(parse)) for parse, source in judges.calls)


def test_the_loss_pushes_towards_the_better_parse_until_it_has_moved_by_the_clip_or_is_sure():
    old = torch.tensor([-1.0, -1.0, -1.0, -1.0, -1.0, -3.5])
    log_odds = torch.tensor([-1.0, -2.0, 1.5, -3.5, 1.5, -4.5], requires_grad=True)
    advantages = torch.tensor([2.0, -1.0, 1.0, -1.0, -1.0, -1.0])
    clipped_loss(log_odds, old, advantages, clip=2.0).backward()
    assert log_odds.grad.tolist() == [-2, 1, 0, 0, 1, 0]


def test_each_rival_differs_from_the_greedy_parse_in_one_word(run, monkeypatch):
    found, collect = [], PPO.collect

    def watched(ppo, batch, encode):
        collected = collect(ppo, batch, encode)
        found.append(ppo._judged)
        return collected

    monkeypatch.setattr(PPO, "collect", watched)
    run()
    assert sum(len(each.owners) for each in found) > 5
    for each in found:
        for sample, owner in enumerate(each.owners):
            pairs = zip(each.samples, each.greedy, strict=True)
            words = {int(x[0]) for a, b in pairs for x in (a[sample] != b[owner]).nonzero()}
            assert len(words) == 1


def test_no_parse_is_judged_twice_and_each_batch_makes_several_updates(run):
    metrics = stored(run(epochs=3, batch_tokens=1000), "metrics.json")
    assert metrics["history"][-1]["update"] == 3 * 2
    assert {*asked().values()} == {1}
    # The parses of the two evaluations are not counted.
    assert len(judges.calls) - 2 * 20 <= metrics["judged"] <= len(judges.calls) - 20
    assert metrics["comparison"]["after"]["return"] > metrics["comparison"]["before"]["return"]


def test_only_close_calls_are_judged_if_the_odds_are_limited(run):
    few, all_ = (stored(run(str(x), least_odds=x), "metrics.json")["history"][-1] for x in (0.2, 0))
    assert 0 < few["judged"] < 0.8 * all_["judged"]


def test_a_batched_reward_teaches_the_same_in_a_few_calls(run):
    one_by_one = weights(run("single"))
    judges.calls.clear()
    judges.batches.clear()
    assert weights(run(reward=judges.short_arcs_at_once)) == one_by_one
    assert sum(judges.batches) == len(judges.calls) > 10 * len(judges.batches)


def test_a_run_that_is_cut_off_pays_for_nothing_twice(run, tmp_path, monkeypatch):
    budget = {"judgements": 200, "epochs": None}
    alone, paid = run("alone", **budget), asked()
    judges.calls.clear()
    step = Optimiser.step

    def failing(optimiser, progress):
        if optimiser.steps == 3:
            raise InputError("no checkpoint is written")
        return step(optimiser, progress)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="no checkpoint"):
        patch.setattr(Optimiser, "step", failing)
        run(**budget)
    with (tmp_path / "run/rl/judgements-0.jsonl").open("a") as file:
        file.write('\n["a line that was cut sh')
    metrics = parsegym.train(phase="rl", out=tmp_path / "run", resume=True)
    assert asked() == paid
    assert metrics["judged"] == stored(alone, "metrics.json")["judged"]
    assert outcome(tmp_path / "run/rl") == outcome(alone)


def test_a_new_run_does_not_trust_the_judgements_of_an_earlier_one(run, tmp_path):
    path = run() / "judgements-0.jsonl"
    first = len(judges.calls)
    assert len([*map(json.loads, path.read_text().split("\n")[1:])]) == first
    run(overwrite=True)
    assert len(judges.calls) == 2 * first
    for name in ("model.json", "model.safetensors", "checkpoint.safetensors", "metrics.json"):
        path.with_name(name).unlink()
    run()
    assert len(judges.calls) == 3 * first
    run(overwrite=True, reward="f1")
    assert not path.exists()


def test_a_reward_with_nothing_to_teach_is_named_and_the_start_is_kept(run, caplog):
    metrics = stored(run(reward=judges.indifferent, stay_close=None, select=None), "metrics.json")
    assert "had nothing to teach" in caplog.text and "starting model was kept" in caplog.text
    assert (metrics["update"], metrics["comparison"]["changed"]["own"]) == (0, 0)
