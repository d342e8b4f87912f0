import json
from dataclasses import fields, replace

import pytest
import torch

from parsegym import Sentence, read_corpus
from parsegym.data.corpora.sample import sample_corpus
from parsegym.data.corpus import Corpus
from parsegym.data.decode import annotate
from parsegym.data.marker_learning import learn_markers
from parsegym.data.schema import Schema
from parsegym.data.sentence import Edge

PREPOSITIONS = ["in", "on", "under", "near"]


def sentence(text, further=()):
    """From words like ``form/head/relation[/graph label[/lemma]]``. The graph extends the tree."""
    rows = [word.split("/") for word in text.split()]
    edges = [Edge(int(r[1]), n, r[3] if len(r) > 3 else r[2]) for n, r in enumerate(rows, 1)]
    return Sentence(
        words=tuple(row[0] for row in rows),
        heads=tuple(int(row[1]) for row in rows),
        deprels=tuple(row[2] for row in rows),
        lemmas=tuple(row[4] if len(row) > 4 else row[0].lower() for row in rows),
        edges=tuple(sorted([*edges, *map(Edge._make, further)], key=lambda e: (e[1], e[0]))),
    )


def simple(word, marker=None, lemma=None):
    label = f"obl:{word.lower()}" if marker is None else marker
    return sentence(f"hid/0/root {word}/4/case/case/{lemma or word} the/4/det sofa/1/obl/{label}")


def listed(word, conjunction):
    """The first conjunct lends its preposition, and the last its conjunction."""
    own = f"conj/conj:{conjunction}"
    text = f"hid/0/root {word}/3/case sofas/1/obl/obl:{word} beds/3/{own} {conjunction}/6/cc"
    return sentence(f"{text} desks/3/{own}", [(1, 4, f"obl:{word}"), (1, 6, f"obl:{word}")])


def fixed(first, second):
    return sentence(f"hid/0/root {first}/4/case {second}/2/fixed it/1/obl/obl:{first}_{second}")


def adverb(word, label):
    return sentence(f"hid/0/root {word}/3/advmod seen/1/advcl/{label}")


AGENT = sentence("seen/0/root by/3/case us/1/obl:agent")
TRAIN = 3 * [
    *map(simple, PREPOSITIONS),
    *(listed(word, x) for word in PREPOSITIONS for x in ("and", "or")),
    fixed("because", "of"),
    *(adverb(word, f"advcl:{word}") for word in ("when", "where")),
    *(adverb(word, "advcl") for word in ("often", "never", "once")),
    simple("w", "obl:with"),
    sentence("hid/0/root there/1/obl"),
    AGENT,
]


def as_parsed(sentences, schema):
    """What a model that predicts gold's tensors and lemmas would give."""
    gold = Corpus(sentences, schema).batch(torch.arange(len(sentences))).gold
    lemmas = [lemma for s in sentences for lemma in s.lemmas]
    return annotate(
        [Sentence(s.words) for s in sentences], gold.numpy(), schema, None, {"lemmas": lemmas}
    )


def assert_filled(sentences, schema):
    assert [s.edges for s in as_parsed(sentences, schema)] == [s.edges for s in sentences]


@pytest.fixture(scope="module")
def schema():
    return Schema.of(TRAIN, bare_labels=True)


def test_labels_are_listed_without_their_markers(schema):
    labels = "advcl advmod case cc conj det fixed obl obl:agent"
    assert schema.sem_labels == labels.split()
    assert "obl:under" in Schema.of(TRAIN).sem_labels


@pytest.mark.parametrize(
    "unseen",
    [
        simple("Behind"),
        simple("w", "obl:with"),
        simple("undr", "obl:under", lemma="under"),
        simple("barring", lemma="bar"),
        simple("@", "obl"),
        listed("beside", "nor"),
        fixed("prior", "to"),
        adverb("when", "advcl:when"),
        adverb("quickly", "advcl"),
        sentence("hid/0/root in/3/case sofas/1/obl/obl:in there/1/obl"),
        AGENT,
    ],
    ids=lambda s: "-".join(s.words),
)
def test_a_marker_is_filled_in_from_the_tree(schema, unseen):
    assert_filled([TRAIN[5], unseen, TRAIN[0]], schema)


def test_markers_survive_storage(schema):
    stored = json.dumps({field.name: getattr(schema, field.name) for field in fields(schema)})
    assert_filled([*TRAIN, simple("behind")], Schema(**json.loads(stored)))


def test_a_corpus_may_use_lemmas_and_have_a_part_after_the_marker():
    def czech(form, lemma, case):
        return simple(form, f"obl:{lemma}:{case}", lemma)

    pairs = [("ve", "v"), ("ze", "z"), ("ke", "k"), ("na", "na")]
    train = [czech(*pair, case) for pair in pairs for case in ("loc", "acc")]
    train.append(sentence("hid/0/root there/1/obl/obl:acc"))
    schema = Schema.of(3 * train, bare_labels=True)
    assert schema.sem_labels == ["case", "det", "obl:acc", "obl:loc"]
    assert_filled([*train, czech("ode", "od", "loc")], schema)


@pytest.mark.parametrize("marker", ["{0}", "{1}", "{0}_{1}"])
def test_which_of_two_markers_counts_is_learned(marker):
    def double(*words):
        text = "ran/0/root {0}/4/case {1}/4/case it/1/obl/obl:" + marker
        return sentence(text.format(*words))

    train = [*TRAIN, *3 * [double("in", "under"), double("on", "near")]]
    assert_filled([double("from", "behind")], Schema.of(train, bare_labels=True))


def test_a_subtype_that_only_the_graph_has_stays_whole():
    schema = Schema.of(
        [*TRAIN, *5 * [simple("by", "obl:doer")], *6 * [simple("by")]], None, bare_labels=True
    )
    assert "obl:doer" in schema.sem_labels
    assert_filled([simple("by", "obl:doer"), simple("by")], schema)


def test_two_markers_on_one_pair_make_one_edge(schema):
    twice = replace(TRAIN[0], edges=(*TRAIN[0].edges, Edge(1, 4, "obl:on")))
    assert as_parsed([twice], schema)[0].edges == TRAIN[0].edges


def test_labels_stay_whole_where_no_tree_finds_their_words():
    elsewhere = [sentence(f"{x}/2/dep hid/0/root it/2/obl/obl:{x}") for x in 5 * PREPOSITIONS]
    assert learn_markers(elsewhere) is None
    assert "obl:in" in Schema.of(TRAIN, layers=["sem"], bare_labels=True).sem_labels
    assert learn_markers(sample_corpus("dev")) is None


def test_an_unfinished_tree_leaves_labels_bare(schema):
    gold = Corpus(TRAIN[:1], schema).batch(torch.arange(1)).gold
    for heads in ([-1, -1, -1, -1], [4, 3, 2, 1]):
        [parsed] = annotate(TRAIN[:1], gold._replace(heads=torch.tensor([heads])).numpy(), schema)
        assert parsed.edges[-1] == (1, 4, "obl")


def test_a_further_corpus_adds_its_subtypes_and_no_markers(schema):
    further = [simple("behind"), sentence("hid/0/root today/1/obl:tmod")]
    grown = schema.carried_to(further, grow=True)
    assert grown.sem_labels == [*schema.sem_labels, "obl:tmod"]
    assert_filled([*further, *TRAIN], grown)
    assert schema.carried_to(TRAIN, grow=True) == schema


def test_a_further_corpus_without_markers_ends_them(schema):
    further = 6 * [simple(word, "obl") for word in PREPOSITIONS]
    assert_filled(further, schema.carried_to(further, grow=True))


def test_most_of_ewts_labels_are_filled_in_as_gold_has_them(data_dir):
    sentences = read_corpus(data_dir / "ewt/en_ewt-ud-dev.conllu.gz")
    train, held_out = sentences[::2], sentences[1::2]
    schema = Schema.of(train, bare_labels=True)
    assert {"nmod:poss", "acl:relcl", "obl:agent", "nsubj:xsubj", "obl"} <= {*schema.sem_labels}
    assert not {"obl:in", "conj:and", "advcl:if"} & {*schema.sem_labels}
    held_out = [s for s in held_out if len(s) < 40]
    pairs = zip(held_out, as_parsed(held_out, schema), strict=True)
    missed = sum(len({*gold.edges} - {*parsed.edges}) for gold, parsed in pairs)
    assert missed < 0.005 * sum(len(s.edges) for s in held_out)
