"""Train the arms of one table on several seeds, and print the table.

Budgets are in epochs, so that a seed repeats a run, except where equal time is the point.
"""

from dataclasses import dataclass
from typing import Literal

import derived
import feedback
import tyro
from harness import GLOVE
from runner import Arm, Runner, Table, formatted

VECTORS = f"--vectors {{data}}/{GLOVE}"
REDWOODS = "--data redwoods --data-dir {data}/erg"
EWT = "--data ewt --data-dir {data}/ewt"
SCORES = {"LAS": "dev.las", "LF": "dev.sem_lf"}
CONSISTENT = {"consistent": "dev.consistent", "the same, one action": "played.consistent"}
COST = {"minutes": "minutes", "peak GB": "peak_gb"}

PRETRAINED = Arm("redwoods", "pretrain", f"{REDWOODS} {VECTORS} --epochs 4", once=True)
RL_BUDGET = "--epochs 0.21"  # about 170 updates
AFTER_RL = Arm("redwoods-rl", "rl", RL_BUDGET, PRETRAINED)
WORD_LIST = "--lemmas {data}/wordnet-lemmas.tsv.gz"
EWT_PRETRAINED = Arm("ewt", "pretrain", f"{EWT} {VECTORS} {WORD_LIST} --epochs 12", once=True)
EWT_AFTER_RL = Arm("ewt-rl", "rl", "--epochs 0.3", EWT_PRETRAINED)
SUPARS_PEER = Arm(
    "supars-peer",
    "pretrain",
    f"--train {{files}}/train.conllu --dev {{files}}/dev.conllu {VECTORS} "
    "--algorithm correction --minutes 30 --evaluations 5 --device cpu",
    files=derived.redwoods,
    once=True,
)


def default() -> Table:
    steps = {f"step of arcs of length {n}": f"mean_step.syn_{n}" for n in (1, 4)}
    return Table((PRETRAINED, AFTER_RL), SCORES | CONSISTENT | steps | {"updates": "update"} | COST)


def consistency_reward() -> Table:
    # A tiny weight keeps foresight, and so tells the reward's share in a gain from foresight's.
    arms = [
        Arm(f"consistency-{weight}", "rl", f"--consistency {weight} {RL_BUDGET}", PRETRAINED)
        for weight in ("0", "0.000001")
    ]
    return Table((*arms, AFTER_RL), CONSISTENT | SCORES)


def annotation() -> Table:
    words = {"UPOS": "tag", "XPOS": "xpos", "features": "feats", "lemmas": "lemma"}
    columns = {title: f"dev.{key}_acc" for title, key in words.items()}
    return Table((EWT_PRETRAINED, EWT_AFTER_RL), columns | SCORES | CONSISTENT | COST)


def frames() -> Table:
    flags = "--train {files}/fifty.sdp --dev {files}/fifty.sdp --epochs 60 --batch-tokens 200"
    arm = Arm("frames", "pretrain", f"{flags} --dropout 0", files=derived.fifty_graphs, once=True)
    return Table((arm,), {"LF": "dev.sem_lf", "senses": "dev.sem_sf"})


def gaps() -> Table:
    rest = f"--dev {{data}}/ewt/en_ewt-ud-dev.conllu.gz {VECTORS} --epochs 2"
    arms = tuple(
        Arm(f"{x}-trees", "pretrain", f"--train {{files}}/{x}.conllu {rest}", files=derived.gaps)
        for x in ("whole", "blanked")
    )
    return Table(arms, {"UAS": "dev.uas", "LAS": "dev.las"})


def speed() -> Table:
    # With --minutes, training takes the faster kernels, which do not repeat exactly.
    first = Arm("one-epoch", "pretrain", f"{REDWOODS} {VECTORS} --epochs 1 --minutes 1000")
    second = Arm("a-tenth-of-rl", "rl", "--epochs 0.1 --minutes 1000", first)
    flags = "--train {files}/train.conllu --dev {files}/dev.conllu --epochs 1e-9"
    loading = Arm("ten-copies", "pretrain", flags, files=derived.ten_copies, once=True)
    return Table((first, second, loading), SCORES | COST | {"seconds in all": "wall_seconds"})


def feedback_alone() -> Table:
    def arm(name: str, text: str, flags: str) -> Arm:
        flags += f" --adapt {{files}}/{text}.jsonl --dev {{files}}/dev.jsonl --rehearsal 0"
        return Arm(name, "rl", flags, PRETRAINED, feedback.dialogue_and_mail)

    judged = "--reward feedback:right_less_wrong --judgements"
    arms = (
        arm("self-training", "bare", "--algorithm self-training --epochs 2"),
        *(arm(f"judged-{n}", "annotated", f"{judged} {n}") for n in (1000, 3000, 10000, 100000)),
        arm("unreliable-10000", "annotated", "--reward feedback:unreliable --judgements 10000"),
        arm("f1", "annotated", "--reward f1 --judgements 100000"),
        arm("flawless-words", "bare", "--reward feedback:flawless_words --judgements 100000"),
    )
    columns = {"judged parses": "judged", "LAS": "domains.new.las", "LF": "domains.new.sem_lf"}
    columns |= {"WSJ LF": "domains.wsj.sem_lf", "minutes": "minutes"}
    return Table(arms, columns, shows_start=True, report=feedback.plot)


def rules() -> Table:
    full, dev, arms = "{files}/full.jsonl ", "--dev {files}/dev.jsonl", []
    # Pretraining sees the whole sentences eight times for each time that it sees the others.
    for rest, train, epochs, minutes in (
        ("brackets", 8 * full + "{files}/brackets.jsonl", 4, 3.75),
        ("raw", full, 50, 2),
    ):
        flags = f"--train {train} {dev} {VECTORS} --epochs {epochs}"
        start = Arm(rest, "pretrain", flags, files=derived.little_gold, once=True)
        budget = f"--learning-rate 2e-3 --minutes {minutes}"
        arms += [start, Arm(f"{rest}-more-pretraining", "pretrain", budget, start)]
        for name in ("self-training", "search"):
            flags = f"--algorithm {name} --adapt {{files}}/{rest}.jsonl --train {full} {dev}"
            arms.append(Arm(f"{rest}-{name}", "rl", f"{flags} {budget}", start, start.files))
    return Table(tuple(arms), SCORES | {"consistent": "dev.consistent"})


def encoder() -> Table:
    flags = f"{REDWOODS} {VECTORS} --layers tag syn sem --algorithm correction --epochs 8"
    flags += " --encoder FacebookAI/roberta-base --encoder-layers 8 --cache-encoder"
    arm = Arm("roberta", "pretrain", f"{flags} --batch-tokens 1400", once=True)
    return Table((arm,), SCORES | COST)


def bernard() -> Table:
    """His planned experiments, with our network and his RL."""
    rl, arms = "--algorithm sampled --consistency 0 --epochs 0.25", []
    for name, flags in {
        "free-order": "--train {files}/train.conllu",
        "sequential": "--train {files}/train.conllu --sequential",
        "semantics-alone": "--train {files}/train.conllu --layers sem",
        "split-annotation": "--train {files}/trees.conllu {files}/graphs.conllu",
    }.items():
        flags += f" --dev {{files}}/dev.conllu {VECTORS} --no-columns --epochs 4 --locked-share 0"
        arms.append(Arm(name, "pretrain", flags, files=derived.half))
    free, sequential = arms[:2]
    more = "--learning-rate 1e-3 --epochs 0.25 --locked-share 0"
    arms += [
        Arm("free-order-pretraining", "pretrain", more, free),
        Arm("free-order-rl", "rl", rl, free),
        Arm("free-order-low-weights", "rl", f"{rl} --reward-weights 0.1 0.1 1", free),
        Arm("sequential-rl", "rl", rl, sequential),
    ]
    keys = {"LAS": "las", "LF": "sem_lf", "LP": "sem_lp", "tag P": "tag_played_p"}
    keys |= {"tag R": "tag_played_r", "syntax P": "syn_played_p", "syntax R": "syn_played_r"}
    columns = {title: f"played.{key}" for title, key in keys.items()}
    return Table(tuple(arms), columns | {"epochs": "epoch", "minutes": "minutes"})


def bernards_network() -> Table:
    """His network and both of his phases, on all of Redwoods."""
    flags = f"--config bernard {REDWOODS} {VECTORS} --hidden-size 128 --cloning-loss averaged"
    start = Arm("bernard", "pretrain", f"{flags} --epochs 12 --evaluations 6", once=True)
    keys = {"tags": "tag_played_r", "syntax": "syn_played_r", "LAS": "las", "LF": "sem_lf"}
    columns = {title: f"played.{key}" for title, key in keys.items()}
    for layer in ("syn", "sem"):
        columns |= {f"step, {layer} {n}": f"mean_step.{layer}_{n}" for n in (1, 2, 3, 4)}
    arms = start, Arm("bernard-rl", "rl", "--config bernard --epochs 0.25", start, once=True)
    return Table(arms, columns | {"epochs": "epoch", "minutes": "minutes"})


def treebank(name: str) -> str:
    """The flags for the trees and brackets of ``sinica`` or ``ewt-brackets``."""
    stems = {split: f"{{data}}/{name}/{split}" for split in ("train", "dev")}
    return " ".join(f"--{split} {x}.conllu.gz {x}.ptb.gz" for split, x in stems.items())


def consistency_learning(name: str, flags: str, alpha: float) -> Table:
    """The Consistency paper's three tables on one corpus, without its loss and with its alpha."""
    flags += " --cache-encoder --no-columns --rules heads"
    arms = tuple(Arm(f"{name}-{x}", "joint", f"{flags} --alpha {x}") for x in (0, alpha))
    keys = ["bracket_r", "bracket_p", "bracket_f", "consistent"]
    keys += [key + kind for kind in ("_nopunct", "") for key in ("uas", "las", "ucm", "lcm")]
    keys += ["segmented", "word_bracket_f"] if "--characters" in flags else []
    return Table(arms, {key: f"dev.{key}" for key in keys} | {"epochs": "epoch"})


def joint() -> Table:
    arms = (
        Arm("joint-redwoods", "joint", f"{REDWOODS} {VECTORS} --epochs 1.5", once=True),
        Arm("joint-sinica", "joint", f"{treebank('sinica')} --epochs 15", once=True),
    )
    return Table(arms, {"LAS": "dev.las", "bracket F1": "dev.bracket_f"} | COST)


def distillation() -> Table:
    """Four ways to spend the same minutes. The teacher's parsing does not count towards them."""
    model = f"{EWT} --layers tag syn --no-columns"
    start = Arm("ewt-alone", "pretrain", f"{model} --epochs 12", once=True)
    text = "{data}/text/news.txt.gz --input-format lines"
    budget = "--minutes 3"
    arms = (
        ("more-pretraining", "pretrain", f"--learning-rate 2e-3 --dropout 0.3 {budget}"),
        ("self-training-on-text", "rl", f"--algorithm self-training --adapt {text} {budget}"),
        ("student", "pretrain", f"--teacher en-large --text {text} --learning-rate 5e-3 {budget}"),
    )
    continued = (Arm(*arm, start, once=True) for arm in arms)
    # So many epochs take as long as the starting model and three minutes more.
    flags = f"{model} --teacher en-large --text {text} --epochs 5.3"
    new = Arm("new-student", "pretrain", flags, once=True)
    return Table((start, *continued, new), {"LAS": "dev.las"} | COST)


OVER_MINILM = (
    f"{treebank('ewt-brackets')} --encoder sentence-transformers/all-MiniLM-L6-v2 "
    "--epochs 8 --batch-tokens 2000"
)
OVER_BERT = (
    f"{treebank('sinica')} --encoder google-bert/bert-base-chinese --encoder-layers 6 "
    "--epochs 10 --batch-tokens 1500"
)
TABLES = {
    "default": default(),
    "consistency-reward": consistency_reward(),
    "annotation": annotation(),
    "frames": frames(),
    "gaps": gaps(),
    "speed": speed(),
    "feedback": feedback_alone(),
    "rules": rules(),
    "supar": Table((SUPARS_PEER,), SCORES | COST),
    "encoder": encoder(),
    "bernard": bernard(),
    "bernards-network": bernards_network(),
    "consistency-english": consistency_learning("ewt-brackets", OVER_MINILM, 0.1),
    "consistency-chinese": consistency_learning("sinica", OVER_BERT, 0.5),
    "consistency-characters": consistency_learning("characters", f"{OVER_BERT} --characters", 0.1),
    "joint": joint(),
    "distillation": distillation(),
}


@dataclass(frozen=True)
class Options:
    table: tyro.conf.Positional[Literal[*TABLES]]
    runner: tyro.conf.OmitArgPrefixes[Runner]


def main(options: Options) -> None:
    table = TABLES[options.table]
    results = options.runner.results(table.arms)
    print(formatted(table, results))
    if table.report:
        table.report(results, options.runner.out)


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
