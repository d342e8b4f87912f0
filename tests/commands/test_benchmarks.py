"""Every script in benchmarks/ runs on toy data, and every arm of every table has a config."""

import json
import re
import tomllib
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest
import torch

import parsegym
from parsegym.cli import main
from parsegym.cli.train import parse_flags
from parsegym.storage.description import DESCRIPTION, FORMAT, WEIGHTS
from parsegym.storage.finding import PACKAGED
from parsegym.storage.tensor_files import read_tensors
from parsegym.training.choices import RECIPES
from tests.commands.running import BENCHMARKS, Plans, as_far_as_its_arguments, run_script

SCRIPTS = sorted(path.name for path in BENCHMARKS.glob("*.py") if "__main__" in path.read_text())
TOY_ARGUMENTS = {
    "annotation.py": "{shipped}/en-ud",
    "baselines.py": "--steps 1 --seeds 1 --methods counterfactual",
    "cards.py": "{shipped}/en-ud --test",
    "corrections.py": "{model} --words 3 --seeds 1 --epochs 1",
    "environment.py": "--envs 2 --rounds 1 --turn-seconds 0.01",
    "everyday.py": "{shipped}/en-ud --misses",
    "experiments.py": "default --seeds 1",
    "kills.py": "--kills 1 --epochs 1",
    "parsing.py": "{model} --rounds 1 --sentences 5",
    "propositions.py": "{shipped}/en-ud --rounds 1",
    "scaling.py": "{model}",
    "shipped.py": "en-dm --models models",
}
"""A script that is listed nowhere runs with no arguments."""
ARGUMENTS_ONLY = {
    "discriminators.py": "runs/joint dev.conllu",  # it needs a parser that has begun to learn
    "redwoods_agreement.py": "erg gold.sdp",  # it converts the real treebank
    "spacy_peer.py": "en_core_web_sm",  # these two need another project's package
    "supar_peer.py": "--test",
}


@pytest.fixture(autouse=True)
def calls(toy_data, monkeypatch):
    """The commands that a script starts. They run in this process, and train a tiny model."""
    found, threads = [], torch.get_num_threads()

    def measure(_, command, *arguments):
        found.append([command, *map(str, arguments)])
        toy = "--hidden-size 8 --epochs 1 --evaluations 1" if command == "train" else "--jobs 1"
        if "--config" in arguments:  # its starting model has a size, and tags, of its own
            toy = "--epochs 0.5 --lemmas"
        assert main([*found[-1], *toy.split()]) == 0
        return 1.0, 1.0

    monkeypatch.setattr("harness.measure", measure)
    yield found
    torch.set_num_threads(threads)


@pytest.mark.parametrize("name", [name for name in SCRIPTS if name not in ARGUMENTS_ONLY])
def test_each_script_prints_its_table(name, trained, capsys):
    arguments = TOY_ARGUMENTS.get(name, "").split()
    places = {"model": trained / "pretrain", "shipped": PACKAGED}
    run_script(BENCHMARKS / name, [word.format(**places) for word in arguments])
    assert "\n| --- | --- |" in capsys.readouterr().out


@pytest.mark.parametrize("name", ARGUMENTS_ONLY)
def test_the_other_scripts_take_their_arguments(name):
    as_far_as_its_arguments(run_script, BENCHMARKS / name, ARGUMENTS_ONLY[name].split())


def test_each_arm_of_each_table_resolves_to_a_config(trained):
    runner, plans, arms = import_module("runner").Runner(), Plans(), {}

    def add(arm):
        if arm.start:
            add(arm.start)
        if arm.name not in arms:
            runner.write_files(arm)
            flags = parse_flags(runner.flags(arm, seed=2))
            toy_teacher = {"teacher": trained / "pretrain"} if "teacher" in flags else {}
            config = plans.add(flags | toy_teacher)
            assert config.run.folder == runner.model(arm, seed=2)
        assert arms.setdefault(arm.name, arm) == arm, "two arms would share a folder"

    for table in import_module("experiments").TABLES.values():
        for arm in table.arms:
            add(arm)
    assert {"redwoods-rl", "ewt-rl"} < arms.keys()


def toy_arms():
    arm = import_module("runner").Arm
    start = arm("start", "pretrain", "--data ewt --data-dir {data}/ewt --epochs 4", once=True)
    return start, arm("then", "rl", "--algorithm rloo --judgements 50", start)


def test_the_runner_scales_budgets_and_starts_each_seed_from_the_shared_model():
    runner, (start, then) = import_module("runner").Runner(Path("out"), scale=0.01), toy_arms()
    first, second = (parse_flags(runner.flags(arm, seed=3)) for arm in (start, then))
    assert (first["epochs"], second["judgements"], second["seed"]) == (0.04, 1, 3)
    assert (second["init_from"], second["out"]) == ("out/start/1/pretrain", "out/then/3")


def test_the_runner_resumes_what_was_cut_short_and_repeats_nothing(calls, monkeypatch):
    module, harness, (start, _) = import_module("runner"), import_module("harness"), toy_arms()
    measure = harness.measure

    def interrupted(*arguments):
        measure(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(harness, "measure", interrupted)
    with pytest.raises(KeyboardInterrupt):
        module.Runner().results([start])
    weights = module.Runner().model(start) / WEIGHTS
    trained = weights.read_bytes()
    monkeypatch.setattr(harness, "measure", measure)
    with pytest.raises(SystemExit, match="other flags"):
        module.Runner(scale=2).results([start])
    assert module.Runner().results([start]) == module.Runner().results([start])
    assert len(calls) == 2
    assert "--resume" in calls[1]
    assert weights.read_bytes() == trained


def test_a_table_has_the_mean_and_the_spread_of_the_seeds():
    module = import_module("runner")
    table = module.Table((), {"LAS": "dev.las", "judged": "judged"}, shows_start=True)
    runs = [{"dev": {"las": x}, "history": [{"dev": {"las": 70}}]} for x in (80, 82, 84)]
    assert module.formatted(table, {"rl": runs}).splitlines()[2:] == [
        "| the starting model | 70.00 |  |",
        "| rl | 82.00 ± 2.00 |  |",
    ]


def test_the_judges_count_right_and_wrong_annotations():
    feedback = import_module("feedback")
    gold = feedback._domains("train", "vm6")[0]
    everything = 2 * len(gold) + len(gold.edges)
    wrong = replace(gold, xpos=("X", *gold.xpos[1:]))
    assert feedback.right_less_wrong(gold, gold) == everything
    assert feedback.right_less_wrong(wrong, gold) == everything - 2
    assert feedback.flawless_words(wrong, parsegym.Sentence(gold.words)) == len(gold) - 1
    others = [replace(gold, xpos=(f"X{n}", *gold.xpos[1:])) for n in range(500)]
    verdicts = [feedback.unreliable(parse, gold) for parse in others]
    assert max(verdicts) - min(verdicts) == 2
    assert verdicts.count(max(verdicts)) == pytest.approx(100, abs=30)


def test_carb_pairs_tuples_off_for_precision_but_not_for_recall():
    scores = import_module("propositions").carb_scores
    gold = [["bought", "Ann", "figs"], ["bought", "Ann", "ripe pears", "in May"]]
    # The first has 3 of its 6 words in one gold tuple, and 4 in the other, which has 6 words too.
    own = [["bought", "Ann", "figs and ripe pears"], ["sold", "Ann", "figs"]]
    assert scores([gold], [own])[:2] == pytest.approx((100 * 4 / 6 / 2, 100 * (1 + 4 / 6) / 2))
    assert scores([[["said", "Ann", "we won"]]], [[["said", "we won", "Ann"]]]) == (100, 100, 100)
    assert scores([gold], [[["bought", "Ann"]]]) == scores([gold], [[]]) == (0, 0, 0)


def test_a_packed_model_is_of_todays_format_in_low_precision_with_no_path(trained, tmp_path):
    import_module("shipped").pack(trained / "pretrain", folder := tmp_path / "packed")
    assert {path.name for path in folder.iterdir()} == {DESCRIPTION, WEIGHTS}
    description = json.loads((folder / DESCRIPTION).read_bytes())
    assert (description["format"], description["config"]["hidden_size"]) == (FORMAT, 32)
    assert "/" not in json.dumps(description["config"])
    assert torch.float32 not in {weight.dtype for weight in read_tensors(folder / WEIGHTS).values()}
    text = "The farmer helped the doctor."
    assert parsegym.load(folder)(text) == parsegym.load(trained / "pretrain")(text)


@pytest.mark.parametrize("name", ["en", "en-large", "en-ud", "en-dm"])
def test_each_shipped_models_recipe_resolves(name, toy_folder, trained):
    recipe = tomllib.loads((RECIPES / f"{name}.toml").read_text())["pretrain"]
    flags = parse_flags([*map(str, import_module("shipped").files(recipe))])
    corpus = {"train": toy_folder / "sinica/dev.conllu.gz", "data_dir": None, "lemmas": ()}
    teacher = {"teacher": trained / "pretrain"} if "teacher" in recipe else {}
    config = Plans().add(flags | corpus | teacher | {"config": name})
    assert config.corpus.restyled_share == recipe["restyled-share"] > 0
    assert bool(config.corpus.text) == ("teacher" in recipe)


def test_the_calibration_error_is_the_mean_gap_between_confidence_and_accuracy():
    gold = [parsegym.Sentence(("a",), ("X",), heads=(0,), deprels=("root",))] * 30
    sure = parsegym.data.sentence.Confidence((0.8,), (1.0,), (), (1.0,))
    parses = [
        replace(s, upos=("XY"[n % 2],), lemmas=("a",), confidence=sure) for n, s in enumerate(gold)
    ]
    errors = import_module("cards").calibration_errors(gold, parses, "upos")
    assert (errors["tags"], errors["arcs"]) == pytest.approx((0.3, 0))


def test_each_everyday_sentence_has_its_main_verb_once():
    cases = import_module("everyday").read_cases()
    assert len({case.sentence for case in cases}) == 200
    assert {re.findall(r"\w+", case.sentence).count(case.verb) for case in cases} == {1}


@pytest.mark.parametrize(
    ("roots", "wrong"),
    [
        (["sang VERB sing"], None),
        (["sang VBD sing"], None),
        (["sang VERB sang"], "lemma"),
        (["sang NNP sing"], "tag"),
        (["Ann VERB sing"], "root"),
        (["sang VERB sing", "Ann PROPN Ann"], "root"),
    ],
)
def test_an_everyday_sentence_needs_its_root_tag_and_lemma(roots, wrong):
    everyday = import_module("everyday")
    case = everyday.Case("statement", "Ann sang.", "sang", "sing")
    assert everyday.fault(case, [everyday.Root(*root.split()) for root in roots]) == wrong
