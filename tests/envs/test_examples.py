import doctest
import re
from pathlib import Path

import gymnasium
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import parsegym
from examples import finetune, ppo
from examples.maskable_ppo import Options, train

DOCS = Path(__file__).parents[2] / "docs"


def test_maskable_ppo_learns():
    options = Options(steps=4000, max_length=4, step_limit=2, rollout=16, learning_rate=5e-3)
    returns = train(options)
    assert returns["doing nothing"] == 0
    assert returns["untrained"] < -1
    assert returns["trained"] > 0.2


@pytest.mark.parametrize(
    ("payment", "method"), [("own", "independent"), ("team", "counterfactual")]
)
def test_ppo_learns_a_task_from_rewards_alone(payment, method, sample_task, tmp_path):
    small = {"steps": 20_000, "width": 32, "batch_words": 60, "learning_rate": 1e-2}
    args = ppo.Args(sample_task, payment, method=method, evaluations=1, out=tmp_path, **small)
    (scores,) = ppo.train(args)[1]
    # Doing nothing earns 0. An untrained policy earns about -4, with under 15% of the tags right.
    assert scores["return"] > 0.15 and scores["tag_acc"] > 20 and scores["within_step"] > 0.4
    assert 20_000 <= scores["steps"] < 22_000
    events = EventAccumulator(str(next(tmp_path.iterdir()))).Reload()
    assert events.Scalars("dev/return")[-1].value == pytest.approx(scores["return"])


def two_tokens(rewards, kinds):
    """A rollout of one episode on two words, from [steps][2] lists. No argument was likely."""
    rewards = torch.tensor(rewards).float().view(-1, 1, 1, 2)
    choices = torch.tensor(kinds).view(-1, 1).expand(-1, 3)
    log_probs, live = torch.full((len(choices), 2), -torch.inf), torch.ones_like(rewards).bool()
    return ppo.Rollout(None, choices, log_probs, live, rewards, true_credit=None)


@pytest.mark.parametrize(
    ("payment", "options", "expected"),
    [
        ("own", {"gamma": 0.5, "gae_lambda": 1}, [1 + 2, 1 + 2, 4, 4]),
        ("own", {}, [1, 1, 4, 4]),
        ("sparse", {}, [2 * (1 + 0.99 * 4)] * 2 + [2 * 4] * 2),
    ],
)
def test_an_untrained_critic_leaves_the_discounted_rewards(payment, options, expected):
    estimator = ppo.Estimator(ppo.Args(width=3, **options), payment)
    advantages, _ = estimator(torch.ones(1, 2, 3), two_tokens([[1, 1], [4, 4]], [0] * 4))
    assert advantages[..., 0].flatten().tolist() == pytest.approx(expected)


@pytest.mark.parametrize(("method", "sees"), [("independent", False), ("central", True)])
def test_only_the_central_critic_sees_what_the_other_tokens_built(method, sees):
    torch.manual_seed(0)
    estimator = ppo.Estimator(ppo.Args(width=3, method=method), "team")
    torch.nn.init.normal_(estimator.critic.out.weight)
    rollouts = (two_tokens([[0, 0]] * 2, [0, kind, 0, 0]) for kind in (ppo.NOTHING, ppo.TAG))
    first, second = (estimator(torch.ones(1, 2, 3), x)[0][..., 0, 0] for x in rollouts)
    assert torch.allclose(first, second) != sees


def test_the_counterfactual_method_blames_only_the_token_that_guessed():
    estimator = ppo.Estimator(ppo.Args(width=3, method="counterfactual"), "sparse")
    rollout = two_tokens([[0, 0], [-0.5, -0.5]], [0, ppo.TAG, 0, 0])
    advantages, _ = estimator(torch.ones(1, 2, 3), rollout)
    assert advantages[..., 0].flatten().tolist() == [0, -1, 0, 0]


def test_an_outside_loop_improves_a_trained_policy(trained, sample_task, tmp_path):
    weights = tmp_path / "policy.safetensors"
    args = finetune.Args(
        trained / "pretrain", sample_task, steps=60, learning_rate=1e-3, weights=weights
    )
    before, after = finetune.train(args)
    assert after["return"] > before["return"] + 0.05 and weights.exists()


@pytest.mark.parametrize(
    "page", ["game.md", "environment.md", "environment-reference.md", "baselines.md"]
)
def test_a_pages_snippets_print_what_it_says(page):
    text = (DOCS / page).read_text("utf-8").replace("```", "")
    snippets = doctest.DocTestParser().get_doctest(text, {}, page, None, 0)
    failed, attempted = doctest.DocTestRunner().run(snippets)
    assert attempted > 0
    assert failed == 0


def test_the_guides_agent_learns_to_tag(sample_task):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "environment.md").read_text("utf-8"), re.S)
    code = "".join(blocks).replace("parsegym/EWTShort-v0", sample_task)
    code = code.replace("range(500)", "range(30)").replace(', "good", "food")', ",)")
    made = {"gymnasium": gymnasium, "parsegym": parsegym}
    exec(code, made)
    assert made["scores"]["tag_acc"] > 80
