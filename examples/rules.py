"""A consistency rule of your own.

    python train.py --phase rl --consistency 1 --rules tree examples.rules:one_subject

A rule takes a ``parsegym.Sentence`` and returns True if it is consistent. The parse may be
unfinished: a missing head is -1, and a missing tag or label is "_".
"""

import parsegym


def one_subject(sentence: parsegym.Sentence) -> bool:
    """No word has two subjects."""
    arcs = zip(sentence.heads or (), sentence.deprels or (), strict=True)
    governors = [head for head, label in arcs if label.startswith("nsubj")]
    return len(governors) == len(set(governors))
