"""Downloads, from a server on loopback. No test goes near the real addresses."""

import gzip
import hashlib
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from parsegym.data import redwoods as converter
from parsegym.data.corpora import dm, ewt, load_corpus, redwoods
from parsegym.data.corpora.cache import scratch_folder
from parsegym.data.corpora.sample import sample_corpus
from parsegym.errors import InputError
from tests.data.corpora.archives import open_sdp_members, tar_bytes

DEV = "/en_ewt-ud-dev.conllu"
TEXT = b"1\tHello\t_\tINTJ\t_\t_\t0\troot\t_\t_\n\n"


class Handler(BaseHTTPRequestHandler):
    """Gives a path's replies in turn, and the last one from then on."""

    def do_GET(self):
        self.server.requests.append(self.path)
        replies = self.server.replies.get(self.path, [(404, b"", {})])
        status, body, headers = replies.pop(0) if len(replies) > 1 else replies[0]
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def whole(body):
    return 200, body, {}


def cut(body):
    return 200, body[: len(body) // 2], {"Content-Length": len(body)}


def point_at(port, monkeypatch):
    for module, path in ((ewt, ""), (redwoods, ""), (dm, "/osdp-12.tgz")):
        monkeypatch.setattr(module, "URL", f"http://127.0.0.1:{port}{path}")


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests = {}, []
        point_at(server.server_port, monkeypatch)
        monkeypatch.setenv("PARSEGYM_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def tiny_ewt(monkeypatch):
    monkeypatch.setitem(ewt.CHECKSUMS, "dev", hashlib.sha256(TEXT).hexdigest())


@pytest.fixture
def members():
    return open_sdp_members(sample_corpus("dev")[:10], held_out=2)


def files_in(folder):
    return sorted(p.name for p in folder.rglob("*") if not p.is_dir() and p.suffix != ".lock")


def test_a_redirect_is_followed_and_the_file_kept(server, tiny_ewt, tmp_path):
    server.replies = {DEV: [(302, b"", {"Location": "/moved"})], "/moved": [whole(TEXT)]}
    for _ in range(2):
        assert load_corpus("ewt", ["dev"])["dev"][0].words == ("Hello",)
    assert server.requests == [DEV, "/moved"]
    assert files_in(tmp_path) == [DEV[1:]]
    (tmp_path / "usual").touch()
    assert next(tmp_path.rglob(DEV[1:])).stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_passing_failures_are_retried(server, tiny_ewt):
    server.replies = {DEV: [cut(TEXT), (503, b"", {}), whole(TEXT)]}
    assert len(load_corpus("ewt", ["dev"])["dev"]) == 1


def test_a_damaged_download_is_fetched_again(server, tiny_ewt, tmp_path):
    server.replies = {DEV: [whole(TEXT)]}
    first = load_corpus("ewt", ["dev"])
    next(tmp_path.rglob("*.conllu")).write_bytes(TEXT * 2)
    assert load_corpus("ewt", ["dev"]) == first


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (cut(TEXT), "(Connection broken|its checksum is not)"),  # urllib3 1 misses the cut
        (whole(TEXT.upper()), "its checksum is not"),
        ((404, b"", {}), "404"),
    ],
)
def test_a_failure_leaves_no_file(server, tiny_ewt, tmp_path, reply, message):
    server.replies = {DEV: [reply]}
    with pytest.raises(InputError, match=f"{DEV}: .*{message}.*--data-dir"):
        load_corpus("ewt", ["dev"])
    assert (len(server.requests), files_in(tmp_path)) == (3, [])


@pytest.mark.parametrize(
    ("name", "wanted"), [("ewt", DEV[1:]), ("dm", "osdp-12.tgz"), ("redwoods", "tsdb/gold/")]
)
def test_with_no_network_the_message_says_what_to_do(monkeypatch, tmp_path, name, wanted):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_at(deaf.getsockname()[1], monkeypatch)
        with pytest.raises(InputError, match=f"cannot download .*{wanted}.*--data-dir"):
            load_corpus(name, ["dev"])
    assert files_in(tmp_path) == []


def test_only_wanted_members_leave_the_archive(server, members, tmp_path):
    members["sdp/2015/en.sb.cpn"] = "../README"
    server.replies = {"/osdp-12.tgz": [whole(tar_bytes(members))]}
    for _ in range(2):
        assert len(load_corpus("dm", ["train"])["train"]) == 6
    assert len(server.requests) == 1
    assert files_in(tmp_path) == ["en.dm.sdp", "en.id.dm.sdp", "en.id.sb.ptb.cpn", "en.sb.ptb.cpn"]


@pytest.mark.parametrize("name", ["../../../en.dm.sdp", "{folder}/en.dm.sdp"])
def test_a_member_that_points_outside_is_refused(server, members, tmp_path, name):
    members[name.format(folder=tmp_path)] = b"astray"
    server.replies = {"/osdp-12.tgz": [whole(tar_bytes(members))]}
    with pytest.raises(InputError, match="points outside"):
        load_corpus("dm", ["train"])
    assert files_in(tmp_path) == []


@pytest.mark.parametrize(
    "spoil",
    [
        cut,
        lambda data: whole(data[: len(data) // 2]),
        lambda data: whole(data[:-8] + bytes(8)),
        lambda data: whole(b"<html>Please log in</html>"),
        lambda data: whole(tar_bytes({"README": b""})),
    ],
    ids=["cut", "short", "bad crc", "web page", "another archive"],
)
def test_a_bad_archive_does_not_spoil_the_next_try(server, members, tmp_path, spoil):
    archive = tar_bytes(members)
    server.replies = {"/osdp-12.tgz": [spoil(archive)]}
    with pytest.raises(InputError, match="--data-dir"):
        load_corpus("dm", ["dev"])
    assert files_in(tmp_path) == []
    server.replies = {"/osdp-12.tgz": [whole(archive)]}
    assert len(load_corpus("dm", ["dev"])["dev"]) == 2


@pytest.mark.parametrize("page", [b"<!DOCTYPE html>", b"\n <html>" + b"Please log in. " * 99])
def test_a_web_page_is_called_one(server, page):
    server.replies = {"/osdp-12.tgz": [whole(page)]}
    with pytest.raises(InputError, match="Open SDP: this is a web page, not an archive"):
        load_corpus("dm", ["dev"])


KILLED = """
import os, pathlib, sys
from parsegym.data import redwoods
from parsegym.data.corpora import dm, ewt, load_corpus
name, url, moment, ewt.CHECKSUMS["dev"] = sys.argv[1:]
ewt.URL, dm.URL = url, url + "/osdp-12.tgz"
redwoods.convert_sections = lambda *args: redwoods.Conversion([], [], {})
move = os.replace

def replace(source, target):
    if moment == "after":
        move(source, target)
    os._exit(9)

os.replace = os.rename = replace
load_corpus(name, ["dev"], os.environ["PARSEGYM_CACHE"] if name == "redwoods" else None)
"""


@pytest.mark.parametrize(
    ("name", "moment"), [("ewt", "before"), ("dm", "after"), ("redwoods", "before")]
)
def test_the_next_run_clears_up_after_a_killed_one(server, members, tmp_path, name, moment):
    server.replies = {DEV: [whole(TEXT)], "/osdp-12.tgz": [whole(tar_bytes(members))]}
    cache = tmp_path / "cache"
    cache.mkdir()
    arguments = [name, ewt.URL, moment, hashlib.sha256(TEXT).hexdigest()]
    assert subprocess.run([sys.executable, "-c", KILLED, *arguments]).returncode == 9
    assert files_in(cache)
    (tmp_path / DEV[1:]).write_bytes(TEXT)
    load_corpus("ewt", ["dev"], tmp_path)
    assert not files_in(cache)
    assert not any(path.is_dir() for path in cache.rglob(".*"))


def test_the_work_of_a_live_run_is_left_alone(tmp_path):
    (tmp_path / DEV[1:]).write_bytes(TEXT)
    with scratch_folder() as scratch:
        (scratch / "half").touch()
        load_corpus("ewt", ["dev"], tmp_path)
        assert (scratch / "half").exists()


def test_the_ewt_checksums_are_those_of_the_release(data_dir):
    for split, expected in ewt.CHECKSUMS.items():
        text = gzip.decompress((data_dir / f"ewt/en_ewt-ud-{split}.conllu.gz").read_bytes())
        assert hashlib.sha256(text).hexdigest() == expected


def test_redwoods_fetches_only_its_split(server, data_dir, tmp_path, monkeypatch):
    names = ["LICENSE", *converter.source_files([20])]
    server.replies = {f"/{name}": [whole((data_dir / "erg" / name).read_bytes())] for name in names}
    conversion = converter.Conversion(sample_corpus("dev")[:1], [], {})
    monkeypatch.setattr(converter, "convert_sections", lambda *args: conversion)
    assert load_corpus("redwoods", ["dev"]) == {"dev": conversion.sentences}
    assert server.requests == list(server.replies)

    next(tmp_path.rglob("dm.cfg")).unlink()
    server.replies["/etc/dm.cfg"] = [whole(b"changed")]
    with pytest.raises(InputError, match=r"dm\.cfg: its checksum"):
        load_corpus("redwoods", ["dev"])
    assert "dm.cfg" not in files_in(tmp_path)
