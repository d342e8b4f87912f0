import torch
from torch import nn

from parsegym.agents.modules.layers import BiLSTM


def test_bilstm_equals_torchs_on_packed_sequences():
    torch.manual_seed(0)
    ours, theirs = BiLSTM(3, 4, 2), nn.LSTM(3, 4, 2, bidirectional=True, batch_first=True)
    for name, parameter in theirs.named_parameters():
        kind, _, place = name.partition("_l")
        side = ours.leftward if place.endswith("reverse") else ours.rightward
        parameter.data = getattr(side[int(place[0])], f"{kind}_l0").data
    x, words = torch.randn(3, 6, 3), torch.tensor([2, 5, 1])
    packed = nn.utils.rnn.pack_padded_sequence(x, words + 1, True, enforce_sorted=False)
    expected, _ = nn.utils.rnn.pad_packed_sequence(theirs(packed)[0], batch_first=True)
    real = torch.arange(6) <= words[:, None]
    torch.testing.assert_close(ours(x, words)[real], expected[real])
