"""From a batch that a network has read to finished sentences."""

from typing import NamedTuple

from parsegym.data.arrays import Flags, ParseArrays, real_tokens
from parsegym.data.decode import annotate
from parsegym.data.layers import SEM, SYN, ActionMode
from parsegym.data.numbering import NumberedWords
from parsegym.data.schema import Schema
from parsegym.data.sentence import Sentence
from parsegym.decoding.decoded import Decoded
from parsegym.parsing.arc_labels import with_arc_labels
from parsegym.parsing.columns import ColumnChoice, Lemmas
from parsegym.parsing.confidence import (
    LEMMA,
    Evidence,
    as_evidence,
    find_evidence,
    judged,
    judged_lemmas,
)
from parsegym.parsing.reading import Reading


class Outcome(NamedTuple):
    """A batch's finished sentences, with the arrays that they were made from."""

    reading: Reading
    schema: Schema
    decoded: Decoded
    sentences: dict[int, Sentence]
    """The finished parses, by their places among all the sentences, in the batch's order."""
    lemmas: Lemmas | None

    def evidence(self) -> Evidence:
        """The inputs from which the parses' confidence scores are computed."""
        parse, (_, has_tree, has_graph) = self.decoded.parse, self.schema.layers
        # A network may score a layer that was not asked for.
        views = [
            x._replace(syn=x.syn if has_tree else None, sem=x.sem if has_graph else None)
            for x in self.reading.views(parse)
        ]
        evidence = find_evidence(views, parse, self.reading.batch.lengths, self.schema)
        if self.lemmas:
            evidence[LEMMA] = as_evidence(self.lemmas.log_probs())
        return evidence

    def judged(self, gold: ParseArrays, known: Flags, sentences: list[Sentence]) -> Evidence:
        """The rows that ``calibrate`` is fitted to, from the batch's gold.

        That is given as arrays, with its layers ``known`` [B, 3], and as ``sentences``.
        """
        evidence, lengths = self.evidence(), self.reading.batch.lengths
        of_lemmas = evidence.pop(LEMMA, None)
        rows = judged(evidence, self.decoded.parse, gold, known, lengths, self.schema)
        if self.lemmas and of_lemmas is not None:
            rows[LEMMA] = judged_lemmas(of_lemmas, self.lemmas.names, sentences)
        return rows


def parse_batch(
    reading: Reading,
    words: NumberedWords,
    schema: Schema,
    action_mode: ActionMode | None,
    keep: bool = False,
) -> Outcome:
    """Decode one batch of ``words`` into sentences. With ``keep``, it was read with its locks."""
    batch, decoded = reading.batch, reading.decode(action_mode)
    places, tokens = batch.rows.tolist(), real_tokens(batch.lengths, batch.words.shape[1])
    given = [*map(words.sentences.__getitem__, places)]
    if schema.corrects_labels and schema.layers[SYN] and schema.layers[SEM]:
        decoded = decoded._replace(parse=with_arc_labels(decoded.parse, schema))
    cells, lemmas = dict[str, list[str]](), None
    if logits := reading.columns(tokens):
        choice = ColumnChoice(logits, schema, words.forms, batch.words[tokens])
        cells, lemmas = choice.agreeing_with(decoded.parse, tokens, given if keep else ())
    parsed = annotate(given, decoded.parse, schema, decoded.chart, cells)
    return Outcome(reading, schema, decoded, dict(zip(places, parsed, strict=True)), lemmas)
