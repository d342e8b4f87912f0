"""How many everyday sentences get their main verb as the root, tagged as a verb, with its lemma.

The sentences in everyday.tsv are model-written and model-labelled. No model may train on them.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import tyro
from harness import table

import parsegym


@dataclass(frozen=True)
class Options:
    models: tyro.conf.Positional[tuple[str, ...]]
    """Names or folders of English models."""
    spacy: Path | None = None
    """The folder of en_core_web_sm."""
    misses: bool = False
    """Also list the sentences that each model gets wrong."""


class Case(NamedTuple):
    kind: str
    sentence: str
    verb: str
    """As it is written in the sentence, where it occurs once."""
    lemma: str


class Root(NamedTuple):
    word: str
    tag: str
    """UPOS, or a Penn tag if the model has no UPOS."""
    lemma: str


def read_cases() -> list[Case]:
    rows = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    return [Case(*row.split("\t")) for row in rows[1:]]


def parsegym_roots(model: str, texts: list[str]) -> list[list[Root]]:
    """The roots of each text: one for each sentence that the model splits it into."""
    roots: list[list[Root]] = [[] for _ in texts]
    for sentence in parsegym.load(model, "cpu").documents(texts):
        i, tags = sentence.heads.index(0), sentence.upos or sentence.xpos
        roots[sentence.document].append(Root(sentence.words[i], tags[i], sentence.lemmas[i]))
    return roots


def spacy_roots(package: Path, texts: list[str]) -> list[list[Root]]:
    import spacy

    docs = spacy.load(package, exclude=["ner"]).pipe(texts)
    return [[Root(s.root.text, s.root.pos_, s.root.lemma_) for s in doc.sents] for doc in docs]


def fault(case: Case, roots: list[Root]) -> str | None:
    """The first of ``root``, ``tag`` and ``lemma`` that is wrong. A second root is wrong too."""
    if [root.word for root in roots] != [case.verb]:
        return "root"
    if not re.fullmatch("VERB|VB[DGNPZ]?", roots[0].tag):
        return "tag"
    return "lemma" if roots[0].lemma != case.lemma else None


def main(options: Options) -> None:
    cases = read_cases()
    texts = [case.sentence for case in cases]
    roots = {model: parsegym_roots(model, texts) for model in options.models}
    if options.spacy:
        roots["spaCy"] = spacy_roots(options.spacy, texts)
    faults = {model: [*map(fault, cases, found)] for model, found in roots.items()}

    rows = []
    for kind in [*dict.fromkeys(case.kind for case in cases), "all"]:
        chosen = [i for i, case in enumerate(cases) if kind in (case.kind, "all")]
        right = [sum(own[i] is None for i in chosen) for own in faults.values()]
        rows.append([kind, *map(str, [len(chosen), *right])])
    print(table(["right", "of", *faults], rows))

    if options.misses:
        misses = [
            [model, case.sentence, wrong, "; ".join(map(" ".join, found))]
            for model in roots
            for case, found, wrong in zip(cases, roots[model], faults[model], strict=True)
            if wrong
        ]
        print(table(["model", "sentence", "wrong", "root, tag and lemma found"], misses))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
