"""Which keywords are taken for which."""

from collections import Counter

import numpy as np

from binaural_asr.report.document import Block, Folded, Matrix, Section, Table
from binaural_asr.report.scores import RowScores, SetScores

COMMONEST = 5
MAX_MATRIX_WORDS = 40
NOTHING = "(none)"


def keyword_confusion_section(scores: SetScores) -> Section:
    slots = [(place, slot) for place, slot in enumerate(scores.grammar.slots) if slot.keyword]
    rows: list[list[str]] = []
    folded: list[Block] = []
    for name, result in scores.rows.items():
        pairs = [_pairs(scores, result, place) for place, _ in slots]
        rows.append([name, *map(_commonest, pairs)])
        matrices = [
            _matrix(slot.name, list(slot.words), counts)
            for (_, slot), counts in zip(slots, pairs, strict=True)
            if len(slot.words) <= MAX_MATRIX_WORDS
        ]
        folded += [Folded(f"All confusions of {name}", matrices, is_open=not folded)] * bool(matrices)
    header = ["System", *(slot.name for _, slot in slots)]
    caption = f"The commonest confusions as said → recognised (count), {scores.name} set, all conditions"
    return Section(
        "Keyword confusions", [Table(caption, header, rows, range(len(header)), wraps=True), *folded], html_only=True
    )


def _pairs(scores: SetScores, result: RowScores, slot: int) -> Counter[tuple[str, str]]:
    """How often each (said, recognised) pair stands in one slot of the grammar."""
    return Counter(
        (said[place], heard[place] if place < len(heard) else NOTHING)
        for said, heard in zip(scores.references, result.recognised, strict=True)
        for place in range(slot, len(said), len(scores.grammar.slots))
    )


def _commonest(pairs: Counter[tuple[str, str]]) -> str:
    wrong = [f"{said}→{heard} ({count})" for (said, heard), count in pairs.most_common() if said != heard]
    return ", ".join(wrong[:COMMONEST])


def _matrix(name: str, words: list[str], pairs: Counter[tuple[str, str]]) -> Matrix:
    columns = list(dict.fromkeys([*words, *(heard for _, heard in pairs)]))
    counts = np.array([[pairs[said, heard] for heard in columns] for said in words])
    return Matrix(f"{name}: said (rows) against recognised (columns)", words, columns, counts)
