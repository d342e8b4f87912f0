"""Fine-tune a trained policy with your own loop: here, REINFORCE on each token's next reward."""

from dataclasses import dataclass
from pathlib import Path

import torch
import tyro
from safetensors.torch import save_model

import parsegym


@dataclass(frozen=True)
class Args:
    model: tyro.conf.Positional[str]
    env_id: str = "parsegym/RedwoodsShort-v0"
    data_dir: str | None = None
    """A local copy of the task's corpus."""
    steps: int = 500
    num_envs: int = 32
    learning_rate: float = 3e-4
    seed: int = 1
    weights: Path | None = None
    """Where to keep the result. safetensors' load_model puts it into the same model's policy."""


def train(args: Args) -> tuple[dict[str, float], dict[str, float]]:
    """The scores on dev, before and after."""
    torch.manual_seed(args.seed)
    policy = parsegym.load_policy(args.model)
    envs, dev = (
        policy.make_env(args.env_id, args.num_envs, split=split, data_dir=args.data_dir)
        for split in ("train", "dev")
    )
    optimizer = torch.optim.Adam(policy.parameters(), args.learning_rate)
    before = parsegym.evaluate_agent(policy.act, dev)

    observations, _ = envs.reset(seed=args.seed)
    for _ in range(args.steps):
        distribution, _ = policy(observations)
        actions = distribution.sample()
        log_probs = distribution.log_prob(actions)  # [B, N], and 0 on padding
        observations, *_, info = envs.step(actions.cpu().numpy())
        # The step after an episode's end only starts the next. It pays 0, so it teaches nothing.
        rewards = torch.as_tensor(info["token_rewards"]).to(log_probs)
        optimizer.zero_grad()
        (-(log_probs * rewards).sum() / args.num_envs).backward()
        optimizer.step()

    if args.weights:
        save_model(policy, str(args.weights))
    return before, parsegym.evaluate_agent(policy.act, dev)


if __name__ == "__main__":
    for name, scores in zip(
        ("before", "after"), train(tyro.cli(Args, description=__doc__)), strict=True
    ):
        shown = (key for key in ("return", "tag_acc", "las", "sem_lf") if key in scores)
        print(name, *(f"{key} {scores[key]:.2f}" for key in shown), sep=", ")
