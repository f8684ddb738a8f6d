import numpy as np
import pytest

from binaural_asr.arrays import RATE, seeded_rng
from binaural_asr.errors import UserError
from binaural_asr.features import planes
from binaural_asr.frontends.planes import BeamPlanes, EarPlanes
from binaural_asr.scenes.diffuse import BANDS, DiffuseField
from binaural_asr.scenes.rendering import convolve
from binaural_asr.scenes.simulation import Head, anechoic_responses
from binaural_asr.settings.neural import PlaneSettings
from binaural_asr.settings.tracking import MvdrSettings
from binaural_asr.spatial import Context, Tracks

AZIMUTHS_DEG = np.arange(-180.0, 180, 5)


def noise(*shape):
    return seeded_rng("planes", shape).standard_normal(shape).astype(np.float32)


def test_ear_powers_follow_their_equations():
    left, right = noise(2, 30, 10).view(np.complex64)
    s, d = left + right, left - right
    total = abs(s) ** 2 + abs(d) ** 2
    ahead = (abs(s) ** 2 / total) ** 8
    outputs = []
    for memory in planes.SLOW, planes.FAST:
        window = memory ** abs(np.arange(30)[:, None] - np.arange(30))
        cross, blocked = (window @ ((1 - ahead) * x * d.conj()) for x in (s, d))
        outputs.append(abs(s - d * cross / blocked) ** 2)
    expected = abs(s) ** 2, abs(d) ** 2, ahead * abs(s) ** 2, *outputs, ahead * outputs[1]
    expected += abs(left) ** 2, abs(right) ** 2, (left * right.conj()).imag
    np.testing.assert_allclose(planes._ear_powers(left, right), expected, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(planes._sum_powers(left, right), expected[:3:2], rtol=1e-3, atol=1e-4)


def test_the_short_planes_place_a_click_in_one_frame():
    ears = noise(2, 4000) / 1000
    ears[:, 10 * 160 + 256] = 1
    logs = planes.ear_planes(planes.frame_spectra([ears]), 40).mean(axis=1)
    whole, short = (logs[:, plane] + logs[:, 0] for plane in (1, 6))
    assert list(np.flatnonzero(whole > np.median(whole) + 3)) == [9, 10, 11]
    assert list(np.flatnonzero(short > np.median(short) + 3)) == [10]


def test_ear_planes_depend_on_neither_level_nor_blocks():
    ears, front_end = noise(2, 4000), EarPlanes(PlaneSettings())
    whole = front_end.features([ears], Context()).values
    quiet = front_end.features(np.array_split(ears / 1000, 7, axis=1), Context()).values
    assert whole.shape == (22, 40 * 10)
    np.testing.assert_allclose(quiet, whole, atol=1e-2)


@pytest.mark.parametrize("ears", [np.zeros((2, 2000), np.float32), noise(2, 10), noise(1, 2000).repeat(2, axis=0)])
def test_silence_a_click_and_identical_ears_give_finite_planes(ears):
    values = EarPlanes(PlaneSettings()).features([ears], Context()).values
    assert len(values) and np.isfinite(values).all()


def test_one_channel_is_refused():
    with pytest.raises(UserError, match="two ears"):
        EarPlanes(PlaneSettings()).features([noise(1, 2000)], Context())


@pytest.fixture(scope="module")
def head():
    return anechoic_responses(Head(6), AZIMUTHS_DEG)


def mean_planes(head, audio, target_deg, masker_deg):
    tracks = Tracks(np.zeros(1), np.array([[target_deg], [masker_deg]]))
    values = BeamPlanes(PlaneSettings(), MvdrSettings(), head).features([audio], Context(0, tracks)).values
    return values.reshape(len(values), 40, -1)[:, 15:35].mean(axis=(0, 1))


def test_beams_tell_the_target_from_the_masker(head):
    audio = convolve(noise(RATE // 2), head.filters[AZIMUTHS_DEG == 40][0])
    assert mean_planes(head, audio, 40, -30)[1] < -1
    as_masker = mean_planes(head, audio, -30, 40)
    assert as_masker[1] > 1
    assert as_masker[2] < -3  # the null takes it out of the target's beam


def test_all_beams_pass_diffuse_noise_alike(head):
    audio = DiffuseField(head, np.ones(BANDS)).draw(seeded_rng("diffuse"), RATE)
    np.testing.assert_allclose(mean_planes(head, audio, 10, 80)[1:4], 0, atol=0.15)
