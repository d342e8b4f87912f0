"""The universal tag that a Penn tag usually has, for a model that predicts only the latter."""

_PENN_TAGS = {
    "ADJ": "JJ JJR JJS AFX",
    "ADP": "IN RP",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD",
    "CCONJ": "CC",
    "DET": "DT PDT WDT",
    "INTJ": "UH",
    "NOUN": "NN NNS",
    "NUM": "CD",
    "PART": "POS TO",
    "PRON": "EX PRP PRP$ WP WP$",
    "PROPN": "NNP NNPS",
    "PUNCT": ". , : `` '' ( ) -LRB- -RRB- HYPH NFP",
    "SYM": "$ # SYM",
    "VERB": "VB VBD VBG VBN VBP VBZ",
    "X": "FW LS ADD GW XX",
}
_UNIVERSAL = {tag: universal for universal, tags in _PENN_TAGS.items() for tag in tags.split()}


def universal_tag(tag: str, lemma: str) -> str:
    """The empty string if ``tag`` is none of Penn's."""
    universal = _UNIVERSAL.get(tag, "")
    return "AUX" if (universal, lemma) == ("VERB", "be") else universal
