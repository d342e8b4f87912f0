"""A corpus's conventions, each decided by a vote between the two ways of doing it."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, chain, compress, pairwise

import regex

from parsegym.data.sentence import Sentence
from parsegym.text.columns import NO_SPACE
from parsegym.text.conventions import Conventions, FinalStop
from parsegym.text.marks import (
    end_key,
    is_abbreviation,
    is_end,
    is_linked,
    is_opening,
    is_starter,
    kind_of,
    link_key,
    mark_of,
    may_close,
    straight,
)
from parsegym.text.multiwords import is_letters, learn_rules, split_token
from parsegym.text.spelling import (
    BRACKET_OF,
    learn_accents,
    learn_apostrophe,
    learn_lookalikes,
    learn_spellings,
)
from parsegym.text.stops import LONGEST_ORDINAL
from parsegym.text.tokens import LINK, MEASURE, Scanner
from parsegym.text.unspaced import UNSPACED

_DEFAULTS = Conventions()
_IS_UNSPACED = regex.compile(rf"(?:{UNSPACED}\p{{M}}*+)++", regex.V1).fullmatch
_ENCLITIC = regex.compile(r"\p{L}?'\p{L}{1,2}|'\p{L}{3}|-(?:\p{L}-)?\p{L}{1,5}")
_PROCLITIC = regex.compile(r"\p{L}{1,7}'")
_MOST_WHOLE, _MOST_MULTIWORDS, _MOST_STARTERS, _LONGEST_WHOLE = 1500, 2000, 200, 20


class _Text:
    """A corpus as one row of words, with straight apostrophes and plain brackets."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        forms = list(chain.from_iterable(sentence.words for sentence in sentences))
        self.spelt = Counter(forms)
        plain = {form: BRACKET_OF.get(form, straight(form)) for form in self.spelt}
        self.words = list(map(plain.__getitem__, forms))
        self.counts = _pooled((plain[form], count) for form, count in self.spelt.items())
        self.lowered = _pooled((word.lower(), count) for word, count in self.counts.items())
        self.starts = list(accumulate(map(len, sentences), initial=0))
        # Whether no space follows a word; None in a sentence that does not record spaces.
        self.glued = list(chain.from_iterable(map(_glued, sentences)))
        marks = {word for word in self.counts if not any(map(str.isalnum, word))}
        self.marks = self.places(marks)
        self.multiwords = Counter[tuple[str, tuple[str, ...]]]()
        for offset, sentence in zip(self.starts, sentences, strict=False):
            for start, end, cells in sentence.multiword_tokens():
                start, end = offset + start, offset + end
                self.glued[start:end] = [True] * (end - start - 1) + [NO_SPACE in cells[-1]]
                words = tuple(word.lower() for word in self.words[start:end])
                self.multiwords[straight(cells[1]).lower(), words] += 1

    def places(self, words: Container[str]) -> list[int]:
        return [*compress(range(len(self.words)), map(words.__contains__, self.words))]

    @cached_property
    def numbers(self) -> list[int]:
        """The places of the words that start with a digit."""
        return self.places({word for word in self.counts if word[0].isdigit()})

    def rare(self) -> int:
        """So few cases, in a corpus of this size, are slips."""
        return len(self.words) // 100_000


def _pooled(counts: Iterable[tuple[str, int]]) -> Counter[str]:
    pool = Counter[str]()
    for key, count in counts:
        pool[key] += count
    return pool


def _glued(sentence: Sentence) -> list[bool | None]:
    glued = [NO_SPACE in cell for cell in sentence.misc or ()]
    if any(glued):
        return [*glued]
    has_text = any(comment.startswith("# text =") for comment in sentence.comments)
    return [False if has_text else None] * len(sentence)


def _has_only_a_graph(sentence: Sentence) -> bool:
    return sentence.edges is not None and not (sentence.heads or sentence.upos or sentence.xpos)


def learn(sentences: Sequence[Sentence]) -> Conventions:
    # In a corpus of several sources, those that give only graphs may split words in other ways.
    chosen = [sentence for sentence in sentences if not _has_only_a_graph(sentence)] or sentences
    text = _Text([sentence for sentence in chosen if sentence.words])
    unspaced = {word: count for word, count in text.counts.items() if _IS_UNSPACED(word)}
    links, prefixes = _links(text)
    rules = Conventions(
        links=links,
        prefixes=prefixes,
        units=_units(text),
        whole=[],
        enclitics=_clitics(text, _ENCLITIC, _DEFAULTS.enclitics, at_end=True),
        proclitics=_clitics(text, _PROCLITIC, _DEFAULTS.proclitics, at_end=False),
        spellings=learn_spellings(text.spelt),
        apostrophe=learn_apostrophe(text.spelt),
        lookalikes=learn_lookalikes(text.spelt),
        accents=learn_accents(text.spelt),
        starters=_starters(text),
        characters=bool(unspaced) and all(len(word) == 1 for word in text.counts),
    )
    if rules.characters:
        return replace(rules, ends=_ends(text, []))
    before_numbers, ambiguous = _before_numbers(text)
    rules = replace(
        rules,
        multiword_clitics=_multiword_clitics(text, rules),
        before_numbers=before_numbers,
        ambiguous=ambiguous,
        ordinals=_ordinals(text, rules),
    )
    scanner = Scanner(rules)
    whole, multiwords = _whole(text, scanner), _other_multiwords(text, scanner)
    return replace(
        _with_multiword_rules(text, rules, scanner),
        whole=whole + [form for form in multiwords if len([*scanner.split(form)]) > 1],
        ends=_ends(text, whole),
        multiwords=multiwords,
        final_stop=_final_stop(text, whole),
        unspaced=unspaced,
    )


def _links(text: _Text) -> tuple[dict[str, bool], list[str]]:
    votes, prefixes, words = Counter[str](), Counter[str](), text.words
    for word, count in text.counts.items():
        is_special = word.endswith(".") or "://" in word or "@" in word
        if word[0].isalnum() and not word.isalnum() and not is_special:
            for match in LINK.finditer(word):
                votes[link_key(word[: match.start()], match["link"], match["run"])] += count
            if "-" in word[:-1]:
                prefixes[word.partition("-")[0].lower()] += count
    starts = {*text.starts}
    for place in text.marks:
        link = words[place]
        if len(link) > 2 or place in starts or place + 1 == len(words):
            continue
        left, right = words[place - 1], words[place + 1]
        if left[-1].isalnum() and right[0].isalnum():
            key = link_key(left, link, right)
            if text.glued[place] is None:
                # "1990 , 25" had a space, and says nothing against "1,000".
                is_split = link in "-/" or not is_linked(key, {})
            else:
                is_split = bool(text.glued[place - 1] and text.glued[place])
            votes[key] -= is_split
            prefixes[left.lower()] -= is_split and link == "-"
    links = _decided(votes, text.rare(), is_linked, lambda key: key == key.lower())
    if is_linked("a-a", links):
        return links, []
    return links, sorted(word for word, vote in prefixes.items() if vote > 1 and word.isalpha())


def _decided(
    votes: Counter[str],
    rare: int,
    ask: Callable[[str, Mapping[str, bool]], bool],
    is_general: Callable[[str], bool],
) -> dict[str, bool]:
    """The outcomes that ``ask`` would not give anyway, by default or from a more general key."""
    outcomes: dict[str, bool] = {}
    for key in sorted(votes, key=lambda key: (not is_general(key), key)):
        if abs(votes[key]) > rare and (votes[key] > 0) != ask(key, outcomes):
            outcomes[key] = votes[key] > 0
    return outcomes


def _units(text: _Text) -> list[str]:
    votes = Counter[str]()
    for number, unit in compress(pairwise(text.words), text.glued):
        if number[-1].isdigit() and unit.isalpha() and not _IS_UNSPACED(unit):
            votes[unit.lower()] += 1
    for word, count in text.lowered.items():
        if measure := MEASURE.fullmatch(word):
            votes[measure["unit"]] -= count
    return sorted(+votes)


def _clitics(
    text: _Text, pattern: regex.Pattern[str], defaults: list[str], at_end: bool
) -> list[str]:
    """Forms like "'s" that stand alone more often than they are part of a longer word."""
    marked = {word: count for word, count in text.lowered.items() if "'" in word or "-" in word}
    votes = Counter(
        {word: marked.get(word, 0) for word in [*defaults, *marked] if pattern.fullmatch(word)}
    )
    rare = 2 * text.rare()
    for word, count in marked.items():
        for cut in range(1, min(len(word), 9)):
            if (part := word[-cut:] if at_end else word[:cut]) in votes:
                votes[part] -= count
    return sorted(
        word for word, vote in votes.items() if vote > rare or (word in defaults and vote >= 0)
    )


def _multiword_clitics(text: _Text, rules: Conventions) -> list[str]:
    inside = _pooled((word, n) for (_, words), n in text.multiwords.items() for word in words)
    clitics = [*rules.enclitics, *rules.proclitics]
    # A clitic that the corpus never has goes with those that it has.
    usual = 2 * sum(inside[c] for c in clitics) > sum(text.lowered[c] for c in clitics)
    return [c for c in clitics if (2 * inside[c] > text.lowered[c] if text.lowered[c] else usual)]


def _other_multiwords(text: _Text, scanner: Scanner) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    seen = set()
    for (form, words), count in text.multiwords.most_common():
        is_usual = form not in seen and count > max(text.lowered[form], text.rare())
        seen.add(form)
        if is_usual and len(found) < _MOST_MULTIWORDS and scanner.words(form) != ([*words], True):
            found[form] = [*words]
    return found


def _with_multiword_rules(text: _Text, rules: Conventions, scanner: Scanner) -> Conventions:
    """From the multiword tokens that no clitic explains."""
    usual: dict[str, Sequence[str]] = {}
    inside = _pooled((word, n) for (_, words), n in text.multiwords.items() for word in words)
    for (form, words), count in text.multiwords.most_common():
        if count > text.lowered[form] - inside[form] and not scanner.words(form)[1]:
            usual.setdefault(form, words)
    alone = [word for word, n in text.lowered.items() if n > inside[word] and word not in usual]
    usual, alone = {k: x for k, x in usual.items() if is_letters(k)}, [*filter(is_letters, alone)]
    endings, beginnings = learn_rules(usual, alone)
    unsplit = sorted(word for word in alone if len(split_token(word, endings, beginnings)) > 1)
    return replace(rules, endings=endings, beginnings=beginnings, unsplit=unsplit)


def _whole(text: _Text, scanner: Scanner) -> list[str]:
    """The words that the other conventions would split, unless the corpus mostly does so too."""
    votes, by_start = Counter[str](), dict[tuple[str, ...], list[list[str]]]()
    for word in dict.fromkeys([*text.counts, *_DEFAULTS.whole]):
        if word.isalpha() or len(word) > _LONGEST_WHOLE or len(word.split()) != 1:
            continue
        pieces = [piece for token in scanner.split(word) for piece in scanner.words(token)[0]]
        # A number such as "1." or "4-12" is unlikely to come again.
        if len(pieces) > 1 and (not any(map(str.isdigit, word)) or text.counts[word] > 1):
            votes[word] = text.counts[word] + (word in _DEFAULTS.whole)
            by_start.setdefault((pieces[0], pieces[1]), []).append(pieces)
    for place in compress(range(len(text.words)), map(by_start.__contains__, pairwise(text.words))):
        if text.glued[place] is not False:
            for pieces in by_start[text.words[place], text.words[place + 1]]:
                votes["".join(pieces)] -= text.words[place : place + len(pieces)] == pieces
    return sorted(word for word, _ in (+votes).most_common(_MOST_WHOLE))


def _before_numbers(text: _Text) -> tuple[list[str], list[str]]:
    """The abbreviations that numbers follow, and those that are otherwise a word and a stop."""
    numbered, split, starts = Counter[str](), Counter[str](), {*text.starts}
    for place in filter(None, text.numbers):
        word = text.words[place - 1]
        if is_abbreviation(word) and place not in starts:
            numbered[word] += 1
        elif word == "." and place > 1:
            split[text.words[place - 2] + "."] += 1
    usual = {form for form, n in numbered.items() if n > 1 and 10 * n >= 9 * text.counts[form]}
    defaults = {form for form in _DEFAULTS.before_numbers if split[form] <= numbered[form]}
    ambiguous = {form for form in usual if text.lowered[form[:-1].lower()] >= numbered[form]}
    for form in _DEFAULTS.ambiguous:
        if text.counts[form] - numbered[form] <= text.lowered[form[:-1].lower()]:
            ambiguous.add(form)
    return sorted(usual | defaults), sorted(ambiguous)


def _ordinals(text: _Text, rules: Conventions) -> list[str]:
    """Votes between "3." inside a sentence and "3 .", by the kind of token that follows."""
    votes, words, starts = Counter[str](), text.words, {*text.starts}
    for place in text.numbers:
        word = words[place]
        # At the start of a sentence or after a colon, it is the number of an item.
        if place in starts or place + 2 >= len(words) or not words[place - 1][-1].isalpha():
            continue
        if word[-1] == "." and word[:-1].isdecimal() and place + 1 not in starts:
            votes[kind_of(words[place + 1])] += 1
        elif word.isdecimal() and len(word) <= LONGEST_ORDINAL and words[place + 1] == ".":
            votes[kind_of(words[place + 2])] -= not is_starter(words[place + 2], rules)
    return sorted(kind for kind, vote in votes.items() if vote > text.rare())


def _ends(text: _Text, whole: list[str]) -> dict[str, bool]:
    votes, words, starts, listed = Counter[str](), text.words, {*text.starts}, {*whole}
    marks = {word: mark for word in text.counts if not word.isalnum() and (mark := mark_of(word))}
    for place in text.places(marks):
        mark, after = marks[word := words[place]], place + 1
        while after not in starts and may_close(words[after]) and not is_opening(words[after]):
            after += 1
        if after not in starts and words[after] == "[":
            continue  # A note's mark goes with its sentence, which says nothing of other brackets.
        # The corpus's last sentence ends as if a capital came next.
        following = words[after] if after < len(words) else "A"
        if mark == "." and after in starts:
            stem = words[place - 1].removesuffix(".") + "."
            mark = stem if stem in listed and is_abbreviation(stem) else mark
        elif is_abbreviation(word) and text.counts[word] == 1 and following.islower():
            # It stands for the abbreviations that new text has and the corpus lacks.
            mark = "."
        votes[end_key(mark, after > place + 1, following)] += 1 if after in starts else -1
    return _decided(votes, text.rare() // 2, is_end, lambda key: key.endswith(" A"))


def _starters(text: _Text) -> list[str]:
    first = Counter(text.words[start] for start in text.starts[:-1])
    usual = (w for w, n in first.most_common() if w[0].isupper() and 2 * n > text.counts[w])
    # A name may well start sentences, but it is never written in lower case.
    common = [word for word in usual if text.counts[word.lower()]][:_MOST_STARTERS]
    return sorted({*common, *(word for word in _DEFAULTS.starters if not text.counts[word])})


def _final_stop(text: _Text, whole: list[str]) -> FinalStop:
    votes = Counter[FinalStop]({_DEFAULTS.final_stop: 0})
    listed = {*whole}
    for start, end in zip(text.starts, text.starts[1:], strict=False):
        before, last = ["", *text.words[max(start, end - 2) : end]][-2:]
        if is_abbreviation(last):
            votes["kept"] += 1
        elif before and last == ".":
            if is_abbreviation(before):
                votes["doubled"] += 1
            elif before + "." in listed or regex.fullmatch(r"(\p{L}\.)+\p{L}", before):
                votes["split"] += 1
    return votes.most_common(1)[0][0]
