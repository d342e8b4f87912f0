"""Writing an output loses nothing, and leaves nothing behind."""

import os
import signal
import subprocess
import sys

import pytest

import parsegym
from parsegym.cli import main
from parsegym.data.limits import MAX_WORDS
from parsegym.data.output import atomic_path, write_text

KILLED = """
import os, signal, sys
from parsegym.data.output import write_text

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

os.fsync = die
write_text(sys.argv[1], map(die, "x") if sys.argv[2] == "writing" else "new")
"""


def test_a_link_stays_a_link_and_a_file_keeps_its_permissions(tmp_path):
    file, link, plain = (tmp_path / name for name in ("file", "link", "plain"))
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to("file")
    write_text(link, ["new"])
    assert link.is_symlink()
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o640)
    plain.touch()
    write_text(tmp_path / "fresh", ["new"])
    assert (tmp_path / "fresh").stat().st_mode == plain.stat().st_mode


def test_weights_get_the_permissions_of_any_new_file(trained, tmp_path):
    (tmp_path / "plain").touch()
    modes = {path.stat().st_mode for path in (trained / "pretrain").glob("*.*")}
    assert modes == {(tmp_path / "plain").stat().st_mode}


@pytest.mark.parametrize(("moment", "left"), [("writing", 1), ("finishing", 2)])
def test_a_kill_keeps_the_old_file_and_the_next_write_clears_up(tmp_path, moment, left):
    file = tmp_path / "out[1].txt"
    file.write_text("old")
    assert subprocess.call([sys.executable, "-c", KILLED, file, moment]) == -signal.SIGKILL
    assert (file.read_text(), len([*tmp_path.iterdir()])) == ("old", left)
    write_text(file, ["new"])
    assert [*tmp_path.iterdir()] == [file]


def test_a_live_writers_draft_is_left_alone(tmp_path):
    with atomic_path(tmp_path / "file") as draft:
        draft.write_text("slow")
        write_text(tmp_path / "file", ["quick"])
    assert (tmp_path / "file").read_text() == "slow"


@pytest.mark.parametrize("case", ["-o F < F", "F >> F", "-o model.json"])
def test_parse_never_writes_to_its_input(trained, tmp_path, monkeypatch, capsys, case):
    file, description = tmp_path / "text.txt", trained / "pretrain/model.json"
    file.write_text("Dogs bark.\n")
    before = description.read_bytes()
    flags = {"-o F < F": ["-o", file], "F >> F": [file], "-o model.json": [file, "-o", description]}
    with file.open() as source, file.open("a") as sink, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", source)
        patch.setattr(sys, "stdout", sink)
        assert main(["parse", *map(os.fspath, [description.parent, *flags[case]])]) == 2
    assert "one of the input files" in capsys.readouterr().err
    assert (file.read_text(), description.read_bytes()) == ("Dogs bark.\n", before)


@pytest.mark.parametrize("extension", ["conllu", "sdp", "json", "ptb"])
def test_a_sentence_past_the_limit_is_passed_on_unparsed(trained, tmp_path, caplog, extension):
    given = [("Dogs", "bark"), ("dogs",) * (MAX_WORDS + 1), ("Cats", "sleep")]
    source, output = tmp_path / "in.conllu", tmp_path / f"out.{extension}"
    parsegym.write_corpus(map(parsegym.Sentence, given), source)
    assert main(["parse", str(trained / "pretrain"), str(source), "-o", str(output)]) == 0
    assert "in.conllu:4: a sentence is passed on unparsed: it has 2,001 words" in caplog.text
    text = output.read_text()
    assert text.index("Dogs") < text.index("dogs") < text.index("Cats")
    # CoNLL-U has each word in its constituency comment too.
    assert text.count("dogs") == (MAX_WORDS + 1) * (2 if extension == "conllu" else 1)
    if extension == "conllu":
        first, long, last = text.strip().split("\n\n")
        assert long.startswith("# unparsed = 2,001 words")
        assert long.endswith("2001\tdogs" + "\t_" * 8)
        assert "\troot\t" in first and "\troot\t" in last


def test_each_command_takes_an_encoding(trained, tmp_path, capsys):
    file, model = tmp_path / "old.conllu", str(trained / "pretrain")
    file.write_text("1\tcafé\t_\tNOUN\t_\t_\t0\troot\t_\t_\n\n", "cp1252")
    training = ["--out", tmp_path, "--epochs", 1, "--hidden-size", 8, "--train"]
    commands = [["parse", model], ["evaluate", model], ["score", file], ["inspect"]]
    for command in [*commands, ["train", *training]]:
        arguments = [*map(str, [*command, file])]
        assert main(arguments) == 2
        assert "--encoding" in capsys.readouterr().err
        assert main([*arguments, "--encoding", "cp1252"]) == 0
        assert ("\tcafé\t" in capsys.readouterr().out) == (command[0] == "parse")
    assert parsegym.train(out=tmp_path, resume=True, epochs=2)["finished"]


def test_a_standard_stream_that_leads_to_a_file_is_not_replaced(tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as log:
        log.write(b"before ")
        write_text(f"/dev/fd/{log.fileno()}", ["ours "])
        log.write(b"after")
    assert (tmp_path / "log").read_text() == "before ours after"
