"""The way back from words to the characters of a text."""

import gzip
import json

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import parsegym
from parsegym import InputError
from parsegym.data.formats import stream_corpus
from parsegym.text import Tokeniser

TOKENISERS = [
    Tokeniser(),
    Tokeniser(multiwords={"du": ["de", "le"]}, multiword_clitics=["n't"], final_stop="doubled"),
    Tokeniser(endings={"lo": ["", "lo"]}, accents="NFD", final_stop="split"),
    Tokeniser(characters=True),
]
PIECES = [
    *(" ", "\n", "\r\n", "\r", "\n\n", "\t", "\xa0", "\u200b", "\ufeff", "\u2028", "\xad", "\x1c"),
    *(
        "du",
        "don't",
        "Don´t",
        "Inc.",
        "U.S.",
        ". ",
        "e\u0301",
        "é",
        "darlo",
        "雨",
        "10\xa0000",
        "- ",
    ),
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join)
# The marks that quote mail are layout, like white space.
BETWEEN = regex.compile(r"(?:[\s\x1a\x1c-\x1f\p{DI}]|(?<=(?:^|[\r\n])[\s\p{DI}>]*)>)*")


@settings(max_examples=600)
@given(TEXTS, st.sampled_from(TOKENISERS))
def test_offsets_give_the_tokens_in_order_and_skip_nothing_visible(text, tokeniser):
    end = 0
    for sentence in tokeniser.split(text, "text", by_character=False):
        spans = sentence.offsets
        assert sentence.text == text[spans[0][0] : spans[-1][1]]
        for first, last, form in sentence.tokens():
            start = spans[first][0]
            assert end <= start and BETWEEN.fullmatch(text, end, start)
            end = spans[last - 1][1]
            assert text[start:end] == form
    assert BETWEEN.fullmatch(text, end)


def test_the_words_of_a_multiword_token_have_their_own_characters_if_they_were_typed():
    [sentence] = TOKENISERS[1].split("\r\n I don't\r\ndu", "text", by_character=False)
    assert sentence.offsets == ((3, 4), (5, 7), (7, 10), (12, 14), (12, 14))
    assert sentence.text == "I don't\r\ndu"


@pytest.mark.parametrize("kind", ["auto", "text", "lines", "tokens"])
@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("The bus left.\r\nWe walked.\r\n", 15),
        ("\n\n \n\nThe bus left.\rWe walked.", 19),
        ("The bus left.\x1a\r\n\ufeffWe walked\r\nhome.\n", 17),
    ],
)
def test_offsets_count_a_files_own_text(tmp_path, text, start, kind):
    for content in (text.encode(), text.encode("utf-8-sig"), gzip.compress(text.encode("utf-16"))):
        (path := tmp_path / "in").write_bytes(content)
        sentences = [*stream_corpus(path, *Tokeniser().reader(kind, by_character=False))]
        assert sentences[1].offsets[0] == (start, start + 2)
        for sentence in sentences:
            assert tuple(text[a:b] for a, b in sentence.offsets) == sentence.words
            assert sentence.text == text[sentence.offsets[0][0] : sentence.offsets[-1][1]]


def test_many_documents_in_one_call(trained, tmp_path):
    parser = parsegym.load(trained / "pretrain")
    texts = ["The cook smiles. Dogs bark", "", "waits\r\n\r\nThe end."]
    parses = [*parser.documents(iter(texts))]
    assert [(s.document, s.id) for s in parses] == [(0, "0-1"), (0, "0-2"), (2, "2-1"), (2, "2-2")]
    assert [s.heads for s in parses] == [s.heads for text in texts for s in parser(text)]
    assert all(tuple(texts[s.document][a:b] for a, b in s.offsets) == s.words for s in parses)

    named = [*parser.documents({"a b": texts[2]}, confidence=True)]
    assert named[0].comments[:3] == ("# newdoc id = a_b", "# newpar", "# sent_id = a_b-1")
    parsegym.write_corpus(named, path := tmp_path / "out.json")
    record = json.loads(path.read_text().splitlines()[1])
    wanted = ["a b", "The end.", [[9, 12], [13, 16], [16, 17]]]
    assert [record[key] for key in ("document", "text", "offsets")] == wanted
    assert parsegym.read_corpus(path)[1].offsets == named[1].offsets
    for bad in ("one text", [["a", "list"]]):
        with pytest.raises(InputError, match=r"texts|must be a string"):
            [*parser.documents(bad)]
