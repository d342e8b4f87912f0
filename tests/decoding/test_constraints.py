from dataclasses import replace

import pytest
import torch

from parsegym.agents.decode import decode
from parsegym.agents.locks import Locks
from parsegym.agents.scores import PairScores, Scores
from parsegym.data.corpus import Corpus
from parsegym.data.decode import annotate
from parsegym.data.parse import head_grid
from parsegym.data.sentence import Edge
from parsegym.decoding.graph_constraints import extend_tree
from parsegym.decoding.repair import find_faults, repair
from tests.agents.models import encode, tiny
from tests.rewards import naive
from tests.rewards.treebank import ACTIVE, PASSIVE, RELATIVE, SCHEMA, sentence


def batch_of(*sentences):
    return Corpus(sentences, SCHEMA).batch(torch.arange(len(sentences)))


def scores_for(*weighted):
    """Scores that prefer each of these sentences' annotation by its weight."""
    gold = batch_of(*(own for _, own in weighted)).gold
    weights = torch.tensor([float(weight) for weight, _ in weighted])

    def total(marks):
        return torch.einsum("k,k...->...", weights, marks.float())[None]

    def pairs(grid, labels):
        logits = total(torch.nn.functional.one_hot(grid.long(), len(labels) + 1))[..., 1:]
        return PairScores(total(grid > 0) - 1, lambda *where: logits[where])

    tags = total(torch.nn.functional.one_hot(gold.tags + 1, len(SCHEMA.tags) + 2))
    syn = pairs(head_grid(gold) * gold.labels[..., None], SCHEMA.syn_labels)
    return Scores(tags, syn, pairs(gold.graph, SCHEMA.sem_labels), tags[..., 0])


def mended(wrong, scores, schema=SCHEMA, locks=None):
    """The batch ``wrong``'s gold after repair."""
    parse, lengths = wrong.gold.numpy(), wrong.lengths.numpy()
    if locks:
        return locks.numpy().mend(parse, lengths, locks.narrow(scores, True).numpy(), schema)
    return repair(parse, lengths, scores.numpy(), schema)


def annotation(parse, like):
    [found] = annotate([like], parse, SCHEMA)
    return found.upos, found.heads, found.deprels, found.edges


PLAIN = "dogs/NOUN/2/nsubj bit/VERB/0/root"
BIT_HIM = sentence(f"{PLAIN} him/PRON/2/obj hard/ADV/2/mod")
WRONG = [
    f"{PLAIN} him/PRON/2/obj hard/PRON/2/obj",
    f"{PLAIN} him/DET/2/obj hard/ADV/2/mod",
    f"{PLAIN} him/PRON/2/obj hard/ADV/3/mod",
    f"{PLAIN} him/PRON/2/obj/2/mod hard/ADV/2/mod",
    f"{PLAIN} him/PRON/2/obj/4/obj hard/ADV/2/mod",
    "dogs/NOUN/2/nsubj/0/root bit/VERB/0/root/1/rel him/PRON/2/obj hard/ADV/2/mod",
    "dogs/NOUN/3/nsubj bit/VERB/0/root him/PRON/2/obj hard/ADV/2/mod",
]


@pytest.mark.parametrize("text", WRONG)
def test_repair_takes_the_next_best_parse_that_obeys(text):
    wrong, right = batch_of(sentence(text)), batch_of(BIT_HIM)
    assert find_faults(wrong.gold.numpy(), wrong.lengths.numpy(), SCHEMA).any()
    scores = scores_for((3, sentence(text)), (2, BIT_HIM))
    found = mended(wrong, scores, SCHEMA)
    assert annotation(found, BIT_HIM) == annotation(right.gold.numpy(), BIT_HIM)
    assert not find_faults(found, wrong.lengths.numpy(), SCHEMA).any()


def test_an_edge_goes_if_its_label_belongs_on_arcs_alone():
    stray = replace(BIT_HIM, edges=(*BIT_HIM.edges, Edge(3, 2, "det")))
    wrong = batch_of(stray)
    cyclic = replace(SCHEMA, acyclic=False)
    assert find_faults(wrong.gold.numpy(), wrong.lengths.numpy(), cyclic).tolist() == [
        [False, False, True]
    ]
    found = mended(wrong, scores_for((3, stray)), cyclic)
    assert found.graph.tolist() == batch_of(BIT_HIM).gold.graph.tolist()


def test_without_constraints_the_tree_stays():
    wrong, older = batch_of(sentence(WRONG[0])), replace(SCHEMA, constraints=None)
    found = mended(wrong, scores_for((2, BIT_HIM)), older)
    assert found.labels.tolist() == wrong.gold.labels.tolist()


def test_random_scores_mostly_give_parses_that_the_naive_rules_accept():
    sentences = [ACTIVE, PASSIVE, RELATIVE] * 4
    batch = batch_of(*sentences)
    shape = batch.gold.graph.shape

    def pairs(labels):
        logits = torch.randn(*shape, len(labels))
        return PairScores(torch.randn(shape), lambda *where: logits[where])

    tags = torch.randn(*shape[:2], 2 + len(SCHEMA.tags))
    scores = Scores(tags, pairs(SCHEMA.syn_labels), pairs(SCHEMA.sem_labels), tags[..., 0])
    words, noise = batch.gold.tags > 0, torch.rand(shape[:2]) < 0.3
    start = batch.gold._replace(
        heads=batch.gold.heads.masked_fill(noise & (batch.gold.heads > 0), -1)
    )
    start = start._replace(tags=start.tags * ~(noise.roll(1, 0) & words))
    obeying = []
    for schema in (replace(SCHEMA, constraints=None), SCHEMA):
        parses = annotate(sentences, mended(batch._replace(gold=start), scores, schema), schema)
        assert not any(naive.tree_faults(x.heads) for x in parses)
        faults = [naive.learned_faults(SCHEMA.constraints, x) for x in parses]
        obeying.append(sum(not any(own.values()) for own in faults))
    # The search is greedy, and this treebank allows so little that a few faults need two changes.
    assert obeying[0] <= 1 and obeying[1] >= 6
    assert not any(own["extends"] for own in faults)


def test_an_edge_that_contradicts_its_arc_is_relabelled():
    wrong = batch_of(sentence(WRONG[3]))
    graph = extend_tree(wrong.gold.numpy(), scores_for((1, BIT_HIM)).sem.numpy(), SCHEMA.forbidden)
    assert graph.tolist() == batch_of(BIT_HIM).gold.graph.tolist()


@pytest.mark.parametrize("fields", [("upos",), ("heads", "deprels"), ("edges",)])
@pytest.mark.parametrize("text", [WRONG[0], WRONG[2], WRONG[5]])
def test_the_rest_is_decoded_around_what_is_given(text, fields):
    absent = {"upos", "heads", "deprels", "edges"} - {*fields}
    locks = Locks.of(batch_of(replace(BIT_HIM, **dict.fromkeys(absent))))
    wrong, scores = batch_of(sentence(text)), scores_for((9, sentence(text)), (1, BIT_HIM))
    found = mended(wrong, scores, locks=locks)
    assert annotation(found, BIT_HIM) == annotation(batch_of(BIT_HIM).gold.numpy(), BIT_HIM)


def test_a_given_graph_moves_a_tree_that_breaks_no_other_rule():
    other = sentence("he/PRON/2/patient bit/VERB/0/root")
    given = replace(sentence(PLAIN), upos=None, heads=None, deprels=None)
    wrong = batch_of(other)
    found = mended(wrong, scores_for((9, other)), locks=Locks.of(batch_of(given)))
    assert annotation(found, given)[2] == ("nsubj", "root")


@pytest.mark.parametrize("text", WRONG)
def test_what_is_given_wins_over_any_constraint(text):
    given = batch_of(sentence(text))
    found = mended(batch_of(BIT_HIM), scores_for((9, BIT_HIM)), locks=Locks.of(given))
    assert annotation(found, BIT_HIM) == annotation(given.gold.numpy(), BIT_HIM)


@pytest.mark.parametrize("name", ["fast", "paper", "joint"])
def test_every_network_gives_parses_with_far_fewer_faults(name):
    sentences = [ACTIVE, PASSIVE, RELATIVE]
    schema = (
        replace(SCHEMA, units=[*SCHEMA.units[:2], 0.0], sem_labels=[])
        if name == "joint"
        else SCHEMA
    )

    def parsed(own):
        model, corpus = tiny(sentences, name, schema=own)
        parse = decode(model.network, encode(model, corpus, range(3))[1], model.space()).parse
        return annotate(sentences, parse, own)

    def faults(parses):
        found = [naive.learned_faults(SCHEMA.constraints, x) for x in parses]
        return sum(len(x[rule]) for x in found for rule in ("exclusive", "projective", "licensed"))

    free, held = parsed(replace(schema, constraints=None)), parsed(schema)
    assert faults(held) <= faults(free) / 2
    assert not any(naive.tree_faults(x.heads) for x in held)
