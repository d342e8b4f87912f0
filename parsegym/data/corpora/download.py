"""Fetching files over HTTP, so that a file in the cache is always a whole and right one."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import urlopen

from tqdm import tqdm

from parsegym.data.output import atomic_file
from parsegym.errors import InputError

logger = logging.getLogger(__name__)

RETRY_PAUSES = (1.0, 4.0)
"""Seconds to wait before each further attempt."""
_TIMEOUT = 30
_CHUNK = 1 << 18


class Checksum(NamedTuple):
    function: Callable[[Path], str]
    expected: str

    def matches(self, path: Path) -> bool:
        return self.function(path) == self.expected


class Download(NamedTuple):
    url: str
    target: Path
    checksum: Checksum | None = None

    def is_done(self) -> bool:
        return self.target.is_file() and (not self.checksum or self.checksum.matches(self.target))


class _TransferError(Exception):
    """The network's or the server's failure, as against the disk's."""

    def __init__(self, reason: object, may_pass: bool = True) -> None:
        super().__init__(str(reason))
        self.may_pass = may_pass


def fetch(downloads: Sequence[Download], advice: str) -> None:
    """Download what is missing or damaged. ``advice`` says how to do without the network."""
    wanted = [download for download in downloads if not download.is_done()]
    for number, download in enumerate(wanted, 1):
        logger.info("downloading %s (%d of %d)", download.url, number, len(wanted))
        for pause in (*RETRY_PAUSES, None):
            try:
                _attempt(download)
                break
            except _TransferError as error:
                if pause is None or not error.may_pass:
                    message = f"cannot download {download.url}: {error}. {advice}"
                    raise InputError(message) from error
                logger.warning("%s; trying again in %.0f s", error, pause)
                time.sleep(pause)


def _attempt(download: Download) -> None:
    with atomic_file(download.target) as file:
        for chunk in _receive(download.url, download.target.name):
            file.write(chunk)
        file.flush()
        if download.checksum and not download.checksum.matches(Path(file.name)):
            raise _TransferError(f"its checksum is not {download.checksum.expected}")


def _receive(url: str, name: str) -> Iterator[bytes]:
    try:
        with urlopen(url, timeout=_TIMEOUT) as response:
            size, received = response.length, 0
            with tqdm(
                desc=name, total=size, unit="B", unit_scale=True, leave=False, disable=None
            ) as bar:
                while chunk := response.read(_CHUNK):
                    received += len(chunk)
                    bar.update(len(chunk))
                    yield chunk
    except HTTPError as error:
        error.close()
        may_pass = error.code >= 500 or error.code == HTTPStatus.TOO_MANY_REQUESTS
        raise _TransferError(error, may_pass) from error
    except (OSError, HTTPException) as error:
        raise _TransferError(getattr(error, "reason", error)) from error
    # Reading in pieces, urllib takes a cut connection for the end of the file.
    if size is not None and received < size:
        raise _TransferError(f"the connection was cut after {received:,} of {size:,} bytes")
