"""What an environment is played on: a task's split or a corpus, and the vocabulary for it."""

import warnings
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from parsegym.data.corpora import CorpusName, Split, load_corpus
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.files import checked_path
from parsegym.data.given import as_sentences
from parsegym.data.layers import LAYERS, MODEL_LAYERS, Layer
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence, TagColumn
from parsegym.envs.options import Options, Tier
from parsegym.envs.vocabulary import Vocabulary, collect_vocabulary, schema_of
from parsegym.errors import InputError
from parsegym.rewards.constraint_learning import with_constraints
from parsegym.rewards.rules import RuleSet
from parsegym.rules.learned import LEARNED

SHORT = 15
"""The most words of a sentence in the short tier."""


class _Task(NamedTuple):
    name: CorpusName
    tier: Tier
    data_dir: Path | None

    @staticmethod
    def of(options: Options) -> "_Task | None":
        if options.task is None:
            return None
        folder = options.data_dir
        copy = None if folder is None else Path(checked_path(folder)).expanduser().absolute()
        return _Task(options.task, options.tier or "full", copy)


def read_sentences(options: Options) -> tuple[Sentence, ...]:
    """All that the environment is scored on, of any length."""
    if task := _Task.of(options):
        split = options.split or "train"
        return _unseen(task, split) if options.unseen_only else _split(task, split)
    if options.corpus is None:
        return tuple(sample_corpus("train"))
    if not (sentences := as_sentences(options.corpus, "corpus")):
        raise InputError("the corpus has no sentences")
    return tuple(sentences)


def split_by_length(
    sentences: Sequence[Sentence], limit: int
) -> tuple[tuple[Sentence, ...], tuple[Sentence, ...]]:
    """Those that fit in ``limit`` words, and the others."""
    kept = tuple(sentence for sentence in sentences if len(sentence) <= limit)
    if not kept:
        shortest = min(map(len, sentences))
        raise InputError(f"no sentence fits in max_length={limit}: the shortest has {shortest}")
    if left_out := tuple(sentence for sentence in sentences if len(sentence) > limit):
        warnings.warn(
            f"left out {len(left_out)} of {len(sentences)} sentences for being longer "
            f"than max_length={limit}; the longest has {max(map(len, left_out))} words",
            stacklevel=2,
        )
    return kept, left_out


def choose_vocabulary(options: Options, sentences: Sequence[Sentence]) -> Vocabulary:
    """The one that was passed, or the task's, or else that of ``sentences``."""
    if options.vocabulary is None:
        wanted = options.tags, frozenset(options.layers), _names_learned_rule(options)
        task = _Task.of(options)
        return _task_vocabulary(task, *wanted) if task else _collect(sentences, *wanted)
    schema = schema_of(options.vocabulary)
    if options.tags not in (None, schema.tag_column):
        raise InputError(f"tags={options.tags!r}, but the vocabulary's are {schema.tag_column!r}")
    if not any(schema.layers[LAYERS.index(layer)] for layer in options.layers):
        raise InputError(f"the vocabulary has none of these layers: {', '.join(options.layers)}")
    return options.vocabulary


def _names_learned_rule(options: Options) -> bool:
    """Constraints take a pass over the corpus, so they are learned only for a rule that asks."""
    return bool({*LEARNED} & {*RuleSet(options.rules, MODEL_LAYERS).names})


# Reading a training split takes seconds, and a trainer may make many environments of one task.
@lru_cache(maxsize=3)
def _split(task: _Task, split: Split) -> tuple[Sentence, ...]:
    sentences = load_corpus(task.name, [split], task.data_dir)[split]
    kept = tuple(s for s in sentences if task.tier == "full" or len(s) <= SHORT)
    if not kept:
        raise InputError(f"{split} has no sentence of at most {SHORT} words", task.data_dir)
    return kept


def _unseen(task: _Task, split: Split) -> tuple[Sentence, ...]:
    """The sentences of ``split`` whose words are not those of any training sentence."""
    seen = {sentence.words for sentence in _split(task, "train")}
    if not (kept := tuple(s for s in _split(task, split) if s.words not in seen)):
        raise InputError(f"every sentence of {split} is also in train", task.data_dir)
    return kept


@lru_cache(maxsize=8)
def _task_vocabulary(
    task: _Task, tags: TagColumn | None, layers: frozenset[Layer], constrained: bool
) -> Vocabulary:
    return _collect(_split(task, "train"), tags, layers, constrained)


def _collect(
    sentences: Sequence[Sentence],
    tags: TagColumn | None,
    layers: frozenset[Layer],
    constrained: bool,
) -> Vocabulary:
    names = [layer for layer in LAYERS if layer in layers]
    schema = Schema.of(sentences, tags, [*names, "bracket"])
    if not any(schema.layers):
        raise InputError(f"the corpus has no annotation of these layers: {', '.join(names)}")
    return collect_vocabulary(
        sentences, with_constraints(schema, sentences) if constrained else schema
    )
