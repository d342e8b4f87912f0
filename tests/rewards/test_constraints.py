import json
import shutil
from dataclasses import replace

import gymnasium
import pytest
import torch

import parsegym
from parsegym.data.corpus import Corpus
from parsegym.data.decode import annotate
from parsegym.data.parse import Parse
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError
from parsegym.rewards.constraint_learning import with_constraints, with_lifted_constraints
from parsegym.rewards.rules import RuleSet, Subject, built_in_for
from parsegym.rules.learned import LEARNED
from parsegym.scoring.inspection import inspect_corpus
from parsegym.storage.finding import find_model
from tests.envs.cases import play
from tests.rewards import naive
from tests.rewards.treebank import ACTIVE, PASSIVE, RELATIVE, SCHEMA, TRAIN, sentence

RULES = RuleSet([*LEARNED], SCHEMA.layer_names)
TWO_OBJECTS = sentence("bit/VERB/0/root him/PRON/1/obj me/PRON/1/obj")


def faults_of(gold, schema=SCHEMA):
    corpus = Corpus([gold], schema)
    batch = corpus.batch(torch.tensor([0]))
    faults = RULES.faults(batch.gold, Subject.of(batch, None), corpus)[0].T
    found = zip(RULES.names, faults, strict=True)
    return {name: (x.nonzero()[:, 0] + 1).tolist() for name, x in found if x.any()}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("bit/VERB/0/root him/PRON/1/obj me/PRON/1/obj", {"exclusive": [2, 3]}),
        ("dogs/NOUN/3/nsubj he/PRON/3/patient fell/VERB/0/root", {"exclusive": [1, 2]}),
        ("bit/VERB/0/root so/ADV/1/mod hard/ADV/1/mod twice/ADV/1/mod", {}),
        ("the/DET/3/det bit/VERB/0/root dog/NOUN/2/nsubj", {"projective": [1], "licensed": [3]}),
        ("bit/VERB/0/root him/DET/1/obj", {"licensed": [2]}),
        ("the/DET/2/det he/PRON/3/patient fell/VERB/0/root", {"licensed": [1, 2]}),
        ("bit/VERB/0/root him/PRON/1/obj/1/mod", {"extends": [2]}),
        ("bit/VERB/0/root him/PRON/1/obj/3/obj ./PUNCT/1/punct", {"extends": [2]}),
        ("bit/VERB/0/root him/PRON/1/obj/3/ref ./PUNCT/1/punct", {}),
        ("bit/VERB/0/root/2/mod him/PRON/1/obj/0/root", {"extends": [1, 2]}),
        ("bit/VERB/0/root him/NEW/1/obj/1/new me/PRON/1/new", {}),
    ],
)
def test_what_a_treebank_never_does_is_a_fault(text, wanted):
    assert faults_of(sentence(text)) == wanted


def test_gold_obeys_what_it_teaches_and_a_stored_schema_keeps_that():
    stored = replace(SCHEMA, constraints=json.loads(json.dumps(SCHEMA.constraints)))
    assert stored == SCHEMA
    assert [faults_of(gold, stored) for gold in (ACTIVE, PASSIVE, RELATIVE)] == [{}] * 3
    assert "rel" not in SCHEMA.constraints["projective"]


@pytest.mark.parametrize("width", [1, 3, 7])
def test_each_rule_agrees_with_its_definition_on_unfinished_parses(width):
    size, labels, edges = 150, len(SCHEMA.syn_labels), len(SCHEMA.sem_labels)
    heads = torch.randint(width + 1, (size, width)).masked_fill(torch.rand(size, width) < 0.1, -1)
    heads[heads == torch.arange(1, width + 1)] = 0
    graph = torch.randint(1, edges + 1, (size, width, width + 1), dtype=torch.int16)
    graph[..., 0] = 1
    parse = Parse(
        torch.randint(len(SCHEMA.tags) + 1, (size, width)),
        heads,
        torch.randint(1, labels + 1, (size, width)) * (heads >= 0),
        graph * (torch.rand(graph.shape) < 0.3),
    )
    corpus = Corpus([Sentence(("x",) * width)] * size, SCHEMA)
    faults = RULES.faults(parse, Subject.of(corpus.batch(torch.arange(size)), None), corpus)
    for own, parsed in zip(faults, annotate(corpus.sentences, parse.numpy(), SCHEMA), strict=True):
        found = [{*(x.nonzero()[:, 0] + 1).tolist()} for x in own.T]
        assert found == [*naive.learned_faults(SCHEMA.constraints, parsed).values()]


def test_a_rare_exception_leaves_a_constraint_and_a_common_one_prevents_it():
    for count, wanted in ((3, {"exclusive": [2, 3]}), (30, {})):
        train = TRAIN + [TWO_OBJECTS] * count
        assert faults_of(TWO_OBJECTS, with_constraints(Schema.of(train), train)) == wanted


def test_a_further_corpus_lifts_only_what_it_breaks():
    assert with_lifted_constraints(SCHEMA, TRAIN) == SCHEMA
    assert with_lifted_constraints(SCHEMA, [PASSIVE]) == SCHEMA
    texts = (
        "bit/VERB/0/root him/DET/1/obj",
        "the/DET/3/det bit/VERB/0/root dog/NOUN/2/nsubj",
        "bit/VERB/0/root/2/mod him/PRON/1/obj/0/root",
        "bit/VERB/0/root him/PRON/1/obj/1/mod",
    )
    further = [TWO_OBJECTS, *map(sentence, texts)]
    for gold in further:
        lifted = with_lifted_constraints(SCHEMA, [gold])
        assert [not faults_of(x, lifted) for x in further] == [x is gold for x in further]


def test_a_correction_of_one_word_lifts_a_constraint_too():
    tags, labels = ("_", "DET"), ("_", "obj")
    corrected = Sentence(("bit", "him"), tags, heads=(-1, 1), deprels=labels)
    assert "DET" in with_lifted_constraints(SCHEMA, [corrected]).constraints["leaf_tags"]["obj"]


def test_a_model_from_before_these_rules_gains_none():
    older = replace(SCHEMA, constraints=None)
    assert with_lifted_constraints(older, TRAIN).constraints is None
    with pytest.raises(InputError, match="has not learned it"):
        RULES.check_schema(older)


def test_damaged_constraints_are_named_when_the_model_opens(tmp_path):
    copy = shutil.copytree(find_model("en-ud"), tmp_path / "copy")
    description = json.loads((copy / "model.json").read_text("utf-8"))
    description["schema"]["constraints"] = {"sides": 3}
    (copy / "model.json").write_text(json.dumps(description), "utf-8")
    with pytest.raises(InputError, match="is damaged"):
        parsegym.load(copy)


def test_only_the_rules_that_a_corpus_teaches_are_defaults():
    def learned(sentences):
        schema = with_constraints(Schema.of(sentences), sentences)
        return [x for x in built_in_for(schema.layer_names, schema.forbidden) if x in LEARNED]

    assert learned(TRAIN) == [*LEARNED]
    assert learned(TRAIN[:30]) == []
    assert learned([replace(s, edges=None) for s in TRAIN]) == [*LEARNED][1:]


def test_inspect_says_how_often_gold_obeys_what_it_teaches():
    rates = inspect_corpus(TRAIN + [TWO_OBJECTS] * 2)["rules"]
    assert rates["exclusive"] == pytest.approx(100 * 2000 / 2002, abs=0.01)
    assert rates["licensed"] == 100


def test_an_environment_pays_a_learned_rule_only_if_it_is_named():
    def paid(**options):
        options |= {"reward_weights": (0, 0, 0), "consistency": 4, "max_length": 7}
        env = gymnasium.make("parsegym/Parse-v0", corpus=TRAIN, **options).unwrapped
        env.reset(options={"sentence": 1})
        return sum(play(env, "SYN-2-obj SYN-0-root SYN-2-obj SYN-2-punct"))

    assert paid(rules=["exclusive"]) == pytest.approx(-2)
    assert paid() == 0


@pytest.mark.parametrize("name", ["ewt/en_ewt-ud-{}.conllu.gz", "sinica/{}.conllu.gz"])
def test_real_gold_seldom_breaks_what_other_sentences_taught(data_dir, name):
    train, dev = (parsegym.read_corpus(data_dir / name.format(x)) for x in ("train", "dev"))
    constraints = with_constraints(Schema.of(train[::3]), train[::3]).constraints
    assert "punct" in constraints["projective"]
    faults = [
        naive.learned_faults(constraints, replace(gold, upos=gold.upos or gold.xpos))
        for gold in dev
    ]
    for rule in ("exclusive", "projective", "licensed"):
        assert sum(bool(own[rule]) for own in faults) <= 0.02 * len(dev), rule
