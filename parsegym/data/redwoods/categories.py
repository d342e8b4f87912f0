"""Labels for arcs and brackets, from the names of the grammar's rules.

A rule's name starts with its daughters' types, as in ``sb-hd_mc_c`` (subject and head, main
clause), and ends in ``_c`` for a construction or in ``lr`` for a lexical rule.
"""

COORDINATION = "crd"
MARKER = "mrk-nh"

_BY_TAG = {
    **dict.fromkeys(("VB", "MD"), "VP"),
    **dict.fromkeys(("IN", "TO"), "PP"),
    **dict.fromkeys(("RB", "RP", "WR"), "ADVP"),
    "JJ": "ADJP",
    "CD": "QP",
}
_BY_WORD_CLASS = {"n": "NP", "v": "VP", "j": "ADJP"}


def arc_label(rule: str) -> str:
    """The construction type; all kinds of coordination share one label."""
    family, _, variant = rule.partition("_")
    return COORDINATION if variant.startswith("crd") else family


def word_category(tag: str) -> str:
    return _BY_TAG.get(tag[:2], "NP")


def unary_category(rule: str, daughter: str) -> str:
    family, _, variant = rule.partition("_")
    if rule.endswith("lr"):
        # Inflection knows the word class better than the tagger does, and derivation changes it.
        if variant.startswith("nger"):
            return "NP"
        return _BY_WORD_CLASS.get("j" if variant.startswith("j-") else family, daughter)
    return "NP" if family == "hdn" or variant.startswith("np-") else daughter


def binary_category(rule: str, head: str, other: str, head_tag: str) -> str:
    """The category of a phrase, from those of its head daughter and of the other one."""
    family = rule.partition("_")[0]
    if rule.startswith(("flr-hd_rel", "flr-hd_wh-nmc")):
        return "SBAR"
    if family in ("sb-hd", "flr-hd"):
        return "S"
    if "hdn" in family or rule.startswith("sp-hd_n"):
        return "NP"
    if family == "hd-cmp" and head == "PP" and other == "S":
        return "SBAR"
    if family == "hd-cmp" and head == "PP" and other == "VP" and head_tag == "TO":
        return "VP"
    return head
