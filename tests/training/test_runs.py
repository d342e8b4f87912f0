import json
import tomllib
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from matplotlib.image import imread
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import parsegym
from parsegym import Edge, InputError, Sentence
from parsegym.data.corpora.sample import sample_corpus
from parsegym.training import loop
from tests.data.corpora.archives import build_open_sdp

QUICK = {"hidden_size": 16, "epochs": 1, "evaluations": 1}


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def stored_config(folder):
    text = (folder / "config.toml").read_text()
    return {name.replace("-", "_"): value for name, value in tomllib.loads(text).items()}


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_the_same_seed_and_epochs_give_the_same_run(small_files, tmp_path, preset):
    parsegym.write_corpus(parsegym.read_corpus(small_files["dev"])[:20], tmp_path / "few")
    budget = QUICK | {"batch_tokens": 80}

    def run(name, seed):
        out = tmp_path / name
        parsegym.train(train=tmp_path / "few", out=out, preset=preset, seed=seed, **budget)
        parsegym.train(phase="rl", out=out, seed=seed, **budget)
        events = EventAccumulator(str(out / "rl")).Reload()
        return (
            weights(out / "pretrain"),
            weights(out / "rl"),
            events.Scalars("loss/policy")[0].value,
        )

    first, again, other = run("a", 1), run("b", 1), run("c", 2)
    assert first == again
    assert all(a != b for a, b in zip(first, other, strict=True))


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "paper"},
        {"algorithm": "correction"},
        {"algorithm": "cloning", "cloning_loss": "sampled"},
        {"sequential": True},
        {"sequential": True, "algorithm": "correction"},
    ],
    ids=str,
)
def test_each_variant_learns(small_files, tmp_path, options):
    budget = {"hidden_size": 32, "batch_tokens": 100, "epochs": 8, "evaluations": 1}
    metrics = parsegym.train(**small_files, out=tmp_path, **budget, **options)
    assert metrics["dev"]["tag_acc"] > 35  # the commonest tag would get 25
    assert metrics["dev"]["las"] > 25
    if "sequential" in options:
        assert (metrics["mean_step"]["tag"], metrics["mean_step"]["syn"]) == (0, 1)
        assert metrics["mean_step"]["sem"] >= 2


@pytest.mark.usefixtures("rendered_plots")
def test_rl_raises_the_return_and_logs_everything(trained, small_files, tmp_path):
    fresh = [sentence for sentence in sample_corpus("train") if len(sentence) <= 10]
    parsegym.write_corpus(fresh, tmp_path / "fresh")
    start = {
        "init_from": trained / "pretrain",
        "train": tmp_path / "fresh",
        "dev": small_files["dev"],
    }
    budget = {"epochs": 10, "batch_tokens": 600, "learning_rate": 3e-3, "consistency": 0}
    metrics = parsegym.train(phase="rl", out=tmp_path, evaluations=3, **start, **budget)
    returns = [point["played"]["return"] for point in metrics["history"]]
    assert metrics["played"]["return"] == max(returns) > returns[0] + 0.1
    assert json.loads((tmp_path / "rl/metrics.json").read_text()) == metrics

    tags = EventAccumulator(str(tmp_path / "rl")).Reload().Tags()
    assert set(tags["scalars"]) >= {
        *("loss/policy", "loss/baseline", "reward/tag", "reward/syn", "reward/sem"),
        *("policy/entropy", "policy/explained_variance", "episode/length"),
        *("speed/tokens_per_second", "dev/tag_acc", "dev/las", "dev/sem_lf", "dev/return"),
        *("played/return", "played/terminated", "mean_step/syn_1"),
    }
    assert set(tags["images"]) == {"2_order/dependencies_by_step", "2_order/layers_by_step"}
    first, second, *_ = sorted({tag.split("/")[0] for tag in tags["scalars"] + tags["images"]})
    opened = {tag.split("/")[1] for tag in tags["scalars"] if tag.startswith((first, second))}
    assert {"las", "sem_lf", "consistent", "return"} <= opened
    assert len(opened) <= 5
    for name in ("dependencies_by_step", "layers_by_step"):
        assert imread(tmp_path / f"rl/plots/{name}.png").std() > 0.05  # it is not blank
    counts = json.loads((tmp_path / "rl/plots/counts_by_step.json").read_text())
    steps = [step for step, count in enumerate(counts["syn_1"]) for _ in range(count)]
    assert sum(steps) / len(steps) == pytest.approx(metrics["mean_step"]["syn_1"])


def test_rl_keeps_the_starting_model_if_it_only_gets_worse(trained, tmp_path):
    source = trained / "pretrain"
    ruin = {"epochs": 1, "evaluations": 2, "learning_rate": 0.3, "batch_tokens": 300}
    parsegym.train(phase="rl", init_from=source, out=tmp_path, foresight=False, **ruin)
    assert weights(tmp_path / "rl") == weights(source)


def test_pretraining_stops_when_semantic_f1_saturates(trained, tmp_path):
    frozen = {
        "learning_rate": 1e-30,
        "epochs": 10,
        "batch_tokens": 100,
        "evaluations": 40,
        "patience": 2,
    }
    metrics = parsegym.train(init_from=trained / "pretrain", out=tmp_path, **frozen)
    assert len(metrics["history"]) == 3
    assert metrics["history"][-1]["epoch"] < 1
    assert metrics["finished"]


def test_minutes_end_a_run(small_files, tmp_path):
    metrics = parsegym.train(**small_files, out=tmp_path, hidden_size=16, minutes=1e-6, epochs=99)
    assert metrics["update"] == 1


def test_a_slow_evaluation_does_not_use_up_a_short_run(small_files, tmp_path, monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)

    def taking(seconds, function):
        def timed(*args):
            clock.now += seconds
            return function(*args)

        return timed

    monkeypatch.setattr(loop, "time", clock)
    monkeypatch.setattr(loop, "evaluate", taking(100, loop.evaluate))
    monkeypatch.setattr(loop.Learner, "update", taking(5, loop.Learner.update))
    metrics = parsegym.train(**small_files, out=tmp_path, hidden_size=16, minutes=1)
    # Of the minute, the first evaluation counts for 4.8 seconds.
    assert [point["update"] for point in metrics["history"]] == [2, 12]


def test_labels_of_another_scheme_are_named(small_files, tmp_path, caplog):
    (path := tmp_path / "own.conllu").write_text(
        small_files["dev"].read_text().replace("\tdet\t", "\tspec\t")
    )
    parsegym.train(init_from="en-ud", out=tmp_path, train=path, dev=path, minutes=1e-6)
    assert "they are DM and the model's are enhanced UD" in caplog.text
    assert "syn labels, such as spec" in caplog.text and "tags, such as" not in caplog.text


def test_both_phases_run_on_graphs_without_syntax(data_dir, tmp_path):
    parsegym.train(train=data_dir / "sdp/trial.dm.sdp", out=tmp_path, **QUICK)
    scores = parsegym.train(phase="rl", out=tmp_path, **QUICK)["dev"]
    assert {"tag_acc", "sem_lf"} <= scores.keys()
    assert "las" not in scores
    [parsed] = parsegym.load(tmp_path / "rl")([["Prices", "fell", "."]])
    assert (parsed.heads, parsed.upos, len(parsed.xpos)) == (None, None, 3)


def test_dm_trains_from_an_archive(data_dir, tmp_path, monkeypatch):
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
    archive = build_open_sdp(data_dir, tmp_path)
    scores = parsegym.train(data="dm", data_dir=archive, out=tmp_path, **QUICK)["dev"]
    assert scores["tag_acc"] > 0
    assert "sem_lf" in scores


def test_split_annotation_teaches_every_layer(small_files, tmp_path):
    sentences = parsegym.read_corpus(small_files["train"])
    files = tmp_path / "trees.conllu", tmp_path / "graphs.sdp"
    parsegym.write_corpus([replace(s, edges=None) for s in sentences[::2]], files[0])
    parsegym.write_corpus(sentences[1::2], files[1])
    budget = QUICK | {"hidden_size": 32, "batch_tokens": 100, "epochs": 8}
    scores = parsegym.train(train=files, dev=small_files["dev"], out=tmp_path, **budget)["dev"]
    assert scores["las"] > 50
    assert scores["sem_lf"] > 30
    assert "sem_lf" in parsegym.train(phase="rl", out=tmp_path, epochs=1, evaluations=1)["dev"]


@pytest.mark.parametrize("preset", ["fast", "paper"])
@pytest.mark.parametrize(("layer", "key"), [("tag", "tag_acc"), ("syn", "las"), ("sem", "sem_lf")])
def test_a_single_layer_trains_alone(tmp_path, preset, layer, key):
    parsegym.write_corpus(sample_corpus("dev")[:3], tmp_path / "three.conllu")
    parsegym.train(
        train=tmp_path / "three.conllu", out=tmp_path, layers=layer, preset=preset, **QUICK
    )
    scores = parsegym.train(phase="rl", out=tmp_path, **QUICK)["dev"]
    assert scores.keys() & {"tag_acc", "las", "sem_lf"} == {key}


def test_a_diverging_run_stops_and_keeps_its_last_good_model(trained, tmp_path):
    with pytest.raises(InputError, match="not finite"):
        parsegym.train(init_from=trained / "pretrain", out=tmp_path, learning_rate=1e30)
    assert weights(tmp_path / "pretrain") == weights(trained / "pretrain")


def test_a_further_corpus_updates_what_the_model_knows_of_its_labels(trained, tmp_path):
    cyclic = Sentence(
        words=("a", "b"),
        heads=(0, 1),
        deprels=("nsubj", "root"),
        edges=(Edge(2, 1, "ARG1"), Edge(1, 2, "ARG1")),
    )
    start = {"init_from": trained / "pretrain", "train": tmp_path / "new", "epochs": 1}
    parsegym.write_corpus([cyclic], tmp_path / "new")
    parsegym.train(**start, out=tmp_path)
    schema = json.loads((tmp_path / "pretrain/model.json").read_text())["schema"]
    assert (schema["acyclic"], schema["units"][1:]) == (False, [0.5, 0.5])
    assert schema["root_labels"] == ["nsubj", "root"]

    parsegym.write_corpus([cyclic, replace(cyclic, upos=("NEW", "NEW"))], tmp_path / "new")
    assert parsegym.train(**start, out=tmp_path, phase="rl")["dev"]["tag_acc"] == 0
    parsegym.write_corpus([cyclic, replace(cyclic, edges=(Edge(1, 1, "ARG1"),))], tmp_path / "new")
    with pytest.raises(InputError, match=r"new:4: 1 training annotations.*itself"):
        parsegym.train(**start, out=tmp_path / "again")


def test_a_blank_is_not_learned_as_a_tag(tmp_path):
    parsegym.write_corpus([Sentence(("a", "b"), upos=("_", "X"))], tmp_path / "partial")
    parsegym.train(train=tmp_path / "partial", out=tmp_path, **QUICK)
    assert parsegym.load(tmp_path / "pretrain")([["a", "b"]])[0].upos == ("X", "X")


def test_training_leaves_the_callers_torch_settings_alone(small_files, tmp_path):
    def settings():
        exact = torch.are_deterministic_algorithms_enabled()
        fills = torch.utils.deterministic.fill_uninitialized_memory
        return torch.get_num_threads(), exact, fills, torch.get_rng_state().tolist()

    before = settings()
    parsegym.train(train=small_files["dev"], out=tmp_path, threads=before[0] + 1, **QUICK)
    assert settings() == before
