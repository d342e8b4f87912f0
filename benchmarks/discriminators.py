"""How well can one tell, before decoding, whether a joint parser's layers will agree?

It compares a run's discriminator with guessing, with the sentence's length, and with the parser's
own doubt.
"""

from dataclasses import dataclass
from pathlib import Path

import torch
import tyro
from harness import table
from torch import Tensor

import parsegym
from parsegym.agents.modules.sizes import discriminator_sizes
from parsegym.data.corpus import Corpus
from parsegym.data.parse import token_mask
from parsegym.parsing.torch_backend import TorchBackend
from parsegym.rewards.rules import RuleSet, Subject
from parsegym.storage.checkpoint import open_checkpoint, read_header
from parsegym.storage.folder import load_model
from parsegym.training.consistency_learning import ConsistencyLearning


@dataclass(frozen=True)
class Options:
    run: tyro.conf.Positional[Path]
    """The folder of a run with --phase joint --rules heads --alpha X --select last."""
    files: tyro.conf.Positional[tuple[Path, ...]]
    """A corpus."""


@torch.no_grad()
def predictions(options: Options) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
    """Each [S]: whether a parse is consistent, its length, and each predictor's score for it."""
    model = load_model(options.run, torch.device("cpu"))
    corpus = Corpus(parsegym.read_corpus(options.files), model.schema)
    rules = RuleSet(["heads"], model.schema.layer_names)
    sizes = discriminator_sizes(model.blueprint.sizes)
    learning = ConsistencyLearning(rules.names, model.network.shared_size, sizes)
    with open_checkpoint(options.run, read_header(options.run)) as (_, states):
        learning.load_state_dict(states["learning"])
    parts = []
    for reading in TorchBackend(model, model.schema, "float32").read(corpus.numbered):
        batch, encoding = corpus.batch(torch.from_numpy(reading.batch.rows)), reading.encoding
        scores = model.network(encoding)
        holds = rules.holds(scores.greedy(), Subject.of(batch, encoding.chart), corpus)[:, 0]
        logits = learning.discriminators[0](encoding.shared, batch.lengths)
        words = token_mask(batch.lengths, scores.width)
        log_probs = scores.arcs.heads.amax(-1).masked_fill(~words, 0).sum(1)
        parts.append((holds, batch.lengths, logits, log_probs))
    holds, lengths, logits, log_probs = map(torch.cat, zip(*parts, strict=True))
    predictors = {
        "the majority class": torch.zeros(len(holds)),
        "length": -lengths.float(),
        "the discriminator": logits,
        "the probability of the parser's own heads": log_probs,
    }
    return holds, lengths, predictors


def best_accuracy(scores: Tensor, holds: Tensor) -> float:
    """The share of sentences that the best threshold on ``scores`` gets right."""
    thresholds = torch.cat([scores.unique(), torch.tensor([torch.inf])])
    return float(((scores >= thresholds[:, None]) == holds).float().mean(1).max())


def ranking_at_equal_length(scores: Tensor, holds: Tensor, lengths: Tensor) -> float:
    """How often a consistent sentence outscores an inconsistent one of its length. Ties count half.

    Training poses about that question: it balances each batch, and a batch has like lengths.
    """
    pairs = holds[:, None] & ~holds & (lengths[:, None] == lengths)
    return float((1 + (scores[:, None] - scores)[pairs].sign().mean()) / 2)


def main(options: Options) -> None:
    holds, lengths, predictors = predictions(options)
    rows = []
    for name, scores in predictors.items():
        shares = best_accuracy(scores, holds), ranking_at_equal_length(scores, holds, lengths)
        rows.append([name, *(f"{100 * share:.1f}" for share in shares)])
    print(table(["predictor", "accuracy", "pairs of equal length ranked right"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
