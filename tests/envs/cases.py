"""A corpus small enough to work out on paper: 2 sentences, 5 tags, 3 arcs and 4 edges."""

from parsegym import Edge, Sentence
from parsegym.envs import ParseEnv

ID = "parsegym/Parse-v0"

CHASE = Sentence(
    words=("Dogs", "chase", "cats"),
    upos=("NOUN", "VERB", "NOUN"),
    xpos=("NNS", "VBP", "NNS"),
    heads=(2, 0, 2),
    deprels=("nsubj", "root", "obj"),
    edges=(Edge(2, 1, "ARG1"), Edge(0, 2, "root"), Edge(2, 3, "ARG2")),
)
SLEEP = Sentence(words=("Cats", "sleep"), upos=("NOUN", "VERB"), edges=(Edge(2, 1, "ARG1"),))
SMALL = {"corpus": [CHASE, SLEEP], "max_length": 4}
TAG, ARC, EDGE = 2 / 5, 2 / 3, 2 / 4


def started(sentence=0, **options):
    env = ParseEnv(**SMALL | options)
    env.reset(options={"sentence": sentence})
    return env


def play(env, names):
    """Each token's reward for one step, given as names with spaces between."""
    *_, info = env.step(env.action_from_names(names.split()))
    return info["token_rewards"].tolist()
