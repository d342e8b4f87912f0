"""The backend for all that is not exported, such as GPUs, encoders and given annotation."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

import numpy as np
import torch

from parsegym.agents.decode import decode
from parsegym.agents.locks import Locks
from parsegym.agents.model import Model
from parsegym.agents.modules.quantised_encoder import Int8Encoder
from parsegym.agents.networks.base import Encoding
from parsegym.agents.scores import Scores
from parsegym.data.arrays import Flags, Floats, Grids, Ints, ParseArrays, real_tokens
from parsegym.data.columns import LEMMAS, other_tag_column
from parsegym.data.corpus import Corpus
from parsegym.data.layers import ActionMode
from parsegym.data.numbering import NumberedWords, WordBatch
from parsegym.data.parse import Parse
from parsegym.data.rows import to_numpy
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.decoding.decoded import Decoded
from parsegym.decoding.logits import NEVER, ColumnLogits, Logits
from parsegym.parsing.columns import given_values
from parsegym.parsing.precision import Precision

_BATCH_TOKENS = {"cpu": 2_500, "other": 20_000}


class TorchBackend:
    """Predicts the layers of ``schema``. Only an encoder can be in int8."""

    def __init__(self, model: Model, schema: Schema, precision: Precision) -> None:
        self.model, self._is_bfloat16 = model.with_schema(schema), precision == "bfloat16"
        # On a GPU, an encoder reads in bfloat16 unless float32 is asked for by name.
        holds_back = precision == "float32" and not model.is_on_cpu
        if model.blueprint.encoder and (precision == "int8" or holds_back):
            shared = chain(model.network.parameters(), model.network.buffers())
            memo = {id(x): x for x in (*shared, model.blueprint.encoder)}
            self.model.network = network = copy.deepcopy(model.network, memo)
            assert network.base.pretrained
            network.base.pretrained.allows_bfloat16 = False
            if precision == "int8":
                # The rest takes little of the time, and the encoder's output has no known range.
                network.base.pretrained = Int8Encoder(network.base.pretrained)

    def read(self, words: NumberedWords, keep: bool = False) -> Iterator["TorchReading"]:
        model, device = self.model, self.model.device
        network, features = model.network.eval(), model.features(words.forms)
        corpus = Corpus(words.sentences, model.schema, device) if keep else None
        for batch in words.batches(_BATCH_TOKENS.get(device.type, _BATCH_TOKENS["other"])):
            rows, numbers, lengths = (torch.as_tensor(x, device=device) for x in batch)
            locks = Locks.of(corpus.batch(rows)) if corpus else None
            with self.computing():
                locked = locks.given if locks else None
                encoding = network.encode(features[numbers], lengths, locked=locked)
            given = [*map(words.sentences.__getitem__, batch.rows.tolist())] if keep else ()
            yield TorchReading(self, batch, encoding, locks, given)

    @contextmanager
    def computing(self) -> Iterator[None]:
        with (
            torch.no_grad(),
            torch.autocast(self.model.device.type, torch.bfloat16, self._is_bfloat16),
        ):
            yield


@dataclass
class TorchReading:
    backend: TorchBackend
    batch: WordBatch
    encoding: Encoding
    locks: Locks | None
    given: Sequence[Sentence]
    """With ``locks``, the batch's sentences."""

    def decode(self, action_mode: ActionMode | None) -> Decoded:
        model, locks = self.backend.model, self.locks
        with self.backend.computing():
            decoded = decode(model.network, self.encoding, model.space(action_mode), locks)
            if locks and (more := self._with_implied_tags(locks, decoded.parse)):
                return decode(model.network, self.encoding, model.space(action_mode), more)
        return decoded

    def chart(self) -> Grids | None:
        with self.backend.computing():
            return spans.best if (spans := self.encoding.spans) else None

    def columns(self, tokens: Flags) -> ColumnLogits | None:
        model = self.backend.model
        if not (model.schema.columns and (scorer := model.network.columns)):
            return None
        names = [name for name in scorer.names if name != LEMMAS]
        with self.backend.computing():
            hidden = scorer(self.encoding.words_at(torch.as_tensor(tokens, device=model.device)))
            values = {name: to_numpy(scorer.value_logits(name, hidden)) for name in names}

        @torch.no_grad()
        def scripts(*pairs: Ints) -> Floats:
            words, numbers = (torch.as_tensor(x, device=model.device) for x in pairs)
            return to_numpy(scorer.script_logits(hidden[words], numbers[:, None])[:, 0])

        allowed = {name: to_numpy(scorer.allowed(name)) for name in names}
        return ColumnLogits(values, scripts, allowed, scorer.masks)

    def views(self, parse: ParseArrays) -> tuple[Logits, Logits]:
        return self._views(parse, self.locks)

    def _views(self, parse: ParseArrays, locks: Locks | None) -> tuple[Logits, Logits]:
        model = self.backend.model
        with self.backend.computing():
            shown = Parse.of(parse, model.device)
            views = model.network.confidence_scores(self.encoding, shown, model.space())
            seeing, blind = (locks.narrow(x, rates_what_is=True) if locks else x for x in views)
        return self._on_host(seeing), self._on_host(blind)

    def _on_host(self, scores: Scores) -> Logits:
        """Labels are scored later, when they are asked for, and in the same precision."""
        (tags, syn, sem), in_precision = scores.numpy(), self.backend.computing()
        syn, sem = (x and x._replace(labels=in_precision(x.labels)) for x in (syn, sem))
        return Logits(tags, syn, sem)

    def _with_implied_tags(self, locks: Locks, parse: ParseArrays) -> Locks | None:
        """Further locks, if a tag of ``parse`` goes against what is given in the other tag column.

        A word with only that other tag gets the likeliest of the game's tags that go with it.
        """
        model = self.backend.model
        scorer, other = model.network.columns, other_tag_column(model.schema.tag_column)
        if not scorer or other not in model.schema.columns:
            return None
        others, tags = np.zeros_like(parse.tags), to_numpy(locks.given.tags).copy()
        tokens = real_tokens(self.batch.lengths, parse.width)
        others[tokens] = given_values(self.given, model.schema, other)
        is_open = (others > 0) & (tags == 0)
        allowed, chosen = (
            to_numpy(scorer.allowed(other)).T[others[is_open] - 1, 1:],
            parse.tags[is_open],
        )
        agrees = allowed[np.arange(len(chosen)), chosen - 1]
        if agrees.all():
            return None
        best = (self._views(parse, None)[1].tags[is_open] + NEVER * ~allowed).argmax(1) + 1
        tags[is_open] = np.where(agrees, chosen, best)
        implied = locks.given._replace(tags=torch.as_tensor(tags, device=model.device))
        return locks._replace(given=implied)
