import io
import os
import random
import string
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import settings
from hypothesis.internal.conjecture import providers
from PIL import Image

import parsegym
from parsegym.data.corpora import sample
from parsegym.data.corpora.sample import sample_corpus

# The models are tiny and tests run side by side, so more threads would only get in the way.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("seeded")
# It would also draw the literals of whichever modules earlier tests happen to have imported.
providers._get_local_constants = lambda: providers._local_constants
# The first sample corpus is half the size, and a tiny model can learn it. `--data sample` gives
# that one here, except under the fixture `todays_sample`.
TODAYS_SAMPLE, sample.VERSION = sample.VERSION, 1


def pytest_collection_modifyitems(items):
    """The slow files go first, so that no worker is left waiting for one at the end."""
    items.sort(key=lambda item: "training" not in item.path.parts)


@pytest.fixture(autouse=True)
def seeded(monkeypatch):
    """What a test leaves unseeded, such as a Gymnasium space, draws the same in every run."""
    import torch

    monkeypatch.setattr("numpy.random.bit_generator.randbits", random.Random(0).getrandbits)
    for seed in (random.seed, np.random.seed, torch.manual_seed):
        seed(0)


@pytest.fixture(scope="session", autouse=True)
def unrendered_plots():
    """Figures are built, but saved as one pixel: rendering takes a third of a tiny run's time."""
    # It loads torch, which must see the thread limit above.
    from parsegym.scoring import order_plots

    render, pixel = order_plots._to_png, io.BytesIO()
    Image.new("RGB", (1, 1)).save(pixel, "png")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(order_plots, "_to_png", lambda _: pixel.getvalue())
        yield render


@pytest.fixture
def rendered_plots(unrendered_plots, monkeypatch):
    monkeypatch.setattr("parsegym.scoring.order_plots._to_png", unrendered_plots)


@pytest.fixture
def todays_sample(monkeypatch):
    monkeypatch.setattr(sample, "VERSION", TODAYS_SAMPLE)


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("PARSEGYM_TEST_DATA")
    if not folder:
        pytest.skip("PARSEGYM_TEST_DATA does not name the folder of real corpora")
    return Path(folder)


@pytest.fixture(scope="session")
def small_files(tmp_path_factory):
    """Short sample sentences on disk, as the options that train on them."""
    folder = tmp_path_factory.mktemp("corpus")
    for split, count in (("train", 240), ("dev", 60)):
        short = [sentence for sentence in sample_corpus(split) if len(sentence) <= 10]
        parsegym.write_corpus(short[:count], folder / f"{split}.ptb")
        without_brackets = [replace(sentence, brackets=None) for sentence in short[:count]]
        parsegym.write_corpus(without_brackets, folder / f"{split}.conllu")
    return {"train": folder / "train.conllu", "dev": folder / "dev.conllu"}


@pytest.fixture(scope="session")
def four_layers(small_files):
    """The same with their brackets."""
    return {split: (path, path.with_suffix(".ptb")) for split, path in small_files.items()}


@pytest.fixture(scope="session")
def trained(tmp_path_factory, four_layers):
    """The --out of a briefly pretrained model, which gets much right and much wrong."""
    out = tmp_path_factory.mktemp("trained")
    parsegym.train(
        **four_layers, out=out, hidden_size=32, batch_tokens=100, epochs=3, evaluations=2
    )
    return out


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    """Its pieces are letters, and it reads 20 of them at a time."""
    import transformers

    folder, letters = tmp_path_factory.mktemp("bert"), string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{x}" for x in letters)]
    (folder / "vocab.txt").write_text("\n".join(pieces))
    transformers.BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    sizes = {
        "hidden_size": 8,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 8,
    }
    config = transformers.BertConfig(
        vocab_size=len(pieces), max_position_embeddings=24, initializer_range=0.5, **sizes
    )
    torch.manual_seed(0)
    transformers.BertModel(config).save_pretrained(folder)
    return folder
