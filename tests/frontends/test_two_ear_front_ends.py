import numpy as np
import pytest

from binaural_asr.frontends.delay_and_sum import DelayAndSum
from binaural_asr.frontends.interface import enhance_blocks
from binaural_asr.io.stored_arrays import save_arrays
from binaural_asr.settings.features import GaborSettings, MfccSettings
from binaural_asr.settings.front_ends import (
    BinauralMaskSettings,
    DelayAndSumSettings,
    UncertaintySettings,
    UnprocessedSettings,
)
from binaural_asr.spatial import Context
from binaural_asr.systems.parts import MASK_FILE, load_feature_front_end

NOISE = 0.05 * np.random.default_rng(0).normal(size=(2, 32_000)).astype(np.float32)
AWKWARD = {
    "silence": np.zeros_like(NOISE),
    "identical ears": NOISE[[0, 0]],
    "a dead ear": NOISE * np.float32([[1], [0]]),
    "silence after sound": np.pad(NOISE, [(0, 0), (0, 32_000)]),
    "full scale": np.sign(NOISE),
    "under a frame": NOISE[:, :50],
    "one frame": NOISE[:, :400],
    "empty": NOISE[:, :0],
}


def features(front_end, audio, folder=None, settings=None):
    return load_feature_front_end(front_end, settings or MfccSettings(), folder).features([audio], Context())


@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize(
    ("front_end", "settings"),
    [
        (UnprocessedSettings(), GaborSettings()),
        (UnprocessedSettings(), GaborSettings(normalise="histogram")),
        (DelayAndSumSettings(), MfccSettings(normalise="mean-variance")),
        (BinauralMaskSettings(histogram_bins=4), MfccSettings()),
        (UncertaintySettings(write_variances=True), MfccSettings()),
    ],
)
def test_awkward_audio_gives_finite_features(tmp_path, name, front_end, settings):
    save_arrays(tmp_path / MASK_FILE, posterior=np.random.default_rng(0).random((257, 4, 4)))
    found = features(front_end, AWKWARD[name], tmp_path, settings)
    assert found.values.shape == (max(0, (AWKWARD[name].shape[1] - 240) // 160), 39 if settings.kind == "mfcc" else 455)
    assert found.values.dtype == np.float32
    assert np.isfinite(found.values).all()
    assert found.variances is None or (found.variances >= 0).all()


def test_delay_and_sum_favours_the_side_that_it_is_steered_to():
    from_left = np.stack([np.roll(NOISE[0], -3), np.roll(NOISE[0], 3)])  # 375 microseconds: about 45 degrees
    beamformer = DelayAndSum(DelayAndSumSettings())
    left, right = (np.hstack(list(enhance_blocks(beamformer, [from_left], Context(angle))))[0] for angle in (45, -45))
    assert np.corrcoef(left, NOISE[0])[0, 1] > 0.99
    assert np.corrcoef(right, NOISE[0])[0, 1] < 0.3


def test_without_noise_bfup_gives_the_plain_mfccs():
    plain = features(UnprocessedSettings(), NOISE[[0, 0]])
    certain = features(UncertaintySettings(write_variances=True), NOISE[[0, 0]])
    np.testing.assert_allclose(certain.values, plain.values, atol=0.01)
    assert certain.variances.max() < 1e-3


def test_bfup_brings_the_features_nearer_to_the_clean_ones():
    rng = np.random.default_rng(1)
    syllables = [
        np.convolve(rng.normal(size=2000), rng.normal(size=8), "same") * rng.uniform(0.1, 1) for _ in range(16)
    ]
    clean = np.tile(0.03 * np.concatenate(syllables), (2, 1)).astype(np.float32)
    noisy = clean + 2 * NOISE * (np.arange(32_000) // 5000 % 2).astype(np.float32)
    target = features(UnprocessedSettings(), clean).values
    plain, estimated = features(UnprocessedSettings(), noisy), features(UncertaintySettings(), noisy)
    assert np.abs(estimated.values - target)[:, 0].mean() < 0.7 * np.abs(plain.values - target)[:, 0].mean()


def test_bfup_is_the_same_in_blocks():
    front_end = load_feature_front_end(UncertaintySettings(), MfccSettings(), None)
    cut = front_end.features(np.split(NOISE, [100, 9000], axis=1), Context())
    np.testing.assert_allclose(cut.values, front_end.features([NOISE], Context()).values, atol=1e-3)
