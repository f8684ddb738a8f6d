from itertools import combinations, product

import numpy as np
import pytest
from scipy.stats import nbinom

from binaural_asr.arrays import seeded_rng
from binaural_asr.grammar import Grammar
from binaural_asr.kaldi.gmm_files import write_transitions
from binaural_asr.kaldi.lang import make_graph, write_lang
from binaural_asr.models.state_posteriors import PAUSE_FRAMES, PAUSE_PROBABILITY, StatePosteriors
from binaural_asr.models.topology import Topology
from binaural_asr.recipe.excerpt_sources import self_loops
from binaural_asr.settings.neural import NeuralSettings
from binaural_asr.systems import acoustic_model

SETTINGS = NeuralSettings(states_per_phoneme=1, silence_states=1)
SLOTS = [{"name": name, "words": dict.fromkeys(words, 3), "keyword": True} for name, words in ("xa", ("y", "bc"))]
TOPOLOGY = Topology(Grammar(slots=SLOTS), SETTINGS)
A, B, C, (SILENT,) = TOPOLOGY.states.values()
SELF_LOOPS = np.full(TOPOLOGY.size, 1 - 1 / 6)


def heard(states):
    return np.where(np.array(states)[:, None] == np.arange(TOPOLOGY.size), 0, -10).astype(np.float32)


def test_posteriors_are_the_sum_over_every_segmentation():
    topology = Topology(Grammar(slots=[{"name": "x", "words": {"a": 2, "b": 1}, "keyword": True}]), SETTINGS)
    means, nodes, silence, frames, scale = np.array([4.5, 3, 6.5, 2]), [3, 2, 3, 1], 3, 12, 0.4
    likelihoods = seeded_rng("likelihoods").exponential(size=(frames, 4))
    # Seven of the frames are speech, as many as the mean word has, so nothing is stretched.
    likelihoods[:, silence] = likelihoods[:, :silence].sum(axis=1) * 5 / 7
    expected = np.zeros((frames, 4))
    for word, pauses in product(([0, 1], [2]), product((0, 1), repeat=3)):
        segments = []  # state, what is heard, nodes, mean frames
        for states, pause in zip(([silence], word, [silence]), pauses, strict=True):
            segments += [(state, state, nodes[state], means[state]) for state in states]
            segments += [(states[-1], silence, 1, PAUSE_FRAMES)] * pause
        states, sounds, counts, lengths = map(np.array, zip(*segments, strict=True))
        prior = np.where(pauses, PAUSE_PROBABILITY, 1 - PAUSE_PROBABILITY).prod()
        for cuts in combinations(range(1, frames), len(segments) - 1):
            durations = np.diff([0, *cuts, frames])
            weight = prior * nbinom.pmf(durations - counts, counts, counts / lengths).prod()
            weight *= likelihoods[range(frames), sounds.repeat(durations)].prod() ** scale
            expected[range(frames), states.repeat(durations)] += weight
    found = np.exp(StatePosteriors(topology, 1 - 1 / means, scale)(np.log(likelihoods)))
    np.testing.assert_allclose(found, expected / expected.sum(axis=1, keepdims=True), rtol=1e-4, atol=1e-12)


@pytest.mark.parametrize(("frames", "pause"), [(2, 0), (6, 0), (20, 0), (6, 200)])
def test_fast_slow_and_halting_speech_keeps_its_alignment(frames, pause):
    said, margin = np.r_[A, C].repeat(frames), [SILENT] * 5
    first, second = np.split(said, 2)
    scores = StatePosteriors(TOPOLOGY, SELF_LOOPS, 0.2)(heard([*margin, *first, *[SILENT] * pause, *second, *margin]))
    assert scores.argmax(axis=1).tolist() == [*margin, *first, *[A[-1]] * pause, *second, *margin]


@pytest.mark.parametrize("states", [[0], [SILENT] * 3000, np.tile(np.r_[C, A][::-1], 500)], ids=len)
def test_input_that_is_no_sentence_still_gives_probabilities(states):
    scores = StatePosteriors(TOPOLOGY, SELF_LOOPS, 1)(100 * heard(states))
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(np.exp(scores).sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize(("path_scale", "word"), [(SETTINGS.path_scale, "c"), (None, "b")])
def test_kaldi_finds_a_faint_word_of_the_usual_length_behind_a_few_lucky_frames(
    tmp_path, monkeypatch, path_scale, word
):
    scores = np.full((46, TOPOLOGY.size), -3, np.float32)
    scores[range(46), [*[SILENT] * 5, *np.r_[A, C].repeat(6), *[SILENT] * 5]] = 0
    scores[23:41, SILENT] = scores[23:41, A[-1]] = -0.5
    scores[range(30, 33), B] = 6
    write_lang(tmp_path / "lang", TOPOLOGY)
    write_transitions(tmp_path, TOPOLOGY, SELF_LOOPS)
    (tmp_path / "HCLG.fst").write_bytes(make_graph(tmp_path / "lang", tmp_path, SETTINGS.acoustic_scale))
    monkeypatch.setattr(acoustic_model, "_load_likelihoods", lambda *_: np.asarray)
    settings = SETTINGS.model_copy(update={"path_scale": path_scale})
    _, found = acoustic_model.AcousticModel(tmp_path, tmp_path / "lang", TOPOLOGY, settings).decode([("u", scores)])
    assert [said.text for said in found["u"]] == ["a", word]


def test_self_loops_give_the_mean_durations():
    alignments = [np.repeat([0, 1, 0], [2, 5, 4]), np.repeat([0, 1], [6, 1])]
    np.testing.assert_allclose(1 / (1 - self_loops(alignments, 3)), [4, 3, 2], rtol=0.01)
