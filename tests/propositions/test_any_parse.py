"""What holds for the propositions of any tree and graph, however wrong."""

from dataclasses import replace
from random import Random

from parsegym import Edge, Sentence
from parsegym.data.spacing import laid_out

LABELS = "nsubj nsubj:pass nsubj:outer csubj obj iobj obl obl:agent xcomp ccomp advcl advmod aux"
LABELS += " aux:pass cop mark case acl acl:relcl appos nmod nmod:desc det conj conj cc cc:preconj"
LABELS += " punct parataxis compound:prt fixed flat expl _"
TAGS = "VERB VERB NOUN PROPN PRON ADJ ADP AUX PART PUNCT _"
FORMS = 'and or not that by if no say only will x é , ( ) " ?'
FEATURES = "_ Voice=Pass VerbForm=Fin PronType=Rel"


def random_parse(random):
    """One or several roots, and now and then a gap or a cycle."""
    size = random.randint(1, 10)
    order = random.sample(range(1, size + 1), size)
    heads = {word: random.choice(order[:place][-3:] or [0]) for place, word in enumerate(order)}
    if random.random() < 0.2:
        heads[random.choice(order)] = random.randint(-1, size)

    def column(choices):
        return tuple(random.choices(choices.split(), k=size))

    ends = (random.choices(range(size + 1), k=size), random.choices(order, k=size))
    return Sentence(
        column(FORMS),
        upos=column(TAGS),
        feats=column(FEATURES),
        heads=tuple(heads[word] for word in sorted(heads)),
        deprels=column(LABELS),
        edges=tuple(map(Edge, *ends, column("ARG1 ARG2 ARG3 nsubj obj BV"))),
    )


def test_each_argument_is_its_words_and_has_a_role_of_its_own():
    for sentence in map(random_parse, [Random(0)] * 3000):
        text, offsets = laid_out(sentence)
        for proposition in replace(sentence, text=text, offsets=tuple(offsets)).propositions():
            numbered = [x.role for x in proposition.arguments if x.role != "MOD"]
            assert len(numbered) == len({*numbered}) and proposition.relation
            for argument in proposition.arguments:
                words = [sentence.words[word - 1] for word in argument.words]
                assert text[argument.start : argument.end] == argument.text == " ".join(words)
                assert argument.head in argument.words
