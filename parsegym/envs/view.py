"""What the Gymnasium and PettingZoo classes have in common."""

import numpy as np

from parsegym.data.sentence import Sentence
from parsegym.envs.episodes import Episodes
from parsegym.envs.options import Options
from parsegym.envs.text import draw
from parsegym.envs.vocabulary import Vocabulary


class View:
    """Holds the episodes, and says what they are played on."""

    render_mode: str | None

    def __init__(self, options: Options, size: int = 1) -> None:
        self._episodes = Episodes(options, size)
        self.render_mode = options.render_mode

    @property
    def vocabulary(self) -> Vocabulary:
        """The names of the numbers in observations and actions."""
        return self._episodes.vocabulary

    @property
    def sentences(self) -> tuple[Sentence, ...]:
        """The gold sentences that fit in ``max_length``, as ``info["sentence"]`` numbers them."""
        return self._episodes.sentences

    def _frames(self) -> tuple[str, ...] | None:
        """Each episode as text in ``ansi`` mode. In ``human`` mode it is printed instead."""
        if self.render_mode == "ansi":
            return self._draw()
        self._show()
        return None

    def _show(self) -> None:
        if self.render_mode == "human":
            print(*self._draw(), sep="\n")

    def _draw(self) -> tuple[str, ...]:
        episodes = self._episodes
        endings = np.select(episodes.endings(), [", terminated", ", truncated"], "")
        places = zip(episodes.rows(), episodes.observe()["step"][:, 0], endings, strict=True)
        titles = (f"sentence {row}, step {step}{ending}" for row, step, ending in places)
        return tuple(map(draw, episodes.parses(), titles))
