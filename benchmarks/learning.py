"""Check that each phase learns."""

import sys
from pathlib import Path

import tyro
from harness import BERNARDS_REWARD, GLOVE, data_folder, table, train

import parsegym


def fits_fifty_graphs(out: Path) -> bool:
    """Pretraining can learn 50 DM graphs, with no syntax, by heart."""
    fifty = out / "fifty.sdp"
    parsegym.write_corpus(parsegym.read_corpus(data_folder() / "sdp/trial.dm.sdp")[:50], fifty)
    flags = "--train", fifty, "--dev", fifty, "--epochs", 200, "--dropout", 0, "--threads", 1
    pretrained = train(out / "fifty", "pretrain", *flags)["dev"]["sem_lf"]
    rl = train(out / "fifty", "rl", "--epochs", 10, "--threads", 1, *BERNARDS_REWARD)
    final = rl["history"][-1]["dev"]["sem_lf"]
    print(f"LF on the 50 training graphs: {pretrained:.2f} pretrained, {final:.2f} after RL\n")
    return min(pretrained, final) >= 99


def rl_raises_the_return(out: Path) -> bool:
    """After half a minute of pretraining on EWT, a minute of RL gains more than seeds differ by."""
    data, before, after = data_folder(), [], []
    for seed in (1, 2, 3):
        folder = out / f"seed-{seed}"
        flags = "--data", "ewt", "--data-dir", data / "ewt", "--vectors", data / GLOVE
        budget = "--evaluations", 1, "--threads", 1, "--minutes"
        before.append(train(folder, "pretrain", *flags, "--seed", seed, *budget, 0.5)["played"])
        # The last evaluation, not the best: choosing the best could only ever show a gain.
        after.append(train(folder, "rl", *budget, 1, *BERNARDS_REWARD)["history"][-1]["played"])
    keys = ["return", "las", "sem_lf"]
    rows = [
        [str(seed), *(f"{old[key]:.2f} → {new[key]:.2f}" for key in keys)]
        for seed, (old, new) in enumerate(zip(before, after, strict=True), 1)
    ]
    print(table(["seed", *keys], rows))
    return min(scores["return"] for scores in after) > max(scores["return"] for scores in before)


def main(out: Path = Path("runs/learning")) -> None:
    failed = [check for check in (fits_fifty_graphs, rl_raises_the_return) if not check(out)]
    if failed:
        sys.exit("not so: " + " ".join(check.__doc__ or "" for check in failed))


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
