"""Before and after: what a run that fine-tunes or adapts has done to its starting model."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from operator import ne
from statistics import fmean
from typing import Any

from parsegym.agents.model import Model
from parsegym.agents.task import Task
from parsegym.data.corpus import Corpus
from parsegym.data.sentence import Sentence
from parsegym.rewards.table import RewardSettings
from parsegym.scoring.evaluation import Evaluation, evaluate
from parsegym.training.general_text import general_text

# Past this share of unknown words, the general text is not in the model's language.
_MOST_UNKNOWN = 0.4


def before_and_after(
    start: Model,
    kept: Model,
    own: Sequence[Sentence],
    rewards: RewardSettings,
    rules: Sequence[str],
) -> dict[str, Any]:
    """Both models' scores on ``own``, the run's sentences, and how many words they differ on.

    ``changed`` has that as a percentage, of ``own`` and of general text that was not rehearsed.
    """
    models, text = (start, kept), general_text(start)

    def parsed(sentences: Sequence[Sentence], rewards: RewardSettings) -> Iterator[Evaluation]:
        for model in models:
            corpus = Corpus(sentences, model.schema, model.device)
            yield evaluate(model, Task(corpus, rewards, rules))[0]

    before, after = parsed(own, rewards)
    changed = {"own": _changed(before, after)}
    if text.unknown <= _MOST_UNKNOWN:
        changed["general"] = _changed(*parsed(text.held_out, RewardSettings()))
    return {"before": before.scores, "after": after.scores, "changed": changed}


def _changed(before: Evaluation, after: Evaluation) -> float:
    """The percentage of words with another tag, arc or semantic parent."""
    words = (chain.from_iterable(map(_annotations, x.sentences)) for x in (before, after))
    return 100 * fmean(map(ne, *words))


def _annotations(parse: Sentence) -> Iterator[tuple[object, ...]]:
    parents: list[set[tuple[int, str]]] = [set() for _ in parse.words]
    for head, word, label in parse.edges or ():
        parents[word - 1].add((head, label))
    columns = parse.upos or parse.xpos, parse.heads, parse.deprels
    return zip(parents, *(column or repeat(None) for column in columns), strict=False)
