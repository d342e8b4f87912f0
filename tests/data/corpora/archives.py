"""Small archives laid out like Open SDP, for tests that cannot have the real one."""

import io
import tarfile
from dataclasses import replace

from parsegym.data.formats import read_corpus
from parsegym.writing import format_corpus


def tar_bytes(members):
    """A gzipped tar archive of ``{path: bytes}``. Text in place of bytes makes a link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
                tar.addfile(info)
            else:
                info.size = len(content)
                tar.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def open_sdp_members(sentences, held_out=20):
    """The last sentences move to sections 20 and 21, ``held_out`` to each.

    If the sentences have trees, there are companion files too.
    """

    def moved(part, section):
        return [replace(s, id=f"2{section}{number:05d}") for number, s in enumerate(part, 1001)]

    train, rest = sentences[: -2 * held_out], sentences[-2 * held_out :]
    parts = {"en": train + moved(rest[:held_out], 20), "en.id": moved(rest[held_out:], 21)}
    members = {"sdp/README": b"unwanted", "sdp/2015/en.psd.sdp": b"unwanted"}
    for stem, part in parts.items():
        members[f"sdp/2015/{stem}.dm.sdp"] = "".join(format_corpus(part, "sdp")).encode()
        if part[0].heads:
            trees = "".join(format_corpus(part, "cpn")).encode()
            members[f"sdp/2015/companion/{stem}.sb.ptb.cpn"] = trees
    return members


def build_open_sdp(data_dir, folder):
    """Write the trial graphs as ``folder/osdp-12.tgz``: 152 to train on, 20 dev and 20 test."""
    path = folder / "osdp-12.tgz"
    path.write_bytes(tar_bytes(open_sdp_members(read_corpus(data_dir / "sdp/trial.dm.sdp"))))
    return path
