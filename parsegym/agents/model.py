"""A network together with all that it needs to read sentences and play."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from parsegym.agents.fast import FastNetwork
from parsegym.agents.paper import PaperNetwork
from parsegym.agents.sizes import Sizes
from parsegym.data.corpus import Corpus
from parsegym.data.lexicon import Lexicon
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.envs.game import STEP_LIMIT, Game
from parsegym.errors import InputError

_NETWORKS = {"fast": FastNetwork, "paper": PaperNetwork}


@dataclass(frozen=True)
class Rules:
    """The variant of the game that a model plays."""

    step_limit: int = STEP_LIMIT
    sequential: bool = False


class Model:
    def __init__(
        self,
        schema: Schema,
        lexicon: Lexicon,
        sizes: Sizes,
        rules: Rules,
        device: torch.device,
        epochs: float = 0.0,
    ) -> None:
        self.schema, self.lexicon, self.sizes, self.rules = schema, lexicon, sizes, rules
        self.device = device
        self.epochs = epochs
        """How often it has been through its training corpus, over all phases."""
        self.game = Game(schema, rules.step_limit, sequential=rules.sequential, device=device)
        self.network = _NETWORKS[sizes.preset](schema, lexicon, sizes).to(device)

    def carried_to(self, sentences: Sequence[Sentence], rules: Rules) -> "Model":
        """A model with these weights, to be trained further on ``sentences`` under ``rules``."""
        schema = self.schema.carried_to(sentences)
        model = Model(schema, self.lexicon, self.sizes, rules, self.device, self.epochs)
        model.network.load_state_dict(self.network.state_dict())
        return model

    def features(self, corpus: Corpus) -> Tensor:
        """[1 + forms, F]: indexed by a batch's words, it gives what the network reads."""
        return self.lexicon.features(corpus.forms).to(self.device)


def find_device(name: str) -> torch.device:
    """The device of that name, checked. ``auto`` is a CUDA GPU if there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"cannot use the device {name!r}: {str(error).splitlines()[0]}") from error
