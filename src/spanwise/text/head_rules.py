"""Which child heads a phrase, for treebanks that do not say.

One table serves the Penn Treebank and the Chinese Treebank: where they share a phrase label, their
parts of speech differ, so both sets of candidates can be listed together.
"""

from collections.abc import Sequence

_NOUNS = "NN NNS NNP NNPS NR NT NX NML"
_VERBS = "VB VBD VBG VBN VBP VBZ VV VA VC VE VCD VCP VNV VPT VRD VSB"
_CLAUSES = "S SINV SQ SBAR SBARQ IP CP"
_PUNCTUATION = frozenset(
    {",", ".", ":", "``", "''", "-LRB-", "-RRB-", "HYPH", "NFP", "PU", "PUNCT"}
)

# Phrase labels: the end to search from, then groups of child labels, the most wanted first.
_TABLE = {
    "NP NX NML NAC WHNP": ("right", f"{_NOUNS} POS", "NP WHNP", "PRP PN WP CD QP", "JJ ADJP"),
    "VP": ("left", f"{_VERBS} MD TO BA LB", "VP", "ADJP JJ"),
    "S IP": ("right", "VP", _VERBS, _CLAUSES, "ADJP NP"),
    "SINV SQ": ("left", f"{_VERBS} MD", "VP", _CLAUSES),
    "SBAR SBARQ": ("left", "IN WHNP WHADVP WHADJP WHPP", _CLAUSES),
    "CP": ("right", "DEC SP", "CP IP", "VP"),
    "PP WHPP": ("left", "IN TO P", "VBG VBN RP", "PP"),
    "ADJP WHADJP JJP": ("right", "JJ JJR JJS", "ADJP", "VBN VBG VA"),
    "ADVP WHADVP": ("right", "RB RBR RBS WRB AD CS", "ADVP"),
    "QP": ("right", "CLP M", "CD OD", "QP"),
    "CLP": ("right", "M", "CLP"),
    "DP": ("left", "DT", "DP"),
    "DNP DVP": ("right", "DEG DEV DEC", "DNP DVP"),
    "LCP": ("right", "LC", "LCP"),
    "VCD VCP VNV VPT VRD VSB": ("left", _VERBS),
    "PRN FRAG RRC": ("left", f"VP {_CLAUSES}", f"NP {_NOUNS}"),
    "CONJP INTJ LST PRT UCP": ("left",),
}
_RULES = {label: rule for labels, rule in _TABLE.items() for label in labels.split()}


def head_child(label: str, children: Sequence[str | None]) -> int:
    """The index of the head among a phrase's children, given their labels.

    Failing the table, it is the first child that is not punctuation, searching from the label's
    usual end. An unknown label looks from the right, first for a child with that same label.
    """
    side, *groups = _RULES.get(label, ("right", label))
    order = range(len(children)) if side == "left" else range(len(children) - 1, -1, -1)
    for group in groups:
        wanted = group.split()
        for index in order:
            if children[index] in wanted:
                return index
    words = (i for i in order if children[i] is not None and children[i] not in _PUNCTUATION)
    return next(words, order[0])
