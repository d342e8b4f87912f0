"""The English lemmas that say what UD's labels do not. Other languages go by features alone."""


def _lemmas(text: str) -> frozenset[str]:
    return frozenset(text.split())


IMPLIED_COPULA, IMPLIED_COPULA_LEMMA = "is", "be"
"""The relation of an apposition, or of a clause with no verb."""
FORMS_OF_ADDRESS = _lemmas("mr mrs ms miss messrs dr sir st")
AGENT_MARKER = "by"
PARTITIVE_MARKER = "of"
"""DM links a verb to "apples" in "ate some of the apples", where that is still one argument."""

NEGATIONS = _lemmas("not n't n’t never no nor neither")
NEGATIVE_WORDS = _lemmas("no neither nobody no-one none nothing nowhere")
"""As an argument or as its determiner, these negate the clause."""
NEGATIVE_MARKERS = _lemmas("without instead rather")
AFTER_IDLE_NEGATION = _lemmas("only just merely")
"""Nothing is denied by "not only"."""

RELATIVE_WORDS = _lemmas("who whom which that where when whereby why")
CIRCUMSTANCES = _lemmas("time day night week month year moment way place reason")
"""In "the day she left", the noun is no object of the verb."""

DISTRIBUTING = _lemmas("and as plus")
"""The conjunctions that say something of each conjunct. "as" begins "as well as"."""
COLLECTIVE_VERBS = _lemmas("meet marry merge combine differ collide agree")
COLLECTIVE = _lemmas("between among together jointly respectively")
"""With such a verb, preposition or adverb, the conjuncts act only as a group."""
ALTERNATIVES = _lemmas("or")
CONTRASTS = _lemmas("but")

SUBJECT_CONTROL = _lemmas("promise vow threaten offer")
"""In "Ann promised Bob to leave", it is the subject that leaves."""
OBJECT_CONTROL = _lemmas("from of into")
"""In "Ann kept Bob from leaving", it is the object that would leave."""

MODALS = _lemmas("will would shall should can could may might must ought 'll 'd wo ca")
CONDITIONS = _lemmas("if unless provided providing assuming suppose")
FACTUAL_MARKERS = _lemmas(
    "because since as although though while whilst whereas despite when after before until once"
    " upon by with without"
)
"""An adverbial clause with any other marker is taken for a condition, a purpose or a complement."""
HEDGES = _lemmas(
    "allegedly reportedly supposedly purportedly apparently perhaps maybe possibly probably"
    " presumably hopefully almost nearly according accord"
)
REPORTING = _lemmas(
    "say add tell write report claim argue explain note think believe suppose guess"
)
