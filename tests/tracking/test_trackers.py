import numpy as np
import pytest

from binaural_asr.errors import UserError
from binaural_asr.settings.tracking import JointSettings, ParticleFilterSettings
from binaural_asr.spatial import Responses, Tracks
from binaural_asr.tracking import particle_filter
from binaural_asr.tracking.evaluation import tracking_error
from binaural_asr.tracking.joint import JointTracker
from binaural_asr.tracking.tracker import make_tracker

PATHS = {
    "crossing": [([0, 5], [-50, 45]), ([0, 5], [40, -30])],
    "standing": [([0], [22]), ([0], [-38])],
    "turning at the end": [([0, 2, 5], [40, 90, 15]), ([0, 5], [-20, -60])],
    "stopping and going back": [([0, 2, 3, 5], [-60, -10, -10, -50]), ([0], [50])],
    "alone": [([0, 5], [30, -40])],
    "together": [([0], [-20]), ([0], [-20])],
}


@pytest.fixture(scope="module")
def trackers(head):
    return {settings.kind: make_tracker(settings, head) for settings in (JointSettings(), ParticleFilterSettings())}


@pytest.fixture(params=["joint", "particle-filter"])
def tracker(request, trackers):
    return trackers[request.param]


def errors_deg(tracker, audio, true):
    found = tracker.track([audio], true.azimuths_deg[0, 0]).at(true.times_s)
    return np.abs(found[: len(true.azimuths_deg)] - true.azimuths_deg).mean(axis=1)


@pytest.mark.parametrize("snr_db", [-10, 60])
@pytest.mark.parametrize("motion", PATHS)
def test_joint_tracker_follows_both_talkers_in_a_room(trackers, make_scene, motion, snr_db):
    audio, true = make_scene(PATHS[motion], snr_db, reverberant=True)
    assert errors_deg(trackers["joint"], audio, true).max() < 4


@pytest.mark.parametrize("motion", PATHS)
def test_joint_tracker_does_not_null_dry_talkers(trackers, make_scene, motion):
    assert errors_deg(trackers["joint"], *make_scene(PATHS[motion], 80)).max() < 4


def test_joint_tracker_measures_noise_that_is_not_diffuse(trackers, make_scene, head):
    audio, true = make_scene(PATHS["crossing"], 0)
    rng = np.random.default_rng(0)
    hum = rng.standard_normal(audio.shape[1])
    fan = np.stack([np.convolve(hum, taps, "same") for taps in head.filters[list(head.azimuths_deg).index(70)]])
    audio += audio.std() * (2 * fan / fan.std() + 0.3 * rng.standard_normal(audio.shape))
    assert errors_deg(trackers["joint"], audio, true).max() < 5


def test_joint_tracker_works_with_two_ears(make_scene, head):
    audio, true = make_scene(PATHS["crossing"], 0)
    tracker = make_tracker(JointSettings(), Responses(head.azimuths_deg, head.filters[:, :2]))
    assert errors_deg(tracker, audio[:2], true).max() < 5


def test_joint_tracker_goes_through_a_long_recording_with_a_silent_gap(trackers, make_scene):
    audio, true = make_scene([([0, 20], [-70, 10]), ([0, 10, 20], [80, 40, 70])], 0, duration_s=20)
    audio[:, 100_000:130_000] = 0
    assert errors_deg(trackers["joint"], audio, true).max() < 3


def test_weights_of_one_change_nothing_and_weights_of_zero_hide_a_bin(trackers, make_scene, head):
    audio, _ = make_scene(PATHS["crossing"], 0, duration_s=3)
    neutral, deaf = (JointTracker(JointSettings(), head, lambda s, w=w: np.full(s.shape[1:], w)) for w in (1, 0))
    plain = trackers["joint"].track([audio], -50).azimuths_deg
    np.testing.assert_allclose(neutral.track([audio], -50).azimuths_deg, plain, atol=0.01)
    unheard = trackers["joint"].track([0 * audio], -50).azimuths_deg
    np.testing.assert_allclose(deaf.track([audio], -50).azimuths_deg[0], unheard[0], atol=0.01)


@pytest.mark.parametrize("motion", ["crossing", "standing", "alone"])
def test_particle_filter_follows_the_target(head, make_scene, motion):
    # The defaults expect noise and echoes, and distrust each glimpse accordingly.
    settings = ParticleFilterSettings(
        particles=1000,
        min_coherence=0.98,
        glimpse_spread_deg=3,
        clutter=0.5,
        start_speed_deg_s=15,
        acceleration_deg2_s3=2,
    )
    assert errors_deg(make_tracker(settings, head), *make_scene(PATHS[motion], 20))[0] < 4


def test_one_particle_without_clutter_is_a_kalman_filter():
    settings = ParticleFilterSettings(particles=1, glimpse_spread_deg=1, acceleration_deg2_s3=50)
    glimpses = (70 - 0.1 * np.arange(100) + np.random.default_rng(0).standard_normal(100))[:, None]
    dt, expected = particle_filter.STEP_S, []
    move, noise = np.array([[1, dt], [0, 1]]), 50 * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
    mean = np.array([70.0, 0])
    covariance = np.diag([particle_filter.TARGET_SPREAD_DEG, settings.start_speed_deg_s]) ** 2.0
    for glimpse in glimpses[:, 0]:
        gain = covariance[0] / (covariance[0, 0] + 1)
        mean, covariance = mean + gain * (glimpse - mean[0]), covariance - np.outer(gain, covariance[0])
        expected.append(mean[0])
        mean, covariance = move @ mean, move @ covariance @ move.T + noise
    # The one particle's masker starts straight ahead, too far away to take any glimpse.
    found = particle_filter.follow([(glimpses, np.zeros((100, 1)))], 70, settings)
    np.testing.assert_allclose(found.azimuths_deg[0], expected[:: particle_filter.STEPS_A_POINT])


def test_tracks_depend_on_neither_block_sizes_nor_earlier_calls(tracker, make_scene):
    audio, _ = make_scene(PATHS["crossing"], 0, duration_s=3)
    whole = tracker.track([audio], -50)
    pieces = tracker.track(np.split(audio, [1, 1, 777, 30_001], axis=1), -50)
    np.testing.assert_allclose(pieces.azimuths_deg, whole.azimuths_deg, atol=1e-3)
    np.testing.assert_array_equal(pieces.times_s, whole.times_s)


NOISE = 0.1 * np.random.default_rng(0).standard_normal((6, 8000), np.float32)
ODD_AUDIO = {
    "no blocks": [],
    "no samples": [NOISE[:, :0]],
    "one sample": [NOISE[:, :1]],
    "under a frame": [NOISE[:, :100]],
    "silence": [0 * NOISE],
    "faint": [1e-12 * NOISE],
    "constant": [np.ones_like(NOISE)],
    "tone": [np.tile(np.sin(np.pi / 8 * np.arange(8000, dtype=np.float32)), (6, 1))],
    "identical channels": [NOISE[[0] * 6]],
    "a dead channel": [NOISE * np.float32([[0], [1], [1], [1], [1], [1]])],
    "one live channel": [NOISE * np.float32([[1], [0], [0], [0], [0], [0]])],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD_AUDIO)
def test_odd_audio_gives_frontal_tracks(tracker, name):
    tracks = tracker.track(ODD_AUDIO[name], 90)
    assert tracks.azimuths_deg.shape == (2, len(tracks.times_s))
    assert len(tracks.times_s) > 0
    assert (np.abs(tracks.azimuths_deg) <= 90).all()


def test_in_silence_the_target_stays_where_it_started(tracker):
    np.testing.assert_allclose(tracker.track([0 * NOISE], 30).azimuths_deg[0], 30, atol=3)


def test_wrong_input_is_refused_with_its_cause(tracker, head):
    with pytest.raises(UserError, match=r"2 channel.* have 6"):
        tracker.track([NOISE[:2]], 0)
    for start_deg in (91, np.nan):
        with pytest.raises(UserError, match="starting azimuth"):
            tracker.track([NOISE], start_deg)
    with pytest.raises(UserError, match="covers -90 to 90"):
        make_tracker(JointSettings(), Responses(head.azimuths_deg[:36], head.filters[:36]))


def test_tracking_error_tells_a_swap_from_a_lost_track():
    times_s = np.linspace(0, 4, 401)
    crossing = 20 * (times_s - 2)
    true = Tracks(times_s, np.stack([crossing, -crossing]))
    shifted, bounced, lost = (
        Tracks(times_s, track[None]) for track in (crossing + 3, -abs(crossing), times_s * 0 + 85)
    )
    assert (tracking_error(shifted, true).mean_deg, tracking_error(shifted, true).swapped) == (pytest.approx(3), False)
    assert tracking_error(bounced, true).mean_deg == pytest.approx(20, abs=0.1)
    assert tracking_error(bounced, true).swapped
    assert not tracking_error(lost, true).swapped
    assert not tracking_error(shifted, Tracks(times_s, crossing[None])).swapped
