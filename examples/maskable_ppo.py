"""Train sb3-contrib's MaskablePPO in parsegym/Parse-v0, on short sentences of the sample corpus.

It needs sb3-contrib, which parsegym's dev extra installs.
"""

from dataclasses import dataclass
from typing import Any

import gymnasium
import torch
import tyro
from gymnasium.spaces import Dict
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.logger import configure
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor
from torch import Tensor, nn

import parsegym

WIDTH = 64


@dataclass(frozen=True)
class Options:
    steps: int = 20_000
    """Environment steps to train for."""
    max_length: int = 5
    """Use the sentences of up to so many words."""
    step_limit: int = 3
    """Steps in an episode."""
    num_envs: int = 16
    """Environments stepped side by side."""
    rollout: int = 32
    """Steps of each environment between two updates."""
    learning_rate: float = 3e-3
    """Adam's step size."""
    gamma: float = 0.0
    """The discount. An annotation is paid as it is made, so little is lost by a low one."""
    seed: int = 1
    """Seeds the weights, the sentences and the actions."""
    verbose: bool = True
    """Log return, entropy, explained variance and throughput to standard output."""


class TokenEncoder(BaseFeaturesExtractor):
    """Observations to [B, N * WIDTH]: each token's word, place and state, and its neighbours'."""

    def __init__(self, space: Dict) -> None:
        (length,) = space["words"].shape
        super().__init__(space, length * WIDTH)
        self.tables = nn.ModuleDict()
        for name in ("words", "tags", "labels", "step"):
            self.tables[name] = nn.Embedding(int(space[name].high.max()) + 1, WIDTH)
        self.places = nn.Parameter(torch.randn(length, WIDTH))
        self.context = nn.Conv1d(WIDTH, WIDTH, 3, padding="same")

    def forward(self, observation: dict[str, Tensor]) -> Tensor:
        tokens = self.places + sum(table(observation[n].long()) for n, table in self.tables.items())
        return self.context(tokens.mT).mT.relu().flatten(1)


class TokenPolicy(MaskableMultiInputActorCriticPolicy):
    """All tokens share one action head, so that what one position learns serves the others."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(
            *args, **kwargs, features_extractor_class=TokenEncoder, net_arch=[], ortho_init=False
        )
        operations, targets = self.action_space.nvec[:2]
        head = nn.Linear(WIDTH, operations + targets)
        nn.init.zeros_(head.weight)
        self.action_net = nn.Sequential(nn.Unflatten(1, (-1, WIDTH)), head, nn.Flatten())
        self.optimizer = torch.optim.Adam(self.parameters())  # PPO sets its rate at each update


def mean_return(env: gymnasium.Env, model: MaskablePPO | None) -> float:
    """Over every sentence of ``env``, once each. With no model, all tokens do NOTHING."""
    game, total = env.unwrapped, 0.0
    for sentence in range(len(game.sentences)):
        observation, _ = env.reset(options={"sentence": sentence})
        terminated = truncated = False
        while not (terminated or truncated):
            action = game.action_from_names([])
            if model:
                masks = game.action_masks()
                action, _ = model.predict(observation, action_masks=masks)
            observation, reward, terminated, truncated, _ = env.step(action)
            total += reward
    return total / len(game.sentences)


def train(options: Options) -> dict[str, float]:
    """Mean returns on held-out sentences, where a perfect parse would earn about 3."""
    sample = gymnasium.make("parsegym/Parse-v0").unwrapped.sentences
    short: list[parsegym.Sentence] = [s for s in sample if len(s) <= options.max_length]
    held_out = len(short) // 5

    def make(**kwargs: Any) -> gymnasium.Env:
        limits = {"max_length": options.max_length, "step_limit": options.step_limit}
        return gymnasium.make("parsegym/Parse-v0", **limits, **kwargs)

    envs = DummyVecEnv([lambda: make(corpus=short[held_out:])] * options.num_envs)
    dev = make(corpus=short[:held_out], vocabulary=envs.envs[0].unwrapped.vocabulary)
    model = MaskablePPO(
        TokenPolicy,
        VecMonitor(envs),
        learning_rate=options.learning_rate,
        gamma=options.gamma,
        n_steps=options.rollout,
        batch_size=options.rollout * options.num_envs // 2,
        n_epochs=4,
        seed=options.seed,
        device="cpu",
    )
    model.set_logger(configure(format_strings=["stdout"] if options.verbose else []))

    returns = {"doing nothing": mean_return(dev, None), "untrained": mean_return(dev, model)}
    model.learn(options.steps, log_interval=10)
    return returns | {"trained": mean_return(dev, model)}


def main() -> None:
    torch.set_num_threads(1)
    for name, value in train(tyro.cli(Options, description=__doc__)).items():
        print(f"{name:>13}: {value:5.2f}")


if __name__ == "__main__":
    main()
