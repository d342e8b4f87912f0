import json

import pytest

from parsegym import InputError, explain
from parsegym.data.brackets import CHAIN_JOINER
from parsegym.data.explanations import likeliest_schemes
from parsegym.storage.description import DESCRIPTION
from parsegym.storage.finding import PACKAGED, SHIPPED


def unexplained(labels, *schemes):
    """The labels that are left by the scheme that explains the most of them."""
    labels = {*labels} - {"_"}
    return min(({x for x in labels if not explain(x, scheme)} for scheme in schemes), key=len)


@pytest.mark.parametrize("name", SHIPPED)
def test_every_label_of_a_shipped_model_has_a_line(name):
    schema = json.loads((PACKAGED / name / DESCRIPTION).read_bytes())["schema"]
    columns = schema["columns"] | {schema["tag_column"]: schema["tags"]}
    assert columns.keys() <= {"upos", "xpos", "feats", "lemmas"}
    for column, scheme in {"upos": "upos", "xpos": "xpos", "feats": "feature"}.items():
        assert unexplained(columns.get(column, ()), scheme) == set()
    assert unexplained(schema["syn_labels"], "ud", "hpsg") == set()
    assert unexplained(schema["sem_labels"], "ud", "dm") == set()
    brackets = [label for chain in schema["span_labels"] for label in chain.split(CHAIN_JOINER)]
    assert unexplained(brackets, "bracket") == set()


@pytest.mark.parametrize(
    ("label", "line"),
    [
        ("nsubj", "subject: [she] left"),
        ("nmod:poss", "possessor: [Ann]'s bike, [her] bike"),
        ("obl:because_of", f"{explain('obl')} (here marked by “because of”)"),
        ("acl:relcl:to", "relative clause: the man who [left] (here marked by “to”)"),
        ("flat:name", f"{explain('flat')} (here of the subtype “name”)"),
        ("_as+well+as_c", "from one conjunct to the next, which “as well as” joins to it"),
        ("Number=Plur|Person=2", "plural: [houses]; second person: [you]"),
        ("NP-SBJ=2", "noun phrase: [the old house]"),
        ("-LRB-", "opening bracket"),
    ],
)
def test_plain_and_compound_labels(label, line):
    assert explain(label) == line


@pytest.mark.parametrize("label", ["", "_", "Nab", "NSUBJ", "obl:", "x:obl", "|", "Person=2|A=B"])
def test_an_unknown_label_has_no_line(label):
    assert explain(label) is None


def test_a_label_of_two_schemes_has_both_meanings_unless_one_is_named():
    ud, dm = explain("compound", "ud"), explain("compound", "dm")
    assert ud != dm
    assert explain("compound") == f"UD relation: {ud} | DM edge: {dm}"
    assert explain("compound", "upos") is None


def test_bad_arguments_are_refused():
    with pytest.raises(InputError, match="scheme must be one of upos, xpos"):
        explain("nsubj", "syn")
    with pytest.raises(InputError, match="a label is a string"):
        explain(["nsubj"])


@pytest.mark.parametrize(
    ("labels", "schemes"),
    [
        ("compound ARG1", ["dm"]),
        ("compound nsubj", ["ud"]),
        ("compound", ["ud", "dm"]),
        ("compound agent theme", []),
    ],
)
def test_a_layers_other_labels_tell_its_scheme(labels, schemes):
    assert likeliest_schemes(labels.split(), ["ud", "dm"]) == schemes
