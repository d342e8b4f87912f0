import pytest

from parsegym.training.checkpoint import Progress
from parsegym.training.learner import Learner
from parsegym.training.options import Options
from parsegym.training.team import join_team
from tests.agents.models import tiny
from tests.envs.cases import CHASE


@pytest.mark.parametrize(
    ("epochs", "spent", "fades", "rate"),
    [
        (0, 0.0, False, 0.0),
        (5, 0.9, False, 0.1),
        (50, 0.9, False, 0.2),
        (50, 0.3, True, 0.2),
        (50, 0.6, True, 0.1),
        (5, 0.7, True, 0.025),
        (50, 0.9, True, 0.0),
    ],
)
def test_dropout_rises_by_the_epoch_and_fades_by_the_budget(epochs, spent, fades, rate):
    model, corpus = tiny([CHASE], "fast")
    model.epochs = epochs
    with join_team("cpu") as team:
        Learner(Options(fade_dropout=fades), model, corpus, team).update(Progress(""), spent)
    assert model.network.dropout.rate == pytest.approx(rate)
