"""Late fusion: align the systems' words, then vote at each place (Meutzner et al., 5.5)."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from binaural_asr.fusion.alignment import Column, align
from binaural_asr.settings.fusion import Voting
from binaural_asr.words import Hypothesis, Word

NULL = ""
Scores = dict[str, float]


def fuse(voting: Voting, hypotheses: Sequence[Hypothesis]) -> Hypothesis:
    """One utterance from each system's hypothesis of it. A tie goes to the earlier system.

    Where every hypothesis is empty or fills `voting.slots`, the slots are the alignment. Null votes then count but
    cannot win, since a gap would move all later keywords out of their slots.
    """
    by_slot = voting.slots is not None and all(len(words) in (0, voting.slots) for words in hypotheses)
    fused = []
    for column in slot_columns(hypotheses) if by_slot else align(hypotheses):
        scores = _posterior_scores(voting, column) if voting.method == "posteriors" else word_scores(voting, column)
        if by_slot:
            scores.pop(NULL, None)
        winner = max(scores, key=scores.__getitem__)
        if winner != NULL:
            fused.append(_word(winner, scores, column))
    return tuple(fused)


def slot_columns(hypotheses: Sequence[Hypothesis]) -> list[Column]:
    slots = max(map(len, hypotheses), default=0)
    return list(zip(*[words or (None,) * slots for words in hypotheses], strict=True))


def word_scores(voting: Voting, column: Column) -> Scores:
    """alpha * share of the votes + (1 - alpha) * confidence, with the confidences pooled as in SCTK."""
    votes: dict[str, list[float]] = defaultdict(list)
    for word in column:
        votes[word.text if word else NULL].append(word.confidence if word else voting.null_confidence)
    total = sum(map(sum, votes.values())) or 1.0
    return {
        text: voting.alpha * len(confidences) / len(column)
        + (1 - voting.alpha) * (max(confidences) if voting.method == "maxconf" else sum(confidences) / total)
        for text, confidences in votes.items()
    }


def _posterior_scores(voting: Voting, column: Column) -> Scores:
    """exp(sum over systems of weight * posterior ** exponent), up to a factor. A word outside a lattice gets 0."""
    sums = {word.text if word else NULL: 0.0 for word in column}
    for weight, word in zip(voting.weights or [1.0] * len(column), column, strict=True):
        for text, posterior in (word.posteriors if word else {NULL: 1.0}).items():
            sums[text] = sums.get(text, 0.0) + weight * posterior**voting.exponent
    best = max(total for text, total in sums.items() if text != NULL)
    return {text: math.exp(min(total - best, 100.0)) for text, total in sums.items()}


def _word(text: str, scores: Scores, column: Column) -> Word:
    """Its times are the mean of its voters'; a word that was nobody's first choice takes everyone's."""
    voters = [word for word in column if word and word.text == text] or [word for word in column if word]
    total = sum(scores.values()) or 1.0
    posteriors = {rival: score / total for rival, score in scores.items() if rival != NULL}
    return Word(text, fmean([w.start_s for w in voters]), fmean([w.duration_s for w in voters]), posteriors)
