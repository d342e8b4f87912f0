"""The game on batched tensors, and its Gymnasium and PettingZoo views."""

from parsegym.envs.tensors import TensorEnv, TensorState
from parsegym.envs.views.parallel import ParseParallelEnv, parallel_env
from parsegym.envs.views.single import ParseEnv
from parsegym.envs.views.vector import ParseVectorEnv
from parsegym.envs.vocabulary import Vocabulary

__all__ = [
    "ParseEnv",
    "ParseParallelEnv",
    "ParseVectorEnv",
    "TensorEnv",
    "TensorState",
    "Vocabulary",
    "parallel_env",
]
