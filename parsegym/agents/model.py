"""A model: a network, with the vocabulary, tokeniser and game that it was trained with."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import torch
from torch import Tensor

from parsegym.agents.array_model import EXPORTABLE, ArrayModel, Calibration, Game
from parsegym.agents.networks import NETWORKS
from parsegym.agents.networks.base import Blueprint
from parsegym.agents.networks.policy import PolicyNetwork
from parsegym.data.layers import ActionMode
from parsegym.data.lexicon import Lexicon
from parsegym.data.rows import to_numpy
from parsegym.data.schema import Schema
from parsegym.devices import keep_freed_memory
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.envs.game import ActionSpace
from parsegym.errors import InputError
from parsegym.text import Tokeniser

# Row 0 of these embedding tables is for unknown words and spellings.
_LEXICAL = ("base.words.weight", "base.spellings.weight")


@dataclass
class Model:
    """All that a model folder stores. A new ``Model`` builds its network, with random weights."""

    blueprint: Blueprint
    game: Game
    device: torch.device
    tokeniser: Tokeniser = field(default_factory=Tokeniser)
    characters: bool = False
    """Whether the model parses characters, and finds the words itself."""
    epochs: float = 0.0
    """The passes over the training corpus so far, in all phases together."""
    calibration: Calibration = field(default_factory=dict)
    allows_low_precision: bool = True
    """Whether ``precision="auto"`` may pick int8. Formats 1 and 2 keep float32."""

    def __post_init__(self) -> None:
        self._set_schema(self.blueprint.schema)
        self.network = self.blueprint.kind(self.blueprint).to(self.device)
        self.tokeniser = replace(self.tokeniser, words=self.blueprint.lexicon.words)
        keep_freed_memory()

    @staticmethod
    def of(arrays: ArrayModel) -> "Model":
        """The same model in torch, on the CPU."""
        shapes = NETWORKS[EXPORTABLE].kind, arrays.sizes, arrays.schema, arrays.lexicon
        blueprint = Blueprint(EXPORTABLE, *shapes, None, arrays.foresight, arrays.reads_locks)
        # Building a network draws random numbers, which would shift the caller's seeded ones.
        with torch.random.fork_rng([]):
            model = Model(blueprint, arrays.game, torch.device("cpu"), arrays.tokeniser)
        model.characters, model.calibration = arrays.characters, arrays.calibration
        model.network.load_state_dict({k: torch.from_numpy(x) for k, x in arrays.weights.items()})
        return model

    @property
    def is_on_cpu(self) -> bool:
        return self.device.type == "cpu"

    @property
    def is_exportable(self) -> bool:
        return self.blueprint.name == EXPORTABLE and not self.blueprint.encoder and self.is_on_cpu

    def as_arrays(self) -> ArrayModel:
        """For a model that ``is_exportable``. Most arrays share the memory of its weights."""
        own = self.blueprint
        weights = {name: to_numpy(x) for name, x in self.network.state_dict().items()}
        network = own.sizes, self.schema, own.lexicon, own.foresight, own.reads_locks
        return ArrayModel(
            *network, self.game, self.tokeniser, self.characters, self.calibration, weights
        )

    def with_schema(self, schema: Schema) -> "Model":
        """A copy that shares the network, and plays only the layers of ``schema``."""
        model = copy.copy(self)
        model._set_schema(schema)
        return model

    def _set_schema(self, schema: Schema) -> None:
        self.schema, kind, game = schema, self.blueprint.kind, self.game
        self._spaces = {
            mode: ACTION_SPACES[mode](schema, limit, kind.erases, game.sequential, self.device)
            for mode, limit in {game.actions: None, **game.step_limits}.items()
        }

    @property
    def lexicon(self) -> Lexicon:
        return self.blueprint.lexicon

    @property
    def policy(self) -> PolicyNetwork:
        """The network, typed as a policy. The caller must know that it is no joint parser."""
        return cast(PolicyNetwork, self.network)

    def space(self, action_mode: ActionMode | None = None) -> ActionSpace[Any]:
        """The action space of ``action_mode``, or else of the default one for parsing."""
        if action_mode is None or action_mode in self.network.action_modes:
            return self._spaces[action_mode or self.game.actions]
        action_modes = " or ".join(map(repr, self.network.action_modes))
        offer = f"takes {action_modes}" if action_modes else "is a joint parser, and plays no game"
        raise InputError(f"actions cannot be {action_mode!r}: this model {offer}")

    def take_weights(self, old: Mapping[str, Tensor]) -> None:
        """Copy the weights of a model that may have had fewer words, labels and modules."""
        for name, weight in self.network.state_dict().items():
            is_new = name not in old and name.startswith(("foresight.", "locks."))
            is_setting = name.startswith("foresight.") and ".cost" not in name
            if not (is_new or is_setting):
                if name in _LEXICAL:
                    weight[:] = old[name][0]
                # What is new is numbered last, so the old weights are the new ones' first rows.
                weight[tuple(map(slice, old[name].shape))] = old[name]

    def own_encoder(self) -> None:
        """From now on, store the encoder's weights and tokenizer, and not its name on the Hub."""
        if encoder := self.network.base.pretrained:
            encoder.spec = encoder.spec.without_hub()
            self.blueprint = replace(self.blueprint, encoder=encoder.spec)

    def features(self, forms: Sequence[str]) -> Tensor:
        """[1 + forms, F]: the network's input for padding and for each form, by word number."""
        features = torch.from_numpy(self.blueprint.lexicon.features(forms))
        if encoder := self.blueprint.encoder:
            features = torch.cat([features, encoder.pieces(forms)], 1)
        return features.to(self.device)
