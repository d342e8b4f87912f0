"""PPO from nothing but rewards, with one policy that all of a sentence's tokens share.

A token first chooses a kind of action, and then its arguments: a target and a label. A random
argument is almost always wrong, so plain PPO learns to do NOTHING and never finds out more. Here
each choice has its own ratio and baseline: arguments are judged against the others of their kind,
and an entropy bonus keeps every kind in play. An annotation is paid as it is made, so the
discount is 0.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch
import tyro
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.tensorboard import SummaryWriter

import parsegym
from parsegym.envs import TensorEnv

KINDS = ("NOTHING", "TOP_PRED", "TAG", "SYN", "SEM")
NOTHING, TOP_PRED, TAG, SYN, SEM = range(len(KINDS))
ILLEGAL, REACH = -1e9, 8
Observation = dict[str, Tensor]


@dataclass(frozen=True)
class Args:
    env_id: str = "parsegym/RedwoodsShort-v0"
    data_dir: str | None = None
    """A local copy of the task's corpus."""
    vectors: str | None = None
    """Word vectors to observe: a file, or a name such as glove.6B.100d."""
    minutes: float = 10
    """The learning rate falls to 0 over this time."""
    updates: int | None = None
    """Follow this many updates and not the clock, so that a seed repeats a run."""
    evaluations: int = 5
    batch_words: int = 300
    """The words of an update's sentences."""
    episodes: int = 8
    """Episodes on each sentence. They share one pass of the encoder."""
    num_steps: int = 5
    """Steps of each episode to learn from."""
    update_epochs: int = 2
    learning_rate: float = 3e-3
    clip_coef: float = 0.2
    kind_entropy: float = 0.5
    """The bonus on the entropy of kinds, in units of reward."""
    argument_entropy: float = 0.1
    """The same for targets and labels. It falls with the learning rate."""
    max_grad_norm: float = 1.0
    width: int = 128
    seed: int = 1
    device: str = "cpu"
    out: Path = Path("runs/ppo")
    """For TensorBoard."""


class Tokens(NamedTuple):
    """T tokens that can act, in any episodes and at any steps, and what each has built."""

    places: Tensor
    """[T]: each one's place among the B N tokens of the encoded sentences."""
    filled: Tensor
    """[T, 3]: whether it has a top flag, a tag and a head."""
    parents: Tensor
    """[T, N + 1]: the words that it has a semantic edge from."""

    @staticmethod
    def of(observation: Observation, live: Tensor, encoded: int) -> "Tokens":
        """The tokens ``live`` [E, N] of episodes on the ``encoded`` sentences, taken in turn."""
        edges = observation["graph"][live] > 0
        filled = [edges[:, 0], observation["tags"][live] > 0, observation["heads"][live] >= 0]
        places = live.flatten().nonzero()[:, 0] % (encoded * live.shape[1])
        return Tokens(places, torch.stack(filled, 1), edges)


class Encoding(NamedTuple):
    """All that no step changes, for the B N tokens of B sentences."""

    summary: Tensor
    """[B N, H]"""
    targets: Tensor
    """[B N, 2, N + 1]: the logits of heads, and of semantic parents."""
    own: tuple[Tensor, ...]
    """For each kind, [B N, labels]: a token's part in the logits of its labels."""
    other: tuple[Tensor, ...]
    """For each kind, [B (N + 1), labels]: the target's part."""


class Decision(NamedTuple):
    choices: Tensor
    """[T, 3]: a kind, a target and a label."""
    log_probs: Tensor
    """[T, 2]: of the kind, and of its arguments."""
    entropies: Tensor
    """[T, 2]"""
    values: Tensor
    """[T]: the reward that this kind is expected to earn."""


class Agent(nn.Module):
    """A BiLSTM scores the arguments. A small head reads the state, and picks the kind."""

    def __init__(self, env: TensorEnv, size: int) -> None:
        super().__init__()
        names, seen = env.vocabulary, env.observe(env.init(torch.tensor([0])))
        kinds = [name.partition("-")[0] for name in names.operations]
        self.counts = [*map(kinds.count, KINDS)]
        firsts = [kinds.index(kind) if kind in kinds else -1 for kind in KINDS]
        self.register_buffer("firsts", torch.tensor(firsts))  # each kind's first operation
        self.words = nn.Embedding(len(names.words), size)
        nn.init.normal_(self.words.weight, std=0.1 if "vectors" in seen else 0.5)
        self.vectors = nn.Linear(seen["vectors"].shape[-1], size) if "vectors" in seen else None
        self.root = nn.Parameter(torch.randn(size))
        self.rightward, self.leftward = (nn.LSTM(size, size, batch_first=True) for _ in range(2))
        self.norm = nn.LayerNorm(2 * size)
        self.heads = nn.Linear(2 * size, 3 * size)
        self.distances = nn.Linear(size, 2 * (2 * REACH + 2))
        self.own = nn.Linear(2 * size, sum(self.counts))
        self.other = nn.Linear(2 * size, sum(self.counts))
        self.summary, self.state = nn.Linear(size, 32), nn.Linear(6, 32)
        self.kinds_and_values = nn.Linear(32, 2 * len(KINDS))

    def encode(self, observation: Observation) -> Encoding:
        words = observation["words"]
        (size, width), is_word = words.shape, words > 0
        # Dropping words teaches it to do without those that it never saw.
        dropped = torch.rand(words.shape, device=words.device) < 0.1 * self.training
        x = self.words(words.masked_fill(dropped & is_word, 1))
        if self.vectors:
            x = x + self.vectors(2 * observation["vectors"])
        x = torch.cat([self.root.expand(size, 1, -1), x], 1)
        # Each sentence is mirrored within its own length, so that no word reads the padding.
        places, lengths = torch.arange(width + 1, device=words.device), is_word.sum(1, keepdim=True)
        mirror = torch.where(places <= lengths, lengths - places, places)[..., None].expand_as(x)
        leftward = self.leftward(x.gather(1, mirror))[0].gather(1, mirror)
        x = self.norm(torch.cat([self.rightward(x)[0], leftward], -1))
        hidden, queries, keys = self.heads(x).chunk(3, -1)
        hidden = hidden[:, 1:].relu()
        queries, keys = (y.unflatten(2, (2, -1)) for y in (queries[:, 1:], keys))
        logits = torch.einsum("bnld,bmld->bnlm", queries, keys) / keys.shape[-1] ** 0.5

        # Each token says how far away it expects its target, with a place apart for the root.
        offsets = places - places[1:, None]
        buckets = (offsets.clamp(-REACH, REACH) + REACH + 1) * (places > 0)
        by_distance = self.distances(hidden).unflatten(2, (2, -1))
        logits = logits + by_distance.gather(3, buckets[:, None].expand_as(logits))
        legal = functional.pad(is_word, (1, 0), value=True)[:, None] & (offsets != 0)
        logits = logits.masked_fill(~torch.stack([legal, legal & (places > 0)], 2), ILLEGAL)
        own, other = self.own(x[:, 1:]).flatten(0, 1), self.other(x).flatten(0, 1)
        return Encoding(
            self.summary(hidden).flatten(0, 1),
            logits.flatten(0, 1),
            own.split(self.counts, 1),
            other.split(self.counts, 1),
        )

    def forward(self, encoding: Encoding, tokens: Tokens, given: Tensor | None = None) -> Decision:
        """Choices that are sampled in training and greedy otherwise, or ``given`` [T, 3]."""
        places, filled, edges = tokens
        width = edges.shape[1] - 1
        choices = places.new_zeros(len(places), 3) if given is None else given.clone()
        terms = torch.zeros(len(places), 2, 2, device=places.device)

        def choose(logits: Tensor, rows: Tensor, part: int) -> Tensor:
            log_probs = logits.log_softmax(-1)
            probs = log_probs.exp()
            if given is not None:
                choice = given[rows, part]
            elif self.training:
                below = probs.cumsum(-1)
                choice = (below < (1 - torch.rand_like(probs[:, :1])) * below[:, -1:]).sum(-1)
            else:
                choice = logits.argmax(-1)
            choices[rows, part] = choice
            found = torch.stack([pick(log_probs, choice), -(probs * log_probs).sum(-1)], 1)
            terms[:, min(part, 1)].index_add_(0, rows, found)
            return choice

        # It never revises: a token takes one tag, one head, and each parent once.
        parents = encoding.targets[:, 1].detach()
        is_full = (edges | (parents == ILLEGAL)[places]).all(1, keepdim=True)
        closed = functional.pad(torch.cat([filled, is_full], 1), (1, 0)) | (self.firsts < 0)
        unspent = parents.softmax(-1)[places] * ~edges
        state = [edges[:, 1:].sum(1), unspent.sum(1), unspent.amax(1)]
        hidden = self.state(torch.cat([filled, torch.stack(state, 1)], 1))
        hidden = (hidden + encoding.summary.index_select(0, places)).relu()
        logits, values = self.kinds_and_values(hidden).chunk(2, -1)
        everyone = torch.arange(len(places), device=places.device)
        kinds = choose(logits.masked_fill(closed, ILLEGAL), everyone, 0)

        for kind in (kind for kind in (TAG, SYN, SEM) if self.counts[kind]):
            rows = (kinds == kind).nonzero()[:, 0]
            logits = encoding.own[kind].index_select(0, places[rows])
            if kind != TAG:
                scores = encoding.targets[:, kind - SYN].index_select(0, places[rows])
                targets = choose(scores.masked_fill(edges[rows] & (kind == SEM), ILLEGAL), rows, 1)
                others = places[rows] // width * (width + 1) + targets
                logits = logits + encoding.other[kind].index_select(0, others)
            choose(logits, rows, 2)
        return Decision(choices, *terms.unbind(2), pick(values, kinds))

    def actions(self, choices: Tensor, live: Tensor) -> Tensor:
        """[E, N, 2]: the operations and targets of the tokens ``live`` [E, N]."""
        kinds, targets, labels = choices.unbind(1)
        actions = choices.new_zeros(*live.shape, 2)
        return actions.index_put((live,), torch.stack([self.firsts[kinds] + labels, targets], 1))


def greedy(agent: Agent) -> Callable[[Observation], Tensor]:
    """What ``evaluate_agent`` plays: it reads a batch's words at the first step only."""
    encoding = None

    def act(observation: Observation) -> Tensor:
        nonlocal encoding
        if not observation["step"].any():
            encoding = agent.encode(observation)
        live = observation["words"] > 0
        return agent.actions(agent(encoding, Tokens.of(observation, live, len(live))).choices, live)

    return act


def pick(values: Tensor, choices: Tensor) -> Tensor:
    return values.gather(-1, choices[..., None])[..., 0]


def batches(env: TensorEnv, words: int) -> Iterator[Tensor]:
    """For ever, the numbers of sentences of like length, with about so many words in all."""
    while True:
        order = (env.lengths + 2 * torch.rand(len(env.lengths), device=env.device)).argsort()
        groups = order.split((env.lengths[order].cumsum(0) // words).bincount().tolist())
        yield from (groups[i] for i in torch.randperm(len(groups)) if len(groups[i]))


def train(args: Args) -> dict[str, float]:
    """The scores on dev at the end."""
    torch.manual_seed(args.seed)
    options = {"data_dir": args.data_dir, "vectors": args.vectors, "device": args.device}
    env, dev = (TensorEnv(args.env_id, split=split, **options) for split in ("train", "dev"))
    agent = Agent(env, args.width).to(env.device)
    optimizer = torch.optim.Adam(agent.parameters(), betas=(0.9, 0.98), fused=True)
    unit = sum(env.vocabulary.units) / sum(map(bool, env.vocabulary.units))
    writer = SummaryWriter(args.out / f"{args.env_id.split('/')[-1]}-{args.seed}-{time.time():.0f}")
    seconds, token_steps, evaluations = 0.0, 0, 0

    for update, sentences in enumerate(batches(env, args.batch_words), 1):
        started = time.perf_counter()
        left = 1 - ((update - 1) / args.updates if args.updates else seconds / 60 / args.minutes)
        optimizer.param_groups[0]["lr"] = args.learning_rate * left

        # The rollout: several episodes on each sentence.
        state = env.init(sentences.repeat(args.episodes), int(env.lengths[sentences].max()))
        first = {key: x[: len(sentences)] for key, x in env.observe(state).items()}
        encoding, steps = agent.encode(first), []
        with torch.no_grad():
            for _ in range(args.num_steps):
                observation = env.observe(state)
                live = (observation["words"] > 0) & ~state.done[:, None]
                tokens = Tokens.of(observation, live, len(sentences))
                choices, log_probs, _, values = agent(encoding, tokens)
                state = env.step(state, agent.actions(choices, live))
                steps.append((*tokens, choices, log_probs, values, state.rewards[live] / unit))
        *tokens, choices, old_log_probs, values, rewards = map(torch.cat, zip(*steps, strict=True))
        # NOTHING earns 0, which makes 0 the baseline of kinds.
        advantages = torch.stack([rewards, rewards - values], 1)
        bonuses = rewards.new_tensor([args.kind_entropy, args.argument_entropy * left])

        for epoch in range(args.update_epochs):
            encoding = agent.encode(first) if epoch else encoding
            _, log_probs, entropies, values = agent(encoding, Tokens(*tokens), choices)
            ratios = (log_probs - old_log_probs).exp()
            clipped = ratios.clamp(1 - args.clip_coef, 1 + args.clip_coef)
            policy_loss = -torch.minimum(ratios * advantages, clipped * advantages).mean(0).sum()
            value_loss = functional.mse_loss(values, rewards)
            loss = policy_loss + 0.5 * value_loss - bonuses @ entropies.mean(0)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(agent.parameters(), args.max_grad_norm)
            optimizer.step()

        seconds, token_steps = (
            seconds + time.perf_counter() - started,
            token_steps + len(rewards),
        )
        if update % 20 == 0:
            logged = {
                "charts/return": (rewards.sum() * unit / len(state.done)).item(),
                "charts/token_steps_a_second": token_steps / seconds,
                "losses/policy": policy_loss.item(),
                "losses/value": value_loss.item(),
                "losses/entropy": entropies.sum(1).mean().item(),
                "losses/clipped": (clipped != ratios).float().mean().item(),
            }
            for name, value in logged.items():
                writer.add_scalar(name, value, token_steps)
        progress = update / args.updates if args.updates else seconds / 60 / args.minutes
        if progress * args.evaluations >= evaluations + 1:
            evaluations, scores = (
                evaluations + 1,
                parsegym.evaluate_agent(greedy(agent.eval()), dev),
            )
            agent.train()
            shown = {
                key: scores[key] for key in ("return", "tag_acc", "las", "sem_lf") if key in scores
            }
            print(
                f"{seconds:4.0f} s, update {update}",
                *(f"{key} {value:.2f}" for key, value in shown.items()),
                sep=", ",
                flush=True,
            )
            for key, value in shown.items():
                writer.add_scalar(f"dev/{key}", value, token_steps)
            if progress >= 1:
                break
    writer.close()
    return scores


if __name__ == "__main__":
    train(tyro.cli(Args, description=__doc__))
