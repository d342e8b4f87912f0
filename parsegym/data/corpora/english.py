"""Every layer of English, each from the treebanks that have gold for it.

UD's columns come from EWT and GUM, brackets from EWT, and DM graphs from Redwoods. No sentence
has both a tree and a graph.
"""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from parsegym.data.collector import without_collection
from parsegym.data.corpora import ewt, gum, redwoods, redwoods_all
from parsegym.data.corpora.download import find_file
from parsegym.data.corpora.sample import Split
from parsegym.data.domains import in_domain
from parsegym.data.formats import read_corpus
from parsegym.data.redwoods import OTHER_SPLITS, SPLITS
from parsegym.data.sentence import BLANK, Sentence
from parsegym.errors import InputError

LICENCE = (
    f"{ewt.LICENCE}. Its brackets: CC BY-SA 4.0; the LDC and PropBank. "
    f"GUM: CC BY 4.0, its texts under CC BY or CC BY-SA; Amir Zeldes and others. "
    f"{redwoods_all.LICENCE}"
)
_PARTS = {
    "ewt": f"en_ewt-ud-SPLIT.conllu, from {ewt.URL}/",
    "ewt-brackets": "SPLIT.conllu and SPLIT.ptb: the sentences of EWT that line up with the "
    "gold_skel files of https://github.com/propbank/propbank-release, and their trees",
    "gum": "SPLIT.conllu: the documents in dep/ of https://github.com/amir-zeldes/gum (11.1), "
    "joined by split",
    "erg": f"etc/ and tsdb/gold/, from https://github.com/delph-in/erg at {redwoods.COMMIT[:12]}",
}
_NEEDED = "".join(f"\n  {name}/ with {content}" for name, content in _PARTS.items())
_NEEDED += "\nSPLIT is train, dev or test, and the files may be gzipped"
_TYPEWRITER = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "…": "...", "–": "-"})
_DASHES = ("–", "—")
_NO_SPACE = "SpaceAfter=No"
# One in so many of Redwoods' training sentences keeps its curly quotes and long dashes.
_TYPESET_ONE_IN = 4


@without_collection()
def load(splits: Sequence[Split], data_dir: Path | None) -> dict[Split, list[Sentence]]:
    if data_dir is None:
        raise InputError(f"english is not downloaded: pass --data-dir, a folder of{_NEEDED}")
    if missing := [f"{name}/" for name in _PARTS if not (data_dir / name).is_dir()]:
        raise InputError(f"lacks {', '.join(missing)}; english needs{_NEEDED}", data_dir)
    # Training leaves out what the other splits have, so it needs them too.
    needed: Sequence[Split] = ("train", "dev", "test") if "train" in splits else splits
    trees = {split: _ewt(data_dir, split) + _gum(data_dir, split) for split in needed}
    graphs = redwoods_all.load(needed, data_dir / "erg")
    corpus = {split: [*trees[split], *map(_graph_only, graphs[split])] for split in needed}
    if "train" in splits:
        held_out = {*map(_letters, corpus["dev"] + corpus["test"])}
        train = trees["train"] + _in_both_forms(graphs["train"], data_dir / "erg")
        corpus["train"] = [sentence for sentence in train if _letters(sentence) not in held_out]
    return {split: corpus[split] for split in splits}


def _ewt(data_dir: Path, split: Split) -> list[Sentence]:
    files = [_find(data_dir, "ewt-brackets", f"{split}.{kind}") for kind in ("conllu", "ptb")]
    brackets = {(s.id, s.words): s.brackets for s in read_corpus(files)}
    return [
        in_domain(replace(_basic_ud(s), brackets=brackets.get((s.id, s.words))), "ewt")
        for s in ewt.load([split], data_dir / "ewt")[split]
    ]


def _gum(data_dir: Path, split: Split) -> list[Sentence]:
    sentences = gum.read_open_genres(_find(data_dir, "gum", f"{split}.conllu"))
    return [in_domain(_basic_ud(sentence), "gum") for sentence in sentences]


def _find(data_dir: Path, part: str, name: str) -> Path:
    return find_file(data_dir / part, name, _PARTS[part])


def _basic_ud(sentence: Sentence) -> Sentence:
    """Without the enhanced graph, its empty nodes, and notes other than the text and its spaces."""
    misc = sentence.misc and tuple(_NO_SPACE if _NO_SPACE in x else BLANK for x in sentence.misc)
    rows = tuple((first, "\t".join(cells)) for first, _, cells in sentence.multiword_tokens())
    comments = tuple(x for x in sentence.comments if x.startswith(("# sent_id ", "# text ")))
    return replace(
        sentence, edges=None, empty_edges=(), extra_rows=rows, misc=misc, comments=comments
    )


def _graph_only(sentence: Sentence) -> Sentence:
    return Sentence(
        sentence.words, edges=sentence.edges, id=sentence.id, comments=sentence.comments
    )


def _in_both_forms(sentences: Iterable[Sentence], erg_dir: Path) -> list[Sentence]:
    """Each graph over SDP's words, and again over UD's where those differ."""
    sections = (*SPLITS["train"], *OTHER_SPLITS["train"])
    over_ud_words = {s.id: s for s in redwoods.load_ud_words(sections, erg_dir)}
    forms = []
    for sentence in sentences:
        forms.append(sentence)
        if other := over_ud_words.get(sentence.id):
            forms.append(replace(other, id=f"{other.id}-ud", comments=sentence.comments))
    return [_respelt(_graph_only(sentence)) for sentence in forms]


def _respelt(sentence: Sentence) -> Sentence:
    """With EWT's straight quotes and plain dashes, but for a share that the ids choose."""
    if zlib.crc32(str(sentence.id).encode()) % _TYPESET_ONE_IN == 0:
        return sentence
    words = ("--" if word in _DASHES else word.translate(_TYPEWRITER) for word in sentence.words)
    return replace(sentence, words=tuple(words))


def _letters(sentence: Sentence) -> str:
    """What stays the same however a sentence is split and its marks are spelt."""
    text = "".join(sentence.words)
    return "".join(filter(str.isalnum, text)).lower() or text
