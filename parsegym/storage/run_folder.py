"""The folder that a run writes to: one run at a time, and no old run lost to one that fails.

A run that overwrites another works in a subfolder. It takes the old run's place when it has
finished, or when it is stopped with a trained model to resume from.
"""

import json
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from filelock import FileLock, Timeout

from parsegym.data.output import LOCK, remove_drafts
from parsegym.errors import DivergedError, InputError
from parsegym.storage.checkpoint import read_header
from parsegym.storage.description import CHECKPOINT, JUDGEMENTS, METRICS, PLOTS, model_files
from parsegym.storage.folder import finish_saving, move_model
from parsegym.storage.stored_config import GITIGNORE, ignore_config

_log = logging.getLogger(__name__)
REPLACEMENT = "unfinished-overwrite"
# The names that a replacement has while the old run's files go, and while its own move in.
_READY, _MOVING = ".replacement.ready", ".replacement.moving"
# An earlier replacement waits under this name, in case the new one fails before it has learned.
_EARLIER = ".replacement.earlier"


def working_folder(folder: Path, overwrite: bool, resume: bool) -> Path:
    """Where the run whose place is ``folder`` writes."""
    is_unfinished = resume and (folder / REPLACEMENT / CHECKPOINT).exists()
    return folder / REPLACEMENT if is_unfinished or (overwrite and _is_used(folder)) else folder


@contextmanager
def open_run(folder: Path, overwrite: bool, resume: bool) -> Iterator[Path]:
    """Hold ``folder`` for one run, and give that run's ``working_folder``."""
    with _claim(folder):
        _finish_replacing(folder)
        working = working_folder(folder, overwrite, resume)
        for each in {folder, working}:  # clear up after a run that was killed
            finish_saving(each)
            remove_drafts(each)
            remove_drafts(each / PLOTS)
        if working == folder:
            _check_free(folder, resume)
            if not resume:
                _forget_judgements(folder)
            yield folder
        else:
            with _replacing(folder, starts_anew=overwrite):
                yield working


def _is_used(folder: Path) -> bool:
    return any(path.exists() for path in (*model_files(folder), folder / METRICS))


def _check_free(folder: Path, resume: bool) -> None:
    if _is_used(folder) and not resume:
        message = "already holds a run: choose another --out, or pass --resume or --overwrite"
        raise InputError(message, folder)
    if _is_used(folder) and not (folder / CHECKPOINT).exists():
        message = f"has no {CHECKPOINT} to resume: --init-from starts a new run from it"
        raise InputError(message, folder)


def _forget_judgements(folder: Path) -> None:
    """An earlier run's reward may have had the same name as the new one's, and other code."""
    for path in folder.glob(JUDGEMENTS.format("*")):
        path.unlink()


@contextmanager
def _replacing(folder: Path, starts_anew: bool) -> Iterator[None]:
    new, earlier = folder / REPLACEMENT, folder / _EARLIER
    if not starts_anew:
        _log.warning("Resuming the run in %s, which will replace the one in %s.", new, folder)
    elif new.exists():
        shutil.rmtree(earlier, ignore_errors=True)
        new.rename(earlier)
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        if _has_trained_model(new):
            _replace(folder)
        else:
            _log.warning("%s.", _settle(folder))
        raise
    except Exception as error:
        if isinstance(error, DivergedError):  # resuming would only diverge again
            (new / CHECKPOINT).unlink(missing_ok=True)
        if isinstance(error, InputError):
            raise InputError(f"{error}\n{_settle(folder)}.") from error
        _log.warning("%s.", _settle(folder))
        raise
    else:
        _replace(folder)
    finally:
        shutil.rmtree(earlier, ignore_errors=True)


def _has_trained_model(folder: Path) -> bool:
    metrics = folder / METRICS
    return metrics.exists() and json.loads(metrics.read_bytes()).get("update", 0) > 0


def _settle(folder: Path) -> str:
    """Remove a failed replacement if it has learned nothing, and say where each run is."""
    new, old = folder / REPLACEMENT, f"The old run is still whole in {folder}"
    has_paid = any(new.glob(JUDGEMENTS.format("*")))
    if (new / CHECKPOINT).exists() and (has_paid or read_header(new)["progress"]["sentences"]):
        choice = "--resume continues it, and if you delete that folder, the old one"
        return f"{old}, and the new one is in {new}: {choice}"
    if _has_trained_model(new):
        return f"{old}, and the new one's best model is in {new}"
    shutil.rmtree(new, ignore_errors=True)
    if (folder / _EARLIER).exists():
        (folder / _EARLIER).rename(new)
        return f"{old}, and so is the unfinished one in {new}. The new one left nothing"
    return f"{old}, and the new one left nothing"


def _replace(folder: Path) -> None:
    (folder / REPLACEMENT).rename(folder / _READY)
    _finish_replacing(folder)


def _finish_replacing(folder: Path) -> None:
    """Each step can be done again, so the next run completes what a kill has cut off."""
    ready, moving = folder / _READY, folder / _MOVING
    if ready.exists():
        logs = *folder.glob("events.out.tfevents.*"), *folder.glob(f"{PLOTS}/*_by_step*")
        for path in (folder / CHECKPOINT, folder / METRICS, *logs):
            path.unlink(missing_ok=True)
        _forget_judgements(folder)
        ready.rename(moving)
    if moving.exists():
        move_model(moving, folder)
        ignore_config(folder)
        for path in [x for x in moving.rglob("*") if x.is_file() and x.name != GITIGNORE]:
            target = folder / path.relative_to(moving)
            target.parent.mkdir(exist_ok=True)
            path.replace(target)
        shutil.rmtree(moving)


@contextmanager
def _claim(folder: Path) -> Iterator[None]:
    """Hold ``folder``, or refuse at once. The system frees the lock of a process that is killed."""
    new = [*takewhile(lambda path: not path.exists(), (folder, *folder.parents))]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout as error:
        message = "another run is writing here: wait for it to end, or choose another --out"
        raise InputError(message, folder) from error
    with held:
        try:
            yield
        finally:
            # A run that is refused for its options leaves no empty folders.
            with suppress(OSError):
                (folder / LOCK).unlink()
                for path in new:
                    path.rmdir()
