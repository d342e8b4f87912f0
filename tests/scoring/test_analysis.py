"""``score --by`` and ``--against``."""

import json
from dataclasses import replace

import numpy as np
import pytest

import parsegym
from parsegym import Edge, Sentence
from parsegym.scoring import Scoring
from parsegym.scoring.errors import break_down
from parsegym.scoring.significance import paired_bootstrap
from tests.cli.test_models import run
from tests.scoring.test_scores import GOLD

SYSTEM = replace(
    GOLD,
    upos=("NOUN", "NOUN", "ADV", "PUNCT"),
    heads=(2, 0, 2, 3),
    deprels=("nsubj:pass", "root", "nsubj", "punct"),
    edges=(Edge(2, 1, "ARG2"), Edge(0, 2, "root"), Edge(1, 4, "ARG2")),
)


def layers(by, system=SYSTEM):
    return break_down(Scoring([GOLD], [system]).pairs, "upos", by)


def test_by_label_worked_out_on_paper():
    found = layers("label")
    assert found["syn"].rows["nsubj"] == pytest.approx((1, 2, 50, 100, 200 / 3))
    assert found["tag"].confusions == [("VERB", "NOUN", 1)]
    assert found["syn"].confusions == [("advmod", "nsubj", 1), ("punct", "(wrong head)", 1)]
    assert found["sem"].confusions == [
        ("(none)", "ARG2", 1),
        ("ARG1", "(none)", 1),
        ("ARG1", "ARG2", 1),
    ]


def test_by_distance_and_length_worked_out_on_paper():
    rows = layers("distance")["syn"].rows
    assert {name: row[:2] for name, row in rows.items()} == {
        "root": (1, 1),
        "1": (2, 3),
        "2": (1, 0),
    }
    assert rows["1"][2:4] == pytest.approx((100 / 3, 50))
    assert {k: x.rows["1-5"].f1 for k, x in layers("length").items()} == pytest.approx(
        {"tag": 75, "syn": 50, "sem": 100 / 3}
    )
    joined = Sentence(
        ("Dogs", "barkloudly", "."), heads=(2, 0, 2), deprels=("nsubj", "root", "punct")
    )
    assert layers("distance", joined)["syn"].rows["unaligned"][:2] == (0, 3)
    assert layers("label", joined)["syn"].rows["root"][:2] == (1, 1)


def test_equal_systems_raise_a_false_alarm_one_time_in_twenty():
    random, size = np.random.default_rng(0), 300
    words = random.integers(3, 40, size)
    two = np.stack([np.stack([random.binomial(words, p), words], 1) for p in (0.9, 0.85)])
    swaps = random.integers(2, size=(size, 1000))
    first, second = (two[side, np.arange(size)[:, None]] for side in (swaps, 1 - swaps))
    assert 0.03 <= (paired_bootstrap(first, second, 1000)[2] <= 0.05).mean() <= 0.07
    low, high, p = paired_bootstrap(*two[:, :, None])[:, 0]
    assert 3 < low < 5 < high < 7 and p < 0.001


def test_the_command(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, sentences in {"gold": [GOLD] * 30, "system": [SYSTEM, GOLD] * 15}.items():
        parsegym.write_corpus(sentences, name)
    itself = json.loads(run(capfd, "score", "gold", "system", "--against", "system", "--json"))
    assert {(x["low"], x["high"], x["p"]) for x in itself["against"].values()} == {(0, 0, 1)}
    flags = "--against", "gold", "--by", "label"
    found = json.loads(run(capfd, "score", "gold", "system", *flags, "--json"))
    las = found["against"]["las"]
    assert (las["system"], las["other"]) == (75, 100) and las["low"] < -25 < las["high"] < 0
    assert las["p"] < 0.001 and found["by"]["tag"]["VERB"]["recall"] == 50
    lines = [line.split() for line in run(capfd, "score", "gold", "system", *flags).splitlines()]
    assert ["VERB", "->", "NOUN", "15"] in lines
    assert ["las", "75.00", "100.00", "-25.00"] in [line[:4] for line in lines]
