"""Rare words, by the list of common words that they may stand in for. All inflect regularly."""

from parsegym.data.corpora.sample import lexicon
from parsegym.data.corpora.sample.lexicon import KINDS

_PERSON, _TEXT, _FOOD, _VEHICLE, _FURNITURE, _EVENT, _PLACE = (
    KINDS[name] for name in ("person", "text", "food", "vehicle", "furniture", "event", "place")
)
_RARE = {
    _PERSON.nouns: "clerk mayor scout tutor dentist usher butcher chemist referee steward monk spy",
    _PERSON.adjectives: "brave gloomy humble weary jolly timid stern elderly",
    _PERSON.verbs: "warn escort blame rescue tease invite insult consult",
    _PERSON.intransitives: "sneeze pause yawn frown sigh whistle shiver stumble",
    _TEXT.nouns: "novel ticket script receipt diary permit sketch invoice leaflet record",
    _TEXT.adjectives: "brief dull secret tedious lengthy urgent",
    _TEXT.verbs: "edit revise quote approve cite index archive censor",
    _FOOD.nouns: "stew muffin biscuit curry roast pudding bagel toast",
    _FOOD.adjectives: "spicy bitter crisp bland soggy savory",
    _FOOD.verbs: "grill steam reheat season garnish devour",
    _VEHICLE.nouns: "ferry wagon canoe tram yacht barge sled taxi",
    _VEHICLE.verbs: "wash tow lease insure load wreck",
    _FURNITURE.nouns: "sofa couch cradle bookcase crib bunk cupboard chest",
    _FURNITURE.verbs: "lift dust varnish restore measure push",
    _EVENT.nouns: "parade banquet race rally debate funeral contest feast",
    _EVENT.verbs: "arrange sponsor interrupt announce join boycott",
    _PLACE.nouns: "harbor cellar market meadow chapel lobby garage orchard",
    KINDS["clothing"].nouns: "vest shawl glove turban gown bonnet",
    KINDS["tool"].nouns: "clamp crowbar trowel spanner wedge lever",
    KINDS["lens"].nouns: "telescope periscope camcorder microscope",
    KINDS["topping"].nouns: "pepper pickle prune anchovy radish peanut",
    lexicon.NAMES["person"]: "Amara Boris Chloe Dmitri Elif Hana Jonas Kofi Leila Mateo",
    lexicon.NAMES["town"]: "Accra Bergen Hanoi Porto Sofia Turin",
    lexicon.ADVERBS: "calmly eagerly soon twice gladly late",
    lexicon.SUBJECT_CONTROL: "attempt intend manage fail pretend aspire",
    lexicon.OBJECT_CONTROL: "advise convince instruct dare tempt oblige",
    lexicon.SAYING: "argue reply assume confess doubt declare",
    lexicon.GIVING: "mail pass award grant",
}
RARE = {common: tuple(words.split()) for common, words in _RARE.items()}
