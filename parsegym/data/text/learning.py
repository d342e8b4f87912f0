"""A corpus's conventions, each decided by a vote between the two ways of doing it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, chain

import regex

from parsegym.data.sentence import Sentence
from parsegym.data.text.conventions import Conventions, FinalStop
from parsegym.data.text.marks import (
    end_key,
    is_end,
    is_linked,
    is_opening,
    link_key,
    mark_of,
    may_close,
    straight,
)
from parsegym.data.text.sentences import NO_SPACE, is_abbreviation
from parsegym.data.text.spelling import BRACKET_OF, learn_apostrophe, learn_spellings
from parsegym.data.text.tokens import LINK, MEASURE, Scanner
from parsegym.data.text.unspaced import UNSPACED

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
        self.counts = Counter(self.words)
        self.lowered = _pooled((word.lower(), count) for word, count in self.counts.items())
        self.starts = list(accumulate(map(len, sentences), initial=0))
        # Whether no space follows a word; None in a sentence that does not record spaces.
        self.glued = list(chain.from_iterable(map(_glued, sentences)))
        marks = {word for word in self.counts if not any(map(str.isalnum, word))}
        self.marks = [place for place, word in enumerate(self.words) if word in marks]
        self.multiwords = Counter(chain.from_iterable(map(_multiwords, sentences)))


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


def _multiwords(sentence: Sentence) -> Iterable[tuple[str, tuple[str, ...]]]:
    for _, row in sentence.extra_rows:
        span, form = row.split("\t")[:2]
        if "-" in span:
            first, last = map(int, span.split("-"))
            words = sentence.words[max(first - 1, 0) : last]
            if len(words) > 1:
                yield straight(form).lower(), tuple(straight(word).lower() for word in words)


def learn(sentences: Sequence[Sentence]) -> Conventions:
    text = _Text([sentence for sentence in sentences if sentence.words])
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
        ends=_ends(text),
        starters=_starters(text),
        characters=bool(unspaced) and all(len(word) == 1 for word in text.counts),
    )
    if rules.characters:
        return rules
    rules = replace(rules, multiword_clitics=_multiword_clitics(text, rules))
    scanner = Scanner(rules)
    whole = _whole(text, scanner)
    return replace(
        rules,
        whole=whole,
        multiwords=_other_multiwords(text, scanner),
        final_stop=_final_stop(text, whole),
        unspaced=unspaced,
    )


def _links(text: _Text) -> tuple[dict[str, bool], list[str]]:
    votes, prefixes, words = Counter[str](), Counter[str](), text.words
    for word, count in text.counts.items():
        if not word.isalnum() and word[0].isalnum() and "://" not in word and "@" not in word:
            for match in LINK.finditer(word):
                votes[link_key(word[: match.start()], match["link"], match["run"])] += count
            if "-" in word[:-1]:
                prefixes[word.partition("-")[0].lower()] += count
    kept, starts = Counter(votes), {*text.starts}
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
    links = {key: vote > 0 for key, vote in sorted(votes.items()) if vote}
    # A stray word must not teach that a comma or a bracket joins words.
    rare = len(words) // 100_000
    links = {key: on for key, on in links.items() if kept[key] > rare or not on}
    links = {
        key: on
        for key, on in links.items()
        if on or is_linked(key, links | {key: True}) and _needs(key, links)
    }
    if is_linked("a-a", links):
        return links, []
    return links, sorted(word for word, vote in prefixes.items() if vote > 1 and word.isalpha())


def _needs(key: str, links: dict[str, bool]) -> bool:
    return is_linked(key, {}) or links.get(key.lower(), False)


def _units(text: _Text) -> list[str]:
    votes = Counter[str]()
    for number, unit, glued in zip(text.words, text.words[1:], text.glued, strict=False):
        if glued and number[-1].isdigit() and unit.isalpha() and not _IS_UNSPACED(unit):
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
    rare = len(text.words) // 50_000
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
        is_usual = form not in seen and count > text.lowered[form]
        seen.add(form)
        if is_usual and len(found) < _MOST_MULTIWORDS and scanner.words(form) != ([*words], True):
            found[form] = [*words]
    return found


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
    for place, pair in enumerate(zip(text.words, text.words[1:], strict=False)):
        if pair in by_start and text.glued[place] is not False:
            for pieces in by_start[pair]:
                votes["".join(pieces)] -= text.words[place : place + len(pieces)] == pieces
    return sorted(word for word, _ in (+votes).most_common(_MOST_WHOLE))


def _ends(text: _Text) -> dict[str, bool]:
    votes, words, starts = Counter[str](), text.words, {*text.starts}
    marks = {word: mark_of(word) for word in {words[place] for place in text.marks}}
    for place in text.marks:
        if mark := marks[words[place]]:
            after = place + 1
            while after not in starts and may_close(words[after]) and not is_opening(words[after]):
                after += 1
            # The corpus's last sentence ends as if a capital came next.
            key = end_key(mark, after > place + 1, words[after] if after < len(words) else "A")
            votes[key] += 1 if after in starts else -1
    ends = {key: vote > 0 for key, vote in sorted(votes.items()) if vote}
    ends = {key: on for key, on in ends.items() if not on or votes[key] > len(words) // 50_000}
    plain = {key: on for key, on in ends.items() if key.endswith(" A") and on != is_end(key, {})}
    return plain | {key: on for key, on in ends.items() if on != is_end(key, plain)}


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
