"""A network together with all that it needs to read sentences and play."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter

import torch
from torch import Tensor

from parsegym.agents.fast import FastNetwork
from parsegym.agents.joint import JointNetwork
from parsegym.agents.network import Blueprint, Network
from parsegym.agents.paper import PaperNetwork
from parsegym.agents.revising import RevisingNetwork
from parsegym.data.corpus import Corpus
from parsegym.data.sentence import Sentence
from parsegym.data.text import Tokeniser
from parsegym.envs.game import STEP_LIMIT, Game
from parsegym.errors import InputError

_POLICIES = {"fast": FastNetwork, "paper": PaperNetwork}
# Row 0 of these tables stands for all that the lexicon lacks.
_LEXICAL = ("base.words.weight", "base.spellings.weight")


@dataclass(frozen=True)
class Variant:
    """The variant of the game that a model plays."""

    step_limit: int = STEP_LIMIT
    sequential: bool = False


@dataclass
class Model:
    blueprint: Blueprint
    variant: Variant
    device: torch.device
    tokeniser: Tokeniser = field(default_factory=Tokeniser)
    characters: bool = False
    """Whether it parses characters, and finds the words itself."""
    epochs: float = 0.0
    """How often it has been through its training corpus, over all phases."""

    def __post_init__(self) -> None:
        self.schema, sizes = self.blueprint.schema, self.blueprint.sizes
        limit, sequential = self.variant.step_limit, self.variant.sequential
        self.game = Game(self.schema, limit, sizes.revises, sequential, device=self.device)
        policy = RevisingNetwork if sizes.revises else _POLICIES[sizes.preset]
        kind = JointNetwork if sizes.attention else policy
        self.network: Network | JointNetwork = kind(self.blueprint).to(self.device)

    @property
    def policy(self) -> Network:
        """The network of a model that plays the game."""
        assert isinstance(self.network, Network)
        return self.network

    def carried_to(
        self, sentences: Sequence[Sentence], variant: Variant, grow: bool, foresight: Sequence[str]
    ) -> "Model":
        """A model with these weights, to be trained further on ``sentences``.

        With ``grow``, it gains their new labels and words.
        """
        blueprint = replace(
            self.blueprint, schema=self.schema.carried_to(sentences, grow), foresight=foresight
        )
        if grow:
            tokens = chain.from_iterable(map(attrgetter("words"), sentences))
            blueprint = replace(blueprint, lexicon=blueprint.lexicon.extended(tokens))
        model = replace(self, blueprint=blueprint, variant=variant)
        weights = model.network.state_dict()
        for name, old in self.network.state_dict().items():
            if name not in weights:  # foresight of a rule that is no longer in use
                continue
            if name in _LEXICAL:
                weights[name][:] = old[0]
            # What is new is numbered last, so the old weights are the new ones' first rows.
            weights[name][tuple(map(slice, old.shape))] = old
        return model

    def features(self, corpus: Corpus) -> Tensor:
        """[1 + forms, F]: indexed by a batch's words, it gives what the network reads."""
        features, encoder = self.blueprint.lexicon.features(corpus.forms), self.blueprint.encoder
        if encoder:
            features = torch.cat([features, encoder.pieces(corpus.forms)], 1)
        return features.to(self.device)


def find_device(name: str) -> torch.device:
    """The device of that name, checked. ``auto`` is a CUDA GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error
