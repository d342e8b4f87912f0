"""What a run shows while it goes: a progress bar, TensorBoard events and plots."""

import io
import json
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from matplotlib.image import imread
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from parsegym.data.files import plain_name
from parsegym.data.output import atomic_file, write_text
from parsegym.scoring import HEADLINES
from parsegym.scoring.evaluation import Evaluation
from parsegym.scoring.order_plots import plot_order
from parsegym.storage.description import PLOTS

_UPDATES_A_POINT = 10
_HEADLINES = HEADLINES | {name: name for name in ("consistent", "return", "steps")}
# TensorBoard sorts its groups by name, and opens the first two. The digits put these first.
_MAIN_GROUP, _ORDER_GROUP = "1_main", "2_order"
_MAIN_SCORES = {"las", "sem_lf", "bracket_f", "consistent"}


class Logs:
    def __init__(self, folder: Path, title: str, updates: int, progress: float) -> None:
        """A resumed run has made ``updates``, and TensorBoard forgets any that came after them."""
        self._folder, self._open = folder, ExitStack()
        folder.mkdir(parents=True, exist_ok=True)
        name = str(self._open.enter_context(plain_name(folder)))
        self._writer = SummaryWriter(name, purge_step=updates + 1, flush_secs=10)
        # The Python loader ignores the first start that it sees, so there are two.
        start = SessionLog(status=SessionLog.START)
        events: Any = self._writer.file_writer
        events.add_event(Event(session_log=start), updates + 1)
        self._old_hook, threading.excepthook = threading.excepthook, self._hush
        shape = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        # Off a terminal there is no bar, since each redraw would stay in the log.
        done = min(progress, 1.0)
        self._bar = tqdm(
            total=1.0, initial=done, desc=title, bar_format=shape, miniters=0, disable=None
        )
        self._pending: dict[str, list[Tensor]] = defaultdict(list)
        self._user_rewards: dict[str, list[float]] = defaultdict(list)
        """What each of the user's functions has paid since the last evaluation."""
        self._tokens, self._seconds, self._mark = 0, 0.0, time.monotonic()

    def update(self, number: int, progress: float, tokens: int, logs: Mapping[str, Tensor]) -> None:
        """Record update ``number``. TensorBoard gets the mean of every few."""
        for name, value in logs.items():
            self._pending[name].append(value.detach())
        now = time.monotonic()
        self._tokens, self._seconds = self._tokens + tokens, self._seconds + now - self._mark
        self._mark = now
        if number % _UPDATES_A_POINT == 0:
            self._flush(number)
        self._bar.update(min(progress, 1.0) - self._bar.n)

    def _flush(self, number: int) -> None:
        if not self._pending:
            return
        speed = self._tokens / max(self._seconds, 1e-9)
        self._writer.add_scalar("speed/tokens_per_second", speed, number)
        for name, values in self._pending.items():
            self._writer.add_scalar(name, mean := torch.stack(values).mean(), number)
            if name.startswith("reward/") and ":" in name:
                self._user_rewards[name.removeprefix("reward/")] += [float(mean)] * len(values)
        self._bar.set_postfix_str(f"{speed:,.0f} words/s", refresh=False)
        self._pending.clear()
        self._tokens, self._seconds = 0, 0.0

    def evaluation(
        self,
        number: int,
        epoch: float,
        parsed: Evaluation,
        played: Evaluation,
        is_best: bool,
        is_picked: bool,
    ) -> None:
        """Record the dev results after update ``number``, as ``parse`` plays and as the run does.

        Unless the model ``is_picked`` by them, the latest counts as the best.
        """
        self._flush(number)
        for name, value in parsed.scores.items():
            self._writer.add_scalar(
                f"{'dev' if name in _HEADLINES else 'dev_more'}/{name}", value, number
            )
        for name in (
            played.scores.keys() & {*_HEADLINES, "terminated"} if played is not parsed else ()
        ):
            self._writer.add_scalar(f"played/{name}", played.scores[name], number)
        # The return is that of the run's own episodes, since it is what RL selects by.
        main = {name: parsed.scores[name] for name in parsed.scores.keys() & _MAIN_SCORES}
        main |= {"return": played.scores["return"]} if "return" in played.scores else {}
        for name, value in main.items():
            self._writer.add_scalar(f"{_MAIN_GROUP}/{name}", value, number)
        for name, value in played.order.mean_steps().items():
            self._writer.add_scalar(f"mean_step/{name}", value, number)
        for name, png in plot_order(played.order).items() if played.order.by_layer.any() else ():
            pixels = imread(io.BytesIO(png))[..., :3]
            self._writer.add_image(f"{_ORDER_GROUP}/{name}", pixels, number, dataformats="HWC")
            for file_name in [f"{name}_{number:06}.png", *([f"{name}.png"] if is_best else [])]:
                with atomic_file(self._folder / PLOTS / file_name) as file:
                    file.write(png)
        if is_best and (counts := played.order.counts()):
            by_step = {name: own.tolist() for name, own in counts.items()}
            write_text(self._folder / PLOTS / "counts_by_step.json", [json.dumps(by_step), "\n"])
        self._writer.flush()
        names = _HEADLINES | ({} if "las" in parsed.scores else {"uas": "UAS"})
        shown = (f"{names[k]} {v:.2f}" for k, v in parsed.scores.items() if k in names)
        parts = [*shown, *["(best)"] * (is_best and is_picked)]
        parts += (f"sampled: {name} {fmean(own):.2f}" for name, own in self._user_rewards.items())
        self.say(f"epoch {epoch:5.1f}  dev: {'  '.join(parts)}")
        self._user_rewards.clear()
        self._mark = time.monotonic()

    def domains(self, number: int, domains: Mapping[str, Mapping[str, float]]) -> None:
        for domain, scores in domains.items():
            for name in scores.keys() & _HEADLINES:
                self._writer.add_scalar(f"dev_domains/{domain}/{name}", scores[name], number)

    def say(self, message: str) -> None:
        self._bar.write(message, sys.stderr)

    def close(self) -> None:
        self._bar.close()
        try:
            self._writer.close()
        finally:
            threading.excepthook = self._old_hook
            self._open.close()

    def _hush(self, failure: threading.ExceptHookArgs) -> None:
        """TensorBoard's thread passes a full disk on to ours, which is enough."""
        is_writer = type(failure.thread).__module__.startswith("tensorboard.")
        if not (is_writer and isinstance(failure.exc_value, OSError)):
            self._old_hook(failure)
