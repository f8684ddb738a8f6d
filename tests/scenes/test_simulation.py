import numpy as np
import pytest
from scipy import signal

from binaural_asr.scenes.background import Background
from binaural_asr.scenes.diffuse import BANDS, DiffuseField, long_term_spectrum
from binaural_asr.scenes.household import SOUNDS
from binaural_asr.scenes.simulation import Head, Room, anechoic_responses, room_responses


@pytest.mark.parametrize("radius_m", [0.07, 0.1])
def test_a_source_on_the_left_has_woodworths_delay_and_a_shadow(radius_m):
    left, right = anechoic_responses(Head(radius_m=radius_m, ear_azimuth_deg=90), np.array([60.0])).filters[0]
    lag = signal.resample(np.correlate(right, left, "full"), 255 * 20).argmax() / 20 - 127
    woodworth_s = radius_m / 343 * (np.pi / 3 + np.sin(np.pi / 3))
    assert woodworth_s < lag / 16000 < woodworth_s + 50e-6  # the shadow adds a little
    assert left @ left > 4 * right @ right


def test_sound_from_ahead_reaches_the_front_microphones_first():
    spectra = np.fft.rfft(anechoic_responses(Head(6), np.zeros(1)).filters[0])
    front_to_rear_s = np.angle(spectra[0, 32] / spectra[4, 32]) / (2 * np.pi * 4000)
    assert front_to_rear_s == pytest.approx(0.015 / 343, rel=0.2)
    np.testing.assert_allclose(spectra[::2], spectra[1::2], atol=1e-4)


@pytest.mark.parametrize("t60_s", [0.2, 0.6])
def test_a_room_decays_at_its_t60_and_begins_with_the_anechoic_response(t60_s):
    azimuths_deg = np.array([30.0])
    filters = room_responses(np.random.default_rng(0), Head(), Room(t60_s=t60_s), azimuths_deg).filters[0]
    decay_db = 10 * np.log10((filters[:, ::-1] ** 2).sum(axis=0).cumsum()[::-1] / (filters**2).sum())
    assert 3 * ((decay_db < -10) & (decay_db > -30)).sum() / 16000 == pytest.approx(t60_s, rel=0.15)
    np.testing.assert_allclose(filters[:, :70], anechoic_responses(Head(), azimuths_deg).filters[0, :, :70], atol=0.01)


def test_diffuse_noise_is_like_a_sum_of_independent_sources():
    rng = np.random.default_rng(0)
    head = anechoic_responses(Head(6), np.arange(-90.0, 180, 15))
    literal = sum(signal.oaconvolve(rng.standard_normal((1, 320_000)), filters, axes=1) for filters in head.filters)
    drawn = DiffuseField(head, np.ones(BANDS)).draw(rng, 320_000)

    def covariance(audio):
        spectra = np.fft.rfft(audio[:, :320_000].reshape(6, -1, 64) * np.hanning(64))
        return np.einsum("itf,jtf->ijf", spectra, spectra.conj()) / audio.var()

    assert np.linalg.norm(covariance(drawn) - covariance(literal)) < 0.05 * np.linalg.norm(covariance(literal))


def test_diffuse_noise_takes_the_spectrum_of_the_speech():
    rng = np.random.default_rng(0)
    speech = signal.lfilter([1], [1, -0.8], rng.standard_normal(160_000))
    head = anechoic_responses(Head(), np.zeros(1))
    noise = DiffuseField(head, long_term_spectrum([speech])).draw(rng, 160_000)
    heard = signal.oaconvolve(speech, head.filters[0, 0])
    difference_db = 10 * np.log10(signal.welch(noise[0], nperseg=64)[1] / signal.welch(heard, nperseg=64)[1])
    assert np.ptp(difference_db[1:28]) < 1


@pytest.mark.parametrize("sound", SOUNDS)
def test_a_background_comes_from_where_its_responses_are(sound):
    on_the_right = anechoic_responses(Head(), np.array([-80.0, -60]))
    left, right = Background(np.random.default_rng(0), sound, on_the_right).draw(48000)
    assert len(left) == 48000
    assert right.std() > 1.03 * left.std() > 0
