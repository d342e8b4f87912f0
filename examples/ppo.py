"""PPO from nothing but rewards, with one policy that all of a sentence's tokens share.

A token first chooses a kind of action, and then its arguments: a target and a label. A random
argument is almost always wrong, so plain PPO learns to do NOTHING and never finds out more. Here
each choice has its own ratio and advantage: arguments are judged against the others of their kind,
and an entropy bonus keeps every kind in play.

The three methods differ only in how they estimate a token's advantage.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import torch
import tyro
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.tensorboard import SummaryWriter

import parsegym
from parsegym.envs import TensorEnv, TensorState

KINDS = ("NOTHING", "TOP_PRED", "TAG", "SYN", "SEM")
NOTHING, TOP_PRED, TAG, SYN, SEM = range(len(KINDS))
ILLEGAL, REACH = -1e9, 8
SHOWN = ("return", "tag_acc", "las", "sem_lf")
Observation = dict[str, Tensor]


@dataclass(frozen=True)
class Args:
    env_id: str = "parsegym/EWTShort-v0"
    payment: Literal["own", "team", "sparse"] | None = None
    """In place of the id's."""
    data_dir: str | None = None
    """A local copy of the task's corpus."""
    vectors: str | None = None
    """Word vectors to observe: a file, or a name such as glove.6B.100d."""
    method: Literal["independent", "central", "counterfactual"] = "independent"
    """The critic sees one token, or all tokens. The counterfactual method has the central critic,
    and also subtracts from a shared reward what it predicts that the other actions earned."""
    steps: int = 300_000
    """The budget in environment steps. In one step, all tokens of one sentence act."""
    evaluations: int = 4
    batch_words: int = 200
    """The words of an update's sentences."""
    episodes: int = 16
    """Episodes on each sentence. They share one pass of the encoder."""
    step_limit: int = 4
    """The most steps of an episode, and so the most annotations of a token."""
    gamma: float | None = None
    """The discount: by default 0.5, or 0.99 where the reward has to be traced back from the end."""
    gae_lambda: float | None = None
    """By default 0, or 1 where the reward has to be traced back from the end."""
    update_epochs: int = 2
    learning_rate: float = 5e-3
    """The policy's. Both rates fall to 0 over the budget."""
    critic_learning_rate: float = 1e-2
    clip_coef: float = 0.2
    kind_entropy: float = 0.5
    """The bonus on the entropy of kinds, in units of reward."""
    argument_entropy: float = 0.1
    """The same for targets and labels. It falls with the learning rate."""
    max_grad_norm: float = 1.0
    width: int = 64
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
        rows = live.flatten().nonzero()[:, 0]
        edges = observation["graph"].flatten(0, 1).index_select(0, rows) > 0
        tags, heads = observation["tags"].take(rows), observation["heads"].take(rows)
        filled = torch.stack([edges[:, 0], tags > 0, heads >= 0], 1)
        return Tokens(rows % (encoded * live.shape[1]), filled, edges)


class Encoding(NamedTuple):
    """All that no step changes, for the B N tokens of B sentences."""

    summary: Tensor
    """[B, N, H]: what the critic knows of each word. It has no gradient."""
    kinds: Tensor
    """[B N, 5]: the word's part in the logits of kinds."""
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


class Agent(nn.Module):
    """A BiLSTM scores kinds and arguments. A token's own annotations so far adjust the scores."""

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
        self.kinds, self.state = nn.Linear(size, len(KINDS)), nn.Linear(3, len(KINDS), bias=False)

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
            hidden.detach(),
            self.kinds(hidden).flatten(0, 1),
            logits.flatten(0, 1),
            own.split(self.counts, 1),
            other.split(self.counts, 1),
        )

    def forward(self, encoding: Encoding, tokens: Tokens, given: Tensor | None = None) -> Decision:
        """Choices that are sampled in training and greedy otherwise, or ``given`` [T, 3]."""
        places, filled, edges = tokens
        width, everyone = edges.shape[1] - 1, torch.arange(len(places), device=places.device)
        choices = places.new_zeros(len(places), 3) if given is None else given
        terms = []

        def choose(logits: Tensor, columns: Tensor, rows: Tensor, part: int) -> Tensor:
            """The tokens ``rows`` [R] each choose from one of the ``columns`` [R] of [C, U] logits.

            Episodes on one sentence share most distributions, so each is normalised only once.
            """
            log_probs = logits.log_softmax(0)
            probs = log_probs.exp()
            if given is None:
                drawn = sample(probs, columns) if self.training else logits.argmax(0)[columns]
                choices[:, part].index_copy_(0, rows, drawn)
            choice = choices[:, part].index_select(0, rows)
            chosen = log_probs.flatten().index_select(0, choice * logits.shape[1] + columns)
            entropies = -(probs * log_probs).sum(0).index_select(0, columns)
            terms.append((2 * rows + min(part, 1), chosen, entropies))
            return choice

        # It never revises: a token takes one tag, one head, and each parent once.
        parents = encoding.targets[:, 1].detach()
        parents = parents.softmax(-1) * (parents > ILLEGAL)
        unspent, count = (parents.index_select(0, places) * ~edges).sum(1), edges[:, 1:].sum(1)
        closed = functional.pad(torch.cat([filled.T, unspent[None] == 0]), (0, 0, 1, 0))
        # These three inputs are scaled up so that their weights learn faster.
        state = 3 * torch.stack([count, count > 0, unspent])
        logits = encoding.kinds.T.index_select(1, places) + self.state.weight @ state
        logits = logits.masked_fill(closed | (self.firsts[:, None] < 0), ILLEGAL)
        kinds = choose(logits, everyone, everyone, 0)

        for kind in (kind for kind in (TAG, SYN, SEM) if self.counts[kind]):
            rows = (kinds == kind).nonzero()[:, 0]
            words = places.index_select(0, rows)
            if kind == TAG:
                choose(encoding.own[TAG].T, words, rows, 2)
                continue
            if kind == SYN:
                targets = choose(encoding.targets[:, 0].T, words, rows, 1)
            else:
                logits = encoding.targets[:, 1].index_select(0, words)
                logits = logits.masked_fill(edges[rows], ILLEGAL)
                targets = choose(logits.T, everyone[: len(rows)], rows, 1)
            pairs, columns = (words * (width + 1) + targets).unique(return_inverse=True)
            words, targets = pairs // (width + 1), pairs % (width + 1)
            own = encoding.own[kind].index_select(0, words)
            other = encoding.other[kind].index_select(0, words // width * (width + 1) + targets)
            choose((own + other).T, columns, rows, 2)

        cells, *found = map(torch.cat, zip(*terms, strict=True))
        sums = (x.new_zeros(2 * len(places)).index_add(0, cells, x).view(-1, 2) for x in found)
        return Decision(choices, *sums)

    def actions(self, choices: Tensor, live: Tensor) -> Tensor:
        """[E, N, 2]: the operations and targets of the tokens ``live`` [E, N]."""
        kinds, targets, labels = choices.unbind(1)
        return spread(torch.stack([self.firsts[kinds] + labels, targets], 1), live)


class Rollout(NamedTuple):
    """S steps of K episodes on each of B sentences, in which T tokens acted."""

    tokens: Tokens
    choices: Tensor
    """[T, 3]"""
    log_probs: Tensor
    """[T, 2]"""
    live: Tensor
    """[S, K, B, N]: where those tokens are."""
    rewards: Tensor
    """[S, K, B, N]: what they were paid, in units."""
    true_credit: Tensor
    """[S, K, B, N]: for the logs alone. Nothing learns from it."""


class Critic(nn.Module):
    """The value of each token's state, and what each kind of action adds to that value."""

    def __init__(self, size: int, is_central: bool) -> None:
        super().__init__()
        self.is_central = is_central
        self.words, self.state = nn.Linear(size, 16), nn.Linear(11, 16, bias=False)
        self.out = zeroed(nn.Linear(16, len(KINDS) + 2))

    def forward(
        self, summary: Tensor, kinds: Tensor, chances: Tensor, live: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Both [S, K, B, N], from the ``kinds`` taken and the ``chances`` of their arguments."""
        # A token's state is the kinds that it has taken, and how sure it was of each.
        taken = (kinds[..., None] == torch.arange(1, len(KINDS), device=kinds.device)).float()
        did = torch.cat([taken, taken * chances[..., None]], -1)
        earlier = did.new_ones(len(did), len(did)).tril(-1)
        built = (earlier @ did.flatten(1)).view_as(did)
        step, length = earlier.mean(1).view(-1, 1, 1, 1), live[0, 0].sum(-1, keepdim=True)
        context = torch.stack([x.expand_as(live) for x in (step, 1 / length, length / 10)], -1)
        out = self.out((self.state(torch.cat([built, context], -1)) + self.words(summary)).relu())
        values, for_others = out[..., -2], out[..., -1]
        if self.is_central:
            values = values + (for_others * live).sum(-1, keepdim=True) / length
        return values * live, pick(out, kinds) * live


class RewardModel(nn.Module):
    """What an action earns, as a line in the chance that the policy gave to its arguments.

    Each kind has its own line, which each word can shift. Only the sums of its predictions over
    a team are ever compared with a reward.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        # At the start, an action is predicted to lose a unit unless its arguments were likely.
        self.lines = nn.Parameter(torch.tensor([[0.0, -1, -1, -1, -1], [0, 0, 1, 1, 1]]))
        self.shifts = zeroed(nn.Linear(size, 2 * len(KINDS)))

    def forward(self, summary: Tensor, kinds: Tensor, chances: Tensor) -> Tensor:
        """[S, K, B, N], in units."""
        lines = self.lines + 0.1 * self.shifts(summary).unflatten(-1, self.lines.shape)
        offsets, slopes = (pick(x.expand(*kinds.shape, -1), kinds) for x in lines.unbind(-2))
        return (offsets + slopes * chances) * (kinds != NOTHING)


class Estimator(nn.Module):
    """Turns the rewards that tokens were paid into advantages, by one of the three methods."""

    def __init__(self, args: Args, payment: str) -> None:
        super().__init__()
        self.payment, self.critic = payment, Critic(args.width, args.method != "independent")
        # A token's own reward has nothing of the others' in it to subtract.
        is_counterfactual = args.method == "counterfactual" and payment != "own"
        self.reward_model = RewardModel(args.width) if is_counterfactual else None
        gamma, gae_lambda = (0.99, 1) if payment == "sparse" and not is_counterfactual else (0.5, 0)
        self.gamma = gamma if args.gamma is None else args.gamma
        self.gae_lambda = gae_lambda if args.gae_lambda is None else args.gae_lambda

    def forward(self, summary: Tensor, rollout: Rollout) -> tuple[Tensor, Tensor]:
        """The advantages [S, K, B, N, 2] of kinds and of arguments, and the estimator's loss."""
        live, rewards, loss = rollout.live, rollout.rewards, 0
        kinds = spread(rollout.choices[:, 0], live)
        chances = spread(rollout.log_probs[:, 1].exp(), live)
        sharers = 1 if self.payment == "own" else live[0, 0].sum(-1, keepdim=True)

        if self.reward_model:
            # One payment covers all tokens, and if it is sparse, all steps too.
            covered = (0, 3) if self.payment == "sparse" else (3,)
            predicted = self.reward_model(summary, kinds, chances)
            errors = (rewards - predicted).sum(covered, keepdim=True)
            loss = (errors.square() / sharers).mean()
            # The payment less what the other actions are predicted to earn is the token's own
            # prediction plus the error. An error that a sentence's episodes share is no action's.
            rewards = (predicted + errors - errors.mean(1, keepdim=True)).detach() * live / sharers

        values, by_kind = self.critic(summary, kinds, chances, live)
        with torch.no_grad():
            following = torch.cat([values[1:], torch.zeros_like(values[:1])])
            advantages = rewards + self.gamma * following - values
            for step in reversed(range(len(advantages) - 1)):
                advantages[step] += self.gamma * self.gae_lambda * advantages[step + 1]
            returns = advantages + values
        of_arguments = advantages - by_kind / sharers
        misses = (returns - values).square() + of_arguments.square()
        loss = loss + (misses * sharers).sum() / live.sum()
        # An action changes a shared reward by only a part of a unit, so this restores the scale.
        return torch.stack([advantages * sharers, of_arguments.detach() * sharers], -1), loss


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


def sample(probs: Tensor, columns: Tensor) -> Tensor:
    """[R]: a draw from each of the ``columns`` [R] of ``probs`` [C, U]."""
    below = probs.T.cumsum(1).index_select(0, columns)
    return torch.searchsorted(below, (1 - torch.rand_like(below[:, :1])) * below[:, -1:])[:, 0]


def spread(values: Tensor, live: Tensor) -> Tensor:
    """``values`` [T, ...] at the T places that are ``live``, and zeros elsewhere."""
    return values.new_zeros(*live.shape, *values.shape[1:]).index_put_((live,), values)


def zeroed(layer: nn.Linear) -> nn.Linear:
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def batches(env: TensorEnv, words: int) -> Iterator[Tensor]:
    """For ever, the numbers of sentences of like length, with about so many words in all."""
    while True:
        order = (env.lengths + 2 * torch.rand(len(env.lengths), device=env.device)).argsort()
        groups = order.split((env.lengths[order].cumsum(0) // words).bincount().tolist())
        yield from (groups[i] for i in torch.randperm(len(groups)) if len(groups[i]))


def make_env(args: Args, split: str) -> TensorEnv:
    """Dev and test leave out the sentences that training has."""
    options = {"data_dir": args.data_dir, "vectors": args.vectors, "step_limit": args.step_limit}
    if split != "train":
        options["unseen_only"] = True
    elif args.payment:
        options["payment"] = args.payment
    return shared_env(args.env_id, args.device, split=split, **options)


shared_env = cache(TensorEnv)
"""An environment keeps no episode and takes seconds to make, so runs in one process share it."""


@torch.no_grad()
def play(env: TensorEnv, state: TensorState, agent: Agent, encoding: Encoding) -> Rollout:
    """Whole episodes from ``state``, which has the encoded sentences in turn, K times over."""
    size, flat, by_place = len(encoding.summary), [], []
    unit = sum(env.vocabulary.units) / sum(map(bool, env.vocabulary.units))
    for _ in range(env.options.step_limit):
        observation = env.observe(state)
        live = (observation["words"] > 0) & ~state.done[:, None]
        tokens = Tokens.of(observation, live, size)
        choices, log_probs, _ = agent(encoding, tokens)
        state = env.step(state, agent.actions(choices, live))
        flat.append((*tokens, choices, log_probs))
        by_place.append((live, state.rewards / unit, env.true_credit(state) / unit))
    *tokens, choices, log_probs = map(torch.cat, zip(*flat, strict=True))
    stacked = (torch.stack(x).unflatten(1, (-1, size)) for x in zip(*by_place, strict=True))
    return Rollout(Tokens(*tokens), choices, log_probs, *stacked)


def evaluate(agent: Agent, env: TensorEnv) -> dict[str, float]:
    scores = parsegym.evaluate_agent(greedy(agent.eval()), env)
    agent.train()
    return {key: scores[key] for key in SHOWN if key in scores}


def train(args: Args) -> tuple[Agent, list[dict[str, float]]]:
    """The agent, and its learning curve: dev scores and credit scores at each evaluation."""
    env, dev = make_env(args, "train"), make_env(args, "dev")
    torch.manual_seed(args.seed)
    agent = Agent(env, args.width).to(env.device)
    estimator = Estimator(args, env.options.payment).to(env.device)
    optimizer, critic_optimizer = (
        torch.optim.Adam(module.parameters(), betas=(0.9, 0.98), fused=True)
        for module in (agent, estimator)
    )
    name = f"{args.env_id.split('/')[-1]}-{env.options.payment}-{args.method}-{args.seed}"
    writer = SummaryWriter(args.out / f"{name}-{time.time():.0f}")
    steps, curve, credit_samples = 0, [], []

    for update, sentences in enumerate(batches(env, args.batch_words)):
        left = 1 - steps / args.steps
        optimizer.param_groups[0]["lr"] = args.learning_rate * left
        critic_optimizer.param_groups[0]["lr"] = args.critic_learning_rate * left

        state = env.init(sentences.repeat(args.episodes), int(env.lengths[sentences].max()))
        first = {key: x[: len(sentences)] for key, x in env.observe(state).items()}
        encoding = agent.encode(first)
        rollout = play(env, state, agent, encoding)
        steps += int(rollout.live.any(-1).sum())

        estimates, critic_loss = estimator(encoding.summary, rollout)
        critic_optimizer.zero_grad()
        critic_loss.backward()
        critic_optimizer.step()

        advantages = estimates[rollout.live]
        bonuses = advantages.new_tensor([args.kind_entropy, args.argument_entropy * left])
        for epoch in range(args.update_epochs):
            encoding = agent.encode(first) if epoch else encoding
            _, log_probs, entropies = agent(encoding, rollout.tokens, rollout.choices)
            ratios = (log_probs - rollout.log_probs).exp()
            clipped = ratios.clamp(1 - args.clip_coef, 1 + args.clip_coef)
            policy_loss = -torch.minimum(ratios * advantages, clipped * advantages).mean(0).sum()
            optimizer.zero_grad()
            (policy_loss - bonuses @ entropies.mean(0)).backward()
            nn.utils.clip_grad_norm_(agent.parameters(), args.max_grad_norm)
            optimizer.step()

        is_due = steps * args.evaluations >= (len(curve) + 1) * args.steps
        if update % 5 == 0 or is_due:
            logged = {
                "charts/units_a_token": rollout.rewards.sum() / rollout.live[0].sum(),
                "losses/policy": policy_loss,
                "losses/critic": critic_loss,
                "losses/entropy": entropies.sum(1).mean(),
                "losses/clipped": (clipped != ratios).float().mean(),
            }
            for key, value in logged.items():
                writer.add_scalar(key, value.item(), steps)
            # One episode on each sentence is enough. Padding gives all batches one width.
            kept = torch.stack([estimates[..., 0], rollout.true_credit, rollout.live])[:, :, 0]
            padding = (0, env.max_length - kept.shape[-1])
            credit_samples.append(functional.pad(kept, padding).flatten(1, 2))
        if is_due:
            scores = evaluate(agent, dev)
            credit = parsegym.score_credit(*torch.cat(credit_samples, 1))
            for group, found in (("dev", scores), ("credit", credit)):
                for key, value in found.items():
                    writer.add_scalar(f"{group}/{key}", value, steps)
            print(f"{steps:,} steps, dev: {shown(scores)}; credit: {shown(credit)}", flush=True)
            curve.append({"steps": steps, **scores, **credit})
            credit_samples.clear()
            if steps >= args.steps:
                break
    writer.close()
    return agent, curve


def shown(scores: dict[str, float]) -> str:
    return ", ".join(f"{key} {value:.2f}" for key, value in scores.items())


if __name__ == "__main__":
    train(tyro.cli(Args, description=__doc__))
