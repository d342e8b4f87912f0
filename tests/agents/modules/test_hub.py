"""A frozen encoder is stored by its name on the Hub, for which a local server stands in."""

import hashlib
import json
import shutil
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file

import parsegym
from parsegym import InputError
from tests.training.test_resume import outcome, signal_at
from tests.training.test_runs import QUICK

NAME, COMMIT = "someone/bert", "0123456789" * 4
SENTENCES = [["Big", "dogs", "bark", "at", "night", "."]]
WEIGHT = "encoder.layer.0.output.dense.weight"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        file = self.server.folder / self.path.removeprefix(f"/{NAME}/resolve/{COMMIT}/")
        assert file.parent == self.server.folder
        content = file.read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def use_cache(patch, folder, offline):
    patch.setattr(constants, "HF_HUB_CACHE", str(folder))
    patch.setattr(constants, "HF_HUB_OFFLINE", offline)


@pytest.fixture(scope="module")
def cache(bert, tmp_path_factory):
    """The Hub's cache with the encoder in it, beside a file that only other programs read."""
    folder = tmp_path_factory.mktemp("cache")
    repository = folder / "models--someone--bert"
    shutil.copytree(bert, repository / "snapshots" / COMMIT)
    (repository / "snapshots" / COMMIT / "pytorch_model.bin").write_text("unread")
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(COMMIT)
    return folder


@pytest.fixture(scope="module")
def options(small_files):
    return QUICK | {"train": small_files["dev"], "encoder": NAME, "encoder_layers": 1}


@pytest.fixture(scope="module")
def frozen(cache, options, tmp_path_factory):
    out = tmp_path_factory.mktemp("frozen")
    with pytest.MonkeyPatch.context() as patch:
        use_cache(patch, cache, offline=True)
        parsegym.train(**options, out=out, freeze_encoder=True, batch_tokens=100)
    return out / "pretrain"


@pytest.fixture
def offline(cache, monkeypatch):
    use_cache(monkeypatch, cache, offline=True)


@pytest.fixture
def hub(bert, frozen, tmp_path, monkeypatch):
    """The server, and an empty cache."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.requests = bert, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        use_cache(monkeypatch, tmp_path / "empty", offline=False)
        yield server
        server.shutdown()


def stored(folder):
    """The encoder's description, and the names of its weights in the model and the checkpoint."""
    names = [name for file in folder.glob("*.safetensors") for name in load_file(file)]
    description = json.loads((folder / "model.json").read_text())["encoder"]
    return description, [name for name in names if ".transformer." in name]


def test_the_folder_names_a_frozen_encoder_and_holds_none_of_it(frozen, bert):
    encoder, weights = stored(frozen)
    assert (encoder["tokenizer"], weights) == ("", [])
    files = {path.name: path.stat().st_size for path in bert.iterdir()}
    assert encoder["hub"] == {"name": NAME, "revision": COMMIT, "files": files}


def test_it_is_fetched_once_and_then_loads_silently_with_no_request(frozen, hub, bert, capfd):
    parser = parsegym.load(frozen, precision="float32")
    ours = parser._model.network.base.pretrained.transformer.get_parameter(WEIGHT)
    assert torch.equal(ours, load_file(bert / "model.safetensors")[WEIGHT])
    assert f"/{NAME}/resolve/{COMMIT}/model.safetensors" in hub.requests
    hub.requests.clear()
    capfd.readouterr()
    assert parsegym.load(frozen, precision="float32")(SENTENCES) == parser(SENTENCES)
    assert (hub.requests, *capfd.readouterr()) == ([], "", "")


@pytest.mark.parametrize("is_offline", [False, True])
def test_with_no_network_the_error_says_what_to_fetch(frozen, hub, monkeypatch, is_offline):
    hub.shutdown()
    hub.server_close()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", is_offline)
    monkeypatch.setattr("time.sleep", lambda _: pytest.fail("it waits to try again"))
    wanted = rf"needs the encoder {NAME} \(0 MB\).*hf download {NAME} config.json .* {COMMIT}"
    with pytest.raises(InputError, match=wanted):
        parsegym.load(frozen)


def test_without_the_extra_the_error_comes_before_any_download(frozen, hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=rf"{NAME}.*pip install 'parsegym\[transformers\]'"):
        parsegym.load(frozen)
    assert not hub.requests


def test_a_revision_that_could_change_is_damage(frozen, offline, tmp_path):
    description = shutil.copytree(frozen, tmp_path / "model") / "model.json"
    description.write_text(description.read_text().replace(COMMIT, "main"))
    with pytest.raises(InputError, match=r"model.json: is damaged.*no commit hash"):
        parsegym.load(description.parent)


def test_once_it_is_trained_it_is_stored_whole(frozen, offline, options, tmp_path, monkeypatch):
    later = {"train": options["train"], "epochs": 1, "evaluations": 1}
    parsegym.train(**later, init_from=frozen, out=tmp_path / "thawed", freeze_encoder=False)
    use_cache(monkeypatch, tmp_path / "empty", offline=True)
    thawed = tmp_path / "thawed/pretrain"
    parsegym.train(**later, init_from=thawed, out=tmp_path, freeze_encoder=True)
    encoder, weights = stored(tmp_path / "pretrain")
    assert encoder["hub"] is None
    assert f"base.pretrained.transformer.{WEIGHT}" in weights


def test_a_run_resumes_exactly(frozen, offline, options, tmp_path, monkeypatch):
    signal_at(monkeypatch, 1, signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        parsegym.train(**options, out=tmp_path, freeze_encoder=True, batch_tokens=100)
    parsegym.train(out=tmp_path, resume=True)
    assert outcome(tmp_path / "pretrain") == outcome(frozen)
