"""Parse a sentence with a trained model: python examples/parse.py MODEL [WORD...]"""

import sys

import parsegym

model, *words = sys.argv[1:]
words = words or "The teacher wants to read the letter and sell the house .".split()  # noqa: SIM905

parser = parsegym.load(model)
parsegym.write_corpus(parser([words]), None)
