"""The parse of raw text, judged by Universal Dependencies' validator."""

import io

from udtools.validator import Validator

import parsegym
from parsegym.cli import main


def test_even_a_poor_model_of_ewt_gives_valid_conllu(data_dir, tmp_path):
    dev = parsegym.read_corpus(data_dir / "ewt/en_ewt-ud-dev.conllu.gz")
    parsegym.write_corpus(dev[::10], tmp_path / "train.conllu")
    options = {"hidden_size": 16, "batch_tokens": 100, "epochs": 2, "evaluations": 1}
    parsegym.train(train=tmp_path / "train.conllu", out=tmp_path, **options)
    lines = (line for sentence in dev[1::10] for line in sentence.comments)
    text = " ".join(line.removeprefix("# text = ") for line in lines if line.startswith("# text ="))
    source, output, complaints = tmp_path / "text", tmp_path / "parsed.conllu", io.StringIO()
    source.write_text(text, "utf-8")
    assert main(["parse", str(tmp_path / "pretrain"), str(source), "-o", str(output)]) == 0
    assert all(sentence.edges for sentence in parsegym.read_corpus(output))
    state = Validator(lang="en", level=2, output=complaints).validate_files([str(output)])
    assert (state.passed(), complaints.getvalue()) == (True, "")
