"""``python train.py ...`` is ``parsegym train ...``."""

import sys

from parsegym.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
