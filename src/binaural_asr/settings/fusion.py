"""How systems are fused."""

from typing import Annotated, Literal

from pydantic import Field

from binaural_asr.settings.base import Fraction, Settings


class FusionSettings(Settings):
    """What a user chooses; the rest is tuned on the development set."""

    method: Literal["best", "words", "posteriors"] = "best"
    """Vote with each system's best words (ROVER), with its whole posteriors, or in the way that is better on devel."""
    null_confidence: Fraction = 0.0
    """Word voting's confidence in "no word here"; SCTK's -c."""


class Voting(Settings):
    """A voting rule with all its weights. The defaults are a plain majority vote."""

    version: Literal[1] = 1
    """Of the stored form."""
    method: Literal["avgconf", "maxconf", "posteriors"] = "avgconf"
    """Word voting, named as in SCTK's rover, or posterior voting."""
    alpha: Fraction = 1.0
    """Word voting's weight on the number of votes, against their confidence; SCTK's -a."""
    null_confidence: Fraction = 0.0
    """Word voting's confidence in "no word here"; SCTK's -c."""
    weights: tuple[Annotated[float, Field(ge=0)], ...] = ()
    """Posterior voting's weight on each system; none means equal weights."""
    exponent: float = Field(default=1.0, gt=0, le=2)
    """Posterior voting's power: 1 adds the posteriors, and toward 0 they are multiplied."""
    slots: int | None = Field(default=None, ge=1)
    """The number of words in every utterance, where a grammar fixes it."""

    def describe(self) -> str:
        if self.method != "posteriors":
            return f"word voting ({self.method}), alpha {self.alpha:g}, null confidence {self.null_confidence:g}"
        total = sum(self.weights) or 1
        shares = ", ".join(f"{weight / total:.2f}" for weight in self.weights) or "equal"
        return f"posterior voting, weights {shares}, exponent {self.exponent:.2f}"
