"""What a recogniser says."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Word:
    """A recognised word, with the posterior of each word that competed for its place (itself included)."""

    text: str
    start_s: float
    duration_s: float
    posteriors: Mapping[str, float]

    @property
    def confidence(self) -> float:
        return self.posteriors[self.text]


Hypothesis = tuple[Word, ...]
"""Empty where nothing could be decoded."""
