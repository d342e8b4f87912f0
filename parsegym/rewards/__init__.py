"""What actions earn, the consistency rules, and the returns that follow."""

from parsegym.rewards.consistency import ConsistencyReward
from parsegym.rewards.returns import token_returns
from parsegym.rewards.rules import RuleSet
from parsegym.rewards.task import TaskReward, balance
from parsegym.rewards.user import batched

__all__ = ["ConsistencyReward", "RuleSet", "TaskReward", "balance", "batched", "token_returns"]
