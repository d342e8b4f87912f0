"""Words in scripts that have no spaces."""

from collections import Counter
from collections.abc import Mapping
from math import inf, log

import regex

_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")
UNSPACED = r"[[\p{L}\p{Nl}]&&[" + "".join(rf"\p{{sc={name}}}" for name in _SCRIPTS) + "ー]]"
"""A set of characters, for ``regex`` in its version 1."""
CHARACTER = regex.compile(r"\X")
"""A character with its accents, or a whole emoji."""
_LONGEST = 12


class Segmenter:
    """The likeliest words, taken as independent. An unseen word is scored by its characters."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        total = sum(counts.values()) + 1
        self._known = {word: log(count / total) for word, count in counts.items()}
        spelt = [CHARACTER.findall(word) for word in counts]
        # Good-Turing: new words are about as frequent as those seen once. The floor keeps a
        # corpus of a few sentences, where every word is seen once, to the words that it has.
        novelty = (sum(count == 1 for count in counts.values()) + 1) / (total + 1000)
        lengths = Counter(map(len, spelt)) + Counter([1])
        self._new = {n: log(novelty * count / lengths.total()) for n, count in lengths.items()}
        self._longest = min(max(lengths), _LONGEST)
        places = [
            Counter(word[0] for word in spelt if len(word) > 1),
            Counter(character for word in spelt for character in word[1:-1]),
            Counter(word[-1] for word in spelt if len(word) > 1),
        ]
        self._places = [(place, place.total() + 2000) for place in places]

    def split(self, run: str) -> list[str]:
        characters = CHARACTER.findall(run)
        first, middle, last = (
            [log((place[character] + 0.5) / total) for character in characters]
            for place, total in self._places
        )
        best = [(0.0, 0, "")]
        for end in range(1, len(characters) + 1):
            options, word, tail = [], "", last[end - 1]
            for start in range(end - 1, max(end - self._longest, 0) - 1, -1):
                word = characters[start] + word
                spelling = tail if start == end - 1 else first[start] + tail
                score = self._known.get(word, self._new.get(end - start, -inf) + spelling)
                options.append((best[start][0] + score, start, word))
                tail += middle[start] if start < end - 1 else 0
            best.append(max(options))
        words, end = [], len(characters)
        while end:
            _, end, word = best[end]
            words.append(word)
        return words[::-1]
