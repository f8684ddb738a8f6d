import numpy as np
import pytest
from scipy import signal

from binaural_asr.io.responses import read_responses
from binaural_asr.scenes.interpolation import interpolate
from binaural_asr.scenes.movement import Walk, draw_seated_shift, draw_two_walks
from binaural_asr.scenes.rendering import Renderer, frame_times_s
from binaural_asr.scenes.simulation import Head, Room, anechoic_responses, room_responses
from binaural_asr.spatial import Responses


def error_db(filters, truth):
    return 10 * np.log10(((filters - truth) ** 2).sum() / (truth**2).sum())


@pytest.mark.parametrize("samples", [100, 5120, 7001])
def test_rendering_convolves_each_hann_frame_with_its_response(samples):
    rng = np.random.default_rng(0)
    filters = rng.standard_normal((9, 6, 2500)).astype(np.float32)
    renderer = Renderer(Responses(np.arange(-2, 2.5, 0.5), filters))
    sound = rng.standard_normal(samples)
    directions = rng.integers(9, size=len(frame_times_s(samples)))

    padded, expected = np.pad(sound, (512, 2048)), np.zeros((6, samples + 8000))
    for frame, direction in enumerate(directions):
        windowed = padded[512 * frame :][:1024] * signal.get_window("hann", 1024)
        expected[:, 512 * frame :][:, :3523] += signal.fftconvolve(windowed[None], filters[direction])
    np.testing.assert_allclose(renderer.render(sound, directions / 2 - 2), expected[:, 512:][:, :samples], atol=2e-3)


def test_interpolation_recovers_a_known_head_all_round():
    coarse = anechoic_responses(Head(6), np.arange(-180.0, 180, 5))
    fine = interpolate(coarse, 0.5)
    np.testing.assert_array_equal(fine.azimuths_deg, np.arange(-180, 180, 0.5))
    np.testing.assert_allclose(fine.filters[::10], coarse.filters, atol=1e-5)
    halfway = anechoic_responses(Head(6), fine.azimuths_deg[5::10]).filters
    plain_average = (coarse.filters + np.roll(coarse.filters, -1, axis=0)) / 2
    assert error_db(fine.filters[5::10], halfway) < -35 < -30 < error_db(plain_average, halfway)


def test_interpolation_leaves_no_comb_between_distant_delays():
    filters = np.zeros((2, 1, 128), np.float32)
    filters[0, 0, 20] = filters[1, 0, 26] = 1
    halfway = interpolate(Responses(np.array([0.0, 5]), filters), 2.5).filters[1, 0]
    np.testing.assert_allclose(halfway, np.arange(128) == 23, atol=1e-4)


def test_interpolation_keeps_the_reverberation_as_loud():
    room = room_responses(np.random.default_rng(0), Head(), Room(), np.array([0.0, 5]))
    tails = (interpolate(room, 2.5).filters[..., 800:] ** 2).sum(axis=(1, 2))
    assert tails[1] == pytest.approx(tails[::2].mean(), rel=0.01)


def test_interpolation_predicts_measured_responses_that_it_has_not_seen(test_data):
    measured = read_responses(test_data / "data/kayser", 6, anechoic=True)
    seen, unseen = measured.filters[::2], measured.filters[1::2]
    predicted = interpolate(Responses(measured.azimuths_deg[::2], seen), 5).filters[1::2]
    assert error_db(predicted, unseen) < error_db((seen + np.roll(seen, -1, axis=0)) / 2, unseen) - 3


def test_a_walk_turns_at_the_ends_of_the_half_circle():
    assert Walk(70, 20).at(np.array([0, 1, 2, 10, 11])).tolist() == [70, 90, 70, -90, -70]


@pytest.mark.parametrize("crossing", [True, False])
def test_two_walks_cross_on_request(crossing):
    for seed in range(20):
        first, second = draw_two_walks(np.random.default_rng(seed), (5, 30), frame_times_s(80000), crossing)
        assert (len(set(first > second)) == 2) == crossing


def test_a_seated_talker_moves_as_little_as_in_chime2():
    times_s = frame_times_s(32000)
    shifts_cm = 200 * np.tan(
        np.radians([draw_seated_shift(np.random.default_rng(seed), times_s) for seed in range(99)])
    )
    assert 9 < np.abs(shifts_cm).max() < 10.2
    assert 4 < np.ptp(shifts_cm, axis=1).max() < 5
    assert np.abs(np.diff(shifts_cm) / np.diff(times_s)).max() < 15.1
