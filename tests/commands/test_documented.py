"""Every command in the docs is taken as far as its arguments, and training as far as its config."""

import ast
import re
import shlex
import tomllib
from contextlib import redirect_stdout, suppress
from functools import cache
from io import StringIO

import pytest

from parsegym import InputError
from parsegym.cli import main
from parsegym.cli.train import parse_flags
from parsegym.storage.finding import SHIPPED
from parsegym.training.config import RunOptions, all_options
from parsegym.training.corpora import FILES
from parsegym.training.options import flag
from tests.commands.running import ROOT, Plans, as_far_as_its_arguments, run_script

PATTERNS = "README.md", "docs/*.md", "parsegym/models/*/README.md", "examples/*.py", "Makefile"
PAGES = [str(path.relative_to(ROOT)) for x in PATTERNS for path in sorted(ROOT.glob(x))]
FLAG = r"(?<![\w-])--[a-z][a-z-]*"
DECLARED_BY_A_PAGE = "--entropy-weight"
"""The page on extending declares it, and tests/test_docs.py trains with it."""


def lines_and_spans(page):
    """A page's lines of shell, and the code that it quotes in its prose."""
    text = (ROOT / page).read_text("utf-8")
    if page == "Makefile":
        return re.findall(r"^\t\$\(BIN\)/(python (?!-m).*)", text, re.M), []
    if page.endswith(".py"):
        text = ast.get_docstring(ast.parse(text)) or ""
        return re.findall(r"(?:^ +|: )((?:python|parsegym) .*)", text, re.M), []
    blocks = "".join(re.findall(r"```(?:sh|bash|shell)\n(.*?)```", text, re.S))
    prose = re.sub(r"```.*?```", "", text, flags=re.S)
    return blocks.replace("\\\n", " ").splitlines(), re.findall(r"`([^`\n]+)`", prose)


def commands_in(line):
    """The words of each command of a line, with every spelling of ``parsegym`` made one."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, commands = True, [[]]
    for word in lexer:
        if word in ("|", "&&", ";", ">", "<"):
            commands.append([])
        else:
            commands[-1].append(word)
    for words in filter(None, commands):
        if words[0] in ("python", "torchrun") and "train.py" in words:
            yield ["parsegym", "train", *words[words.index("train.py") + 1 :]]
        else:
            yield words[2:] if words[:3] == ["python", "-m", "parsegym"] else words


@cache
def flags_of(command):
    """Those of one of parsegym's commands, or of a script."""
    if command == "train":
        return {"--help", *(flag(no + name) for name in all_options() for no in ("", "no_"))}
    with redirect_stdout(StringIO()) as printed, suppress(SystemExit):
        if command.endswith(".py"):
            run_script(ROOT / command, ["--help"])
        else:
            assert main([command, "--help"]) == 0, f"there is no command {command}"
    return {*re.findall(FLAG, printed.getvalue())}


def check(words, plans, corpus):
    """Other projects' commands, such as ``echo``, pass."""
    match words:
        case ["parsegym", "train", *flags]:
            if DECLARED_BY_A_PAGE not in flags and "--help" not in flags:
                check_training(parse_flags(flags), plans, corpus)
        case ["parsegym", *arguments]:
            as_far_as_its_arguments(main, arguments)
        case ["python", "-m", module, *arguments] if module.startswith("examples."):
            check_script(module.replace(".", "/") + ".py", arguments)
        case ["python", script, *arguments] if script.endswith(".py"):
            check_script(script, arguments)
        case ["make", target]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()
        case ["pip", "install", *_, package] if package.startswith(".["):
            project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
            assert {*package[2:-1].split(",")} <= {*project["optional-dependencies"]}


def check_script(script, arguments):
    if "tyro.cli" in (ROOT / script).read_text("utf-8"):
        as_far_as_its_arguments(run_script, ROOT / script, arguments)
    else:
        assert not re.search(FLAG, " ".join(arguments)), f"{script} takes no flags"


def check_training(flags, plans, corpus):
    """The user's files are a toy corpus, and a model that the page did not train is a toy too."""
    flags |= {name: corpus for name in FILES if name in flags}
    flags |= {"data_dir": corpus.parent} if "data_dir" in flags else {}
    flags |= {"resume": False}
    if "teacher" in flags:
        flags["teacher"] = plans.add({"train": corpus, "out": "teacher"}).run.folder
        flags["text"] = corpus.parents[1] / "text/news.txt.gz"
    start = flags.get("init_from")
    if start and start not in SHIPPED and start not in plans:
        flags["init_from"] = plans.add({"train": corpus, "out": start}).run.folder
    out = flags.get("out", RunOptions.out)
    if not start and flags.get("phase") == "rl" and f"{out}/pretrain" not in plans:
        plans.add({"train": corpus, "out": out})
    plans.add(flags)


def unknown_flags(span, page):
    """A command in prose may lack arguments, so it and a lone flag are checked by name."""
    if command := re.match(r"(?:parsegym|python) (?!-)([a-z/_.]+)", span):
        owners = [command[1].replace("train.py", "train")]
    elif re.match(r"(--|(train|parse|evaluate|score|convert|inspect|prepare) --)", span):
        scripts = re.findall(r"(?:benchmarks|examples)/\w+\.py", (ROOT / page).read_text("utf-8"))
        owners = ["train", "parse", "evaluate", "score", "convert", "inspect", "prepare"]
        owners += [x for x in scripts if "tyro.cli" in (ROOT / x).read_text("utf-8")]
    else:
        return set()
    unknown = {*re.findall(FLAG, span)} - {DECLARED_BY_A_PAGE}
    for owner in owners:
        unknown -= flags_of(owner) if unknown or command else set()
    return unknown


@pytest.mark.parametrize("page", PAGES)
def test_each_command_of_the_page_works(page, toy_folder):
    (lines, spans), plans = lines_and_spans(page), Plans()
    is_script = re.compile(r"make \w+$|pip |python (?!train\.py)(?:-m )?\S+ ?").match
    for line in [*lines, *filter(is_script, spans)]:
        for words in commands_in(line):
            print(*words)  # shown if it fails
            check(words, plans, toy_folder / "sinica/dev.conllu.gz")
    others = [span for span in spans if not is_script(span)]
    assert {span: flags for span in others if (flags := unknown_flags(span, page))} == {}


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("python train.py --fade-dropout", InputError),
        ("torchrun --nproc-per-node 2 train.py --samples 4", InputError),
        ("python train.py --phase rl --epochs many", InputError),
        ("echo Hello | parsegym parse --pace one", SystemExit),
        ("python benchmarks/learning.py", FileNotFoundError),
        ("python benchmarks/experiments.py no-such-table", SystemExit),
        ("python benchmarks/kills.py --release RELEASE", SystemExit),
        ("make nothing", AssertionError),
    ],
)
def test_a_wrong_command_is_noticed(line, error, toy_folder):
    with pytest.raises(error):
        for words in commands_in(line):
            check(words, Plans(), toy_folder / "sinica/dev.conllu.gz")


def test_the_commands_are_found_and_a_flag_that_is_gone_is_noticed():
    for page in ("README.md", "docs/training.md", "examples/rules.py", "Makefile"):
        found = [words[:2] for line in lines_and_spans(page)[0] for words in commands_in(line)]
        assert ["parsegym", "train"] in found
    assert unknown_flags("--gold-loss sampled --keep", "README.md") == {"--gold-loss"}
    assert unknown_flags("parsegym score GOLD SYSTEM --keep", "README.md") == {"--keep"}
