"""Toy stand-ins for the real corpora, so that the commands that name them are quick."""

import gzip
from dataclasses import replace

import pytest

import parsegym
from parsegym.data.corpora import dm, ewt, redwoods
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.sentence import Edge
from tests.commands.running import BENCHMARKS

SENTENCES = [sentence for sentence in sample_corpus("dev") if 4 <= len(sentence) <= 8][:24]
SPLITS = ("train", "dev", "test")
TEXTS = (
    *("dialogue", "fiction", "news", "recipes", "stories"),
    *("tatoeba", "voice", "wikipedia", "wordnet"),
)


def toy_sections(sections, *_):
    """The sample's sentences for the WSJ, and a few more for each other profile."""
    found = {}
    for split, names in sections.items():
        others = [name for name in names if isinstance(name, str)]
        own = [replace(s, id=f"{name}-{n}") for name in others for n, s in enumerate(SENTENCES[:2])]
        found[split] = [replace(sentence, upos=None) for sentence in own or SENTENCES]
    return found


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    """It is laid out as "The data" in docs/benchmarks.md says."""
    folder = tmp_path_factory.mktemp("data")
    texts = [" ".join(sentence.words) for sentence in SENTENCES]
    trees = [
        replace(s, brackets=None, feats=("Number=Sing",) * len(s), comments=(f"# text = {text}",))
        for s, text in zip(SENTENCES, texts, strict=True)
    ]
    # The enhanced graph of EWT repeats its tree.
    graphs = ((Edge(h, d, x) for d, (h, x) in enumerate(s.arcs(), 1)) for s in trees)
    trees = [replace(s, edges=tuple(edges)) for s, edges in zip(trees, graphs, strict=True)]
    for split in SPLITS:
        # The baselines are scored on sentences that training lacks.
        own = trees[:-2] if split == "train" else trees
        parsegym.write_corpus(own, folder / f"ewt/en_ewt-ud-{split}.conllu.gz")
        for name in ("ewt-brackets", "gum", "sinica"):
            parsegym.write_corpus(trees, folder / name / f"{split}.conllu.gz")
            parsegym.write_corpus(SENTENCES, folder / name / f"{split}.ptb.gz")
        parsegym.write_corpus(trees, folder / f"atis/{split}.conllu.gz")
    for name in ("trial", "en.id"):
        parsegym.write_corpus(SENTENCES, folder / f"sdp/{name}.dm.sdp")
    items = [f"{s.id}@@@@@@{text}\n" for s, text in zip(SENTENCES, texts, strict=True)]
    for name, text in (
        ("erg/tsdb/gold/wsj00/item.gz", "".join(items)),
        ("glove/glove.6B.100d.subset.txt.gz", "the 0.1 0.2\ndoctor 0.3 -0.1\n"),
        ("carb/dev.tsv.gz", "Dogs bark .\tbark\tDogs\nCats eat fish .\teat\tCats\tfish\n"),
        *(
            (f"text/{name}.txt.gz", "The vet saw a goat .\nA goat saw the vet .\n")
            for name in TEXTS
        ),
        ("text/speeches.txt.gz", "\n".join(2 * texts)),
        ("wordnet-lemmas.tsv.gz", "doctors\tNOUN\tdoctor\n"),
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(gzip.compress(text.encode()))
    return folder


@pytest.fixture(autouse=True)
def toy_data(toy_folder, tmp_path, monkeypatch):
    """Every named corpus is a toy, and the current folder is an empty one."""
    monkeypatch.setenv("PARSEGYM_TEST_DATA", str(toy_folder))
    monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(redwoods, "load_sections", toy_sections)
    load_ewt = ewt.load
    for corpus in (dm, ewt):
        monkeypatch.setattr(corpus, "load", lambda splits, _: load_ewt(splits, toy_folder / "ewt"))
    monkeypatch.syspath_prepend(BENCHMARKS)
    monkeypatch.chdir(tmp_path)
