import json

import pytest

import parsegym
from parsegym import InputError
from parsegym.cli import main
from parsegym.data.corpora.sample import sample_corpus
from tests.rewards.naive import heads_faults
from tests.training.test_runs import QUICK

BUDGET = {"hidden_size": 32, "batch_tokens": 100, "epochs": 4, "evaluations": 1}


def test_the_joint_parser_learns_and_its_folder_parses(four_layers, tmp_path, capfd):
    dev = parsegym.train(phase="joint", **four_layers, out=tmp_path, **BUDGET)["dev"]
    assert min(dev["tag_acc"], dev["las"], dev["bracket_f"]) > 70
    assert "sem_lf" not in dev
    assert main(["evaluate", str(tmp_path / "joint"), *map(str, four_layers["dev"]), "--json"]) == 0
    assert json.loads(capfd.readouterr().out) == dev
    for parsed in parsegym.load(tmp_path / "joint")(sample_corpus("test")):
        assert not heads_faults(parsed.heads, [bracket[:2] for bracket in parsed.brackets])
    with pytest.raises(InputError, match="holds a joint parser"):
        parsegym.train(phase="rl", init_from=tmp_path / "joint", out=tmp_path)


def test_one_policy_gives_four_layers(trained, tmp_path):
    budget = {"epochs": 4, "evaluations": 1, "batch_tokens": 100}
    parsegym.train(init_from=trained / "pretrain", out=tmp_path, **budget)
    gold = [sentence for sentence in sample_corpus("test") if len(sentence) <= 10]
    scores = parsegym.score(gold, parsegym.load(tmp_path / "pretrain")(gold))
    assert min(scores["tag_acc"], scores["las"], scores["bracket_f"], scores["sem_lf"]) > 50


@pytest.mark.parametrize(
    ("index", "has", "lacks"), [(0, "las", "bracket_f"), (1, "bracket_f", "las")]
)
def test_it_takes_trees_or_brackets_alone(four_layers, tmp_path, index, has, lacks):
    dev = parsegym.train(phase="joint", train=four_layers["dev"][index], out=tmp_path, **QUICK)[
        "dev"
    ]
    assert has in dev
    assert lacks not in dev


def test_a_batch_with_nothing_to_learn_does_no_harm(four_layers, tmp_path):
    files = [four_layers["dev"][1], four_layers["dev"][0]]
    given = {"train": files, "layers": ["bracket"], "batch_tokens": 10, **QUICK}
    assert "consistent" not in parsegym.train(phase="joint", out=tmp_path, **given)["dev"]


def test_a_phase_says_when_the_corpus_has_nothing_for_it(four_layers, tmp_path):
    with pytest.raises(InputError, match="needs a corpus with dependency trees or brackets"):
        parsegym.train(phase="joint", **four_layers, out=tmp_path, layers=["tag", "sem"])
    with pytest.raises(InputError, match="--characters needs"):
        parsegym.train(**four_layers, out=tmp_path, layers=["tag"], characters=True)
    with pytest.raises(InputError, match="cannot use --alpha: the run has no rules"):
        parsegym.train(**four_layers, out=tmp_path, layers=["tag"], alpha=1)
    with pytest.raises(InputError, match="use --phase joint"):
        parsegym.train(**four_layers, out=tmp_path, layers=["bracket"])


def test_a_character_model_finds_words_and_is_scored_by_word_too(data_dir, tmp_path, capfd):
    sinica = [data_dir / "sinica/dev.conllu.gz", data_dir / "sinica/dev.ptb.gz"]
    gold, files = parsegym.read_corpus(sinica)[:60], [tmp_path / "a.conllu", tmp_path / "a.ptb"]
    # It learns 40 sentences by heart and cannot know the others, on any processor.
    seen = [tmp_path / "seen.conllu", tmp_path / "seen.ptb"]
    for file, part in zip(files, seen, strict=True):
        parsegym.write_corpus(gold, file)
        parsegym.write_corpus(gold[:40], part)
    budget = BUDGET | {"epochs": 25, "dropout": 0}
    dev = parsegym.train(
        phase="joint", train=seen, dev=files, characters=True, out=tmp_path, **budget
    )["dev"]
    parses = parsegym.load(tmp_path / "joint")([["".join(s.words)] for s in gold])
    right = [(s, parse) for s, parse in zip(gold, parses, strict=True) if s.words == parse.words]
    assert 20 < len(right) < 60
    assert dev["segmented"] == pytest.approx(100 * len(right) / 60)
    assert dev["word_uas"] == pytest.approx(parsegym.score(*zip(*right, strict=True))["uas"])
    assert main(["evaluate", str(tmp_path / "joint"), *map(str, files), "--json"]) == 0
    assert json.loads(capfd.readouterr().out) == dev
