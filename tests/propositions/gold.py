"""Gold parses in a short notation, so that no test of a construction depends on a model."""

from parsegym import Edge, Sentence

TAGS = {
    **{"det": "DET", "case": "ADP", "aux": "AUX", "cop": "AUX", "punct": "PUNCT", "cc": "CCONJ"},
    **{"advmod": "ADV", "mark": "SCONJ", "amod": "ADJ", "expl": "PRON", "flat": "PROPN"},
    **dict.fromkeys(("root", "ccomp", "xcomp", "advcl", "acl", "csubj", "parataxis"), "VERB"),
}
LEMMAS = {"is": "be", "was": "be", "sold": "sell", "hired": "hire", "met": "meet", "said": "say"}
LEMMAS |= {"promised": "promise", "n't": "not"}


def gold(tree, graph=None):
    """Each word of ``tree`` is ``form/head/label``, then perhaps ``/UPOS`` and ``/features``.

    The tag defaults to the label's usual one. Each edge of ``graph`` is ``head/label/dependent``.
    """
    rows = [[*word.split("/"), "", ""][:5] for word in tree.split()]
    words, heads, labels, tags, features = zip(*rows, strict=True)
    edges = [edge.split("/") for edge in (graph or "").split()]
    return Sentence(
        words,
        upos=tuple(
            tag or TAGS.get(label.partition(":")[0], "PROPN" if word.istitle() else "NOUN")
            for word, label, tag in zip(words, labels, tags, strict=True)
        ),
        heads=tuple(map(int, heads)),
        deprels=labels,
        lemmas=tuple(LEMMAS.get(word, word) for word in words),
        feats=tuple(cell or "_" for cell in features),
        edges=graph and tuple(Edge(int(head), int(word), label) for head, label, word in edges),
    )
