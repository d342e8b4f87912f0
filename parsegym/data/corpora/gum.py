"""The genres of GUM that may be used commercially, annotated as EWT is where the two differ."""

import re
from dataclasses import replace
from pathlib import Path

from parsegym.data.formats import read_corpus
from parsegym.data.sentence import BLANK, Sentence

OPEN_GENRES = ("academic", "bio", "court", "interview", "news", "voyage")
_IS_OPEN = re.compile(rf"GUM_(?:{'|'.join(OPEN_GENRES)})_").match
# The adverbs that EWT gives a degree, as they have a comparative of their own.
_GRADED = {
    *("badly", "close", "early", "far", "fast", "hard", "high", "late", "little", "long", "low"),
    *("soon", "well"),
}
_SEPARATORS = (";", "--", "—", "–", "...", "…")
_LEMMAS = {"people": "people", "--": "--", "—": "-", "...": "..."}
_FEATURES = {
    **{(word, "DT"): "PronType=Tot" for word in ("all", "each", "every")},
    ("there", "EX"): BLANK,
    ("now", "RB"): "PronType=Dem",
}


def read_open_genres(path: Path) -> list[Sentence]:
    return [*map(_as_in_ewt, filter(is_open, read_corpus(path)))]


def is_open(sentence: Sentence) -> bool:
    return bool(_IS_OPEN(sentence.id or ""))


def _as_in_ewt(sentence: Sentence) -> Sentence:
    blanks = (BLANK,) * len(sentence)
    columns = sentence.upos, sentence.xpos, sentence.lemmas, sentence.feats
    rows = map(_word_as_in_ewt, sentence.words, *(column or blanks for column in columns))
    upos, xpos, lemmas, feats = zip(*rows, strict=True)
    return replace(sentence, upos=upos, xpos=xpos, lemmas=lemmas, feats=feats)


def _word_as_in_ewt(
    form: str, upos: str, xpos: str, lemma: str, feats: str
) -> tuple[str, str, str, str]:
    word = form.lower()
    if form == "United" and xpos == "NNP" and upos == "VERB":
        return "ADJ", xpos, form, "Degree=Pos"
    if word in _SEPARATORS and xpos == ":":
        xpos = ","
    if word in ("you", "your", "yours"):
        feats = _without(feats, "Number=Sing", "Number=Plur")
    if upos == "ADV" and word not in _GRADED:
        feats = _without(feats, "Degree=Pos")
    if not xpos.startswith("NNP"):
        lemma = _LEMMAS.get(word, lemma)
    return upos, xpos, lemma, _FEATURES.get((word, xpos), feats)


def _without(feats: str, *unwanted: str) -> str:
    return "|".join(feature for feature in feats.split("|") if feature not in unwanted) or BLANK
