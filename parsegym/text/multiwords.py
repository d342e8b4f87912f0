"""Multiword tokens that training never saw, split like those with the same ending or beginning."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

import regex

Rules = dict[str, list[str]]
"""From a piece of a token to its words, of which the innermost joins the rest of the token."""

is_letters = regex.compile(r"[\p{L}\p{M}]++(?:-[\p{L}\p{M}]++){0,3}").fullmatch
"""Whether a form is of the kind that these rules are for."""
# A rule needs so many different tokens, and they must be such a share of those that it fits.
_LEAST_TOKENS, _LEAST_SHARE = 3, 0.8
_CONTEXT, _LEAST_REST = 3, 1


def learn_rules(
    multiwords: Mapping[str, Sequence[str]], words: Collection[str]
) -> tuple[Rules, Rules]:
    """Those for endings, and for beginnings. All forms are in lower case."""
    mirrored = {form[::-1]: _mirrored(parts) for form, parts in multiwords.items()}
    beginnings = _endings(mirrored, [word[::-1] for word in words])
    return _endings(multiwords, words), {k[::-1]: _mirrored(x) for k, x in beginnings.items()}


def _mirrored(words: Sequence[str]) -> list[str]:
    return [word[::-1] for word in reversed(words)]


def _endings(multiwords: Mapping[str, Sequence[str]], words: Collection[str]) -> Rules:
    votes: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for form, (host, *others) in multiwords.items():
        shared = len(os.path.commonprefix([form[:-1], host]))
        for cut in range(max(shared - _CONTEXT, _LEAST_REST), shared + 1):
            votes[form[cut:]][host[cut:], *others] += 1
    forms = (*words, *multiwords) if votes else ()
    ends = (form[cut:] for form in forms for cut in range(_LEAST_REST, len(form)))
    fitting, rules = Counter(filter(votes.__contains__, ends)), Rules()
    for ending in sorted(votes, key=lambda ending: (len(ending), ending)):
        [(parts, count)] = votes[ending].most_common(1)
        is_new = split_token(f"_{ending}", rules, {}) != [f"_{parts[0]}", *parts[1:]]
        if count >= max(_LEAST_TOKENS, _LEAST_SHARE * fitting[ending]) and is_new:
            rules[ending] = [*parts]
    return rules


def split_token(form: str, endings: Rules, beginnings: Rules) -> list[str]:
    """Its words, by the longest ending that has a rule, and then by the longest such beginning."""
    after: list[str] = []
    for cut in range(max(len(form) - 20, _LEAST_REST), len(form)) if endings else ():
        if parts := endings.get(form[cut:]):
            form, after = form[:cut] + parts[0], parts[1:]
            break
    for cut in range(min(len(form) - _LEAST_REST, 20), 0, -1) if beginnings else ():
        if parts := beginnings.get(form[:cut]):
            return [*parts[:-1], parts[-1] + form[cut:], *after]
    return [form, *after]
