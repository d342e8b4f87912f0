"""How far the Redwoods conversion agrees with official DM graphs, and what it costs.

python benchmarks/redwoods_agreement.py ERG_DIR GOLD.sdp    agreement, overall and by label
python benchmarks/redwoods_agreement.py ERG_DIR             sizes, time and memory, all sections
"""

import argparse
import resource
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from parsegym.data.formats import read_corpus, write_corpus
from parsegym.data.redwoods import SPLITS, convert_sections
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.scoring import score


def section_of(sentence: Sentence) -> int:
    if not (sentence.id and len(sentence.id) == 8 and sentence.id.isdecimal()):
        raise InputError("expected a sentence id like 20001001", *sentence.origin)
    return int(sentence.id[1:3])


def report_agreement(erg_dir: Path, gold_file: Path, workers: int | None) -> None:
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


def report_corpus(erg_dir: Path, workers: int | None, out: Path | None) -> None:
    started = time.perf_counter()
    conversion = convert_sections(erg_dir, [s for split in SPLITS.values() for s in split], workers)
    print(f"{time.perf_counter() - started:.0f} s")
    megabyte = 2**20 if sys.platform == "darwin" else 2**10
    for name, who in ("main process", resource.RUSAGE_SELF), ("a worker", resource.RUSAGE_CHILDREN):
        print(f"peak memory of {name}: {resource.getrusage(who).ru_maxrss // megabyte} MB")
    print(f"missing sections: {conversion.missing_sections}; left out: {conversion.left_out}")
    for name, sections in SPLITS.items():
        split = [sentence for sentence in conversion.sentences if section_of(sentence) in sections]
        print(f"{name}: {len(split)} sentences, {sum(map(len, split))} words")
        if out:
            write_corpus(split, out / f"{name}.conllu")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("erg_dir", type=Path, help="the folder with etc/ and tsdb/")
    parser.add_argument("gold", type=Path, nargs="?", help="official DM graphs of WSJ sentences")
    parser.add_argument("--workers", type=int, help="processes (default: all cores)")
    parser.add_argument("--out", type=Path, help="with no gold file: write the splits here")
    args = parser.parse_args()
    try:
        if args.gold:
            report_agreement(args.erg_dir, args.gold, args.workers)
        else:
            report_corpus(args.erg_dir, args.workers, args.out)
    except InputError as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
