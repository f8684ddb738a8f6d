"""Aligning word sequences into a word transition network, the first half of ROVER (Fiscus 1997)."""

from collections.abc import Sequence

from binaural_asr.words import Hypothesis, Word

Column = tuple[Word | None, ...]
"""Each system's word at one place of the network; None is a null vote."""

# The costs of SCTK's aligner.
SUBSTITUTION = 4
GAP = 3


def align(hypotheses: Sequence[Hypothesis]) -> list[Column]:
    """Add the hypotheses to the network one after another, each at the least cost."""
    network: list[Column] = []
    for systems, words in enumerate(hypotheses):
        network = _extend(network, systems, words)
    return network


def _extend(network: list[Column], systems: int, words: Hypothesis) -> list[Column]:
    skip = [0 if None in column else GAP for column in network]
    match = [[_match_cost(column, word) for word in words] for column in network]
    cost = [[GAP * j for j in range(len(words) + 1)]]  # cost[i][j] aligns i columns with j words
    for i in range(len(network)):
        above, row = cost[i], [cost[i][0] + skip[i]]
        for j in range(len(words)):
            row.append(min(above[j] + match[i][j], above[j + 1] + skip[i], row[j] + GAP))
        cost.append(row)

    extended: list[Column] = []
    i, j = len(network), len(words)
    while i or j:
        if i and j and cost[i][j] == cost[i - 1][j - 1] + match[i - 1][j - 1]:
            i, j = i - 1, j - 1
            extended.append((*network[i], words[j]))
        elif j and cost[i][j] == cost[i][j - 1] + GAP:
            j -= 1
            extended.append((*[None] * systems, words[j]))
        else:
            i -= 1
            extended.append((*network[i], None))
    return extended[::-1]


def _match_cost(column: Column, word: Word) -> int:
    if any(other is not None and other.text == word.text for other in column):
        return 0
    return GAP if None in column else SUBSTITUTION
