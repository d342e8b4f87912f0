"""Algorithm 1 and the consistency reward in training."""

import json

import pytest
import torch
from safetensors import safe_open
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import parsegym
from parsegym.cli import main
from parsegym.data.corpora.sample import sample_corpus
from parsegym.training.consistency_learning import ConsistencyLearning
from parsegym.training.objective import Objective
from tests.agents.models import ATTENTION, algorithm_of, tiny

LENGTHS = torch.tensor([4, 2, 3, 4, 1, 4])
HOLDS = torch.tensor([[1, 0, 0, 1, 0, 0], [1, 1, 1, 1, 0, 1]]).bool().T
USED = torch.tensor([[1, 1, 1, 1, 1, 0], [1, 1, 1, 1, 1, 1]]).bool().T


def moved(module):
    return {n for n, p in module.named_parameters() if p.grad is not None and p.grad.any()}


@pytest.fixture
def learning():
    torch.manual_seed(0)
    learning = ConsistencyLearning(["first", "second"], 5, ATTENTION)
    learning(torch.randn(6, 5, 5), LENGTHS, HOLDS, USED)
    return learning


def test_the_discriminator_loss_moves_only_the_discriminators(learning):
    shared = torch.randn(6, 5, 5, requires_grad=True)
    learning(shared, LENGTHS, HOLDS, USED).discriminator.backward()
    assert shared.grad is None
    assert {name.split(".")[1] for name in moved(learning)} == {"0", "1"}


def test_the_consistency_loss_moves_only_the_encoder_and_only_for_inconsistent_sentences(learning):
    shared = torch.randn(6, 5, 5, requires_grad=True)
    loss = learning(shared, LENGTHS, HOLDS, USED).consistency
    loss.backward()
    assert not moved(learning)
    assert shared.grad.flatten(1).any(1).tolist() == [False, True, True, False, True, False]
    assert not shared.grad[1, 3:].any()  # padding
    # Its sign: a step down it makes a discriminator surer that the sentences are consistent.
    first, second = (d(shared, LENGTHS).sigmoid() for d in learning.discriminators)
    torch.testing.assert_close(loss, -first[[1, 2, 4]].log().sum() - second[4].log())


def test_a_discriminator_learns_from_as_many_of_each_kind(learning):
    seen = []
    learning.discriminators[1].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    shared = torch.arange(6.0)[:, None, None].expand(6, 5, 5)
    for _ in range(30):
        learning(shared, LENGTHS, HOLDS, USED)
    lessons = [batch[:, 0, 0].tolist() for batch in seen if len(batch) > 1]
    assert {tuple(rows) for rows in lessons} == {(good, 4) for good in (0, 1, 2, 3, 5)}


def test_nothing_is_learned_before_both_kinds_have_been_seen():
    learning = ConsistencyLearning(["first", "second"], 5, ATTENTION)
    losses = learning(torch.randn(6, 5, 5), LENGTHS, torch.zeros_like(HOLDS), USED)
    assert (losses.discriminator, losses.consistency) == (0, 0)


def test_a_discriminator_learns_its_rule(learning):
    optimiser = torch.optim.Adam(learning.parameters(), 0.01)
    for _ in range(60):
        holds = torch.rand(6, 2) < 0.5
        shared = torch.randn(6, 5, 5) * 0.1
        shared[..., :2] += 2.0 * holds[:, None] - 1
        optimiser.zero_grad()
        if (loss := learning(shared, LENGTHS, holds, USED).discriminator).requires_grad:
            loss.backward()
            optimiser.step()
    assert torch.equal(
        torch.stack([d(shared, LENGTHS) > 0 for d in learning.discriminators], 1), holds
    )


@pytest.mark.parametrize(
    ("kind", "phase"),
    [("joint", "joint"), ("fast", "pretrain"), ("fast", "rl"), ("paper", "pretrain")],
)
def test_alpha_changes_the_gradient_of_the_encoder_alone(kind, phase):
    gradients, name = [], "reinforce" if phase == "rl" else None
    for alpha in (0, 5):
        model, corpus = tiny(sample_corpus("dev")[:8], kind)
        objective = Objective(algorithm_of(model, corpus, name, alpha=alpha))
        if alpha:
            objective.learning.lessons += 1
        torch.manual_seed(0)
        loss = objective(corpus.batch(torch.arange(8))).value
        torch.manual_seed(0)  # the backward pass of Bernard's network draws lots
        loss.backward()
        gradients.append(
            {n: p.grad for n, p in model.network.named_parameters() if p.grad is not None}
        )
    changed = {
        n.split(".")[0] for n, g in gradients[0].items() if not torch.equal(g, gradients[1][n])
    }
    assert changed == {"base", "encoder", *(["attention"] if kind == "joint" else [])}


@pytest.mark.parametrize("phase", ["joint", "pretrain", "rl"])
def test_alpha_0_and_weight_0_reproduce_the_baseline(
    four_layers, trained, tmp_path, monkeypatch, phase
):
    start = {"init_from": trained / "pretrain"} if phase != "joint" else {"hidden_size": 16}

    def run(name, **options):
        # A new model needs a while to obey a rule at all, and only then do discriminators learn.
        budget = {"epochs": 4 if phase == "joint" else 1, "evaluations": 1, "batch_tokens": 100}
        options = {"consistency": 0} | options if phase == "rl" else options
        # Staying close draws random numbers, which the discriminators' own draws would shift.
        options |= {"stay_close": 0} if phase == "pretrain" else {}
        files = {"train": four_layers["dev"], "dev": four_layers["dev"]}
        parsegym.train(**files, **start, **budget, phase=phase, out=tmp_path / name, **options)
        with safe_open(tmp_path / name / phase / "checkpoint.safetensors", "pt") as file:
            return file.get_tensor("network.base.root").tolist()

    baseline = run("no rules", rules=())
    assert run("zero", alpha=0) == baseline
    assert run("alpha", alpha=1) != baseline
    if phase == "rl":
        # Foresight would change the weights by itself.
        assert run("reward", consistency=1, foresight=False) != baseline
    # Discriminators that learn, but whose verdicts weigh nothing, change nothing either.
    build = Objective.__init__
    monkeypatch.setattr(Objective, "__init__", lambda o, *a: build(o, *a) or setattr(o, "alpha", 0))
    assert run("muted", alpha=1) == baseline


def test_rewards_and_rates_are_logged_by_rule(trained, four_layers, tmp_path, capfd, caplog):
    rules = ["heads", "examples.rules:one_subject"]
    start = {"init_from": trained / "pretrain", "epochs": 1, "evaluations": 1, "batch_tokens": 100}
    dev = parsegym.train(phase="rl", out=tmp_path, consistency=1, alpha=0.1, rules=rules, **start)[
        "dev"
    ]
    rates = [dev[f"consistent_{rule}"] for rule in rules]
    assert 0 < sum(rates) - 100 <= dev["consistent"] + 1e-9 <= min(rates) + 1e-6 < 100
    logged = EventAccumulator(str(tmp_path / "rl")).Reload().Tags()["scalars"]
    assert {f"{kind}/{rule}" for kind in ("reward", "consistent") for rule in rules} <= {*logged}

    # A folder may be a stranger's, so the code that it names runs only when asked for.
    command = ["evaluate", str(tmp_path / "rl"), *map(str, four_layers["dev"]), "--json"]
    assert main(command) == 0
    assert f"consistent_{rules[1]}" not in json.loads(capfd.readouterr().out)
    assert rules[1] in caplog.text
    assert main([*command, "--rules", *rules]) == 0
    assert json.loads(capfd.readouterr().out) == dev
