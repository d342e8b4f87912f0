import random
from dataclasses import replace

import pytest
from udtools import udeval

from parsegym.data.formats import read_corpus
from parsegym.data.sentence import Edge, Sentence
from parsegym.errors import InputError
from parsegym.scoring import edge_counts, score
from parsegym.scoring.alignment import align
from parsegym.writing import write_corpus

GOLD = Sentence(
    ("Dogs", "bark", "loudly", "."),
    upos=("NOUN", "VERB", "ADV", "PUNCT"),
    heads=(2, 0, 2, 2),
    deprels=("nsubj", "root", "advmod", "punct"),
    edges=(Edge(2, 1, "ARG1"), Edge(0, 2, "root"), Edge(3, 2, "ARG1")),
)


@pytest.mark.parametrize(
    ("suffix", "official"),
    [
        ("", "90.3583 87.0955 88.6969 25.3901 90.1539 28.7234"),
        ("_notop", "90.3690 86.9521 88.6276 25.6738 90.1735 29.3617"),
    ],
)
def test_official_sdp_figures(data_dir, suffix, official):
    gold, system = (read_corpus(data_dir / f"sdp/{name}.id.dm.sdp") for name in ("en", "peking"))
    scores = score(gold, system)
    names = ("lp", "lr", "lf", "lm", "uf", "um")
    assert " ".join(f"{scores[f'sem_{name}{suffix}']:.4f}" for name in names) == official
    assert edge_counts(align(gold, system).pairs) == {"gold edges": 24_813, "system edges": 23_917}


def corrupt(sentence, rng):
    """Other tags, labels, heads and edges, in what is still a tree with one root."""

    def sometimes(value, *others):
        return rng.choice(others) if rng.random() < 0.15 else value

    heads, words = list(sentence.heads), range(1, len(sentence) + 1)
    for index, head in enumerate(heads):
        if head and heads[head - 1]:
            heads[index] = sometimes(head, heads[head - 1])
    edges = {
        Edge(sometimes(head, *words), word, sometimes(label, "obl:in", "obl", "conj:and"))
        if head
        else Edge(head, word, label)
        for head, word, label in sentence.edges
        if rng.random() < 0.9
    }
    return replace(
        sentence,
        upos=tuple(sometimes(tag, "NOUN", "PUNCT") for tag in sentence.upos),
        heads=tuple(heads),
        deprels=tuple(sometimes(label, "obj", f"{label}:x") for label in sentence.deprels),
        edges=tuple(sorted(edges)),
    )


def test_agreement_with_udtools(data_dir, tmp_path):
    gold, rng = read_corpus(data_dir / "ewt/en_ewt-ud-dev.conllu.gz"), random.Random(0)
    paths = tmp_path / "gold.conllu", tmp_path / "system.conllu"
    write_corpus(gold, paths[0])
    write_corpus([corrupt(sentence, rng) for sentence in gold], paths[1])
    loaded = []
    for path in paths:
        with path.open(encoding="utf-8") as file:
            loaded.append(udeval.load_conllu(file, str(path), {}))
    theirs, ours = udeval.evaluate(*loaded), score(gold, read_corpus(paths[1]))
    for key, name in {"tag_acc": "UPOS", "uas": "UAS", "las": "LAS", "sem_lf": "ELAS"}.items():
        assert ours[key] == pytest.approx(100 * theirs[name].f1, abs=1e-9)
        assert 50 < ours[key] < 95


def test_a_case_worked_out_on_paper():
    system = replace(
        GOLD,
        upos=("NOUN", "VERB", "ADV", "NOUN"),
        heads=(2, 0, 2, 3),
        deprels=("nsubj:pass", "root", "never-seen", "punct"),
        edges=(Edge(2, 1, "ARG2"), Edge(0, 2, "top")),
    )
    expected = {
        **{"tag_acc": 75, "uas": 75, "las": 50, "ucm": 0, "lcm": 0},
        **{"uas_nopunct": 100, "las_nopunct": 200 / 3, "ucm_nopunct": 100, "lcm_nopunct": 0},
        **{"sem_lp": 50, "sem_lr": 100 / 3, "sem_lf": 40, "sem_uf": 80, "sem_lm": 0},
        **{"sem_lf_notop": 0, "sem_uf_notop": 200 / 3},
    }
    scores = score([GOLD], [system])
    assert {key: scores[key] for key in expected} == pytest.approx(expected)


def test_composed_and_decomposed_accents_are_one_word():
    gold, system = (Sentence((word,), upos=("NOUN",)) for word in ("caf\xe9", "cafe\u0301"))
    assert score([gold], [system]) == {"tag_acc": 100}


def test_missing_layers():
    no_tree = replace(GOLD, heads=None, deprels=None)
    assert "las" not in score([GOLD], [no_tree])
    assert "las" not in score([no_tree], [GOLD])
    assert score([GOLD, no_tree], [GOLD, GOLD])["las"] == 100
    assert score([GOLD, GOLD], [GOLD, no_tree])["las"] == 50
    assert score([GOLD], [Sentence(GOLD.words)]) == {}


@pytest.mark.parametrize(
    ("system", "message"),
    [
        ([Sentence(("Cats", *GOLD.words[1:]))], "word 1 is 'Cats' here, but 'Dogs'"),
        ([Sentence(GOLD.words[:3])], "3 words here, but 4"),
        ([GOLD, GOLD], "sentence 2 of 2 has no partner"),
        ([], "sentence 1 of 1 has no partner"),
    ],
)
def test_other_words_are_refused(system, message):
    with pytest.raises(InputError, match=message):
        score([GOLD], system)


def test_official_figures_of_predications_frames_and_senses(data_dir):
    scores = score(data_dir / "sdp/en.id.dm.sdp", data_dir / "sdp/peking.id.dm.sdp")
    assert [f"{scores[key]:.4f}" for key in ("sem_pf", "sem_ff", "sem_sf")] == [
        "65.1544",
        "60.5883",
        "82.1016",
    ]


def test_a_gold_sentence_with_no_frame_counts_if_its_file_has_frames(tmp_path):
    def sdp(name, *frames):
        rows = (f"#2000000{n}\n1\tGo\tgo\tVB\t+\t+\t{x}\t_\n\n" for n, x in enumerate(frames))
        (tmp_path / name).write_text("#SDP 2015\n" + "".join(rows))
        return tmp_path / name

    system = sdp("system", "v:e", "v:e", "_", "v:e")
    scores = score(sdp("gold", "v:e", "_", "_", "v:e"), system)
    assert (scores["sem_sf"], scores["sem_ff"]) == (75, 75)
    scores = score([sdp("framed", "v:e"), sdp("frameless", "_", "_", "_")], system)
    assert (scores["sem_sf"], scores["sem_ff"]) == (100, 100)
