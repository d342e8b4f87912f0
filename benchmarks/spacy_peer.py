"""Train the pipeline of spaCy's en_core_web_sm anew on EWT, and score it on dev."""

import random
import time
from dataclasses import dataclass
from pathlib import Path

import spacy
import tyro
from annotation import ewt
from harness import table
from spacy.tokens import Doc
from spacy.training import Example

import parsegym

_COMPONENTS = ["tok2vec", "tagger", "parser"]
_KEYS = ("xpos_acc", "uas", "las")


@dataclass(frozen=True)
class Options:
    package: tyro.conf.Positional[Path]
    """The folder of en_core_web_sm. Its configuration is used, and none of its weights."""
    minutes: float = 10
    """Of processor time."""


def bare(nlp: spacy.Language, sentence: parsegym.Sentence) -> Doc:
    """Gold's words as one sentence, which the parser may not split."""
    starts = [True] + [False] * (len(sentence) - 1)
    return Doc(nlp.vocab, [*sentence.words], sent_starts=starts)


def example(nlp: spacy.Language, gold: parsegym.Sentence) -> Example:
    heads = [head - 1 if head else own for own, head in enumerate(gold.heads)]
    deps = [label if head else "ROOT" for head, label in gold.arcs()]
    wanted = Doc(nlp.vocab, [*gold.words], tags=[*gold.xpos], heads=heads, deps=deps)
    return Example(bare(nlp, gold), wanted)


def as_sentence(doc: Doc) -> parsegym.Sentence:
    return parsegym.Sentence(
        tuple(token.text for token in doc),
        xpos=tuple(token.tag_ for token in doc),
        heads=tuple(0 if token.head == token else token.head.i + 1 for token in doc),
        deprels=tuple(token.dep_.lower() for token in doc),
    )


def main(options: Options) -> None:
    spacy.util.fix_random_seed(1)
    config = spacy.util.load_config(options.package / "config.cfg").interpolate()
    nlp = spacy.blank("en")
    for name in _COMPONENTS:
        settings = dict(config["components"][name])
        nlp.add_pipe(settings.pop("factory"), name, config=settings)
    examples = [example(nlp, sentence) for sentence in ewt("train")]
    nlp.initialize(lambda: examples)
    training = config["training"]
    made = spacy.registry.resolve({name: training[name] for name in ("optimizer", "batcher")})
    optimizer = made["optimizer"]
    ends, words = time.process_time() + 60 * options.minutes, 0
    while time.process_time() < ends:
        random.shuffle(examples)
        for batch in made["batcher"](examples):
            nlp.update(batch, drop=training["dropout"], sgd=optimizer)
            words += sum(map(len, batch))
            if time.process_time() >= ends:
                break
    dev, rows = ewt("dev"), []
    for name, weights in (("last", None), ("averaged", optimizer.averages)):
        with nlp.use_params(weights):
            parses = [*map(as_sentence, nlp.pipe(bare(nlp, sentence) for sentence in dev))]
        scores = parsegym.score(dev, parses)
        rows.append([name, *(f"{scores[key]:.2f}" for key in _KEYS)])
    print(f"{words / sum(map(len, examples)):.1f} epochs")
    print(table(["weights", *_KEYS], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
