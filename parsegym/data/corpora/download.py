"""Getting a corpus's files: over HTTP, checked and whole, or from a local copy."""

import logging
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import pooch

from parsegym.data.corpora.cache import keep, scratch_folder
from parsegym.errors import InputError

logger = logging.getLogger(__name__)
pooch.get_logger().setLevel(logging.WARNING)  # it prints by itself, and names the scratch folder


class Download(NamedTuple):
    url: str
    target: Path
    digest: Callable[[Path], str]
    expected: str

    def is_at(self, path: Path) -> bool:
        return path.is_file() and self.digest(path) == self.expected


def fetch(downloads: Sequence[Download], advice: str) -> None:
    """Download what is missing or damaged. ``advice`` says how to do without the network."""
    for wanted in downloads:
        if not wanted.is_at(wanted.target):
            with scratch_folder() as scratch:
                path = download(wanted.url, scratch / "download", advice, wanted.is_at)
                # A copy, since only its owner may read a file of pooch's.
                keep(shutil.copyfile(path, scratch / "copy"), wanted.target)


def download(
    url: str, path: Path, advice: str, is_right: Callable[[Path], bool] = Path.is_file
) -> Path:
    """Get one file, in three tries at most."""

    # The checksum is checked here because pooch knows nothing of git's blob ids.
    def receive(url: str, draft: str, _: object) -> None:
        pooch.HTTPDownloader(sys.stderr.isatty(), 1 << 16, timeout=30)(url, draft, None)
        if not is_right(Path(draft)):
            raise ValueError("its checksum is not the known one")

    logger.info("downloading %s", url)
    source = pooch.Pooch(path.parent, "", {path.name: None}, {path.name: url}, retry_if_failed=2)
    try:
        return Path(source.fetch(path.name, downloader=receive))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot download {url}: {error}. {advice}") from error


def find_file(folder: Path, name: str, contents: str) -> Path:
    """The plain or gzipped file in a local copy of a corpus, which should hold ``contents``."""
    for path in (folder / name, folder / f"{name}.gz"):
        if path.is_file():
            return path
    raise InputError(f"lacks {name} or {name}.gz; it should hold {contents}", folder)
