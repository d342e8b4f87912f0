"""Vectors for a student's words, from the table of word pieces in its teacher's encoder.

A student meets most words only a few times, whereas the encoder has read billions.
"""

from collections import Counter
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import functional

from parsegym.agents.model import Model
from parsegym.agents.modules.encoder_spec import NO_PIECE
from parsegym.agents.modules.pretrained import PretrainedEncoder


@torch.no_grad()
def start_words_from(encoder: PretrainedEncoder, student: Model, tokens: Iterable[str]) -> None:
    """Set the word embeddings of a new ``student``, whose corpus has these ``tokens``."""
    # The lexicon is in lower case, but an encoder knows "Paris" better than "paris".
    usual = {form.lower(): form for form, _ in reversed(Counter(tokens).most_common())}
    forms = [usual.get(word, word) for word in student.blueprint.lexicon.words]
    table = student.network.base.words.weight[1:]
    if len(forms) > table.shape[1]:
        components = principal_components(_mean_of_pieces(encoder, forms), table.shape[1])
        table[:, : components.shape[1]] = components


def principal_components(vectors: Tensor, count: int) -> Tensor:
    """From [W, D], the first ``count`` components [W, count], with a mean square of 1.

    The strongest components are toned down, or they would drown the others.
    """
    vectors = functional.normalize(vectors - vectors.mean(0))
    variances, directions = torch.linalg.eigh(vectors.T @ vectors)
    components = vectors @ directions[:, -count:] / variances[-count:].clamp(min=1e-6) ** 0.25
    return components / components.square().mean().sqrt()


def _mean_of_pieces(encoder: PretrainedEncoder, forms: list[str]) -> Tensor:
    """[forms, D]"""
    pieces = encoder.spec.pieces(forms)[1:]
    present = pieces != NO_PIECE
    counts = present.sum(1)
    table = encoder.transformer.get_input_embeddings().weight  # type: ignore[operator]
    return functional.embedding_bag(pieces[present], table.float(), counts.cumsum(0) - counts)
