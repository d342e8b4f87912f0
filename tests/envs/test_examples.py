import doctest
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from examples import finetune, ppo
from examples.maskable_ppo import Options, train

SPECIFICATION = Path(__file__).parents[2] / "docs" / "environment.md"


def test_maskable_ppo_learns():
    options = Options(steps=4000, max_length=4, step_limit=2, rollout=16, learning_rate=5e-3)
    returns = train(options)
    assert returns["doing nothing"] == 0
    assert returns["untrained"] < -1
    assert returns["trained"] > 0.2


def test_ppo_learns_a_task_from_rewards_alone(sample_task, tmp_path):
    small = {"updates": 60, "width": 32, "batch_words": 100, "learning_rate": 1e-2}
    scores = ppo.train(ppo.Args(sample_task, evaluations=1, out=tmp_path, **small))
    assert scores["return"] > 0.5 and scores["tag_acc"] > 60
    events = EventAccumulator(str(next(tmp_path.iterdir()))).Reload()
    assert events.Scalars("dev/return")[-1].value == pytest.approx(scores["return"])


def test_an_outside_loop_improves_a_trained_policy(trained, sample_task, tmp_path):
    weights = tmp_path / "policy.safetensors"
    args = finetune.Args(
        trained / "pretrain", sample_task, steps=60, learning_rate=1e-3, weights=weights
    )
    before, after = finetune.train(args)
    assert after["return"] > before["return"] + 0.05 and weights.exists()


def test_the_specifications_snippets_print_what_it_says():
    text = SPECIFICATION.read_text("utf-8").replace("```", "")
    snippets = doctest.DocTestParser().get_doctest(text, {}, SPECIFICATION.name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(snippets)
    assert attempted > 0
    assert failed == 0
