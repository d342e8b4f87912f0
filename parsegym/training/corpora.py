"""The sentences of a run: those that it learns from, adapts to, and is scored on."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, NamedTuple

import torch

from parsegym.data import redwoods as converter
from parsegym.data.characters import spelt_out, to_characters
from parsegym.data.collector import without_collection
from parsegym.data.corpora import CorpusName, Split, load_corpus, redwoods, sample
from parsegym.data.corpus import Corpus
from parsegym.data.formats import read_corpus
from parsegym.data.formats.reading import read_files
from parsegym.data.restyling import restyled
from parsegym.data.schema import Schema
from parsegym.data.sentence import NO_HEAD, Sentence, filled_cells, layers_in, spelt
from parsegym.errors import InputError
from parsegym.storage.stored_config import is_withheld
from parsegym.text import TextFormat, Tokeniser
from parsegym.training.graph_schemes import without_other_graphs
from parsegym.training.hardware import Hardware
from parsegym.training.mixing import repeats, taught
from parsegym.training.options import absolute, absolute_if_local, between, flag, option
from parsegym.training.teacher import Teacher, Text

_log = logging.getLogger(__name__)
FILES = ("train", "dev", "adapt", "lemmas", "text")
_HELD_OUT, _WATCHED = 10, 200
_LITTLE_DATA = 100_000
_GOLD_SHARE_BESIDE_TEXT = 0.2


@dataclass(frozen=True)
class CorpusOptions:
    topic: ClassVar[str] = "the corpus (a starting model hands on its --data, --train and --dev)"

    data: CorpusName = option(
        "sample",
        "Train on this named corpus, which is downloaded on first use. sample is a built-in toy. "
        "redwoods is English newspaper text with trees, DM graphs and brackets, and redwoods-all "
        "adds other genres. dm is SemEval 2015's graphs, and ewt is Universal Dependencies. "
        "english is what en-large learns from: UD, brackets and DM graphs, each from the "
        "treebanks that have it. It is never downloaded, and needs --data-dir.",
    )
    data_dir: str | None = option(
        None,
        "Read --data from this local copy, and download nothing.",
        metavar="PATH",
        clean=absolute,
    )
    train: tuple[str, ...] = option(
        (),
        "Train on your own files instead: CoNLL-U, SDP, Penn brackets and others.",
        metavar="FILE",
        clean=absolute,
    )
    dev: tuple[str, ...] = option(
        (),
        "Score the model on these files. Without them, on the dev set of --data, or on every "
        "tenth sentence of --train, which is then not trained on.",
        metavar="FILE",
        clean=absolute,
    )
    hold_out: bool = option(
        True,
        "Without --dev, score the model on sentences that it does not learn from. If this is off, "
        f"it is scored on the --adapt files, or on --train if that has under {_LITTLE_DATA:,} "
        "annotated words. Unless you set it, it is off if a starting model gets such files.",
    )
    adapt: tuple[str, ...] = option(
        (),
        "In RL, adapt the model to the text in these files, which need no annotation. The model "
        "learns from your --reward, or else from the rules, and stays close to its start.",
        metavar="FILE",
        clean=absolute,
    )
    teacher: str | None = option(
        None,
        "Learn from this model's parses too: of --text, and of the layers that a training sentence "
        "lacks. That makes a fast model of an accurate one. The parses are made once, and kept.",
        metavar="MODEL",
        clean=absolute_if_local,
    )
    text: tuple[str, ...] = option(
        (),
        "Raw text for --teacher to parse. The gold beside it is --data or --train, or else that of "
        "the teacher's own run. With no gold, some of the teacher's parses are the dev set.",
        metavar="FILE",
        clean=absolute,
    )
    gold_share: float | None = option(
        None,
        "Repeat the sentences that have gold for a layer until they have about this share of the "
        f"training set's number of words. Without it, {_GOLD_SHARE_BESIDE_TEXT} with --text, "
        "where all gold counts at least twice, and otherwise 0.",
        between(0, 1),
    )
    restyled_share: float = option(
        0.0,
        "The share of training sentences to put in capitals, lower case or title case, give other "
        "quotes, or take the final stop from, so that the model can parse headlines and chat.",
        between(0, 1),
    )
    lemmas: tuple[str, ...] = option(
        (),
        "Also learn lemmas from these word lists. Each line has a form, a part of speech and a "
        "lemma, with tabs between them. The model keeps what it learned, and not the lists.",
        metavar="FILE",
        clean=absolute,
    )
    input_format: TextFormat = option(
        "auto",
        "How to read the files of --adapt and --text. corpus is CoNLL-U and the like, text is "
        "running text, lines has one sentence a line, and tokens also has spaces between all "
        "words. auto tells corpus from text.",
    )
    encoding: Mapping[str, str] | None = option(
        None, "The encoding of the corpus files that you name with it, if not UTF-8: cp1252, say."
    )
    """By the option that names the files."""

    def files(self, name: str) -> tuple[tuple[str, ...], str | None]:
        """The paths that one of ``FILES`` names, and their encoding."""
        if is_withheld(paths := getattr(self, name)):
            raise InputError(f"the model does not say where its files are: pass {flag(name)}")
        return paths, (self.encoding or {}).get(name)


class Corpora(NamedTuple):
    train: list[Sentence]
    """With gold. A run that adapts rehearses these, and may have none."""
    dev: list[Sentence]
    """Empty if the run is scored on its ``own`` sentences."""
    adapt: list[Sentence]
    by_word: list[Sentence] | None = None
    """``train`` as it was read, if that has been split into characters."""
    mixed: Sequence[Sentence] = ()
    """What is learned in place of ``train``: it and any text, completed by a teacher, restyled."""
    repeats: Sequence[Sentence] = ()
    """The gold of ``mixed`` that an epoch passes over again."""
    tokeniser: Tokeniser | None = None
    """The teacher's, if there is one."""

    def by_character(self) -> "Corpora":
        def split(sentence: Sentence) -> Sentence:
            return to_characters(sentence) if layers_in([sentence]) else spelt_out(sentence)

        train, adapt = [*map(to_characters, self.train)], [*map(split, self.adapt)]
        dev = [*map(split if adapt else to_characters, self.dev)]
        mixed, again = ([*map(to_characters, own)] for own in (self.mixed, self.repeats))
        return Corpora(train, dev, adapt, self.train, mixed, again, self.tokeniser)

    def distinct(self) -> Sequence[Sentence]:
        """What is learned. Of ``adapt``, only the words, so that none is imitated."""
        bare = [Sentence(spelt(s).words, id=s.id, origin=s.origin) for s in self.adapt]
        return bare or self.mixed or self.train

    def played(self) -> list[Sentence]:
        """What an epoch passes over."""
        return [*self.distinct(), *self.repeats]

    def own(self) -> list[Sentence]:
        """What shows whether the run has learned: its gold, or an even sample of ``adapt``."""
        step = max(math.ceil(len(self.adapt) / _WATCHED), 1)
        return [*map(spelt, self.adapt[::step])] or self.train

    def encoded(
        self, schema: Schema, device: torch.device, rehearses: bool, conversion: int
    ) -> "Encoded":
        encode = partial(Corpus, schema=schema, device=device)
        sources = encode(self.adapt) if self.adapt else None
        rehearsed = encode(self.train) if self.adapt and self.train and rehearses else None
        train, is_taught = encode(self.played()), self.tokeniser is not None
        own = self.own()
        dev = encode(self.dev or own)
        return Encoded(train, dev, sources, rehearsed, conversion, own, bool(self.dev), is_taught)


class Encoded(NamedTuple):
    """The corpora as tensors."""

    train: Corpus
    dev: Corpus
    sources: Corpus | None
    """While adapting, ``train`` with the annotation that only rewards may read."""
    rehearsed: Corpus | None
    conversion: int
    own: Sequence[Sentence] = ()
    is_held_out: bool = True
    """Whether ``dev`` has other sentences than ``own``."""
    is_taught: bool = False

    def fingerprint(self) -> str:
        if self.is_taught:
            # On another machine, a teacher may round a few of its choices the other way.
            return self.train.fingerprint(annotation=False) + self.dev.fingerprint(annotation=False)
        corpora = self.train, self.dev, self.sources, self.rehearsed
        return "".join(corpus.fingerprint() for corpus in corpora if corpus)


@without_collection()
def read_corpora(
    options: CorpusOptions,
    conversion: int,
    characters: bool,
    hardware: Hardware,
    start: Schema | None = None,
) -> Corpora:
    """For a run that learns from gold. ``conversion`` is the version of the named corpus.

    ``start`` is the schema of the model that the run starts from.
    """
    teacher = Teacher(options.teacher, hardware) if options.teacher else None
    gold, dev = list[Sentence](), read_corpus(*options.files("dev"))
    # The sample is a toy, and must not pass for the gold of a user's text.
    if options.train or options.data != "sample" or not options.text:
        gold, dev = _splits(options, dev, conversion)
    gold, dev = without_other_graphs(gold, start), without_other_graphs(dev, start)
    once = gold
    if teacher:
        paths, encoding = options.files("text")
        once, dev = taught(teacher, gold, dev, Text(paths, options.input_format, encoding))
        once, dev = without_other_graphs(once, start), without_other_graphs(dev, start)
    share = options.gold_share
    if share is None:
        share = _GOLD_SHARE_BESIDE_TEXT if options.text else 0.0
    again = repeats(once, gold, share, least=2 if share and options.text else 1)
    every = restyled([*once, *again], options.restyled_share)
    corpora = Corpora(gold or once, dev, [], None, every[: len(once)], every[len(once) :])
    corpora = corpora._replace(tokeniser=teacher.tokeniser if teacher else None)
    return corpora.by_character() if characters else corpora


def read_for_adapting(
    options: CorpusOptions,
    conversion: int,
    tokeniser: Tokeniser,
    characters: bool,
    rehearses: bool,
    named: set[str],
    start: Schema,
) -> Corpora:
    """The starting model's own files may be gone, which is no error unless they were ``named``."""
    read_text, input_format = tokeniser.reader(options.input_format, characters)
    paths, encoding = options.files("adapt")
    corpora = Corpora([], [], read_files(paths, read_text, input_format, encoding))
    try:
        paths, encoding = options.files("dev")
        corpora.dev.extend(map(spelt, read_files(paths, read_text, "auto", encoding)))
    except InputError as error:
        if "dev" in named:
            raise
        _log.warning("The starting model's dev set is not at hand (%s).", error)
    try:
        if options.hold_out and not corpora.dev:
            corpora = Corpora(*_splits(options, [], conversion), corpora.adapt)
        elif rehearses:
            corpora.train.extend(_splits(options, corpora.dev or corpora.own(), conversion)[0])
    except InputError as error:
        if named & {"train", "data", "data_dir"}:
            raise
        _log.warning("No gold is rehearsed: the model's corpus is not at hand (%s).", error)
    parts = corpora.train, corpora.dev, corpora.adapt
    train, dev, adapt = (without_other_graphs(part, start) for part in parts)
    corpora = Corpora(train, dev, adapt)
    if options.hold_out:
        corpora = corpora._replace(dev=corpora.dev or corpora.played()[:_WATCHED])
    return corpora.by_character() if characters else corpora


def annotated_words(sentences: Sequence[Sentence]) -> int:
    """How many words are no gaps. In a sentence with neither tags nor a tree, all count."""

    def count(sentence: Sentence) -> int:
        heads = sentence.heads or ()
        tags = max(filled_cells(sentence.upos), filled_cells(sentence.xpos))
        return max(tags, len(heads) - heads.count(NO_HEAD)) or len(sentence)

    return sum(map(count, sentences))


def is_little(sentences: Sequence[Sentence]) -> bool:
    """Whether a trained model that learned only from these would forget more than it gained."""
    return annotated_words(sentences) < _LITTLE_DATA


def _splits(
    options: CorpusOptions, dev: list[Sentence], conversion: int
) -> tuple[list[Sentence], list[Sentence]]:
    """The training set, and ``dev`` or else a dev set that goes with it."""
    if not options.train:
        wanted: tuple[Split, ...] = ("train",) if dev else ("train", "dev")
        copy = None if is_withheld(options.data_dir) else options.data_dir
        if options.data == "sample":
            _log.info("Using the built-in sample corpus, which is only for trying things out.")
        if options.data == "redwoods" and conversion != converter.VERSION:
            splits = redwoods.load(wanted, Path(copy) if copy else None, conversion)
        elif options.data == "sample" and conversion != sample.VERSION:
            splits = {split: sample.sample_corpus(split, version=1) for split in wanted}
        else:
            splits = load_corpus(options.data, wanted, copy)
        return splits["train"], dev or splits["dev"]
    sentences = read_corpus(*options.files("train"))
    if dev or (not (options.hold_out or options.teacher) and is_little(sentences)):
        return sentences, dev
    if len(sentences) < _HELD_OUT:
        _log.warning("No --dev, and too few sentences to spare: scores are on the training set.")
        return sentences, sentences
    _log.warning("No --dev: every tenth training sentence is held out for it.")
    dev = sentences[_HELD_OUT - 1 :: _HELD_OUT]
    del sentences[_HELD_OUT - 1 :: _HELD_OUT]
    return sentences, dev
