"""Choosing how a model is run: as exported graphs if possible, and otherwise in torch."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from parsegym.agents.array_model import ArrayModel
from parsegym.data.layers import SEM, SYN, ActionMode
from parsegym.data.numbering import NumberedWords
from parsegym.data.sentence import Sentence
from parsegym.parsing.batches import parse_batch
from parsegym.parsing.exported_backend import ExportedBackend
from parsegym.parsing.layer_choice import schema_for
from parsegym.parsing.precision import Precision, chosen_precision
from parsegym.parsing.probing import probed_markers
from parsegym.parsing.reading import Backend

if TYPE_CHECKING:
    from parsegym.agents.model import Model
    from parsegym.parsing.torch_backend import TorchBackend


class Backends:
    """One model's backends, for some ``layers`` and in some ``precision``. Each is made once."""

    def __init__(
        self,
        model: "Model | ArrayModel",
        layers: Collection[str] | None = None,
        precision: Precision = "auto",
    ) -> None:
        self._model, self._precision = model, chosen_precision(model, precision)
        self._played = model.schema if layers is None else schema_for(model, layers)
        self.schema = schema = self._played
        """What the parses have."""
        if schema.corrects_labels and schema.layers[SYN] and schema.layers[SEM]:
            self.schema = schema.with_markers(probed_markers(schema, model.lexicon, self._parse))

    def choose(self, action_mode: ActionMode | None, keep: bool = False) -> Backend:
        """The backend for ``action_mode``, which is checked, and for ``keep``."""
        if self._is_exported(action_mode, keep):
            return self._exported
        self._torch.model.space(action_mode)
        return self._torch

    def _is_exported(self, action_mode: ActionMode | None, keep: bool) -> bool:
        model, game = self._model, self._model.game
        return (
            (isinstance(model, ArrayModel) or model.is_exportable)
            and (action_mode or game.actions) == "several"
            and not (keep or game.sequential or self._precision == "bfloat16")
        )

    @cached_property
    def _exported(self) -> ExportedBackend:
        model = self._model if isinstance(self._model, ArrayModel) else self._model.as_arrays()
        return ExportedBackend(model, self._played, self._precision == "int8")

    @cached_property
    def _torch(self) -> "TorchBackend":
        # Importing torch takes longer than parsing a page.
        from parsegym.agents.model import Model
        from parsegym.parsing.torch_backend import TorchBackend

        model = Model.of(self._model) if isinstance(self._model, ArrayModel) else self._model
        return TorchBackend(model, self._played, self._precision)

    def _parse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        words = NumberedWords(sentences)
        outcomes = (
            parse_batch(x, words, self._played, None) for x in self.choose(None).read(words)
        )
        return [sentence for outcome in outcomes for sentence in outcome.sentences.values()]
