"""Files whose tokens or sentences differ, against Universal Dependencies' scorer."""

import random
from dataclasses import replace

import pytest
from udtools import udeval

import parsegym
from parsegym import Edge, InputError, Sentence

SHARED = {
    **{"tokens_f": "Tokens", "words_f": "Words", "sentences_f": "Sentences", "tag_acc": "UPOS"},
    **{"xpos_acc": "XPOS", "feats_acc": "UFeats", "lemma_acc": "Lemmas"},
    **{"uas": "UAS", "las": "LAS", "sem_lf": "ELAS"},
}


def both_scores(gold, system, folder):
    paths = folder / "gold.conllu", folder / "system.conllu"
    for sentences, path in zip((gold, system), paths, strict=True):
        parsegym.write_corpus(sentences, path)
    theirs = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in paths))
    ours = parsegym.score(*paths)
    return {key: ours[key] for key in SHARED}, {k: 100 * theirs[n].f1 for k, n in SHARED.items()}


def haphazard(text, rng):
    """Any tokens, multiword tokens, sentences and annotation over the characters of ``text``."""
    sentences = []
    while text:
        words, rows = [], []
        while text and (not words or rng.random() < 0.8):
            form, text = text[: (size := rng.randint(1, 2))], text[size:]
            parts = rng.choices(["a", "b", "A", "ab"], k=rng.randint(2, 3))
            if rng.random() < 0.3:
                rows.append(
                    (len(words), f"{len(words) + 1}-{len(words) + len(parts)}\t{form}" + "\t_" * 8)
                )
                words += parts
            else:
                words.append(form)

        def cells(*values, size=len(words)):  # noqa: B008
            return tuple(rng.choices(values, k=size))

        heads = tuple(n and rng.randint(max(n - 1, 1), n) for n in range(len(words)))
        sentences.append(
            Sentence(
                tuple(words),
                cells("X", "Y"),
                cells("X", "Y"),
                heads,
                cells("obj", "obl", "obl:x"),
                tuple(
                    Edge(h, w, rng.choice("ab") if h else "root") for w, h in enumerate(heads, 1)
                ),
                lemmas=("a", *cells("a", "b", "_")[1:]),
                feats=cells("_", "Case=A", "Case=A|Typo=Yes", "Case=B"),
                extra_rows=tuple(rows),
            )
        )
    return sentences


@pytest.mark.parametrize("seed", range(8))
def test_haphazard_splittings(seed, tmp_path):
    rng = random.Random(seed)
    text = "".join(rng.choices("ab", k=1500))
    ours, theirs = both_scores(haphazard(text, rng), haphazard(text, rng), tmp_path)
    assert ours == pytest.approx(theirs, abs=1e-9) and max(ours.values()) < 60


def test_the_parse_of_raw_ewt_text(data_dir, tmp_path):
    gold = parsegym.read_corpus(data_dir / "ewt/en_ewt-ud-dev.conllu.gz")
    parsegym.write_corpus(gold[::8], tmp_path / "train.conllu")
    options = {"hidden_size": 16, "batch_tokens": 100, "epochs": 2, "evaluations": 1}
    parsegym.train(train=tmp_path / "train.conllu", out=tmp_path, **options)
    system = parsegym.load(tmp_path / "pretrain")(" ".join(s.text for s in gold))
    ours, theirs = both_scores(gold, system, tmp_path)
    assert ours == pytest.approx(theirs, abs=1e-9)
    assert min(ours.values()) > 0 and max(ours.values()) < 100


def test_other_characters_are_found_past_other_splittings():
    gold = [Sentence(("a", "b")), Sentence(("Dogs", "bark"))]
    system = [Sentence(("ab",)), replace(gold[1], words=("Dogs", "park"))]
    with pytest.raises(
        InputError, match=r"sentence 2 differs.*'abDogspark' here, but 'abDogsbark'"
    ):
        parsegym.score(gold, system)


def test_words_in_golds_gaps_count_on_neither_side():
    gold = Sentence(
        ("I", "like", "e", "-", "mail"), ("PRON", "VERB", *"___"), heads=(2, 0, -1, -1, -1)
    )
    system = Sentence(("I", "like", "e-mail"), ("PRON", "NOUN", "NOUN"), heads=(2, 0, 2))
    scores = parsegym.score([gold], [system])
    assert (scores["tag_acc"], scores["uas"], scores["words_f"]) == (50, 100, 50)


def out_of_step(tokens):
    """Gold and a system whose multiword tokens each overlap two of the other's."""

    def sentence(form):
        return Sentence(("a", "b"), extra_rows=((0, f"1-2\t{form}" + "\t_" * 8),))

    ends = Sentence(("b",))
    return [sentence("bb")] * tokens, [ends, *[sentence("bb")] * (tokens - 1), ends]


def test_the_longest_stretch_of_misaligned_multiword_tokens():
    # All 498 words of the system's multiword tokens match, and so does its first word.
    assert parsegym.score(*out_of_step(250))["words_f"] == pytest.approx(100 * 499 / 500)
    with pytest.raises(InputError, match="overlap gold's for over 500 words in a row"):
        parsegym.score(*out_of_step(251))
