"""How well raw dev text is split, after learning from each corpus's training set."""

import json
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import tyro
from harness import data_folder, table
from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer

from parsegym.data.corpora import load_corpus
from parsegym.data.files import read_lines
from parsegym.data.formats import read_corpus
from parsegym.data.sentence import Sentence
from parsegym.text import Tokeniser

Words = Sequence[str]
Paragraph = tuple[str, list[Words]]
# NLTK has one way to spell these, so no system is scored on how it spells them.
_SAME = [("``", '"'), ("''", '"'), ("“", '"'), ("”", '"'), ("‘", "'"), ("’", "'"), ("`", "'")]
_SAME += [("…", "..."), ("–", "--"), ("—", "--")]


def paragraphs(
    sentences: Sequence[Sentence], texts: Iterable[str], starts: Iterable[bool], space: str = " "
) -> list[Paragraph]:
    groups: list[list[tuple[str, Words]]] = []
    for sentence, text, is_start in zip(sentences, texts, starts, strict=True):
        if is_start or not groups:
            groups.append([])
        groups[-1].append((text, sentence.words))
    return [(space.join(text for text, _ in group), [w for _, w in group]) for group in groups]


def treebank(sentences: Sequence[Sentence]) -> list[Paragraph]:
    """The ``# text`` lines, with the corpus's own paragraphs."""
    texts = (next(c[9:] for c in s.comments if c.startswith("# text = ")) for s in sentences)
    starts = (any(c.startswith(("# newpar", "# newdoc")) for c in s.comments) for s in sentences)
    return paragraphs(sentences, texts, starts)


def unspaced(sentences: Sequence[Sentence]) -> list[Paragraph]:
    """All the words run together."""
    return paragraphs(
        sentences, ("".join(s.words) for s in sentences), [False] * len(sentences), ""
    )


def newspaper(sentences: Sequence[Sentence], erg: Path) -> list[Paragraph]:
    """The profiles' items, with each article as one paragraph."""
    items = {}
    for path in erg.glob("tsdb/gold/wsj*/item.gz"):
        rows = (line.split("@") for _, line in read_lines(path))
        items |= {row[0]: row[6].replace("\\s", "@") for row in rows}
    ids = [str(sentence.id) for sentence in sentences]
    starts = (this[:5] != last[:5] for this, last in zip(ids, ["", *ids], strict=False))
    return paragraphs(sentences, map(items.__getitem__, ids), starts)


def corpora() -> Iterator[tuple[str, list[Sentence], str, list[Paragraph]]]:
    """Each one's name, training sentences, training text and dev paragraphs."""
    data = data_folder()
    for name, pattern, join in [
        ("Redwoods", "", lambda sentences: newspaper(sentences, data / "erg")),
        ("EWT", "ewt/en_ewt-ud-{}.conllu.gz", treebank),
        ("GUM", "gum/{}.conllu.gz", treebank),
        ("Sinica", "sinica/{}.conllu.gz", unspaced),
    ]:
        train, dev = (
            read_corpus(data / pattern.format(split))
            if pattern
            else load_corpus("redwoods", [split], data / "erg")[split]
            for split in ("train", "dev")
        )
        yield name, train, "\n\n".join(text for text, _ in join(train)), join(dev)


def placed(system: Iterable[Iterable[Words]]) -> tuple[Counter, Counter]:
    """Words, and sentence ends inside paragraphs, by the letters and digits before them."""
    words, ends = Counter(), Counter()
    for number, paragraph in enumerate(system):
        letters, last = 0, None
        for sentence in paragraph:
            if last:
                ends[last] += 1
            for word in sentence:
                for spelling, plain in _SAME:
                    word = word.replace(spelling, plain)
                last = number, letters, word
                words[last] += 1
                letters += sum(map(str.isalnum, word))
            last = number, letters, last[2][-1]
    return words, ends


def f1(gold: Counter, found: Counter) -> str:
    return f"{200 * (gold & found).total() / (gold.total() + found.total()):.1f}"


def main(errors: int = 0) -> None:
    """``errors`` is how many of the commonest wrong words to list."""
    rows = []
    for name, train, raw, dev in corpora():
        started = time.process_time()
        tokeniser = Tokeniser.of(train)
        seconds = time.process_time() - started
        punkt, split = PunktSentenceTokenizer(raw), NLTKWordTokenizer().tokenize
        gold = placed(words for _, words in dev)
        learnt, default = (
            placed((s.spelt or s.words for s in each.read([(1, text)], name)) for text, _ in dev)
            for each in (tokeniser, Tokeniser())
        )
        nltk = placed(map(split, punkt.tokenize(text)) for text, _ in dev)
        scores = [f1(gold[i], found[i]) for i in (0, 1) for found in (learnt, default, nltk)]
        size = len(json.dumps(asdict(tokeniser), ensure_ascii=False).encode())
        rows.append([name, *scores, f"{seconds:.1f}", f"{size / 1000:.0f}"])
        if errors:
            for kind, wrong in ("missed", gold[0] - learnt[0]), ("made", learnt[0] - gold[0]):
                print(name, kind, Counter(word for _, _, word in wrong).most_common(errors))
    systems = ("learnt", "default", "NLTK")
    header = [f"{unit}: {system}" for unit in ("words", "ends") for system in systems]
    print(table(["corpus", *header, "seconds to learn", "KB"], rows), end="")


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
