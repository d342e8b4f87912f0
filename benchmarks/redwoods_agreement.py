"""How far the Redwoods conversion agrees with official DM graphs, overall and by label."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import tyro

from parsegym.data.formats import read_corpus
from parsegym.data.redwoods import convert_sections
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.scoring import score


def section_of(sentence: Sentence) -> int:
    if not (sentence.id and len(sentence.id) == 8 and sentence.id.isdecimal()):
        raise InputError("expected a sentence id like 20001001", *sentence.origin)
    return int(sentence.id[1:3])


def main(erg_dir: Path, gold_file: Path, /, workers: int | None = None) -> None:
    """``erg_dir`` holds etc/ and tsdb/, and ``gold_file`` official graphs of WSJ sentences."""
    gold = read_corpus(gold_file)
    conversion = convert_sections(erg_dir, sorted({*map(section_of, gold)}), workers)
    by_id = {sentence.id: sentence for sentence in conversion.sentences}
    shared = [(sentence, by_id[sentence.id]) for sentence in gold if sentence.id in by_id]
    alike = [(wanted, found) for wanted, found in shared if wanted.words == found.words]
    if not alike:
        raise InputError("none of these sentences is in Redwoods with the same words", gold_file)
    print(f"{len(gold)} gold sentences, {len(shared)} of them in Redwoods")
    print(f"{len(alike)} tokenised alike ({len(alike) / len(shared):.2%}), and scored:")
    for name, value in score([pair[0] for pair in alike], [pair[1] for pair in alike]).items():
        print(f"  {name:8} {value:6.2f}")
    report_labels(alike)


def report_labels(pairs: Sequence[tuple[Sentence, Sentence]]) -> None:
    official, converted, both = Counter[str](), Counter[str](), Counter[str]()
    for wanted, found in pairs:
        official.update(edge.label for edge in wanted.edges or ())
        converted.update(edge.label for edge in found.edges or ())
        both.update(edge.label for edge in {*(wanted.edges or ())} & {*(found.edges or ())})
    print(f"{'label':20} official converted     F1")
    for label, total in (official + converted).most_common():
        print(
            f"{label:20} {official[label]:8} {converted[label]:9} {200 * both[label] / total:6.1f}"
        )


if __name__ == "__main__":
    tyro.cli(main, description=__doc__)
