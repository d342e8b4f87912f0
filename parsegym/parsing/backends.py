"""Choosing how a model is run: as exported graphs if possible, and otherwise in torch."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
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
from parsegym.storage.description import loading_weights

if TYPE_CHECKING:
    from parsegym.agents.model import Model
    from parsegym.parsing.torch_backend import TorchBackend


def can_export(
    model: "Model | ArrayModel", action_mode: ActionMode | None, precision: Precision, keep: bool
) -> bool:
    """Whether the exported backend can make such a parse."""
    return (
        (isinstance(model, ArrayModel) or model.is_exportable)
        and (action_mode or model.game.actions) == "several"
        and model.game.step_limits.get("several") is not None
        and not (keep or model.game.sequential or precision == "bfloat16")
    )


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
        if can_export(self._model, action_mode, self._precision, keep):
            return self._exported
        self._torch.model.space(action_mode)
        return self._torch

    @cached_property
    def _exported(self) -> ExportedBackend:
        model = self._model if isinstance(self._model, ArrayModel) else self._model.as_arrays()
        with _reporting_damage(model):
            return ExportedBackend(model, self._played, self._precision == "int8")

    @cached_property
    def _torch(self) -> "TorchBackend":
        # Importing torch takes longer than parsing a page.
        from parsegym.agents.model import Model
        from parsegym.parsing.torch_backend import TorchBackend

        if isinstance(model := self._model, ArrayModel):
            with _reporting_damage(model):
                model = Model.of(model)
        return TorchBackend(model, self._played, self._precision)

    def _parse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        words = NumberedWords(sentences)
        outcomes = (
            parse_batch(x, words, self._played, None) for x in self.choose(None).read(words)
        )
        return [sentence for outcome in outcomes for sentence in outcome.sentences.values()]


def _reporting_damage(model: ArrayModel) -> AbstractContextManager[None]:
    """Opening a folder does not look at every weight, so one may yet turn out to be missing."""
    return loading_weights(model.source) if model.source else nullcontext()
