"""Slot grammars: a sentence is one word from each slot, in order."""

import unicodedata
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from binaural_asr.settings.base import Name, Settings

SILENCE = "<sil>"
MAX_SLOTS = 50
MAX_WORDS = 2000
MAX_PHONEMES = 30


def normalise_word(word: str) -> str:
    """The one spelling of a word, whatever its letter case and however its accents were typed."""
    return unicodedata.normalize("NFC", word).lower()


def _guess_phonemes(word: str) -> int:
    """Spelling has about five letters to four phonemes; only the length of the word's model depends on it."""
    return min(max(2, round(0.8 * len(word))), MAX_PHONEMES)


class Slot(Settings):
    """One place in the sentence."""

    name: Name
    words: dict[str, Annotated[int, Field(ge=1, le=MAX_PHONEMES)]] = Field(min_length=1, max_length=MAX_WORDS)
    """Each word's number of phonemes. A plain list of words will do too."""
    keyword: bool = False

    @field_validator("words", mode="before")
    @classmethod
    def _normalise(cls, words: Any) -> Any:
        if not isinstance(words, list | dict):
            return words
        normalised = {}
        for word in words:
            if not isinstance(word, str) or word.split() != [word] or not word.isprintable() or word[0] in "<#@":
                raise ValueError(f"{word!r} is not a word: it must have no spaces and not start with <, # or @")
            if normalise_word(word) in normalised:
                raise ValueError(f"{word!r} is listed twice")
            normalised[normalise_word(word)] = words[word] if isinstance(words, dict) else _guess_phonemes(word)
        return normalised


class Grammar(Settings):
    """An utterance is `sentences` sentences in a row."""

    slots: tuple[Slot, ...] = Field(min_length=1, max_length=MAX_SLOTS)
    sentences: int = Field(default=1, ge=1, le=10)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(slot.keyword for slot in self.slots):
            raise ValueError("no slot is scored: give at least one slot 'keyword: true'")
        if len({slot.name for slot in self.slots}) < len(self.slots):
            raise ValueError("two slots have the same name")
        if sum(len(slot.words) for slot in self.slots) > MAX_WORDS:
            raise ValueError(f"more than {MAX_WORDS} words")
        return self

    @property
    def utterance_slots(self) -> tuple[Slot, ...]:
        return self.slots * self.sentences

    @property
    def phonemes(self) -> dict[str, int]:
        """The vocabulary in order of first appearance. A word in several slots takes its first length."""
        counts: dict[str, int] = {}
        for slot in self.slots:
            for word, count in slot.words.items():
                counts.setdefault(word, count)
        return counts

    def fault(self, words: Sequence[str]) -> str | None:
        """Why these normalised words are not an utterance of this grammar, if they are not."""
        slots = self.utterance_slots
        for word, slot in zip(words, slots, strict=False):
            if word not in slot.words:
                return f"'{word}' is not in the grammar's slot '{slot.name}'"
        return None if len(words) == len(slots) else f"{len(words)} words, but the grammar expects {len(slots)}"
