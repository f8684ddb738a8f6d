import numpy as np
import pytest

from binaural_asr.tracking import walks
from binaural_asr.tracking.walks import AZIMUTHS_DEG, LEAP, LEG_STEPS, START_SPREAD_DEG, Walks


def reflected(azimuth_deg):
    return azimuth_deg if abs(azimuth_deg) <= 90 else np.sign(azimuth_deg) * 180 - azimuth_deg


def test_posteriors_match_forward_backward_with_full_matrices(monkeypatch):
    drift, jump, start_deg = 0.2, 0.05, 80
    states = [(speed, azimuth) for speed in range(-2, 3) for azimuth in AZIMUTHS_DEG]
    step = np.full((len(states), len(states)), LEAP / len(states))  # to, from
    for origin, (speed, azimuth) in enumerate(states):
        end = azimuth + 5 * speed
        speed = -speed if abs(end) > 90 else speed
        changes = {new: jump / 5 + drift / 2 * (abs(new - speed) == 1) for new in range(-2, 3) if new != speed}
        for new, probability in (changes | {speed: 1 - sum(changes.values())}).items():
            step[states.index((new, reflected(end))), origin] += probability
    legs = np.random.default_rng(0).standard_normal((3, LEG_STEPS, 37, 37)).astype(np.float32)
    likelihoods = np.zeros((3, len(states), len(states)))
    for k in range(LEG_STEPS):
        cells = [round((reflected(azimuth + 5 * speed * (k + 0.5) / LEG_STEPS) + 90) / 5) for speed, azimuth in states]
        likelihoods += legs[:, k][:, cells][:, :, cells]
    first, second, third = np.exp(likelihoods)
    start = np.array([np.exp(-0.5 * ((azimuth - start_deg) / START_SPREAD_DEG) ** 2) + LEAP for _, azimuth in states])
    middle = step @ (start[:, None] * first) @ step.T * second * (step.T @ third @ step)

    model = Walks(2, drift, jump)
    monkeypatch.setattr(model, "_estimate", lambda posterior: np.tile(posterior / posterior.sum(), (LEG_STEPS, 1)))
    target, masker = list(model.follow(legs, start_deg))[1][:, 0]
    np.testing.assert_allclose(target, middle.sum(axis=1) / middle.sum(), rtol=1e-3, atol=1e-7)
    np.testing.assert_allclose(masker, middle.sum(axis=0) / middle.sum(), rtol=1e-3, atol=1e-7)


def legs_for(paths_deg):
    nearness = np.exp(-0.5 * ((paths_deg[..., None] - AZIMUTHS_DEG) / 5) ** 2)
    either = [np.maximum(talker[:, :, None], talker[:, None]) for talker in nearness]
    return (5 * sum(either)).astype(np.float32).reshape(-1, LEG_STEPS, 37, 37)


def test_a_long_recording_is_followed_with_a_bounded_look_ahead():
    legs = (np.arange(45 * LEG_STEPS) + 0.5) / LEG_STEPS
    paths_deg = walks.turn_back(np.stack([-40 + 10 * legs, 55 - 5 * legs]))
    read = []
    source = (read.append(leg) or leg for leg in legs_for(paths_deg))
    estimates = Walks(3, 0.1, 0.01).follow(source, -40)
    first = next(estimates)
    assert len(read) <= walks.LEGS_AT_ONCE + 1
    np.testing.assert_allclose(np.concatenate([first, *estimates], axis=1), paths_deg, atol=4)


def test_a_masker_who_leaps_is_found_again():
    paths_deg = np.array([np.full(64, 30.0), np.repeat([-70.0, 80.0], 32)])
    found_deg = np.concatenate(list(Walks(2, 0.1, 0.01).follow(legs_for(paths_deg), 30)), axis=1)
    assert found_deg[:, -1] == pytest.approx([30, 80], abs=3)
