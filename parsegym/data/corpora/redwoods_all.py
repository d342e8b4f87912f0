"""Redwoods' WSJ and its other domains. A comment names each sentence's domain."""

from collections.abc import Sequence
from pathlib import Path

from parsegym.data.corpora import redwoods
from parsegym.data.corpora.sample import Split
from parsegym.data.domains import in_domain
from parsegym.data.redwoods import OTHER_SPLITS
from parsegym.data.sentence import Sentence

LICENCE = f"{redwoods.LICENCE}, Wikipedia's (CC BY-SA), and others', with no licence stated"


def load(splits: Sequence[Split], data_dir: Path | None) -> dict[Split, list[Sentence]]:
    corpus = redwoods.load(splits, data_dir)
    profiles = {split: OTHER_SPLITS[split] for split in splits if OTHER_SPLITS[split]}
    for split, sentences in redwoods.load_sections(profiles, data_dir).items():
        corpus[split] += sentences
    return {
        split: [in_domain(s, str(s.id).rpartition("-")[0] or "wsj") for s in sentences]
        for split, sentences in corpus.items()
    }
