"""What the Gymnasium and PettingZoo classes have in common."""

from typing import Any

import numpy as np

from parsegym.data.sentence import Sentence
from parsegym.envs.tensors import TensorEnv
from parsegym.envs.views.arrays import ArrayEpisodes
from parsegym.envs.views.table import draw
from parsegym.envs.vocabulary import Vocabulary
from parsegym.errors import InputError


class View:
    """Holds the episodes, and says what they are played on."""

    render_mode: str | None

    def __init__(self, options: dict[str, Any], size: int = 1) -> None:
        core = TensorEnv(None, "cpu", **options)
        core.check_batch_size(size, core.max_length)
        if core.options.info_masks:
            core.check_mask_size(size, core.max_length)
        self._episodes, self._has_masks = ArrayEpisodes(core, size), core.options.info_masks
        self.render_mode = core.options.render_mode
        self._longest = max(map(len, self.sentences))

    @property
    def vocabulary(self) -> Vocabulary:
        """The names of the numbers in observations and actions."""
        return self._episodes.vocabulary

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        """The gold sentences that fit in ``max_length``, as ``info["sentence"]`` numbers them."""
        return self._episodes.sentences

    def _frames(self) -> tuple[Any, ...] | None:
        """Each episode as text or as pixels. In ``human`` mode the text is printed instead."""
        if self.render_mode == "rgb_array":
            # Only this mode needs matplotlib, which is slow to import.
            from parsegym.drawing.pixels import draw_pixels, frame_size

            size = frame_size(self._longest)
            parses = zip(self._episodes.parses(), self._titles(), strict=True)
            return tuple(draw_pixels(parse, title, size) for parse, title in parses)
        if self.render_mode == "ansi":
            return self._draw()
        self._show()
        return None

    def _show(self) -> None:
        if self.render_mode == "human":
            print(*self._draw(), sep="\n")

    def _draw(self) -> tuple[str, ...]:
        return tuple(map(draw, self._episodes.parses(), self._titles()))

    def _titles(self) -> list[str]:
        episodes = self._episodes
        endings = np.select(episodes.endings(), [", terminated", ", truncated"], "")
        places = zip(episodes.rows(), episodes.steps(), endings, strict=True)
        return [f"sentence {row}, step {step}{ending}" for row, step, ending in places]


def episodes_of(env: Any) -> ArrayEpisodes:
    """Those of a view, under any wrappers."""
    view = getattr(env, "unwrapped", env)
    if not isinstance(view, View):
        raise InputError(f"expected one of parsegym's own environments, not {type(view).__name__}")
    return view._episodes
