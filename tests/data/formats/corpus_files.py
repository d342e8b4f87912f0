"""A small file in each format, typed here."""

import pytest


def table(text):
    """Rows are typed with spaces."""
    lines = text.split("\n")
    return "\n".join(line if line.startswith("#") else line.replace(" ", "\t") for line in lines)


SDP_2015 = table("""#SDP 2015
#20001001
1 Dogs dog NNS - - n:x ARG1 ARG1
2 want want VBP + + v:e-i-h _ _
3 sleep sleep VB - + v:e-i ARG2 _

#20001002
1 # _ # - - _
2 5 5 CD - - _

""")
SDP_2014 = table("""#20001001
1 Dogs dog NNS - - ARG1 ARG1
2 want want VBP + + _ _
3 sleep sleep VB - + ARG2 _

""")
COMPANION = table("#20001001\nNNS 2 nsubj\nVBP 0 root\nVB 2 xcomp\n\n")
COMPANION += "#20001002\n#\t0\troot\nCD\t1\tnum\n\n"
CONLLU = table("""# sent_id = a-1
# text = don't go
1-2 don't _ _ _ _ _ _ _ _
1 do do AUX VBP Mood=Imp 3 aux 3:aux|3:dep _
2 n't not PART RB _ 3 advmod 2.1:advmod|3:nmod:near _
2.1 go go VERB VB _ _ _ 3:conj _
3 go go VERB VB _ 0 root 0:root SpaceAfter=No

""")
CONLLX = table("""1 -LRB- _ -LRB- -LRB- _ 3 P 3 P
2 Owls _ NN NNS _ 3 SUB 3 SUB
3 hoot _ VB VBP _ 0 ROOT 0 ROOT

""")
MALT = table("( -LRB- 3 P\nOwls NNS 3 SUB\nhoot VBP 0 ROOT\n\n")
TREES = "( (S (-LRB- -LRB-)\n    (NP-SBJ-1 (NNS Owls) )\n    (VP (VBP hoot) (NP (-NONE- *-1) ))))\n"
JSON = '{"id": 7, "words": ["Owls", "hoot"], "heads": [2, 0], "edges": [[2, 1, "A"]]}\n["é"]\n'
FILES = {
    "sdp": SDP_2015,
    "sdp2014": SDP_2014,
    "conllu": CONLLU,
    "conllx": CONLLX,
    "malt": MALT,
    "ptb": TREES,
    "json": JSON,
}
every_format = pytest.mark.parametrize("text", FILES.values(), ids=FILES)
