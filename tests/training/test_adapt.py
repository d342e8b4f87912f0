"""``--adapt``, from the files to the model folder."""

import json
import logging
import shutil
import signal
from dataclasses import replace

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import parsegym
from examples import adapt as example
from parsegym import InputError, Sentence
from parsegym.cli import main
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.domains import in_domain
from tests.training import judges
from tests.training.test_resume import outcome, signal_at
from tests.training.test_runs import stored_config, weights

SHORT_ARCS = "tests.training.judges:short_arcs"
NEW = [s for s in sample_corpus("test") if len(s) <= 10][:30]


@pytest.fixture
def adapt(trained, tmp_path):
    """Adapts to a file, or to sentences, and returns the model's folder."""

    def adapt(text, name="run", **options):
        if not isinstance(text, list):
            path = text
        else:
            parsegym.write_corpus(text, path := tmp_path / f"{name}.jsonl")
        start = {"init_from": trained / "pretrain", "epochs": 1, "evaluations": 1, "select": "last"}
        start["batch_tokens"] = 100
        if "reward" in options and not {"algorithm", "step_cost", "init_from"} & {*options}:
            start["reuse"] = 1  # which makes ppo quick
        parsegym.train(phase="rl", adapt=path, out=tmp_path / name, **start | options)
        return tmp_path / name / "rl"

    judges.calls.clear()
    return adapt


def stored(folder, name="model.json"):
    return json.loads((folder / name).read_text())


def scrambled(sentence):
    """Another annotation in every layer, with labels that the model lacks too."""
    n = len(sentence)
    return replace(
        sentence,
        upos=("ODD",) * n,
        heads=tuple(range(n)),
        deprels=("root", *["odd"] * (n - 1)),
        edges=(parsegym.Edge(1, n, "ARG1"),),
        brackets=sentence.brackets[:1],
    )


@pytest.mark.parametrize(
    ("options", "is_read"),
    [
        ({"reward": SHORT_ARCS}, False),
        ({"reward": SHORT_ARCS, "algorithm": "reinforce"}, False),
        ({"algorithm": "self-training"}, False),
        ({"algorithm": "search", "constituents": "own"}, False),
        ({"algorithm": "search"}, True),
        ({"reward": judges.right_heads}, True),
        ({"reward": "f1"}, True),
        ({}, True),
    ],
    ids=[*"abcdefgh"],
)
def test_annotation_changes_nothing_unless_a_reward_reads_it(adapt, trained, options, is_read):
    first = weights(adapt(NEW, "gold", **options))
    assert first != weights(trained / "pretrain")
    assert (first != weights(adapt([*map(scrambled, NEW)], "other", **options))) == is_read
    if not is_read:
        assert first == weights(adapt([Sentence(s.words) for s in NEW], "bare", **options))


def test_text_token_lists_and_a_corpus_are_the_same_words(adapt, tmp_path):
    words = [("The", "zorb", "sleeps", "."), ("A", "zorb", "reads", "a", "zorb", ".")] * 3
    (tmp_path / "raw").write_text("The zorb sleeps. A zorb reads a zorb. " * 3)
    (tmp_path / "tokens").write_bytes("\r\n".join(map(" ".join, words)).encode("utf-16"))
    (tmp_path / "lists").write_text("\n".join(map(json.dumps, words)))
    folders = [
        adapt(tmp_path / "raw", "a", reward=SHORT_ARCS),
        adapt(tmp_path / "tokens", "b", reward=SHORT_ARCS, input_format="tokens"),
        adapt(tmp_path / "lists", "c", reward=SHORT_ARCS),
    ]
    assert len({*map(weights, folders)}) == 1
    assert "zorb" in stored(folders[0])["lexicon"]["words"]
    assert {source.origin.path for _, source in judges.calls} == {
        str(tmp_path / name) for name in ("raw", "tokens", "lists")
    }


def test_an_encoding_is_that_of_the_files_that_come_with_it(tmp_path, trained):
    own = [replace(s, words=("café", *s.words[1:])) for s in NEW]
    parsegym.write_corpus(own, tmp_path / "own.conllu")
    (tmp_path / "text").write_bytes("The naïve cook sleeps. The naïve cook reads.".encode("cp1252"))
    start = {"init_from": trained / "pretrain", "epochs": 1, "evaluations": 1}
    parsegym.train(train=tmp_path / "own.conllu", out=tmp_path, **start)
    parsegym.train(
        phase="rl", adapt=tmp_path / "text", encoding="cp1252", out=tmp_path, evaluations=1
    )
    description = stored(tmp_path / "rl")
    assert description["config"]["encoding"] == {"adapt": "cp1252"}
    assert description["lexicon"]["words"][-1] == "naïve"


@pytest.mark.parametrize("options", [{"reward": SHORT_ARCS}, {"algorithm": "search"}], ids=str)
def test_an_interrupted_run_resumes_to_the_same_weights(adapt, tmp_path, monkeypatch, options):
    options = options | {"epochs": 2, "evaluations": 2}
    alone = adapt(NEW, "alone", **options)
    with monkeypatch.context() as patch:
        signal_at(patch, 4, signal.SIGINT)
        with pytest.raises(KeyboardInterrupt):
            adapt(NEW, **options)
    assert not stored(tmp_path / "run/rl", "metrics.json")["finished"]
    parsegym.train(phase="rl", out=tmp_path / "run", resume=True)
    assert outcome(tmp_path / "run/rl") == outcome(alone)

    with pytest.raises(InputError, match="--rehearsal cannot change"):
        parsegym.train(phase="rl", out=tmp_path / "run", resume=True, rehearsal=0)
    parsegym.write_corpus([*map(scrambled, NEW)], tmp_path / "run.jsonl")
    with pytest.raises(InputError, match="corpus has changed"):
        parsegym.train(phase="rl", out=tmp_path / "run", resume=True, epochs=3)


def test_a_function_that_fails_stops_the_run_and_its_checkpoint_stays(adapt, tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"run\.jsonl:\d+: the reward .*:tiring returned nan") as e:
        adapt(NEW, reward=judges.tiring, samples=2, epochs=4, evaluations=12)
    assert " ".join(judges.calls[-1].words) in str(e.value)
    update = stored(tmp_path / "run/rl", "metrics.json")["update"]
    assert update > 0
    assert parsegym.load(tmp_path / "run/rl")("Dogs bark.")[0].heads
    monkeypatch.setattr(judges, "tiring", judges.short_arcs)
    metrics = parsegym.train(phase="rl", out=tmp_path / "run", resume=True, epochs=3)
    assert metrics["finished"]


def test_each_reward_has_a_curve_and_judgements_are_a_budget(adapt):
    rewards = {"reward": ["task", "f1", SHORT_ARCS], "step_cost": 0.1}
    folder = adapt(NEW, **rewards, samples=3, judgements=150, epochs=None)
    metrics = stored(folder, "metrics.json")
    assert 150 <= metrics["judged"] < 150 + 3 * 20
    # The parses before and after are judged too.
    assert metrics["judged"] < len(judges.calls) <= metrics["judged"] + 2 * len(NEW)
    names = ["tag", "syn", "sem", "f1", SHORT_ARCS, "step_cost", "total"]
    names += "heads", "tree", "acyclic", "command", "unique"
    names += "extends", "exclusive", "projective", "licensed"
    tags = EventAccumulator(str(folder)).Reload().Tags()["scalars"]
    assert {tag for tag in tags if tag.startswith("reward/")} == {f"reward/{n}" for n in names}
    assert "loss/gold" in tags


def test_what_picks_the_model_is_said(adapt, tmp_path, caplog):
    parsegym.write_corpus(NEW, tmp_path / "gold.conllu")
    (tmp_path / "text").write_text("The cook reads a letter. Dogs bark.")
    # This reward ruins the trees, so gold and the reward can prefer different models.
    ruin = {"reward": judges.per_arc, "learning_rate": 0.02, "rehearsal": 0, "epochs": 3}
    ruin |= {"stay_close": 0, "select": "best"}
    for name, dev, said, measure in (
        ("a", {"dev": tmp_path / "gold.conllu"}, "best dev scores", "sem_lf"),
        ("b", {"dev": tmp_path / "text"}, "best dev return", "return"),
        ("c", {}, "no worse on your sentences", "return"),
    ):
        with caplog.at_level(logging.INFO):
            metrics = stored(adapt(NEW, name, **ruin, **dev), "metrics.json")
        assert said in caplog.text
        first, last = metrics["history"]
        better = last if last["played"][measure] >= first["played"][measure] else first
        assert metrics["update"] == better["update"]


def test_raw_text_may_come_before_brackets_and_odd_labels_are_named(adapt, tmp_path, caplog):
    parsegym.write_corpus(NEW[:6], tmp_path / "trees.ptb")
    parsegym.write_corpus(map(scrambled, NEW), tmp_path / "odd.jsonl")
    with caplog.at_level(logging.INFO):
        adapt((example.NOTES, tmp_path / "trees.ptb"), train=tmp_path / "odd.jsonl")
    assert "Adapting to 54 sentences by search" in caplog.text
    assert "odd.jsonl:1: " in caplog.text


def test_a_model_whose_corpus_is_gone_adapts_without_rehearsal(adapt, trained, tmp_path, caplog):
    moved = shutil.copytree(trained / "pretrain", tmp_path / "moved")
    (moved / "config.toml").unlink()
    bare = [Sentence(s.words) for s in NEW]
    folder = adapt(bare, init_from=moved)
    assert (stored_config(folder)["algorithm"], stored_config(folder)["rehearsal"]) == ("search", 0)
    assert "consistent_unique" in stored(folder, "metrics.json")["dev"]
    adapt(bare, "asked", init_from=moved, rehearsal=1)
    assert "No gold is rehearsed" in caplog.text
    with pytest.raises(InputError, match="gone"):
        adapt(bare, "named", init_from=moved, train=tmp_path / "gone")


def test_a_folders_function_only_runs_if_it_is_named_again(adapt, four_layers, tmp_path, capsys):
    folder, dev = adapt(NEW, reward=SHORT_ARCS), str(four_layers["dev"][0])
    judges.calls.clear()
    assert main(["evaluate", str(folder), dev]) == 0
    again = adapt(NEW, "again", init_from=folder)
    parsegym.train(phase="rl", init_from=folder, out=tmp_path / "plain", train=dev, evaluations=1)
    assert not judges.calls
    assert stored_config(again)["reward"] == ["task"]
    assert stored_config(tmp_path / "plain/rl")["algorithm"] == "reinforce"
    capsys.readouterr()
    assert main(["evaluate", str(folder), dev, "--json", "--reward", SHORT_ARCS]) == 0
    assert json.loads(capsys.readouterr().out)["return"] < -5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reward": "f1"}, "has no annotation for --reward f1"),
        ({"reward": "nowhere:reward"}, "cannot import the reward nowhere:reward"),
        ({"reward": "bleu"}, "--reward must be task, f1"),
        ({"reward": lambda parse, source: 0}, "must be at the top of a module"),
        ({"reward": json.JSONEncoder().encode}, "must be at the top of a module"),
        ({"algorithm": "reinforce", "gold_weight": 1}, "--rehearsal is the weight"),
        ({"alpha": 1}, "cannot use --alpha"),
        ({"algorithm": "search", "judgements": 5}, "search counts no judgements"),
        ({"samples": 1}, "--samples must be from 2"),
        ({"step_cost": -1}, "--step-cost must be"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_named(adapt, options, message):
    with pytest.raises(InputError, match=message):
        adapt([Sentence(s.words) for s in NEW], **options)


def test_adapting_is_for_rl(tmp_path):
    with pytest.raises(InputError, match="--adapt needs --phase rl"):
        parsegym.train(adapt=example.NOTES, out=tmp_path)


@pytest.mark.parametrize(
    "name", ["format-1/interrupted", "format-2/interrupted", "format-2/one-action"]
)
@pytest.mark.parametrize("options", [{"reward": SHORT_ARCS}, {}], ids=["reward", "search"])
def test_released_models_adapt(adapt, request, name, options):
    source = request.path.parents[1] / "storage" / name
    folder = adapt(example.NOTES, init_from=source, rehearsal=0, **options)
    assert stored(folder, "metrics.json")["update"] > 0


def test_domains_are_scored_apart(adapt, tmp_path, capsys):
    parts = {"short": [s for s in NEW if len(s) < 8], "long": [s for s in NEW if len(s) >= 8]}
    dev = tmp_path / "dev.conllu"
    parsegym.write_corpus([in_domain(s, name) for name in parts for s in parts[name]], dev)
    folder = adapt(NEW, dev=dev)
    domains, parser = stored(folder, "metrics.json")["domains"], parsegym.load(folder)
    assert main(["evaluate", str(folder), str(dev), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    for name, gold in parts.items():
        assert domains[name]["las"] == parsegym.score(gold, parser(gold))["las"]
        assert printed[f"{name}/las"] == domains[name]["las"]


def test_the_example_mends_what_the_shipped_model_gets_wrong(tmp_path):
    before, after = example.main(out=tmp_path, epochs=6, evaluations=1)
    assert before < 0.8
    assert after > before + 0.15


def test_the_console_shows_a_users_reward_and_no_best_where_the_last_is_kept(adapt, capfd):
    adapt(NEW, reward=SHORT_ARCS, evaluations=1)
    shown = capfd.readouterr().err
    assert f"sampled: {SHORT_ARCS} " in shown and "(best)" not in shown
