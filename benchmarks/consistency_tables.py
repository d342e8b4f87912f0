"""The Consistency paper's Tables 1 to 3, on Sinica and GUM dev. Finished runs are skipped."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import tyro
from harness import GLOVE, data_folder, spread, table, train, treebank

import parsegym

ALPHAS = (0, 0.1, 0.5)
# Each treebank's folder, and the epochs that take a few minutes.
CORPORA = {"words": ("sinica", 6), "characters": ("sinica", 4), "gum": ("gum", 3)}
TABLES = {
    "Constituents": {
        "bracket_r": "recall",
        "bracket_p": "precision",
        "bracket_f": "F1",
        "consistent": "consistent",
    },
    "Dependencies, without punctuation": {
        f"{k}_nopunct": k.upper() for k in ("uas", "las", "ucm", "lcm")
    },
    "Dependencies, with punctuation": {k: k.upper() for k in ("uas", "las", "ucm", "lcm")},
}


@dataclass(frozen=True)
class Options:
    scale: int = 1
    """Multiplies the epochs. Runs have equal epochs, as in the paper, and so not equal time."""
    seeds: int = 3
    jobs: int = 2
    """Runs at a time, on one thread each."""
    device: str = "cpu"
    out: Path = Path("runs/consistency-tables")


def run(options: Options, corpus: str, alpha: float, seed: int) -> dict[str, float]:
    name, epochs = CORPORA[corpus]
    flags: list[object] = ["--train", *treebank(name, "train"), "--dev", *treebank(name, "dev")]
    flags += ["--epochs", epochs * options.scale, "--evaluations", 1, "--seed", seed]
    flags += ["--alpha", alpha, "--rules", "heads", "--threads", 1, "--device", options.device]
    flags += {"characters": ["--characters"], "gum": ["--vectors", data_folder() / GLOVE]}.get(
        corpus, []
    )
    return train(options.out / f"{corpus}-{alpha}-{seed}", "joint", *flags)["dev"]


def by_word_where_segmented(options: Options, alpha: float, seed: int) -> dict[str, float]:
    """The word model's scores, on the sentences that the character model segments rightly."""
    gold = parsegym.read_corpus(treebank("sinica", "dev"))
    words, characters = (
        parsegym.load(options.out / f"{corpus}-{alpha}-{seed}/joint", options.device)
        for corpus in ("words", "characters")
    )
    kept = [s for s, parse in zip(gold, characters(gold), strict=True) if s.words == parse.words]
    return parsegym.score(kept, words(kept))


def main(options: Options) -> None:
    seeds = range(1, options.seeds + 1)
    tasks = [(corpus, alpha, seed) for seed, corpus, alpha in product(seeds, CORPORA, ALPHAS)]
    with ThreadPoolExecutor(options.jobs) as pool:
        runs = dict(zip(tasks, pool.map(lambda task: run(options, *task), tasks), strict=True))
    rows = {
        "Sinica": lambda *key: runs[("words", *key)],
        "Sinica-C": lambda *key: runs[("characters", *key)],
        "Sinica-W": lambda *key: by_word_where_segmented(options, *key),
        "Sinica-CW": lambda *key: {
            name.removeprefix("word_"): score
            for name, score in runs[("characters", *key)].items()
            if name.startswith("word_")
        },
        "GUM": lambda *key: runs[("gum", *key)],
    }
    results = {
        (row, a): [get(a, seed) for seed in seeds] for row, get in rows.items() for a in ALPHAS
    }
    parts = []
    for title, columns in TABLES.items():
        lines = [
            [row, str(alpha), *(spread([r[k] for r in rs]) if k in rs[0] else "" for k in columns)]
            for (row, alpha), rs in results.items()
        ]
        parts += [f"{title}\n", table(["", "alpha", *columns.values()], lines)]
    shares = (
        f"{spread([runs['characters', a, s]['segmented'] for s in seeds])} at {a}" for a in ALPHAS
    )
    parts.append(f"Sentences segmented rightly, by alpha: {', '.join(shares)}\n")
    (options.out / "tables.md").write_text("\n".join(parts), encoding="utf-8")
    print("\n".join(parts))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
