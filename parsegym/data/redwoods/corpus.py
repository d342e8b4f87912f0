"""Converting whole sections of the treebank, a process to a section."""

import importlib.util
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from parsegym.data.files import PathLike
from parsegym.data.redwoods.derivations import read_derivation
from parsegym.data.redwoods.eds import read_graph
from parsegym.data.redwoods.grammar import GRAMMAR_FILES, Grammar, read_grammar
from parsegym.data.redwoods.lemmas import derive_lemmas
from parsegym.data.redwoods.profiles import (
    PROFILE_FILES,
    Analysis,
    AnalysisError,
    Section,
    profile_folder,
    read_analyses,
    read_item_ids,
)
from parsegym.data.redwoods.semantics import VERSION, derive_edges
from parsegym.data.redwoods.syntax import derive_syntax
from parsegym.data.redwoods.tokens import has_other_words_in_ud, read_words
from parsegym.data.sentence import Sentence
from parsegym.errors import InputError

NO_ANALYSIS = "no analysis in the treebank"
FAILED = "failed conversion"


class Conversion(NamedTuple):
    sentences: list[Sentence]
    missing_sections: list[Section]
    """Sections that were asked for and have no folder."""
    left_out: dict[str, int]
    """How many items of the other sections gave no sentence, by reason."""


def source_files(sections: Iterable[Section]) -> list[str]:
    """The files that converting these sections reads, relative to the grammar's folder."""
    tables = [f"{profile_folder(section)}/{name}" for section in sections for name in PROFILE_FILES]
    return [*GRAMMAR_FILES, *tables]


def convert_sections(
    erg_dir: PathLike,
    sections: Iterable[Section],
    workers: int | None = None,
    version: int = VERSION,
    ud_words: bool = False,
) -> Conversion:
    """Convert sections in the order given, on ``workers`` processes or else on all cores.

    ``erg_dir`` holds the grammar's ``etc`` and ``tsdb``. A section without a folder is reported
    in the result, unless there is no other; a folder that lacks a file is an error. An older
    ``version`` gives what that one gave. With ``ud_words``, the words are split as in UD, and the
    result has only the sentences that this changes.
    """
    if workers is not None and workers < 1:
        raise InputError(f"the number of workers must be 1 or more, not {workers}")
    for module in ("delphin", "joblib"):
        if importlib.util.find_spec(module) is None:
            raise InputError(
                f"converting Redwoods needs {module}: pip install 'parsegym[redwoods]'"
            )
    root = Path(erg_dir)
    grammar = read_grammar(root)
    profiles = {section: root / profile_folder(section) for section in sections}
    present = [profile for profile in profiles.values() if profile.exists()]
    missing = [section for section, profile in profiles.items() if profile not in present]
    if missing and not present:
        message = (
            f"none of the sections is here; expected folders like {profile_folder(missing[0])}"
        )
        raise InputError(message, root)

    sentences: list[Sentence] = []
    left_out: Counter[str] = Counter()
    # Unlike those of multiprocessing, joblib's workers do not run the caller's script again.
    from joblib import Parallel, cpu_count, delayed

    workers = max(1, min(workers or cpu_count(), len(present)))
    pool = Parallel(workers, return_as="generator", batch_size=1, max_nbytes=None)
    # Workers outlive a call, so their working folder may be an old one.
    convert = delayed(_convert_profile)
    results = pool(convert(p.absolute(), grammar, version, ud_words) for p in present)
    with tqdm(results, "Converting Redwoods", len(present), unit="section", disable=None) as bar:
        for converted, reasons in bar:
            sentences += converted
            left_out += reasons
    return Conversion(sentences, missing, dict(left_out))


def convert_analysis(
    analysis: Analysis, grammar: Grammar, version: int = VERSION, ud_words: bool = False
) -> Sentence:
    """All four layers of one item. Raises ``AnalysisError`` if its parts do not fit together."""
    derivation = read_derivation(analysis.derivation, grammar)
    words = read_words(analysis.tokens, derivation, ud_words)
    syntax, graph = derive_syntax(derivation, words), read_graph(analysis.mrs)
    return Sentence(
        words=tuple(word.form for word in words),
        xpos=tuple(word.tag for word in words),
        heads=syntax.heads,
        deprels=syntax.deprels,
        edges=derive_edges(graph, derivation, words, grammar, version),
        brackets=syntax.brackets,
        id=analysis.id,
        lemmas=derive_lemmas(graph, derivation, words) if version > 2 else None,
    )


def _convert_profile(
    profile: Path, grammar: Grammar, version: int, ud_words: bool
) -> tuple[list[Sentence], Counter[str]]:
    reasons = dict.fromkeys(read_item_ids(profile), NO_ANALYSIS)
    # Only the WSJ's ids differ from profile to profile, and those are SDP's.
    sentences, prefix = [], "" if profile.name.startswith("wsj") else f"{profile.name}-"
    for analysis in read_analyses(profile):
        try:
            named = analysis._replace(id=prefix + analysis.id)
            if not ud_words or has_other_words_in_ud(analysis.tokens):
                sentences.append(convert_analysis(named, grammar, version, ud_words))
        except AnalysisError:
            reasons[analysis.id] = FAILED
        else:
            reasons.pop(analysis.id, None)
    return sentences, Counter(reasons.values())
