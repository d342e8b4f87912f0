import pytest

from parsegym.storage.checkpoint import Progress
from parsegym.training.distributed import join_process_group
from parsegym.training.learner import Learner
from parsegym.training.options import Options
from tests.agents.models import recipe_of, tiny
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
    with join_process_group("cpu") as group:
        learner = Learner(
            Options(fade_dropout=fades), recipe_of(model, corpus), model, corpus, group
        )
        learner.update(Progress(""), spent)
    assert model.network.dropout.rate == pytest.approx(rate)
