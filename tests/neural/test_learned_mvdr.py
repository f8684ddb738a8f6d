import numpy as np
import pytest

from binaural_asr.arrays import RATE, seeded_rng
from binaural_asr.frontends import learned_mvdr
from binaural_asr.frontends.interface import enhance_blocks
from binaural_asr.settings.neural import LearnedMvdrSettings
from binaural_asr.spatial import Context


def enhanced(blocks, mask=lambda planes: 1 / (1 + np.exp(planes[..., 1]))):
    front_end = learned_mvdr.LearnedMvdr(LearnedMvdrSettings(), mask)
    return np.concatenate(list(enhance_blocks(front_end, blocks, Context())), axis=1)


def test_a_true_mask_nulls_the_noise_and_keeps_the_target():
    target, noise = seeded_rng("mvdr").standard_normal((2, 300, 8)).astype(np.float32).view(np.complex64)
    is_speaking = (np.arange(300) // 10 % 2)[:, None] * np.ones(4, np.float32)
    target_ears = np.array([1.2, 0.8j])[:, None, None] * target * is_speaking
    noise_ears = np.array([0.3, -0.4])[:, None, None] * noise * 0.2
    ears = (target_ears + noise_ears).astype(np.complex64)
    error = learned_mvdr.mvdr(ears, is_speaking.astype(np.float32), 0.95) - target_ears.mean(axis=0)
    assert np.mean(abs(error) ** 2) < 0.01 * np.mean(abs(noise_ears) ** 2)


def test_a_long_recording_gives_the_same_output_in_any_blocks():
    ears = seeded_rng("blocks").standard_normal((2, 10 * RATE + 17)).astype(np.float32)
    whole = enhanced([ears])
    assert whole.shape == (1, ears.shape[1])
    np.testing.assert_allclose(enhanced(np.array_split(ears, 23, axis=1)), whole, atol=1e-4)


def test_a_lone_talker_passes_unchanged_across_segments():
    ears = seeded_rng("alone").standard_normal((1, 9 * RATE)).astype(np.float32).repeat(2, axis=0)
    np.testing.assert_allclose(enhanced([ears], lambda planes: np.ones_like(planes[..., 0])), ears[:1], atol=1e-3)


@pytest.mark.parametrize("samples", [1, 3000])
def test_silence_stays_silent(samples):
    assert np.array_equal(enhanced([np.zeros((2, samples), np.float32)]), np.zeros((1, samples)))
