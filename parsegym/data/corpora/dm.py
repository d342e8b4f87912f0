"""The DM graphs of SemEval 2015, from Open SDP or from the LDC's edition."""

import logging
from collections.abc import Sequence
from pathlib import Path

from parsegym.data.corpora.archive import extract
from parsegym.data.corpora.cache import cache_dir, keep, scratch_folder, sha256
from parsegym.data.corpora.download import download
from parsegym.data.corpora.sample import Split
from parsegym.data.formats import read_corpus
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError

logger = logging.getLogger(__name__)

LICENCE = (
    "Open SDP 1.2: CC BY-NC-SA, so not for commercial use; "
    "Oepen, Kuhlmann, Miyao, Zeman, Cinková, Flickinger, Hajič and Urešová"
)
PAGE = "https://hdl.handle.net/11234/1-1956"
URL = (
    "https://lindat.mff.cuni.cz/repository/server/api/core/bitstreams/"
    "4cc9fc88-da2a-47ee-95a8-d7a1c4c20fa8/content"
)

_ARCHIVE = "osdp-12.tgz"
_STEMS: dict[Split, str] = {"train": "en", "dev": "en", "test": "en.id"}
_DEV_IDS = "220"  # an id is 2, the section, the document and the sentence
_GRAPHS = "dm.sdp"
_PREDICTED_TREES = "sb.bn.cpn"
# Stanford basic dependencies, the gold ones first.
_TREES = ("sb.ptb.cpn", "sb.cpn", _PREDICTED_TREES)
_MEMBERS = {
    f"{stem}.{kind}{packed}"
    for stem in _STEMS.values()
    for kind in (_GRAPHS, *_TREES)
    for packed in ("", ".gz")
}


def load(splits: Sequence[Split], data_dir: Path | None) -> dict[Split, list[Sentence]]:
    folder = _unpacked(data_dir) if data_dir else _downloaded()
    stems = dict.fromkeys(_STEMS[split] for split in splits)
    files = {stem: _read(folder, stem, data_dir or folder) for stem in stems}
    corpus = {}
    for split in splits:
        sentences = files[_STEMS[split]]
        corpus[split] = [s for s in sentences if split == "test" or _is_dev(s) == (split == "dev")]
        if not corpus[split]:
            message = (
                f"{split} would be empty: dev is section 20 (ids {_DEV_IDS}...), train the rest"
            )
            raise InputError(message, sentences[0].origin.path)
    return corpus


def _is_dev(sentence: Sentence) -> bool:
    return (sentence.id or "").startswith(_DEV_IDS)


def _read(folder: Path, stem: str, source: Path) -> list[Sentence]:
    graphs = _find(folder, f"{stem}.{_GRAPHS}")
    if graphs is None:
        raise InputError(f"there is no {stem}.{_GRAPHS} in here; it comes from {PAGE}", source)
    trees = next(filter(None, (_find(folder, f"{stem}.{kind}") for kind in _TREES)), None)
    if trees is None:
        logger.info("%s has no companion syntax in this copy: tags and graphs only", graphs.name)
        return read_corpus(graphs)
    kind = "a parser's, not gold" if _PREDICTED_TREES in trees.name else "gold"
    logger.info("%s takes its trees from %s (%s)", graphs.name, trees.name, kind)
    return read_corpus([graphs, trees])


def _find(folder: Path, name: str) -> Path | None:
    """Editions differ in layout, and may hold the data of 2014 beside that of 2015."""
    found = sorted(folder.rglob(name)) + sorted(folder.rglob(f"{name}.gz"))
    return min(found, key=lambda path: "2015" not in path.relative_to(folder).parts, default=None)


def _unpacked(copy: Path) -> Path:
    if copy.is_dir():
        if not (copy / _ARCHIVE).is_file() or _find(copy, f"en.{_GRAPHS}"):
            return copy
        copy = copy / _ARCHIVE
    folder = cache_dir() / "dm" / sha256(copy)[:16]
    if not folder.is_dir():
        with scratch_folder() as scratch:
            _unpack(copy, scratch, folder)
    return folder


def _downloaded() -> Path:
    folder = cache_dir() / "dm" / "osdp-12"
    advice = f"Fetch {_ARCHIVE} (400 MB) from {PAGE}, and pass it or its folder as --data-dir."
    if not folder.is_dir():
        with scratch_folder() as scratch:
            if not folder.is_dir():  # or else another process has done it meanwhile
                archive = download(URL, scratch / _ARCHIVE, advice)
                try:
                    _unpack(archive, scratch, folder)
                except InputError as error:
                    cause = str(error).removeprefix(f"{archive}: ")
                    raise InputError(f"{URL} did not give Open SDP: {cause}. {advice}") from error
    return folder


def _unpack(archive: Path, scratch: Path, folder: Path) -> None:
    """With no checksum to tell a good archive by, only what unpacks well is kept."""
    logger.info("unpacking %s", archive.name)
    draft = scratch / folder.name
    extract(archive, _MEMBERS, draft)
    if not _find(draft, f"en.{_GRAPHS}"):
        raise InputError(f"there is no en.{_GRAPHS} in this archive", archive)
    if not folder.is_dir():
        keep(draft, folder)
