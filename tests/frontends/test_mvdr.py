import numpy as np
import pytest

from binaural_asr.arrays import RATE
from binaural_asr.errors import UserError
from binaural_asr.frontends.mvdr import STFT, Mvdr
from binaural_asr.scenes.rendering import Renderer, frame_times_s
from binaural_asr.scenes.simulation import Head, anechoic_responses
from binaural_asr.settings.tracking import MvdrSettings
from binaural_asr.spatial import Context, Tracks
from binaural_asr.tracking.steering import Steering

HEAD = anechoic_responses(Head(channels=6), np.arange(-180.0, 180, 5))
STEERING = Steering.of(HEAD, STFT.size)
NOISE = 0.1 * np.random.default_rng(0).standard_normal((6, 3 * RATE), np.float32)
TIMES_S = frame_times_s(NOISE.shape[1])


def vector(azimuth_deg):
    return STEERING.vectors[:, list(HEAD.azimuths_deg).index(azimuth_deg)]


def weights(settings, *azimuths_deg):
    return Mvdr(settings, HEAD).weights(np.array(azimuths_deg, float)[:, None])[:, 0].T


def gain(weights, azimuth_deg):
    return (weights.conj() * vector(azimuth_deg)).sum(axis=1)


def enhanced(settings, blocks, *paths_deg):
    context = Context(tracks=Tracks(TIMES_S, np.stack(paths_deg)))
    return np.concatenate(list(Mvdr(settings, HEAD).enhance(blocks, context)), axis=1)[0, : NOISE.shape[1]]


def power_db(sound):
    return 10 * np.log10(np.mean(sound**2) + 1e-30)


@pytest.mark.parametrize("masker_deg", [None, -40, 30])
def test_weights_match_the_equation_solved_bin_by_bin(masker_deg):
    settings = MvdrSettings(loading_db=-30, masker_db=6)
    found = weights(settings, 30) if masker_deg is None else weights(settings, 30, masker_deg)
    for k in (5, 40, 200):
        scale = np.mean(np.abs(STEERING.vectors[k]) ** 2)
        noise = np.mean([np.outer(d, d.conj()) for d in STEERING.vectors[k]], axis=0) / scale + 1e-3 * np.eye(6)
        if masker_deg is not None:
            noise += 10**0.6 * np.outer(vector(masker_deg)[k], vector(masker_deg)[k].conj()) / scale
        solved = np.linalg.solve(noise, vector(30)[k])
        np.testing.assert_allclose(found[k], solved / (vector(30)[k].conj() @ solved), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("masker_deg", [-60, 25, 30])
def test_the_default_is_distortionless_even_at_a_crossing(masker_deg):
    np.testing.assert_allclose(gain(weights(MvdrSettings(), 30, masker_deg), 30), 1, atol=1e-3)


def test_a_hard_null_removes_the_masker_and_at_a_crossing_the_target():
    apart, crossing = (weights(MvdrSettings(hard_null=True), 30, masker_deg) for masker_deg in (-40, 30))
    assert np.abs(gain(apart, -40)).max() < 1e-3
    np.testing.assert_allclose(gain(apart, 30)[16:-16], 1, atol=0.05)
    assert np.abs(gain(crossing, 30)).max() < 1e-3


def test_a_walking_target_sounds_as_if_ahead_and_a_walking_masker_is_attenuated():
    renderer, target_deg, masker_deg = Renderer(HEAD), 20 + 20 * TIMES_S, -70 + 15 * TIMES_S
    sound = np.convolve(NOISE[0], np.hanning(9) / 4, "same")
    ahead = renderer.render(sound, 0 * TIMES_S)[0]
    target, masker = (
        enhanced(MvdrSettings(), np.array_split(renderer.render(sound, path), 7, axis=1), target_deg, masker_deg)
        for path in (target_deg, masker_deg)
    )
    assert power_db(target - ahead) < power_db(ahead) - 20
    assert power_db(masker) < power_db(ahead) - 8


def test_without_tracks_the_beam_stays_at_the_starting_azimuth():
    fixed = np.concatenate(list(Mvdr(MvdrSettings(), HEAD).enhance([NOISE], Context(40))), axis=1)
    np.testing.assert_array_equal(fixed[0, : NOISE.shape[1]], enhanced(MvdrSettings(), [NOISE], 40 + 0 * TIMES_S))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("hard_null", [False, True])
@pytest.mark.parametrize("audio", [0 * NOISE, NOISE[[0] * 6], NOISE[:, :1], NOISE[:, :0], NOISE * (NOISE[:, :1] > 0)])
def test_odd_audio_gives_finite_output_of_full_length(audio, hard_null):
    output = enhanced(MvdrSettings(hard_null=hard_null), [audio], 0 * TIMES_S, 0 * TIMES_S)
    assert len(output) >= audio.shape[1]
    assert np.isfinite(output).all()


def test_a_wrong_channel_count_is_refused():
    with pytest.raises(UserError, match=r"2 channel.* have 6"):
        enhanced(MvdrSettings(), [NOISE[:2]], TIMES_S)
