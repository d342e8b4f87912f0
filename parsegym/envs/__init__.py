"""The game on batched tensors, and its Gymnasium and PettingZoo views."""

from parsegym.envs.parallel import ParseParallelEnv, parallel_env
from parsegym.envs.single import ParseEnv
from parsegym.envs.vector import ParseVectorEnv
from parsegym.envs.vocabulary import Vocabulary

__all__ = ["ParseEnv", "ParseParallelEnv", "ParseVectorEnv", "Vocabulary", "parallel_env"]
