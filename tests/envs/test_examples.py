import doctest
from pathlib import Path

from examples.maskable_ppo import Options, train

SPECIFICATION = Path(__file__).parents[2] / "docs" / "environment.md"


def test_maskable_ppo_learns():
    options = Options(steps=4000, max_length=4, step_limit=2, rollout=16, learning_rate=5e-3)
    returns = train(options)
    assert returns["doing nothing"] == 0
    assert returns["untrained"] < -1
    assert returns["trained"] > 0.2


def test_the_specifications_snippets_print_what_it_says():
    text = SPECIFICATION.read_text("utf-8").replace("```", "")
    snippets = doctest.DocTestParser().get_doctest(text, {}, SPECIFICATION.name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(snippets)
    assert attempted > 0
    assert failed == 0
