"""What actions earn, and the returns that follow."""

from parsegym.rewards.returns import token_returns
from parsegym.rewards.task import TaskReward, balance

__all__ = ["TaskReward", "balance", "token_returns"]
