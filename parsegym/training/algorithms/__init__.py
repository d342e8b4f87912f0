"""The ways to learn, by the names that ``--algorithm`` takes."""

from typing import NamedTuple

from parsegym.training.algorithms.base import Algorithm, AlgorithmOptions
from parsegym.training.algorithms.cloning import Cloning, CloningOptions
from parsegym.training.algorithms.dagger import Dagger, DaggerOptions
from parsegym.training.algorithms.joint import JointCrossEntropy
from parsegym.training.algorithms.ppo import PPO, PPOOptions
from parsegym.training.algorithms.reinforce import Reinforce, ReinforceOptions
from parsegym.training.algorithms.rloo import LeaveOneOut, LeaveOneOutOptions
from parsegym.training.algorithms.search import Search, SearchOptions
from parsegym.training.algorithms.self_training import SelfTraining, SelfTrainingOptions


class Row(NamedTuple):
    kind: type[Algorithm]
    defaults: AlgorithmOptions
    summary: str
    """What ``--help`` says of it."""


ALGORITHMS: dict[str, Row] = {
    "dagger": Row(
        Dagger,
        DaggerOptions(),
        "The default. Imitates gold, along shuffled gold actions and in the policy's own drafts.",
    ),
    "correction": Row(
        Dagger,
        DaggerOptions(actions="several", shuffled_share=0.0),
        "dagger on the policy's own drafts alone.",
    ),
    "cloning": Row(
        Cloning,
        CloningOptions(),
        "The default with --preset paper. Imitates shuffled gold actions alone.",
    ),
    "reinforce": Row(
        Reinforce,
        ReinforceOptions(),
        "The default. REINFORCE with a value baseline, plus a little of the pretraining loss.",
    ),
    "sampled": Row(
        Reinforce,
        ReinforceOptions(learning_rate=5e-4, encoder_rate=5e-6, consistency=0.5, gold_weight=0.0),
        "The default with --preset paper. reinforce without the pretraining loss.",
    ),
    "ppo": Row(
        PPO,
        PPOOptions(),
        "The default with --adapt. Has the model's parse and its closest rivals judged, and makes "
        "several clipped updates towards the better rewarded.",
    ),
    "rloo": Row(
        LeaveOneOut,
        LeaveOneOutOptions(),
        "The default with --adapt where the model does not revise a whole draft, or with "
        "--step-cost. Samples several parses, and moves towards the better rewarded.",
    ),
    "search": Row(
        Search,
        SearchOptions(),
        "The default with --adapt if there is no --reward and the files have no tree or graph. "
        "Finds the best parse that obeys the rules, and imitates it.",
    ),
    "self-training": Row(SelfTraining, SelfTrainingOptions(), "Imitates the model's own parses."),
    "joint": Row(
        JointCrossEntropy, AlgorithmOptions(), "The default. Learns tags, trees and brackets."
    ),
    "joint-paper": Row(
        JointCrossEntropy,
        # The paper's parser is too wide for the usual rates. These are Mrini et al.'s (2020).
        AlgorithmOptions(learning_rate=5e-5, encoder_rate=5e-5),
        "The default with --preset paper. joint at the paper's learning rate.",
    ),
}
