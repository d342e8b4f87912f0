"""The short text in many genres that stands for all that a starting model knows."""

from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from parsegym.agents.model import Model
from parsegym.data.characters import spelt_out
from parsegym.data.formats.reading import read_files
from parsegym.data.sentence import Sentence, spelt

_PATH = Path(__file__).with_name("general.txt")
_HELD_OUT = 5


class GeneralText(NamedTuple):
    rehearsed: list[Sentence]
    held_out: list[Sentence]
    """These show how much a run has changed."""
    unknown: float
    """The share of the words that the model does not know. The text is English."""


def general_text(model: Model) -> GeneralText:
    """The text, split into words as ``model`` does it."""
    read = read_files([_PATH], *model.tokeniser.reader("lines", model.characters), None)
    sentences = [Sentence((spelt_out if model.characters else spelt)(s).words) for s in read]
    known = {*model.blueprint.lexicon.words}
    unknown = fmean(word.lower() not in known for s in sentences for word in s.words)
    held_out = sentences[::_HELD_OUT]
    del sentences[::_HELD_OUT]
    return GeneralText(sentences, held_out, unknown)
