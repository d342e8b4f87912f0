"""Tokenisers learnt from a few sentences, and short ways to say what they give."""

import json
import re
from dataclasses import asdict

from hypothesis import strategies as st

from parsegym.data.sentence import Sentence
from parsegym.text import Tokeniser


def sentence(text):
    """``a~ b`` has no space after a, and ``du=de+le`` is a multiword token."""
    words, misc, rows = [], [], []
    for token in text.split():
        spacing = "SpaceAfter=No" if token.endswith("~") else "_"
        form, _, parts = token.removesuffix("~").partition("=")
        if parts:
            span = f"{len(words) + 1}-{len(words) + parts.count('+') + 1}"
            rows.append((len(words), "\t".join([span, form, *"_______", spacing])))
        words += parts.split("+") if parts else [form]
        misc += ["_"] * (parts.count("+") + 1) if parts else [spacing]
    known = tuple(misc) if "SpaceAfter=No" in misc else None
    return Sentence(tuple(words), misc=known, extra_rows=tuple(rows))


def learnt(*texts):
    """As a model folder would give it back."""
    tokeniser = Tokeniser.of([sentence(text) for text in texts])
    return Tokeniser(**json.loads(json.dumps(asdict(tokeniser))))


def read(tokeniser, text, **options):
    return list(tokeniser.read(enumerate(text.split("\n"), 1), "in.txt", **options))


def split(tokeniser, text, **options):
    """The words that the network reads."""
    return " | ".join(" ".join(s.spelt or s.words) for s in read(tokeniser, text, **options))


def typed(tokeniser, text, **options):
    return " | ".join(" ".join(s.words) for s in read(tokeniser, text, **options))


def recovered(sentences):
    """The text, from the FORM and MISC of each token, going by UD's description of them."""
    codes = {"s": " ", "t": "\t", "r": "\r", "n": "\n"}

    def unescaped(value):
        return re.sub(r"\\(u....|.)", lambda m: codes.get(m[1]) or chr(int(m[1][1:], 16)), value)

    text = ""
    for each in sentences:
        tokens = [[pair] for pair in zip(each.words, each.misc or "_" * len(each), strict=True)]
        for _, row in each.extra_rows:
            span, form, *_, misc = row.split("\t")
            first, last = map(int, span.split("-"))
            tokens[first - 1 : last] = [[(form, misc)]] + [[]] * (last - first)
        for form, misc in (pair for token in tokens for pair in token):
            values = dict(item.split("=") for item in misc.split("|") if item != "_")
            after = values.get("SpacesAfter", "" if "SpaceAfter" in values else " ")
            text += unescaped(values.get("SpacesBefore", "")) + form + unescaped(after)
    return text


DEFAULT = Tokeniser()
SDP = learnt(
    "“ It ’s a well-known Calif. firm – or was n’t it ? ”",
    "It paid US$ 5 … to Acme Corp .",
    "Acme Corp. and Bolt Corp. sell in Calif. too .",
)
PENN = learnt("`` It 's ` odd ' -LRB- so -RRB- -- yes ... '' he said .", "He left Acme Co. .")
WEB = learnt(
    "I don't=do+n't like well~ -~ known or far~ -~ off non-stop e-mail~ .",
    "it's=it+'s a non-issue of 5~ km~ :)",
    "up~ -~ to~ -~ date~ .",
    "its tail cannot=can+not wag~ , and its nose its=it+s cold~ .",
)
FRENCH = learnt(
    "L'~ ami du=de+le roi dit~ -il qu'~ il part aujourd'hui ?",
    "M. Roy parle au=à+le chef de l'~ armée~ .",
)
CHINESE = learnt("我們 研究 生命 ，", "研究生 喜歡 生命 、 研究 。", "我們 喜歡 研究 ，")
CHARACTERS = learnt("我 們 有 3 0 本 書 。")
ALL = [DEFAULT, SDP, PENN, WEB, FRENCH, CHINESE, CHARACTERS]

_PIECES = [*"aZ9 .,'’´\"-@/:(>\n\t\xa0\x1c\u0301\u0344\u200b\u200d\u200e\u1100\u1161İßé研。😀"]
_PIECES += ["n't", "l'", "du", "000", ". . .", "Co.", "No.", "I.", "[4]", "\n- ", "\n\n"]
_ANY = st.characters(codec="utf-8", exclude_characters="\ufeff\x1a\x1b")
TEXTS = st.lists(st.sampled_from(_PIECES) | _ANY, max_size=25).map("".join)
