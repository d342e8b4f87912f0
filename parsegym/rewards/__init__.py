"""What actions earn, the consistency rules, and the returns that follow."""

from parsegym.rewards.consistency import ConsistencyReward
from parsegym.rewards.returns import token_returns
from parsegym.rewards.rules import RuleSet
from parsegym.rewards.task import TaskReward, balance

__all__ = ["ConsistencyReward", "RuleSet", "TaskReward", "balance", "token_returns"]
