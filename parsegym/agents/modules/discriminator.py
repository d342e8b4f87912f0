"""The network that predicts whether a sentence's parse will obey a rule."""

from torch import Tensor, nn

from parsegym.agents.modules.attention import AttentionStack
from parsegym.agents.modules.sizes import AttentionSizes
from parsegym.data.parse import token_mask

_HIDDEN = 64


class Discriminator(nn.Module):
    """Attention, a feed-forward net, a sum over the words, and a feed-forward net to one logit."""

    def __init__(self, inputs: int, sizes: AttentionSizes) -> None:
        super().__init__()
        self.attention = AttentionStack(inputs, sizes)
        self.words = nn.Sequential(
            nn.Linear(self.attention.size, sizes.width),
            nn.ReLU(),
            nn.Linear(sizes.width, sizes.width),
        )
        self.verdict = nn.Sequential(
            nn.Linear(sizes.width, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 1)
        )

    def forward(self, shared: Tensor, lengths: Tensor) -> Tensor:
        """From the shared representation [B, N + 1, D], the logit of "consistent": [B]."""
        words = self.words(self.attention(shared, lengths)[:, 1:])
        total = (words * token_mask(lengths, words.shape[1])[..., None]).sum(1)
        # The scale keeps the first logits of a long sentence near 0.
        return self.verdict(0.1 * total)[:, 0].float()
