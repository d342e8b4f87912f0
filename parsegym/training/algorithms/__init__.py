"""The ways to learn, by the names that ``--algorithm`` takes."""

from parsegym.training.algorithms.base import Algorithm
from parsegym.training.algorithms.cloning import Cloning
from parsegym.training.algorithms.correction import Correction
from parsegym.training.algorithms.dagger import Dagger
from parsegym.training.algorithms.expected import ExpectedReward
from parsegym.training.algorithms.immediate import ImmediateReward
from parsegym.training.algorithms.joint import JointCrossEntropy
from parsegym.training.algorithms.reinforce import Reinforce, SampledReward
from parsegym.training.algorithms.rloo import LeaveOneOut
from parsegym.training.algorithms.search import Search
from parsegym.training.algorithms.self_training import SelfTraining

ALGORITHMS: dict[str, type[Algorithm]] = {
    "dagger": Dagger,
    "correction": Correction,
    "cloning": Cloning,
    "reinforce": Reinforce,
    "sampled": SampledReward,
    "expected": ExpectedReward,
    "immediate": ImmediateReward,
    "rloo": LeaveOneOut,
    "search": Search,
    "self-training": SelfTraining,
    "joint": JointCrossEntropy,
}
