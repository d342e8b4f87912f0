"""A Hugging Face encoder as a source of word vectors in context."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from parsegym.data.parse import token_mask
from parsegym.errors import InputError

_NO_PIECE = -1
# A word's first pieces stand for all of it, so that one web address cannot swell a batch.
_PIECES_A_WORD = 16
_LONGEST_WINDOW = 512


@dataclass(frozen=True)
class EncoderSpec:
    """All of an encoder but its weights, so that a model folder needs no download."""

    config: dict[str, Any]
    tokenizer: str
    """The ``tokenizers`` library's JSON."""
    prefix: Sequence[int]
    """The special pieces before a window."""
    suffix: Sequence[int]
    unknown: int
    window: int
    """How many pieces of text it reads at once."""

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
        return torch.full(filled.shape, _NO_PIECE).masked_scatter(filled, flat)

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = _library("tokenizers").Tokenizer.from_str(self.tokenizer)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer


def fetch_encoder(name: str, layers: int | None = None) -> tuple[EncoderSpec, dict[str, Tensor]]:
    """The encoder of that name on the Hub, or in that folder, and its weights.

    With ``layers``, all after so many are left out.
    """
    transformers = _library("transformers")
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        settings = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if layers:
            settings.num_hidden_layers = min(layers, settings.num_hidden_layers)
            if getattr(settings, "layer_types", None):
                settings.layer_types = settings.layer_types[:layers]
        model = transformers.AutoModel.from_pretrained(
            name, config=settings, trust_remote_code=False, attn_implementation="eager"
        )
        serialised = tokenizer.backend_tokenizer.to_str()
    except Exception as error:  # the library raises all kinds for a wrong name or folder
        reason = (str(error).strip() or repr(error)).splitlines()[0]
        raise InputError(f"cannot load the encoder {name!r}: {reason}") from error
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
    return spec, _encoder_of(model).state_dict()


class PretrainedEncoder(nn.Module):
    """A word is the mean of its pieces, in a learned mix of the transformer's layers."""

    def __init__(self, spec: EncoderSpec) -> None:
        super().__init__()
        transformers, self.spec = _library("transformers"), spec
        config = transformers.AutoConfig.for_model(**_architecture(spec.config))
        model = transformers.AutoModel.from_config(config, trust_remote_code=False)
        self.transformer = _encoder_of(model).float()
        self.size = config.hidden_size
        self.mix = nn.Parameter(torch.zeros(config.num_hidden_layers + 1))

    def favour_later_layers(self) -> None:
        """For a mix that will not be learned: the first layers say little of the context."""
        self.mix.data = 0.5 * torch.arange(len(self.mix), device=self.mix.device)

    def forward(self, pieces: Tensor, dropout: bool) -> Tensor:
        """From each word's pieces [B, N, P], [B, N, size]."""
        self.transformer.train(dropout and next(self.transformer.parameters()).requires_grad)
        present = pieces != _NO_PIECE
        ids, attended, places = self._windows(pieces[present], present.sum((1, 2)))
        output = self.transformer(input_ids=ids, attention_mask=attended, output_hidden_states=True)
        layers = torch.stack([layer[places] for layer in output.hidden_states], -1)
        mixed = functional.layer_norm(layers @ self.mix.softmax(0), (self.size,))
        counts = present.sum(2).flatten()
        sums = mixed.new_zeros(len(counts), self.size)
        sums = sums.index_add(0, torch.repeat_interleave(counts), mixed)
        return (sums / counts.clamp(min=1)[:, None]).unflatten(0, pieces.shape[:2])

    def _windows(
        self, flat: Tensor, counts: Tensor
    ) -> tuple[Tensor, Tensor, tuple[Tensor, Tensor]]:
        """Cut sentences of ``counts`` [B] pieces, all in ``flat`` [T], into overlapping windows.

        Returns the input [W, L], its mask, and each piece's place in its most central window.
        """
        window, stride = self.spec.window, max(self.spec.window // 2, 1)
        prefix, suffix = flat.new_tensor(self.spec.prefix), flat.new_tensor(self.spec.suffix)
        numbers = 1 + ((counts - window).clamp(min=0) + stride - 1) // stride
        first_pieces, first_windows = counts.cumsum(0) - counts, numbers.cumsum(0) - numbers

        owners = torch.repeat_interleave(numbers)
        offsets = stride * (torch.arange(len(owners), device=flat.device) - first_windows[owners])
        sizes = (counts[owners] - offsets).clamp(max=window)
        columns = torch.arange(int(sizes.max()) + len(suffix), device=flat.device)
        text = flat[((first_pieces[owners] + offsets)[:, None] + columns).clamp(max=len(flat) - 1)]
        ends = sizes[:, None] + torch.arange(len(suffix), device=flat.device)
        ids = torch.cat(
            [prefix.expand(len(text), -1), text.scatter(1, ends, suffix.expand_as(ends))], 1
        )
        attended = token_mask(sizes + len(prefix) + len(suffix), ids.shape[1]).long()

        owners = torch.repeat_interleave(counts)
        positions = torch.arange(len(flat), device=flat.device) - first_pieces[owners]
        nearest = torch.minimum(
            (positions - stride // 2).clamp(min=0) // stride, numbers[owners] - 1
        )
        places = first_windows[owners] + nearest, positions - stride * nearest + len(prefix)
        return ids, attended, places


def _architecture(config: dict[str, Any]) -> dict[str, Any]:
    """Without the settings that say where it came from, or that can name code to be fetched."""
    return {
        key: _architecture(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if not str(key).startswith("_") and "implementation" not in str(key)
    }


def _encoder_of(model: Any) -> nn.Module:
    return model.get_encoder() if model.config.is_encoder_decoder else model


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        hint = "pip install 'parsegym[transformers]'"
        raise InputError(f"a pretrained encoder needs the package {name}: {hint}") from error
