"""Running a command in this process: whole, as far as its arguments, or as far as its config."""

import runpy
from functools import wraps
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import torch
import tyro

from parsegym.storage.folder import describe, save_model
from parsegym.storage.stored_config import write_config
from parsegym.training.choices import Choices
from parsegym.training.config import RunOptions
from parsegym.training.resolve import resolve
from parsegym.training.run import starting_model

ROOT = Path(__file__).parents[2]
BENCHMARKS = ROOT / "benchmarks"


def run_script(path, arguments):
    with patch("sys.argv", [str(path), *map(str, arguments)]):
        runpy.run_path(str(path), run_name="__main__")


class Parsed(BaseException):
    """A program has read its arguments, and found them right."""


def as_far_as_its_arguments(program, *arguments):
    """Call a program that reads its arguments with tyro, and stop it once it has."""
    real = tyro.cli

    def parse_and_stop(options, **settings):
        if not isinstance(options, type):
            # tyro would call a function, so it gets one with the same signature and no body.
            options = wraps(options)(lambda *_, **__: None)
        real(options, **settings)
        raise Parsed

    with patch("tyro.cli", parse_and_stop), pytest.raises(Parsed):
        program(*arguments)


class Plans:
    """Training runs that go as far as their configs. Later ones can start from earlier ones."""

    def __init__(self):
        self._unsaved = {}

    def add(self, flags):
        """The config that the flags resolve to."""
        choices = Choices(flags)
        run = choices.over(RunOptions())
        start = run.init_from or (run.phase == "rl" and run.folder.with_name("pretrain"))
        for model in filter(None, [start, flags.get("teacher")]):
            if earlier := self._unsaved.pop(Path(model).absolute(), None):
                self._save_untrained(earlier, Path(model))
        self._unsaved[run.folder.absolute()] = resolved = resolve(choices, run.folder)
        return resolved.config

    def __contains__(self, folder):
        return Path(folder).absolute() in self._unsaved or Path(folder).exists()

    @staticmethod
    def _save_untrained(resolved, folder):
        vectors = SimpleNamespace(stoi={"the": 0}, vectors=torch.ones(1, 2))
        model = starting_model(resolved, vectors, torch.device("cpu"))
        folder.mkdir(parents=True, exist_ok=True)
        save_model(model, folder, describe(model, resolved.config.flat()))
        write_config(folder, resolved.config.flat())
