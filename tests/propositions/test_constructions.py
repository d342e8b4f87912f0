"""Each construction on a gold parse."""

import re
from dataclasses import replace

import pytest

from parsegym import InputError, Sentence
from parsegym.data.sentence import Confidence
from tests.propositions.gold import gold

ACTIVE = gold(
    "The/2/det Bank/6/nsubj of/5/case New/5/compound York/2/nmod hired/0/root"
    " Mary/6/obj Ann/7/flat Smith/7/flat ./6/punct",
    "6/ARG1/2 2/ARG1/5 6/ARG2/9 8/compound/7 9/compound/8",
)
PASSIVE = gold(
    "Mary/5/nsubj:pass Ann/1/flat Smith/1/flat was/5/aux:pass hired/0/root by/8/case"
    " The/8/det Bank/5/obl:agent of/11/case New/11/compound York/8/nmod",
    "5/ARG2/3 5/ARG1/8",
)
REPORT = gold(
    "Ann/2/nsubj said/0/root that/7/mark Bob/7/nsubj did/7/aux not/7/advmod steal/2/ccomp it/7/obj",
    "2/ARG1/1 7/ARG1/4 2/ARG2/6 6/neg/7 7/ARG2/8",
)


def rows(sentence):
    return [*map(str, sentence.propositions())]


def roles(proposition):
    return {argument.role: argument.text for argument in proposition.arguments}


ROWS = {
    "a copula and a noun": (
        "Ann/4/nsubj was/4/cop a/4/det cook/0/root/NOUN in/6/case May/4/obl",
        ["Ann | was | a cook | in May"],
    ),
    "a copula and an adjective": (
        "It/5/nsubj is/5/cop not/5/advmod too/5/amod old/0/root/ADJ",
        ["It | is not | too old"],
    ),
    "a copula and a preposition": (
        "Ann/4/nsubj is/4/cop in/4/case Oslo/0/root/PROPN",
        ["Ann | is in | Oslo"],
    ),
    "a copula and a clause": (
        "Plans/5/nsubj:outer were/5/cop that/5/mark Bob/5/nsubj cooks/0/root",
        ["Plans | were | that Bob cooks", "Bob | cooks"],
    ),
    "there is": (
        "There/2/expl is/0/root ice/2/nsubj on/5/case it/2/obl",
        ["ice | is on | it"],
    ),
    "an apposition": (
        "Smith/6/nsubj ,/4/punct the/4/det cook/1/appos ,/1/punct left/0/root",
        ["Smith | is | the cook", "Smith | left"],
    ),
    "an apposition with the name last": (
        "Ask/0/root for/4/case the/4/det cook/1/obl ,/6/punct Smith/4/appos",
        ["| Ask for | the cook", "Smith | is | the cook"],
    ),
    "a title, but no form of address": (
        "Judge/2/nmod:desc Lee/3/nsubj hired/0/root Mr./5/nmod:desc Roe/3/obj",
        ["Lee | is | Judge", "Judge Lee | hired | Mr. Roe"],
    ),
    "a town and its country": (
        "Oslo/4/nsubj ,/3/punct Norway/1/appos grew/0/root",
        ["Oslo | grew"],
    ),
    "conjoined arguments": (
        "Ann/4/nsubj and/3/cc Bob/1/conj sold/0/root figs/4/obj and/8/cc red/8/amod pears/5/conj",
        [f"{who} | sold | {what}" for who in ("Ann", "Bob") for what in ("figs", "red pears")],
    ),
    "conjuncts that share a preposition": (
        "Ann/2/nsubj went/0/root to/4/case Oslo/2/obl and/6/cc Rome/4/conj",
        ["Ann | went to | Oslo", "Ann | went to | Rome"],
    ),
    "alternatives stay together": (
        "Ann/4/nsubj or/3/cc Bob/1/conj left/0/root",
        ["Ann or Bob | left"],
    ),
    "so do those who act as a group": (
        "Ann/4/nsubj and/3/cc Bob/1/conj met/0/root",
        ["Ann and Bob | met"],
    ),
    "verbs that share a subject and an object": (
        "Ann/2/nsubj bought/0/root and/4/cc sold/2/conj/VERB houses/2/obj",
        ["Ann | bought | houses", "Ann | sold | houses"],
    ),
    "verbs that share only a subject": (
        "Ann/2/nsubj bought/0/root figs/2/obj and/5/cc left/2/conj/VERB",
        ["Ann | bought | figs", "Ann | left"],
    ),
    "verbs that share auxiliaries": (
        "It/4/nsubj:pass was/4/aux:pass not/4/advmod sold/0/root or/6/cc lent/4/conj/VERB",
        ["It | was not sold", "It | was not lent"],
    ),
    "subject control": (
        "Ann/2/nsubj wants/0/root to/4/mark/PART sell/2/xcomp it/4/obj",
        ["Ann | wants | to sell it", "Ann | sell | it"],
    ),
    "object control": (
        "Ann/2/nsubj asked/0/root Bob/2/obj to/5/mark/PART go/2/xcomp",
        ["Ann | asked | Bob | to go", "Bob | go"],
    ),
    "object control through a preposition": (
        "Ann/2/nsubj accused/0/root Bob/2/obj of/5/mark lying/2/advcl",
        ["Ann | accused | Bob | of lying", "Bob | lying"],
    ),
    "subject control past an object": (
        "Ann/2/nsubj promised/0/root Bob/2/iobj to/5/mark/PART go/2/xcomp",
        ["Ann | promised | Bob | to go", "Ann | go"],
    ),
    "a relative pronoun as the subject": (
        "The/2/det man/6/nsubj who/4/nsubj/PRON sold/2/acl:relcl it/4/obj left/0/root",
        ["The man | sold | it", "The man who sold it | left"],
    ),
    "a relative pronoun deep in its clause": (
        "figs/0/root/NOUN that/6/obj/PRON Ann/4/nsubj wants/1/acl:relcl to/6/mark/PART eat/4/xcomp",
        ["Ann | wants | to eat", "Ann | eat | figs"],
    ),
    "a relative clause with a gap": (
        "the/2/det house/0/root/NOUN Ann/4/nsubj sold/2/acl:relcl",
        ["Ann | sold | the house"],
    ),
    "a relative clause of time": (
        "the/2/det day/0/root/NOUN Ann/4/nsubj left/2/acl:relcl",
        ["Ann | left"],
    ),
    "a relative pronoun with a preposition": (
        "towns/0/root/NOUN in/3/case which/5/obl/PRON Ann/5/nsubj lives/1/acl:relcl",
        ["Ann | lives in | towns"],
    ),
    "a stranded preposition": (
        "towns/0/root/NOUN Ann/3/nsubj lives/1/acl:relcl in/3/obl/ADP",
        ["Ann | lives in | towns"],
    ),
    "a stranded preposition in the passive": (
        "laws/0/root/NOUN that/4/nsubj:pass/PRON were/4/aux:pass voted/1/acl:relcl on/4/obl/ADP",
        ["laws | were voted on"],
    ),
    "a relative clause between commas": (
        "Ann/6/nsubj ,/4/punct who/4/nsubj/PRON cooks/1/acl:relcl ,/1/punct left/0/root",
        ["Ann | cooks", "Ann | left"],
    ),
    "a reduced relative clause": (
        "books/0/root/NOUN sold/1/acl by/4/case Ann/2/obl:agent",
        ["books | sold by | Ann"],
    ),
    "a clause whose subject is unknown": (
        "Selling/4/csubj figs/1/obj is/4/cop hard/0/root/ADJ",
        ["Selling figs | is | hard"],
    ),
    "quotes that close inside a phrase": (
        "Ann/2/nsubj read/0/root the/4/det book/2/obj “/6/punct Emma/4/nmod ”/6/punct ./2/punct",
        ["Ann | read | the book “ Emma ”"],
    ),
    "a fronted modifier": (
        "In/2/case May/5/obl ,/2/punct Ann/5/nsubj sold/0/root it/5/obj",
        ["Ann | sold | it | In May"],
    ),
}


@pytest.mark.parametrize("name", ROWS)
def test_the_rows_of_a_tree(name):
    tree, expected = ROWS[name]
    assert rows(gold(tree)) == expected


@pytest.mark.parametrize("has_graph", [True, False])
def test_active_and_passive_have_the_same_roles_and_their_own_subject_first(has_graph):
    parses = [s if has_graph else replace(s, edges=None) for s in (ACTIVE, PASSIVE)]
    [active], [passive] = (sentence.propositions() for sentence in parses)
    expected = {"ARG1": "The Bank of New York", "ARG2": "Mary Ann Smith"}
    assert roles(active) == roles(passive) == expected
    assert str(active) == "The Bank of New York | hired | Mary Ann Smith"
    assert str(passive) == "Mary Ann Smith | was hired by | The Bank of New York"
    assert active.lemma == passive.lemma == "hire"
    assert [x.words for x in active.arguments] == [(1, 2, 3, 4, 5), (7, 8, 9)]
    assert (passive.predicate, passive.words, passive.arguments[1].head) == (5, (4, 5, 6), 8)


def test_a_recipient_has_one_role_in_each_of_its_three_places():
    parses = (
        gold("Bob/2/nsubj gave/0/root Ann/2/iobj figs/2/obj"),
        gold("Bob/2/nsubj gave/0/root figs/2/obj to/5/case Ann/2/obl", "2/ARG3/5"),
        gold("Ann/3/nsubj:pass was/3/aux:pass given/0/root figs/3/obj by/6/case Bob/3/obl"),
    )
    for sentence in parses:
        [proposition] = sentence.propositions()
        assert roles(proposition) == {"ARG1": "Bob", "ARG2": "figs", "ARG3": "Ann"}
    assert rows(parses[2]) == ["Ann | was given | figs | by Bob"]


def test_negation_and_a_particle_belong_to_the_relation():
    tree = "She/4/nsubj did/4/aux not/4/advmod turn/0/root it/4/obj off/4/compound:prt"
    [found] = gold(tree).propositions()
    assert (found.relation, found.lemma, found.negated) == ("did not turn off", "turn off", True)
    assert found.asserted and roles(found) == {"ARG1": "She", "ARG2": "it"}


@pytest.mark.parametrize(
    ("tree", "negated"),
    [
        ("Ann/3/nsubj never/3/advmod left/0/root", [True]),
        ("no/2/det cook/3/nsubj left/0/root", [True]),
        ("Ann/2/nsubj saw/0/root nobody/2/obj", [True]),
        ("neither/2/cc:preconj Ann/5/nsubj nor/4/cc Bob/2/conj left/0/root", [True]),
        ("Ann/2/nsubj left/0/root without/4/mark paying/2/advcl", [False, True]),
        ("Ann/4/nsubj not/4/advmod only/4/advmod left/0/root", [False]),
        ("I/4/nsubj did/4/aux not/4/advmod go/0/root but/6/cc stay/4/conj/VERB", [True, False]),
        ("Anna/2/nsubj kommt/0/root nicht/2/advmod/PART/Polarity=Neg", [True]),
    ],
)
def test_what_negates(tree, negated):
    assert [proposition.negated for proposition in gold(tree).propositions()] == negated


def test_a_reported_clause_names_the_clause_that_reports_it():
    said, stole = REPORT.propositions()
    assert (said.asserted, said.negated, said.embedded_in, said.context) == (True, False, None, "")
    assert (stole.asserted, stole.negated, stole.context) == (False, True, "Ann said")
    assert stole.embedded_in == said.predicate == 2
    assert (said.arguments[1].marker, said.arguments[1].text) == ("that", "Bob did not steal it")


@pytest.mark.parametrize(
    ("tree", "facts"),
    [
        ("Ann/2/nsubj wants/0/root to/4/mark/PART go/2/xcomp and/6/cc eat/4/conj/VERB", ["wants"]),
        ("if/3/mark it/3/nsubj rains/5/advcl we/5/nsubj stay/0/root", []),
        ("because/3/mark it/3/nsubj rains/5/advcl we/5/nsubj stay/0/root", ["rains", "stay"]),
        ("Ann/2/nsubj came/0/root to/4/mark/PART eat/2/advcl", ["came"]),
        ("claims/5/nsubj that/4/mark Bob/4/nsubj lied/1/acl spread/0/root", ["spread"]),
        ("Bob/5/nsubj ,/4/punct Ann/4/nsubj said/5/parataxis left/0/root", ["said"]),
        (
            "I/2/nsubj want/0/root cars/2/obj ,/6/punct which/6/nsubj fly/3/acl:relcl",
            ["want", "fly"],
        ),
        ("I/2/nsubj said/0/root men/6/nsubj who/5/nsubj lie/3/acl:relcl win/2/ccomp", ["said"]),
        ("I/2/nsubj kept/0/root Bob/2/obj from/5/mark going/2/advcl", ["kept"]),
        ("I/3/nsubj will/3/aux go/0/root after/6/mark it/6/nsubj ends/3/advcl", []),
        ("Did/3/aux Bob/3/nsubj go/0/root ?/3/punct", []),
        ("Close/0/root/VERB/Mood=Imp|VerbForm=Fin it/1/obj", []),
        ("Bob/3/nsubj may/3/aux go/0/root and/5/cc eat/3/conj/VERB", []),
        ("Bob/3/nsubj allegedly/3/advmod left/0/root", []),
        ("according/3/case to/1/fixed Ann/5/obl Bob/5/nsubj left/0/root", []),
        ("Bob/2/nsubj left/0/root or/4/cc hid/2/conj/VERB", []),
        ("plans/5/nsubj:outer are/5/cop that/5/mark Bob/5/nsubj goes/0/root", ["are"]),
    ],
)
def test_only_facts_are_asserted(tree, facts):
    found = gold(tree).propositions()
    assert found and [x.relation for x in found if x.asserted] == facts


@pytest.mark.parametrize(
    ("tree", "graph", "without", "expected"),
    [
        (  # DM says who is to go.
            "Ann/2/nsubj pledged/0/root Bob/2/obj to/5/mark/PART go/2/xcomp",
            "5/ARG1/1",
            "Bob | go",
            "Ann | go",
        ),
        (  # So does an enhanced graph.
            "Ann/2/nsubj pledged/0/root Bob/2/obj to/5/mark/PART go/2/xcomp",
            "5/nsubj:xsubj/1",
            "Bob | go",
            "Ann | go",
        ),
        (  # DM heads a name with its last word, and UD with its first.
            "Ann/4/nmod:poss Lee/1/flat 's/1/case/PART plan/0/root/NOUN to/6/mark/PART go/4/acl",
            "6/ARG1/2",
            None,
            "Ann Lee | go",
        ),
        (  # DM makes the copula the predicate.
            "Ann/2/nsubj pledged/0/root Bob/2/obj to/6/mark/PART be/6/cop cook/2/xcomp/NOUN",
            "5/ARG1/1 5/ARG2/6",
            "Bob | be | cook",
            "Ann | be | cook",
        ),
        (  # The tree is wrong about the agent.
            "Ann/3/nsubj:pass was/3/aux:pass given/0/root figs/3/obj by/6/case Bob/4/nmod",
            "3/ARG1/6",
            "Ann | was given | figs by Bob",
            "Ann | was given | figs | by Bob",
        ),
    ],
)
def test_the_graph_gives_arguments_that_the_tree_does_not(tree, graph, without, expected):
    assert rows(gold(tree, graph))[-1] == expected
    assert rows(gold(tree))[-1:] == [without] * bool(without)


def test_a_part_of_the_subject_is_no_object():
    sentence = gold("Some/4/nsubj of/3/case it/1/nmod burned/0/root", "4/ARG2/3")
    assert rows(sentence) == ["Some of it | burned"]


def test_confidence_is_the_product_of_the_arcs_and_edges_that_a_proposition_rests_on():
    sentence = gold("Ann/2/nsubj tried/0/root to/4/mark/PART eat/2/xcomp figs/4/obj", "4/ARG1/1")
    assert [x.confidence for x in sentence.propositions()] == [None, None]
    sure = Confidence((1,) * 5, (0.9, 1, 0.1, 0.8, 0.5), (0.7,))
    found = replace(sentence, confidence=sure).propositions()
    assert [x.confidence for x in found] == pytest.approx([0.9 * 0.8, 0.8 * 0.7 * 0.5])


def test_a_minus_sign_stays_with_its_number():
    sentence = gold("It/2/nsubj hit/0/root -/4/punct 5/2/obj/NUM")
    assert rows(sentence) == ["It | hit | 5"]
    assert rows(replace(sentence, misc=("_", "_", "SpaceAfter=No", "_"))) == ["It | hit | -5"]


def test_a_long_list_of_conjuncts_is_not_multiplied_out():
    names = " ".join(f"and/{n + 1}/cc N{n}/1/conj" for n in range(2, 400, 2))
    [found] = gold(f"Ann/400/nsubj {names} left/0/root").propositions()
    assert found.arguments[0].words == (*range(1, 400),)


def test_a_sentence_with_no_clause_or_no_parse_has_none():
    assert gold("Hello/0/root/INTJ").propositions() == []
    assert Sentence(("a", "b"), heads=(-1, -1), deprels=("_", "_")).propositions() == []


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"heads": None, "deprels": None}, "has no dependency tree"),
        ({"upos": None}, "has no UPOS tags"),
        ({"deprels": ("sb-hd", "root")}, "has the label 'sb-hd', which is not one of UD's"),
    ],
)
def test_a_parse_that_is_not_ud_is_refused(changes, problem):
    with pytest.raises(InputError, match=re.escape(problem) + ": parse with en"):
        replace(gold("Ann/2/nsubj left/0/root"), **changes).propositions()
