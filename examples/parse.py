"""Parse a text with a trained model: python examples/parse.py MODEL [TEXT...]"""

import sys

import parsegym

model, *pieces = sys.argv[1:]
text = " ".join(pieces) or "The teacher wants to read the letter and sell the house."

parser = parsegym.load(model)
parsegym.write_corpus(parser(text), None)
