"""A network together with all that it needs to read sentences and play."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import torch
from torch import Tensor

from parsegym.agents.confidence import Calibration
from parsegym.agents.networks.base import Blueprint, Network
from parsegym.agents.networks.policy import PolicyNetwork
from parsegym.data.schema import Schema
from parsegym.devices import keep_freed_memory
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.envs.game import ActionSpace, Pace
from parsegym.errors import InputError
from parsegym.text import Tokeniser

Spaces = Mapping[Pace, type[ActionSpace[Any]]]
# Row 0 of these tables stands for all that the lexicon lacks.
_LEXICAL = ("base.words.weight", "base.spellings.weight")


@dataclass(frozen=True)
class Game:
    """The variant of the game that a model plays."""

    actions: Pace
    """The pace that it parses at, unless it is told another."""
    step_limits: Mapping[Pace, int]
    """For each pace that it can play at."""
    sequential: bool = False


@dataclass
class Model:
    blueprint: Blueprint
    game: Game
    device: torch.device
    tokeniser: Tokeniser = field(default_factory=Tokeniser)
    characters: bool = False
    """Whether it parses characters, and finds the words itself."""
    epochs: float = 0.0
    """How often it has been through its training corpus, over all phases."""
    calibration: Calibration = field(default_factory=dict)
    is_lowerable: bool = True
    """Whether it may parse in lower precision unasked. Released formats parse as they did."""

    def __post_init__(self) -> None:
        self._set_schema(self.blueprint.schema, ACTION_SPACES)
        self.network = self.blueprint.kind(self.blueprint).to(self.device)
        self.tokeniser = replace(self.tokeniser, words=self.blueprint.lexicon.words)
        keep_freed_memory()

    def with_network(self, network: Network, schema: Schema, spaces: Spaces) -> "Model":
        """A copy for parsing, in which ``network`` builds ``schema``'s layers, in ``spaces``."""
        model = copy.copy(self)
        model.network = network
        model._set_schema(schema, spaces)
        return model

    def _set_schema(self, schema: Schema, spaces: Spaces) -> None:
        self.schema, kind, game = schema, self.blueprint.kind, self.game
        self._spaces = {
            pace: spaces[pace](self.schema, limit, kind.erases, game.sequential, self.device)
            for pace, limit in {game.actions: None, **game.step_limits}.items()
        }

    @property
    def policy(self) -> PolicyNetwork:
        """The network, for code that has seen that it has ``paces``."""
        return cast(PolicyNetwork, self.network)

    def space(self, pace: Pace | None = None) -> ActionSpace[Any]:
        """The action space of that pace, or else of the one that it parses at."""
        if pace is None or pace in self.network.paces:
            return self._spaces[pace or self.game.actions]
        paces = " or ".join(map(repr, self.network.paces))
        offer = f"takes {paces}" if paces else "is a joint parser, and plays no game"
        raise InputError(f"actions cannot be {pace!r}: this model {offer}")

    def take_weights(self, old: Mapping[str, Tensor]) -> None:
        """Those of a model that may have had fewer words and labels, and other foresight."""
        for name, weight in self.network.state_dict().items():
            is_shown = name.startswith("foresight.")
            if not is_shown or (name in old and ".cost" in name):
                if name in _LEXICAL:
                    weight[:] = old[name][0]
                # What is new is numbered last, so the old weights are the new ones' first rows.
                weight[tuple(map(slice, old[name].shape))] = old[name]

    def features(self, forms: Sequence[str]) -> Tensor:
        """[1 + forms, F]: indexed by a batch's words, it gives what the network reads."""
        features, encoder = self.blueprint.lexicon.features(forms), self.blueprint.encoder
        if encoder:
            features = torch.cat([features, encoder.pieces(forms)], 1)
        return features.to(self.device)
