import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binaural_asr.dsp.stft import Stft


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([(512, 128), (1024, 512), (64, 16)]),
    st.integers(0, 40_000),
    st.lists(st.integers(0, 40_000), max_size=5),
)
def test_any_signal_comes_back_however_it_is_cut(shape, samples, cuts):
    stft, audio = Stft(*shape), np.random.default_rng(samples).uniform(-1, 1, (2, samples)).astype(np.float32)
    spectra = list(stft.analyse_blocks(np.split(audio, sorted(cuts), axis=1)))
    assert np.array_equal(np.concatenate(spectra, axis=1), stft.analyse(audio))
    restored = np.concatenate(list(stft.synthesise_blocks(spectra)), axis=1)
    assert restored.shape[1] >= samples
    np.testing.assert_allclose(restored[:, :samples], audio, atol=1e-5)


def test_frame_times_are_the_windows_centres():
    stft, audio = Stft(), np.zeros((1, 8000), np.float32)
    audio[0, 4096] = 1
    loudness = np.abs(stft.analyse(audio))[0, :, 0]
    assert stft.times_s(len(loudness))[loudness.argmax()] == pytest.approx(4096 / 16000)
