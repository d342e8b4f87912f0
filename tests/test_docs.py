"""The pages that name code, against that code."""

import re
from difflib import SequenceMatcher
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

import parsegym
from examples import adapt
from parsegym.cli.train import parse_flags
from parsegym.rewards.table import REWARDS
from parsegym.training.algorithms import ALGORITHMS, Row
from tests.training.test_runs import stored_config

DOCS = Path(__file__).parents[1] / "docs"


def test_each_equation_leads_to_a_function():
    text = (DOCS / "equations.md").read_text("utf-8")
    rows = re.findall(r"`([\w/]+)\.py` \| `([\w.]+)` \|$", text, re.MULTILINE)
    assert len(rows) == text.count(".py`") > 20
    for path, name in rows:
        module = import_module("parsegym." + path.replace("/", "."))
        assert callable(reduce(getattr, name.split("."), module))


@pytest.mark.parametrize("mode", ["one", "several"])
def test_the_reward_and_the_algorithm_of_the_guide_run(trained, tmp_path, monkeypatch, mode):
    text, made = (DOCS / "extending.md").read_text("utf-8"), {"Row": Row, "__name__": __name__}
    reward, reward_row, algorithm, algorithm_row, _ = re.findall(r"```python\n(.*?)```", text, re.S)
    for code, row, table in ((reward, reward_row, REWARDS), (algorithm, algorithm_row, ALGORITHMS)):
        exec(code, made)
        monkeypatch.setitem(table, *eval(f"{{{row}}}", made).popitem())

    env = parsegym.envs.ParseEnv(reward=["task", "short_arcs"])
    length = len(env.sentences[env.reset(seed=0)[1]["sentence"]])
    info = env.step(env.action_from_names([f"SYN-3-{env.vocabulary.syn_labels[1]}"]))[4]
    assert info["reward_short_arcs"] == pytest.approx(-0.2 / length)

    start = {"init_from": trained / "pretrain", "out": tmp_path, "actions": mode, "epochs": 1}
    start |= {"batch_tokens": 200, "learning_rate": 1e-3}
    flags = parse_flags(["--phase", "rl", "--algorithm", "entropic", "--entropy-weight", "0.01"])
    metrics = parsegym.train(**flags, reward=["short_arcs"], evaluations=1, **start)
    assert stored_config(tmp_path / "rl")["entropy_weight"] == 0.01
    before, after = (point["played"]["return"] for point in metrics["history"])
    assert 0 > before != after


def test_the_rewards_of_the_guide_to_adapting_are_the_examples():
    made = {}
    for code in re.findall(r"```python\n(.*?)```", (DOCS / "adapting.md").read_text("utf-8"), re.S):
        exec(code, made)
    words = ("Heat", "water", "bath")
    for tag, heads, expected in (("VERB", (0, 3, 1), 2), ("NOUN", (3, 3, 0), -1)):
        parse = parsegym.Sentence(words, upos=(tag, "NOUN", "NOUN"), heads=heads)
        assert made["reward"](parse, parse) == adapt.reward(parse, parse) == expected
        assert made["judge"]([parse], [parse]) == [expected]


@pytest.mark.parametrize(
    "page", [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_each_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.parametrize("page", ["propositions.md", "spacy.md"])
def test_the_guides_to_propositions_print_what_they_show(page, monkeypatch, capsys):
    monkeypatch.chdir(DOCS.parent)
    text, made = (DOCS / page).read_text("utf-8"), {}
    examples = re.findall(r"```python\n([^`]*)```\n\n```text\n([^`]*)```", text)
    assert examples
    for code, shown in examples:
        exec(code, made)
        # Another processor, or a retrained model, may attach a phrase elsewhere.
        printed = capsys.readouterr().out
        assert SequenceMatcher(None, printed.split(), shown.split()).ratio() > 0.8
