"""Which Hugging Face encoder a model has: its architecture, its tokenizer and its origin."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from parsegym.agents.modules.hub import HubFiles
from parsegym.data.parse import token_mask
from parsegym.errors import InputError, first_line

NO_PIECE = -1
# A word's first pieces stand for all of it, so that one web address cannot swell a batch.
_PIECES_A_WORD = 16
_LONGEST_WINDOW = 512
_UNSAFE_SETTING = re.compile("^_|implementation|quantization|transformers_weights")
_TOKENIZER_FILES = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
)


@dataclass(frozen=True)
class EncoderSpec:
    """All of an encoder but its weights."""

    config: dict[str, Any]
    tokenizer: str
    """The ``tokenizers`` library's JSON. It is empty if ``hub`` has the tokenizer."""
    prefix: Sequence[int]
    """The special pieces before a window."""
    suffix: Sequence[int]
    unknown: int
    window: int
    """How many pieces of text it reads at once."""
    hub: HubFiles | None = None
    """Where its weights and tokenizer are, if it came from the Hub and was never trained."""

    def pieces(self, forms: Sequence[str]) -> Tensor:
        """[1 + forms, P]: a row for padding, and each word's pieces, padded with -1."""
        # The space marks the start of a word for byte-level tokenizers, and others ignore it.
        found = self._tokenizer.encode_batch(
            [" " + form for form in forms], add_special_tokens=False
        )
        # A word that is all control characters would otherwise have no piece.
        rows = [[], *(encoding.ids[:_PIECES_A_WORD] or [self.unknown] for encoding in found)]
        counts = torch.tensor([*map(len, rows)])
        filled = token_mask(counts, int(counts.max()))
        flat = torch.tensor([*chain.from_iterable(rows)], dtype=torch.long)
        return torch.full(filled.shape, NO_PIECE).masked_scatter(filled, flat)

    def transformer(self) -> nn.Module:
        """The network, with the Hub's weights if there is a ``hub``, or else with random ones."""
        transformers = _library("transformers", self.hub)
        config = transformers.AutoConfig.for_model(**_architecture(self.config))
        if not self.hub:
            return _encoder_of(transformers.AutoModel.from_config(config, trust_remote_code=False))
        folder = self.hub.fetch()
        with _loading(folder):
            return _encoder_of(_read_model(folder, config))

    def without_hub(self) -> "EncoderSpec":
        """The spec of an encoder that is trained, and so must be stored whole."""
        return replace(self, tokenizer=self._serialised_tokenizer(), hub=None)

    def _serialised_tokenizer(self) -> str:
        if not self.hub:
            return self.tokenizer
        folder = self.hub.fetch()
        with _loading(folder):
            return _read_tokenizer(folder).backend_tokenizer.to_str()

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = _library("tokenizers").Tokenizer.from_str(self._serialised_tokenizer())
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer


def fetch_encoder(name: str, layers: int | None = None) -> tuple[EncoderSpec, dict[str, Tensor]]:
    """The encoder of that name on the Hub, or in that folder, and its weights.

    With ``layers``, all after so many are left out.
    """
    transformers, snapshot = _library("transformers"), None
    with _loading(name):
        if not Path(name).exists():
            from huggingface_hub import hf_hub_download

            snapshot = Path(hf_hub_download(name, "config.json")).parent
        # A snapshot's folder is named after its commit, and all files must come from that one.
        revision = snapshot.name if snapshot else "main"
        tokenizer = _read_tokenizer(name, revision)
        settings = transformers.AutoConfig.from_pretrained(
            name, revision=revision, trust_remote_code=False
        )
        if layers:
            settings.num_hidden_layers = min(layers, settings.num_hidden_layers)
            if getattr(settings, "layer_types", None):
                settings.layer_types = settings.layer_types[:layers]
        model = _read_model(name, settings, revision)
        serialised = tokenizer.backend_tokenizer.to_str()
    sample = tokenizer("a", return_special_tokens_mask=True)
    ids, special = sample["input_ids"], sample["special_tokens_mask"]
    first, last = special.index(0), len(ids) - special[::-1].index(0)
    limit = min(tokenizer.model_max_length, _LONGEST_WINDOW)
    if (positions := getattr(model.config, "max_position_embeddings", 0)) > 0:
        # RoBERTa's first two positions are reserved.
        limit = min(limit, positions - 2)
    config, window = _architecture(model.config.to_dict()), limit - first - len(ids[last:])
    spec = EncoderSpec(
        config, serialised, ids[:first], ids[last:], tokenizer.unk_token_id or 0, window
    )
    if snapshot:
        hub = HubFiles(name, revision, _files_read(snapshot, tokenizer))
        spec = replace(spec, tokenizer="", hub=hub)
    return spec, _encoder_of(model).state_dict()


def _read_tokenizer(source: str | Path, revision: str = "main") -> Any:
    return _library("transformers").AutoTokenizer.from_pretrained(
        source, revision=revision, trust_remote_code=False
    )


def _read_model(source: str | Path, config: Any, revision: str = "main") -> Any:
    return _library("transformers").AutoModel.from_pretrained(
        source, config=config, revision=revision, trust_remote_code=False, weights_only=True
    )


def _files_read(snapshot: Path, tokenizer: Any) -> dict[str, int]:
    """The sizes of the files that loading reads. The cache may hold others, for other programs."""
    weights = [*snapshot.glob("model*.safetensors*")] or [*snapshot.glob("pytorch_model*.bin*")]
    names = "config.json", *_TOKENIZER_FILES, *tokenizer.vocab_files_names.values()
    paths = sorted({*weights, *(snapshot / name for name in names)})
    return {path.name: path.stat().st_size for path in paths if path.is_file()}


@contextmanager
def _loading(source: str | Path) -> Iterator[None]:
    """Name the encoder in any error, and silence the library's reports of unused weights."""
    logs = _library("transformers").logging
    verbosity, has_bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    if has_bars:
        logs.disable_progress_bar()
        # That has also hidden the progress of downloads, which is worth seeing.
        import_module("huggingface_hub.utils").enable_progress_bars()
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # the library raises all kinds for a wrong name or folder
        raise InputError(f"cannot load the encoder {str(source)!r}: {first_line(error)}") from error
    finally:
        logs.set_verbosity(verbosity)
        if has_bars:
            logs.enable_progress_bar()


def _architecture(config: dict[str, Any]) -> dict[str, Any]:
    """Without the settings that say where it came from, or that can name code to be fetched."""
    return {
        key: _architecture(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if not _UNSAFE_SETTING.search(str(key))
    }


def _encoder_of(model: Any) -> nn.Module:
    return (model.get_encoder() if model.config.is_encoder_decoder else model).float()


def _library(name: str, hub: HubFiles | None = None) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        encoder = f"this model's encoder, {hub}," if hub else "a pretrained encoder"
        hint = "pip install 'parsegym[transformers]'"
        raise InputError(f"{encoder} needs the package {name}: {hint}") from error
