"""Taking a few files out of a tar archive, by name."""

import gzip
import lzma
import shutil
import tarfile
import zlib
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from parsegym.errors import InputError


def extract(archive: Path, names: Collection[str], folder: Path) -> None:
    """Copy the regular files that have one of ``names`` to their paths under ``folder``.

    No link is ever made, so a path that is relative and has no ``..`` stays inside the folder.
    """
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                path = PurePosixPath(member.name.replace("\\", "/"))
                target = folder / path
                if ".." in path.parts or not target.is_relative_to(folder):
                    raise InputError(f"the member {member.name!r} points outside", archive)
                if member.isfile() and path.name in names and (source := tar.extractfile(member)):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(source, file)
            # The compression's own checksum comes last, and is all that vouches for the data.
            while tar.fileobj and tar.fileobj.read(1 << 20):
                pass
    except (tarfile.TarError, EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
        raise InputError("this is not a tar archive, or is damaged", archive) from error
