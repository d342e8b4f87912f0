"""A network together with all that it needs to read sentences and play."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import torch
from torch import Tensor

from parsegym.agents.networks.base import Blueprint
from parsegym.agents.networks.policy import PolicyNetwork
from parsegym.envs.action_spaces import ACTION_SPACES
from parsegym.envs.game import ActionSpace, Pace
from parsegym.errors import InputError
from parsegym.text import Tokeniser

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

    def __post_init__(self) -> None:
        self.schema, kind, game = self.blueprint.schema, self.blueprint.kind, self.game
        self._spaces = {
            pace: ACTION_SPACES[pace](self.schema, limit, kind.erases, game.sequential, self.device)
            for pace, limit in {game.actions: None, **game.step_limits}.items()
        }
        self.network = kind(self.blueprint).to(self.device)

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
            is_shown = name.startswith(("foresight.", "haste."))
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


def find_device(name: str) -> torch.device:
    """The device of that name, checked. ``auto`` is a CUDA GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if str(name).startswith("mps") and os.environ.get("PYTORCH_ENABLE_MPS_FALLBACK") != "1":
        hint = "use cpu, or set PYTORCH_ENABLE_MPS_FALLBACK=1, which is untried"
        raise InputError(
            f"cannot use the device 'mps', which lacks operations that we need: {hint}"
        )
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        raise InputError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error
