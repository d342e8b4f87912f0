"""Taking a few files out of a tar archive, by name."""

import io
import shutil
import tarfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from parsegym.data.files import read_chunks
from parsegym.data.packing import ChunkStream, check_unpacked, peek
from parsegym.errors import InputError


def extract(archive: Path, names: Collection[str], folder: Path) -> None:
    """Copy the regular files that have one of ``names`` to their paths under ``folder``.

    No link is ever made, so a path that is relative and has no ``..`` stays inside the folder.
    """
    (start, chunks), size = peek(read_chunks(archive)), 0
    try:
        with tarfile.open(fileobj=io.BufferedReader(ChunkStream(chunks)), mode="r|") as tar:
            for member in tar:
                path = PurePosixPath(member.name.replace("\\", "/"))
                target = folder / path
                if ".." in path.parts or not target.is_relative_to(folder):
                    raise InputError(f"the member {member.name!r} points outside", archive)
                if member.isfile() and path.name in names and (source := tar.extractfile(member)):
                    size += member.size  # a sparse member is larger than its data
                    check_unpacked(size, archive.stat().st_size, archive)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as file:
                        shutil.copyfileobj(source, file)
        # The compression's own checksum comes last, and is all that vouches for the data.
        for _ in chunks:
            pass
    except tarfile.TarError as error:
        is_page = start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
        what = "a web page, not an archive" if is_page else "not a tar archive, or is damaged"
        raise InputError(f"this is {what}", archive) from error
