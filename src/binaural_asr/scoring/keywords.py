"""Keywords are compared by their place in the utterance, with no alignment, as in the CHiME challenges."""

from collections.abc import Sequence

import numpy as np

from binaural_asr.arrays import Booleans
from binaural_asr.grammar import Grammar


def keyword_names(grammar: Grammar) -> list[str]:
    return [slot.name for slot in grammar.slots if slot.keyword]


def match_keywords(
    grammar: Grammar, references: Sequence[Sequence[str]], recognised: Sequence[Sequence[str]]
) -> Booleans:
    """(utterances, sentences, keyword slots): where both have the same word. A missing word matches nothing."""
    places = [place for place, slot in enumerate(grammar.utterance_slots) if slot.keyword]
    matches = [
        place < len(said) and place < len(heard) and said[place] == heard[place]
        for said, heard in zip(references, recognised, strict=True)
        for place in places
    ]
    return np.array(matches, bool).reshape(len(references), grammar.sentences, len(places) // grammar.sentences)


def talker_confusions(target_matches: Booleans, masker_matches: Booleans) -> Booleans:
    """(utterances, sentences): most keywords are the masker's, and more of them than are the target's."""
    from_masker = masker_matches.sum(axis=-1)
    return (2 * from_masker > masker_matches.shape[-1]) & (from_masker > target_matches.sum(axis=-1))
