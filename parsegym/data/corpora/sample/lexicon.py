"""The words of the sample corpus, commonest first, with their inflections and what they go with."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


class Kind:
    """Nouns that go with the same words. A link is "preposition:kind of its object"."""

    def __init__(
        self,
        nouns: str,
        adjectives: str = "",
        compounds: str = "",
        verbs: str = "",
        intransitives: str = "",
        links: str = "",
        tool_verbs: str = "",
        tool: str = "",
    ) -> None:
        self.nouns = _words(nouns)
        self.adjectives = _words(adjectives)
        self.compounds = _words(compounds)
        self.links = _words(links)
        self.intransitives = _words(intransitives)
        # Both lists take these nouns as objects; the second can be done "with" the kind ``tool``.
        self.verbs = _words(verbs)
        self.tool_verbs = _words(tool_verbs)
        self.tool = tool


# Many nouns are also verbs (cook, guard, report, plan, book, ship...), so tags need context.
KINDS = {
    "person": Kind(
        "teacher cook student guard doctor farmer child judge artist coach pilot nurse woman "
        "engineer guide neighbor baker sailor editor lawyer actor tailor plumber poet architect",
        adjectives="young tired busy friendly old clever nervous polite angry shy stubborn",
        verbs="meet help call visit thank guide follow coach trust judge greet hire praise",
        intransitives="work arrive smile wait sleep laugh cook dance sing rest travel complain",
        links="with:clothing from:town in:clothing",
        tool_verbs="watch see film photograph",
        tool="lens",
    ),
    "text": Kind(
        "report book letter plan review note article draft essay story contract poem memo",
        adjectives="long new short boring important detailed odd formal famous vague witty",
        compounds="research travel business school draft",
        verbs="read review print study copy file check discuss translate publish",
        intransitives="arrive change disappear circulate",
        links="on:topic with:figure about:topic",
        tool_verbs="write sign draft mark correct",
        tool="pen",
    ),
    "food": Kind(
        "cake pie pizza salad sandwich omelet pancake tart dumpling waffle casserole",
        adjectives="fresh warm delicious cold small enormous sweet salty greasy stale",
        compounds="apple cheese potato onion spinach",
        verbs="cook order bake buy prepare share sell freeze",
        intransitives="burn cool freeze spoil",
        links="with:topping for:event",
        tool_verbs="eat cut serve taste",
        tool="cutlery",
    ),
    "vehicle": Kind(
        "car ship truck bus boat van bicycle tractor ambulance trailer scooter",
        adjectives="old red new fast dirty expensive blue noisy rusty elegant",
        compounds="delivery rescue police army",
        verbs="buy park sell rent move guard book inspect borrow steal",
        intransitives="stop arrive move leave return stall",
        links="with:part from:town",
        tool_verbs="repair fix damage",
        tool="tool",
    ),
    "furniture": Kind(
        "table chair desk bench shelf cabinet bed stool wardrobe dresser",
        adjectives="heavy wooden old narrow cheap antique sturdy ugly",
        compounds="kitchen office garden oak",
        verbs="move ship paint order clean carry design deliver polish",
        intransitives="break fall collapse wobble",
        links="with:fitting from:town",
        tool_verbs="build fix break assemble",
        tool="tool",
    ),
    "event": Kind(
        "party meeting show visit dance wedding concert festival lecture picnic auction",
        adjectives="big annual long formal lively informal quiet splendid",
        compounds="school family summer charity",
        verbs="plan attend organize miss cancel enjoy host postpone",
        intransitives="start end begin continue resume",
        links="with:attraction",
    ),
    "place": Kind(
        "park office garden kitchen library hall yard studio hotel barn attic museum",
        adjectives="quiet empty large crowded dark sunny",
    ),
    "clothing": Kind(
        "hat coat jacket dress scarf apron helmet sweater cloak",
        adjectives="green black orange gray woolen",
    ),
    "topic": Kind("election economy war climate harvest budget strike flood drought"),
    "figure": Kind("map chart photograph table diagram footnote", "helpful small colorful"),
    "topping": Kind("olive mushroom walnut cherry tomato almond raisin caper"),
    "part": Kind("engine light seat horn mirror antenna", "broken new spare"),
    "fitting": Kind("leg drawer wheel handle hinge", "broken loose short"),
    "attraction": Kind("band buffet raffle speech quiz"),
    "lens": Kind("camera phone drone webcam", "small new hidden"),
    "pen": Kind("pen pencil marker crayon quill", "blue black cheap"),
    "cutlery": Kind("fork knife spoon spatula", "clean small shiny"),
    "tool": Kind("hammer wrench drill screwdriver saw mallet chisel", "heavy old small"),
}
OBJECT_KINDS = _words("text person food vehicle furniture event")
GIFT_KINDS = _words("text food vehicle furniture")
# "with", "on", "in" and "for" also modify nouns, so only the words tell where they attach.
VERB_LINKS = _words("in:place on:day for:person after:event before:event")

NAMES = {
    "person": _words("Anna Omar Maria Ken Priya Lucas Ines Tom Yuki Noor Felix Greta Ravi Zoe"),
    "town": _words("Paris Lagos Oslo Lima Kyoto Dublin Cairo Perth Quito Riga Tunis"),
    "day": _words("Monday Friday Sunday Tuesday Saturday Thursday Wednesday"),
}
OBJECT_PRONOUNS = {"she": "her", "he": "him", "they": "them", "we": "us"}
POSSESSIVES = _words("her his their our my your")
SINGULAR_DETERMINERS = _words("the a this that every another")
PLURAL_DETERMINERS = _words("the some these those")
NUMBERS = _words("two three four five six ten twelve")
ADVERBS = _words("quickly again quietly suddenly early slowly unexpectedly promptly")
DEGREES = _words("very quite rather too extremely")
SUBORDINATORS = _words("because although while though")

SUBJECT_CONTROL = _words("want try plan hope decide promise refuse agree offer hesitate")
OBJECT_CONTROL = _words("ask tell persuade order force allow urge remind encourage")
SAYING = _words("say think report know believe note hope claim admit suspect insist")
GIVING = _words("give send show offer bring sell hand promise")

_PLURALS = {
    "child": "children",
    "knife": "knives",
    "quiz": "quizzes",
    "scarf": "scarves",
    "shelf": "shelves",
    "tomato": "tomatoes",
    "woman": "women",
}
# Base, past and, where it differs from the past, the participle.
_PASTS = {
    base: (forms[0], forms[-1])
    for base, *forms in (
        entry.split("/")
        for entry in _words(
            "admit/admitted begin/began/begun break/broke/broken bring/brought build/built "
            "buy/bought cut/cut eat/ate/eaten fall/fell/fallen freeze/froze/frozen "
            "give/gave/given know/knew/known leave/left meet/met plan/planned read/read say/said "
            "see/saw/seen sell/sold send/sent ship/shipped show/showed/shown sing/sang/sung "
            "sleep/slept steal/stole/stolen stop/stopped tell/told think/thought "
            "write/wrote/written"
        )
    )
}


def inflect(lemma: str, xpos: str) -> str:
    """The form of a noun or main verb under a Penn tag."""
    stem = lemma[:-1] + "ie" if lemma[-1] == "y" and lemma[-2] not in "aeiou" else lemma
    if xpos in ("NNS", "VBZ"):
        return _PLURALS.get(lemma, stem + ("es" if stem.endswith(("s", "x", "ch", "sh")) else "s"))
    if xpos in ("VBD", "VBN"):
        return _PASTS[lemma][xpos == "VBN"] if lemma in _PASTS else stem.removesuffix("e") + "ed"
    return lemma
