"""The game and its potential in plain Python on strings, as a reference for the tensors."""

from collections import Counter

from parsegym import Edge, Sentence

LAYER_OF = {"TAG": "tag", "SYN": "syn", "SEM": "sem", "TOP_PRED": "sem", "ERASE": "sem"}


def annotations(sentence):
    """A value for each (layer, word, semantic parent or None): one key, one annotation."""
    found = {("tag", k, None): tag for k, tag in enumerate(sentence.upos or (), 1)}
    arcs = zip(sentence.heads or (), sentence.deprels or (), strict=True)
    found |= {("syn", k, None): arc for k, arc in enumerate(arcs, 1)}
    return found | {("sem", k, j): label for j, k, label in sentence.edges or ()}


def units(corpus, weights):
    counts = Counter(layer for sentence in corpus for layer, _, _ in annotations(sentence))
    layers = zip(("tag", "syn", "sem"), weights, strict=True)
    return {layer: weight * len(corpus) / counts[layer] for layer, weight in layers}


class NaiveGame:
    def __init__(self, gold, step_limit, erase, sequential):
        self.gold, self.step_limit, self.erase, self.sequential = (
            gold,
            step_limit,
            erase,
            sequential,
        )
        self.built, self.steps, self.terminated, self.truncated = {}, 0, False, False

    def is_legal(self, k, kind, j):
        if kind == "NOTHING" or k > len(self.gold) or (kind == "ERASE" and not self.erase):
            return False
        if self.sequential and LAYER_OF[kind] != ("tag", "syn", "sem")[min(self.steps, 2)]:
            return False
        if kind in ("TAG", "TOP_PRED"):
            return True
        return j != k and j <= len(self.gold) and (j > 0 or kind != "SEM")

    def step(self, actions):
        """``actions`` holds an operation's name and a target for each word."""
        if self.terminated or self.truncated:
            return
        acted = False
        for k, (operation, j) in enumerate(actions, 1):
            kind, _, label = operation.partition("-")
            if not self.is_legal(k, kind, j):
                continue
            acted = True
            if kind == "TAG":
                self.built["tag", k, None] = label
            elif kind == "SYN":
                self.built["syn", k, None] = (j, label)
            elif kind == "SEM":
                self.built["sem", k, j] = label
            elif kind == "TOP_PRED":
                self.built["sem", k, 0] = "root"
            else:
                self.built.pop(("sem", k, j), None)
        self.steps += 1
        self.terminated = not acted
        self.truncated = acted and self.steps == self.step_limit

    def potential(self, word, units):
        right = annotations(self.gold)
        columns = {"tag": self.gold.upos, "syn": self.gold.heads, "sem": self.gold.edges}
        return sum(
            units[key[0]] * (1 if right.get(key) == value else -1)
            for key, value in self.built.items()
            if key[1] == word and columns[key[0]] is not None
        )

    def sentence(self):
        words = range(1, len(self.gold) + 1)
        arcs = [self.built.get(("syn", k, None), (-1, "_")) for k in words]
        pairs = sorted(key for key in self.built if key[0] == "sem")
        return Sentence(
            words=self.gold.words,
            upos=tuple(self.built.get(("tag", k, None), "_") for k in words),
            heads=tuple(head for head, _ in arcs),
            deprels=tuple(label for _, label in arcs),
            edges=tuple(Edge(j, k, self.built["sem", k, j]) for _, k, j in pairs),
        )
