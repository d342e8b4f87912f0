"""Train one of SuPar's biaffine parsers against the clock. ``peers.py`` runs this, with SuPar."""

import json
import random
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
import tyro
from supar import BiaffineDependencyParser, BiaffineSemanticDependencyParser
from supar.utils import Dataset
from supar.utils.transform import Batch

PARSERS = {"syn": BiaffineDependencyParser, "sem": BiaffineSemanticDependencyParser}
_WARMUP, _BUCKETS = 0.03, 32


@dataclass(frozen=True)
class Options:
    layer: Literal["syn", "sem"]
    data: Path
    """Has train.conllu, dev.words.conllu and vectors.txt."""
    out: Path
    minutes: float
    threads: int
    hidden: int
    depth: int
    rate: float
    dropout: float
    label_weight: float = 0.1
    """The share of the labels in the semantic parser's loss."""
    batch_tokens: int = 1000
    evaluations: int = 1
    """How often it parses the dev set, off the clock."""


def build(options: Options) -> Any:
    dropouts = ("embed", "encoder", "mlp", "edge_mlp", "label_mlp")
    parser = PARSERS[options.layer].build(
        str(options.out / "model"),
        build=True,
        train=str(options.data / "train.conllu"),
        embed=str(options.data / "vectors.txt"),
        unk=None,
        min_freq=2,
        encoder="lstm",
        feat=["char"],
        n_pretrained=100,
        n_char_hidden=64,
        n_char_embed=32,
        n_feat_embed=64,
        char_dropout=0,
        n_lstm_hidden=options.hidden,
        n_lstm_layers=options.depth,
        n_arc_mlp=200,
        n_edge_mlp=200,
        n_rel_mlp=64,
        n_label_mlp=64,
        interpolation=options.label_weight,
        **{f"{name}_dropout": options.dropout for name in dropouts},
    )
    # The syntactic parser does this itself. In the semantic one, noise would drown the vectors.
    torch.nn.init.zeros_(parser.model.word_embed.weight)
    parser.args.update({"update_steps": 1, "clip": 5.0, "punct": True, "partial": False})
    return parser


def main(options: Options) -> None:
    torch.set_num_threads(options.threads)
    torch.manual_seed(1)
    random.seed(1)
    options.out.mkdir(parents=True, exist_ok=True)
    parser = build(options)
    corpus = Dataset(parser.transform, parser.args.train).build(
        options.batch_tokens, _BUCKETS, True
    )
    seconds, sentences, history = 0.0, 0, []

    def rate(_: int) -> float:
        spent = seconds / (60 * options.minutes)
        return min(0.05 + spent / _WARMUP, 1) * max(1 - spent, 0)

    def shuffled() -> Iterator[list[int]]:
        # SuPar's own sampler goes through all sentences of one length before the next.
        while True:
            plan = [*corpus.loader.batch_sampler]
            yield from random.sample(plan, len(plan))

    def until(limit: float) -> Iterator[Batch]:
        nonlocal seconds, sentences
        while seconds < limit:
            # Processor time, so that a busy machine takes nothing from SuPar.
            started, rows = time.process_time(), next(plans)
            yield Batch([corpus[row] for row in rows])
            seconds += (time.process_time() - started) / options.threads
            sentences += len(rows)

    weights, plans = parser.model.parameters(), shuffled()
    parser.optimizer = torch.optim.Adam(weights, options.rate, (0.9, 0.95), 1e-12, fused=True)
    parser.scheduler = torch.optim.lr_scheduler.LambdaLR(parser.optimizer, rate)
    for point in range(1, options.evaluations + 1):
        parser.transform.train()
        parser._train(until(60 * options.minutes * point / options.evaluations))
        parsed = options.out / f"dev-{point}.conllu"
        parser.predict(str(options.data / "dev.words.conllu"), str(parsed), verbose=False)
        history.append({"seconds": seconds, "epoch": sentences / len(corpus), "file": parsed.name})
    parser.save(str(options.out / "model"))
    record = {"flags": sys.argv[1:], "history": history}
    (options.out / "record.json").write_text(json.dumps(record))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
