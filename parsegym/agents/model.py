"""A model: a network, with the vocabulary, tokeniser and game that it was trained with."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import torch
from torch import Tensor

from parsegym.agents.networks.base import Blueprint, Network
from parsegym.agents.networks.policy import PolicyNetwork
from parsegym.data.schema import Schema
from parsegym.devices import keep_freed_memory
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.envs.game import ActionMode, ActionSpace
from parsegym.errors import InputError
from parsegym.text import Tokeniser

Calibration = Mapping[str, Sequence[float]]
"""For each layer, the regression behind its confidence scores: two weights and a bias."""
Spaces = Mapping[ActionMode, type[ActionSpace[Any]]]
# Row 0 of these embedding tables is for unknown words and spellings.
_LEXICAL = ("base.words.weight", "base.spellings.weight")


@dataclass(frozen=True)
class Game:
    """The variant of the game that a model plays."""

    actions: ActionMode
    """The action mode that the model parses in by default."""
    step_limits: Mapping[ActionMode, int]
    """The step limit of each action mode that the model can play in."""
    sequential: bool = False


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
    """Whether ``precision="auto"`` may pick int8 or bfloat16. Formats 1 and 2 keep float32."""

    def __post_init__(self) -> None:
        self._set_schema(self.blueprint.schema, ACTION_SPACES)
        self.network = self.blueprint.kind(self.blueprint).to(self.device)
        self.tokeniser = replace(self.tokeniser, words=self.blueprint.lexicon.words)
        keep_freed_memory()

    def with_network(self, network: Network, schema: Schema, spaces: Spaces) -> "Model":
        """A copy for parsing, with another network, other layers and other action spaces."""
        model = copy.copy(self)
        model.network = network
        model._set_schema(schema, spaces)
        return model

    def _set_schema(self, schema: Schema, spaces: Spaces) -> None:
        self.schema, kind, game = schema, self.blueprint.kind, self.game
        self._spaces = {
            mode: spaces[mode](self.schema, limit, kind.erases, game.sequential, self.device)
            for mode, limit in {game.actions: None, **game.step_limits}.items()
        }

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
        features, encoder = self.blueprint.lexicon.features(forms), self.blueprint.encoder
        if encoder:
            features = torch.cat([features, encoder.pieces(forms)], 1)
        return features.to(self.device)
