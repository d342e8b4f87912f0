"""The networks by name. ``--preset`` names one, and ``--phase joint`` prefixes ``joint-``."""

from parsegym.agents.modules.sizes import MRINI, AttentionSizes, Sizes
from parsegym.agents.networks.base import Architecture
from parsegym.agents.networks.fast import FastNetwork
from parsegym.agents.networks.joint import JointNetwork
from parsegym.agents.networks.paper import PaperNetwork

JOINT = "joint-"

NETWORKS: dict[str, Architecture] = {
    "fast": Architecture(FastNetwork, Sizes(depth=2, state=128)),
    "paper": Architecture(PaperNetwork, Sizes(hidden=64, depth=2, state=64, arc=64, label=32)),
    "joint-fast": Architecture(
        JointNetwork, Sizes(depth=2, span=96, attention=AttentionSizes(1, 256, 4, 32, 256, 8, 32))
    ),
    "joint-paper": Architecture(
        JointNetwork, Sizes(hidden=256, arc=1024, label=256, span=250, attention=MRINI)
    ),
}
