"""The WSJ part of the Redwoods treebank, converted once for each split and then kept."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from parsegym.data import redwoods as converter
from parsegym.data.corpora.cache import cache_dir, git_blob_id, sha256
from parsegym.data.corpora.conversions import read_conversion, write_conversion
from parsegym.data.corpora.download import Download, fetch
from parsegym.data.corpora.redwoods_blobs import BLOB_IDS, COMMIT
from parsegym.data.corpora.sample import Split
from parsegym.data.redwoods.profiles import Section, profile_name
from parsegym.data.sentence import Sentence

logger = logging.getLogger(__name__)

LICENCE = (
    "Redwoods: MIT licence; Dan Flickinger, Stephan Oepen and DELPH-IN. The text is Dow Jones's"
)
URL = f"https://raw.githubusercontent.com/delph-in/erg/{COMMIT}"


def load(
    splits: Sequence[Split], data_dir: Path | None, version: int | None = None
) -> dict[Split, list[Sentence]]:
    return load_sections({split: converter.SPLITS[split] for split in splits}, data_dir, version)


def load_sections(
    sections: Mapping[Split, Sequence[Section]], data_dir: Path | None, version: int | None = None
) -> dict[Split, list[Sentence]]:
    """``version`` is the converter's, if not today's."""
    erg_dir = data_dir or _downloaded([*chain.from_iterable(sections.values())])
    corpus = {}
    for split, own in sections.items():
        conversion = _converted(erg_dir, split, own, version or converter.VERSION)
        _report(split, conversion, erg_dir)
        corpus[split] = conversion.sentences
    return corpus


def load_ud_words(sections: Sequence[Section], erg_dir: Path) -> list[Sentence]:
    """The training sentences in which UD splits a word that SDP joins, over UD's words."""
    return _converted(erg_dir, "train", sections, converter.VERSION, ud_words=True).sentences


def _downloaded(sections: Sequence[Section]) -> Path:
    folder = cache_dir() / "redwoods" / f"erg-{COMMIT[:12]}"
    downloads = [
        Download(f"{URL}/{name}", folder / name, git_blob_id, BLOB_IDS[name])
        for name in ("LICENSE", *converter.source_files(sections))
    ]
    advice = (
        f"Get etc/ and tsdb/gold/ from https://github.com/delph-in/erg at commit {COMMIT}, "
        "and pass the folder that holds etc/ and tsdb/ as --data-dir."
    )
    fetch(downloads, advice)
    return folder


def _converted(
    erg_dir: Path, split: Split, sections: Sequence[Section], version: int, ud_words: bool = False
) -> converter.Conversion:
    name = f"{split}-ud" if ud_words else split
    path = cache_dir() / "redwoods" / f"{name}-{_key(erg_dir, sections, version)}.jsonl"
    conversion = read_conversion(path)
    if conversion is None:
        conversion = converter.convert_sections(erg_dir, sections, None, version, ud_words)
        try:
            write_conversion(path, conversion)
        except OSError as error:
            logger.warning("cannot keep the conversion (%s); set PARSEGYM_CACHE to a folder", error)
    return conversion


def _key(erg_dir: Path, sections: Sequence[Section], version: int) -> str:
    """Changes with the converter and with the content of its sources, but not with their place."""
    listed = converter.source_files(sections)
    # A table may have been unzipped.
    names = sorted({*listed, *(name.removesuffix(".gz") for name in listed)})
    digests = [(name, sha256(erg_dir / name)) for name in names if (erg_dir / name).is_file()]
    return hashlib.sha256(repr((version, sections, digests)).encode()).hexdigest()[:16]


def _report(split: Split, conversion: converter.Conversion, erg_dir: Path) -> None:
    reasons = "; ".join(f"{count:,} ({reason})" for reason, count in conversion.left_out.items())
    size = f"{len(conversion.sentences):,}"
    logger.info("Redwoods %s: %s sentences; left out: %s", split, size, reasons or "none")
    if conversion.missing_sections:
        names = (profile_name(name).removeprefix("wsj") for name in conversion.missing_sections)
        sections = ", ".join(names)
        logger.warning("Redwoods %s: sections left out, not in %s: %s", split, erg_dir, sections)
