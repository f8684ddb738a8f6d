"""Choosing the voting rule on the development set.

Counting right keywords gives a ragged surface whose peak is mostly luck, so the weights maximise a smooth stand-in.
Only the last choice, between word and posterior voting, goes by the count.
"""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from scipy.optimize import minimize

from binaural_asr.arrays import Real
from binaural_asr.fusion.alignment import Column
from binaural_asr.fusion.rover import fuse, slot_columns, word_scores
from binaural_asr.grammar import Grammar
from binaural_asr.settings.fusion import FusionSettings, Voting
from binaural_asr.words import Hypothesis

ALPHAS = np.linspace(0, 0.9, 10).round(1)  # at 1 the order of the systems would break ties
MARGIN = 0.03  # a lead in word score that counts as three quarters of a win
HOPELESS = 0.02  # added to the right word's posterior, so that keywords which no weights can save have little say
WEIGHT_SPREAD = 0.5  # of the prior on the logarithms of the weights about their mean
EXPONENTS = (0.05, 1.5)

Contest = tuple[Column, str]
"""The systems' words for one keyword, and the right word."""


def tune(
    settings: FusionSettings,
    systems: Sequence[Mapping[str, Hypothesis]],
    references: Mapping[str, Sequence[str]],
    grammar: Grammar,
) -> Voting:
    """The rule for fusing these systems, in this order. Pass development data only."""
    slots = len(grammar.utterance_slots)
    places = [place for place, slot in enumerate(grammar.utterance_slots) if slot.keyword]
    utterances = [([system.get(utt, ()) for system in systems], references[utt]) for utt in sorted(references)]
    contests: list[Contest] = []
    for hypotheses, reference in utterances:
        if columns := slot_columns([words if len(words) == slots else () for words in hypotheses]):
            contests += [(columns[place], reference[place]) for place in places]

    def correct(voting: Voting) -> int:
        fused = ((fuse(voting, hypotheses), reference) for hypotheses, reference in utterances)
        return sum(words[at].text == reference[at] for words, reference in fused for at in places if at < len(words))

    rules = []
    if settings.method != "words":
        weights, exponent = _tune_posterior_voting(contests, len(systems))
        rules.append(Voting(method="posteriors", weights=weights, exponent=exponent, slots=slots))
    if settings.method != "posteriors":
        method, alpha = _tune_word_voting(contests)
        rules.append(Voting(method=method, alpha=alpha, null_confidence=settings.null_confidence, slots=slots))
    return max(rules, key=correct) if len(rules) > 1 else rules[0]


def _tune_word_voting(contests: Sequence[Contest]) -> tuple[Literal["avgconf", "maxconf"], float]:
    """A grid search on the sum of sigmoids of the right word's lead."""
    disputed = [(column, right) for column, right in contests if _is_disputed(column, right)]

    def soft_wins(method: Literal["avgconf", "maxconf"]) -> Real:
        wins = np.zeros(len(ALPHAS))
        ends = Voting(method=method, alpha=0), Voting(method=method, alpha=1)
        for column, right in disputed:
            confidence, votes = (word_scores(end, column) for end in ends)
            scores = {w.text: ALPHAS * votes[w.text] + (1 - ALPHAS) * confidence[w.text] for w in column if w}
            lead = scores.pop(right) - np.max(list(scores.values()), axis=0)
            wins += 1 / (1 + np.exp(-lead / MARGIN))
        return wins

    average, maximum = soft_wins("avgconf"), soft_wins("maxconf")
    if maximum.max() > average.max():
        return "maxconf", float(ALPHAS[maximum.argmax()])
    return "avgconf", float(ALPHAS[average.argmax()])


def _is_disputed(column: Column, right: str) -> bool:
    texts = {word.text for word in column if word}
    return right in texts and len(texts) > 1


def _tune_posterior_voting(contests: Sequence[Contest], systems: int) -> tuple[tuple[float, ...], float]:
    """Maximise the fused log posterior of the right words, with a prior that pulls the weights together."""
    # Each contest's candidates lie in one run of rows, the right word first.
    rows: list[list[float]] = []
    starts = []
    for column, right in contests:
        posteriors = [word.posteriors if word else {} for word in column]
        candidates = set().union(*posteriors)
        if right in candidates and len(candidates) > 1:
            starts.append(len(rows))
            rows += [[each.get(text, 0.0) for each in posteriors] for text in [right, *sorted(candidates - {right})]]
    if not rows:
        return (1.0,) * systems, 1.0
    table, sizes = np.array(rows), np.diff([*starts, len(rows)])
    logs = np.log(np.where(table > 0, table, 1))

    def loss_and_gradient(parameters: Real) -> tuple[float, Real]:
        # Dividing by the exponent keeps the scale of the scores as they near the logarithm.
        log_weights, exponent = parameters[:-1], parameters[-1]
        weights = np.exp(log_weights) / exponent
        powers = np.exp(exponent * logs) * (table > 0)
        scores = powers @ weights
        fused = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), sizes))
        fused /= np.repeat(np.add.reduceat(fused, starts), sizes)
        right = fused[starts]
        spread = (log_weights - log_weights.mean()) / WEIGHT_SPREAD
        fused[starts] -= 1
        by_score = fused * np.repeat(right / (right + HOPELESS), sizes)
        by_weight = by_score @ powers * weights + spread / WEIGHT_SPREAD
        by_exponent = by_score @ ((powers * logs) @ weights - scores / exponent)
        return spread @ spread / 2 - np.log(right + HOPELESS).sum(), np.append(by_weight, by_exponent)

    start = np.append(np.full(systems, np.log(2 / systems)), 0.4)
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=[(-6, 3)] * systems + [EXPONENTS]).x
    return tuple(round(float(weight), 3) for weight in np.exp(best[:-1]) / best[-1]), round(float(best[-1]), 3)
