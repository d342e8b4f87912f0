import pytest

import parsegym
from parsegym.agents.networks.base import Network
from tests.envs.cases import CHASE


def test_dropout_rises_by_the_epoch_up_to_its_option(tmp_path, monkeypatch):
    rates = []
    monkeypatch.setattr(Network, "set_dropout", lambda _, rate: rates.append(rate))
    parsegym.write_corpus([CHASE], tmp_path / "one")
    budget = {"epochs": 5, "evaluations": 1, "hidden_size": 8}
    parsegym.train(train=tmp_path / "one", out=tmp_path, dropout=0.05, **budget)
    assert rates == pytest.approx([0, 0.02, 0.04, 0.05, 0.05])


def test_off_a_terminal_each_line_of_scores_stands_alone(tmp_path, capfd):
    parsegym.write_corpus([CHASE], tmp_path / "one")
    parsegym.train(train=tmp_path / "one", out=tmp_path, epochs=2, evaluations=2, hidden_size=8)
    shown = capfd.readouterr().err
    assert [line[:5] for line in shown.splitlines() if "dev:" in line] == ["epoch"] * 2
    assert "\r" not in shown and "%|" not in shown
