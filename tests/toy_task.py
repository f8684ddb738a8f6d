"""Sentences drawn from HMMs whose parameters are known."""

import numpy as np

from binaural_asr.grammar import Grammar
from binaural_asr.models.topology import Topology
from binaural_asr.settings.models import JasperSettings

GRAMMAR = Grammar.model_validate(
    {
        "slots": [
            {"name": "first", "keyword": True, "words": {"a": 1, "b": 2, "c": 1}},
            {"name": "second", "keyword": True, "words": {"one": 1, "two": 1, "a": 1}},
        ]
    }
)
SETTINGS = JasperSettings(states_per_phoneme=2, silence_states=1, variance_floor=1e-3, prior_frames=1e-3)
TOPOLOGY = Topology(GRAMMAR, SETTINGS)
_RNG = np.random.default_rng(0)
MEANS = 3 * _RNG.normal(size=(TOPOLOGY.size, 5))
SELF_LOOPS = _RNG.uniform(0.7, 0.85, TOPOLOGY.size)
MIXING = np.eye(5) + 0.2 * _RNG.normal(size=(5, 5))


def draw(count, seed=1, noise=1.0, avoid=()):
    """Each utterance's words, features and true states."""
    rng, utterances = np.random.default_rng(seed), []
    for _ in range(count):
        words = [str(rng.choice([word for word in slot.words if word not in avoid])) for slot in GRAMMAR.slots]
        chain = TOPOLOGY.chain(words)
        states = np.repeat(chain, rng.geometric(1 - SELF_LOOPS[chain]))
        features = MEANS[states] + noise * rng.normal(size=(len(states), 5)) @ MIXING
        utterances.append((words, features.astype(np.float32), states))
    return tuple(zip(*utterances, strict=True))
