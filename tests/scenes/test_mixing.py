import numpy as np
import pytest
from scipy import signal

from binaural_asr.scenes.endpoints import trim
from binaural_asr.scenes.mixing import at_level, level, noise_at_snr, remove_rumble


def literal_level(audio):
    high_pass = signal.butter(4, 80, "highpass", fs=16000, output="sos")
    return np.sqrt(np.mean(signal.sosfilt(high_pass, audio[:2]) ** 2))


def noise_with_rumble(seed, rumble_db, samples=30011):
    white, low = np.random.default_rng(seed).standard_normal((2, 2, samples))
    rumble = signal.sosfilt(signal.butter(4, 60, fs=16000, output="sos"), low) * np.hanning(samples)
    return (white * [[1], [0.3]] + rumble / rumble.std() * 10 ** (rumble_db / 20)).astype(np.float32)


@pytest.mark.parametrize("rumble_db", [-40, 0, 25])
def test_the_snr_is_what_a_butterworth_filter_measures(rumble_db):
    speech, noise = noise_with_rumble(0, -10), noise_with_rumble(1, rumble_db)
    snr_db = 20 * np.log10(literal_level(speech) / literal_level(noise_at_snr(speech, noise, -6)))
    assert snr_db == pytest.approx(-6, abs=0.05)


def test_only_the_front_pair_counts():
    pair = noise_with_rumble(0, 0)
    assert level(np.concatenate([pair, 9 * pair, 9 * pair])) == pytest.approx(level(pair))


@pytest.mark.parametrize("samples", [3, 1000])
def test_silence_stays_silent(samples):
    assert not at_level(np.zeros((2, samples), np.float32), 1).any()


def test_removing_rumble_leaves_the_measured_level():
    audio = noise_with_rumble(0, 20)
    assert remove_rumble(audio).std() == pytest.approx(literal_level(audio), rel=0.01)


def test_trimming_finds_the_speech_and_ignores_a_click():
    audio = 0.001 * np.random.default_rng(0).standard_normal(48000)
    audio[16000:32000] *= 100
    audio[3000] = 1
    np.testing.assert_array_equal(trim(audio), audio[14400:33600])
