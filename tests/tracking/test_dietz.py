import numpy as np
import pytest
import soundfile as sf
from scipy import signal

from binaural_asr.arrays import RATE
from binaural_asr.scenes.rendering import convolve
from binaural_asr.tracking import dietz
from binaural_asr.tracking.glimpses import KNOTS_DEG, AzimuthLookup, Clutter

KINDS = {"fine": dietz.fine_cues, "env": dietz.envelope_cues}


def joined(cues):
    blocks = [vars(block) for block in cues]
    return dietz.Cues(**{name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]})


def literal_band(audio, centre_hz, carrier_hz, width_hz):
    """One band, filter by filter."""

    def resonators(x, radius, hz, sections):
        for _ in range(sections):
            x = signal.lfilter([1 - radius], [1, -radius * np.exp(2j * np.pi * hz / RATE)], x)
        return 2 * x

    def butterworth(x, order, hz, kind="low"):
        return signal.lfilter(*signal.butter(order, hz, kind, fs=RATE), x)

    def smooth(x):
        a = np.exp(-carrier_hz / (5 * RATE))
        return signal.lfilter([1 - a], [1, -a], x)

    x = butterworth(butterworth(audio.astype(float), 2, 2000), 2, 500, "high")
    x = resonators(x, np.exp(-2 * np.pi * 3.2 / np.pi * (24.7 + centre_hz / 9.265) / RATE), centre_hz, 4).real
    h = np.maximum(x, 0) ** 0.4
    for _ in range(5):
        h = butterworth(h, 1, 2000)
    p = (2 * 10**-0.5 * np.cos(np.pi * width_hz / RATE) - 2) / (1 - 10**-0.5)
    g = resonators(h, -p / 2 - np.sqrt(p**2 / 4 - 1), carrier_hz, 2)
    level = np.maximum(butterworth(h, 2, 30), 1e-4)
    transfer = g[1] * g[0].conj()
    frequency_hz = np.r_[0, np.angle(g[:, 1:] * g[:, :-1].conj()).mean(axis=0)].clip(0) * RATE / (2 * np.pi)
    return {
        "ipd_rad": np.angle(smooth(transfer)),
        "ild_db": 50 * np.log10(level[1] / level[0]),
        "coherence": np.abs(smooth(transfer)) / smooth(np.abs(transfer)),
        "smooth_frequency_hz": smooth(frequency_hz),
    }


@pytest.mark.parametrize("kind", KINDS)
def test_matches_the_filters_applied_one_by_one(kind):
    noise = np.random.default_rng(0).standard_normal((2, 8000))
    audio = (0.1 * np.stack([noise[0], 0.6 * np.roll(noise[0], 3) + 0.3 * noise[1]])).astype(np.float32)
    cues = joined(KINDS[kind](np.split(audio, [1, 999, 5000], axis=1), 8))
    for band, hz in enumerate(dietz.FINE_HZ if kind == "fine" else dietz.ENVELOPE_HZ):
        expected = literal_band(audio, *((hz, hz, hz / 3) if kind == "fine" else (hz, 135, 135 / 8)))
        for name, values in expected.items():
            np.testing.assert_allclose(getattr(cues, name)[100:, band], values[800::8], rtol=1e-4, atol=1e-4)
        rise = expected["coherence"][801::8] - expected["coherence"][800::8]
        clear = np.abs(rise) > 1e-7
        assert np.array_equal(cues.rising[100:, band][clear], rise[clear] > 0)


@pytest.mark.parametrize("kind", KINDS)
def test_matches_the_authors_program(test_data, kind):
    golden = np.load(test_data / "golden/dietz_16k.npz")
    cues = joined(KINDS[kind]([sf.read(test_data / "golden/binaural_16k.wav", dtype="float32")[0].T], 16))
    np.testing.assert_allclose(dietz.CENTRES_HZ, golden["fc"], rtol=1e-6)
    checks = [
        (cues.ild_db, golden["ild"][:, :12] if kind == "fine" else golden["ild"][:, 12:], 1e-4),
        (cues.ipd_rad, golden[f"{kind}_ipd_lp"], 1e-4),
        (cues.itd_s, golden[f"{kind}_itd_lp"], 1e-7),
        (cues.coherence, golden[f"{kind}_ic"], 1e-5),
        (cues.frequency_hz, golden[f"{kind}_f_inst"], 0.2),
        (cues.smooth_frequency_hz, golden[f"{kind}_f_inst_lp"], 1e-3),
    ]
    if kind == "fine":
        checks.append((cues.unwrapped_itd_s(), golden["fine_itd_unwrapped_lp"], 1e-7))
        checks.append((cues.unwrapped_itd_s(smooth=False), golden["fine_itd_unwrapped"], 1e-7))
    for ours, theirs, tolerance in checks:
        np.testing.assert_allclose(ours[50:], theirs[50:], rtol=1e-4, atol=tolerance)


def test_digital_silence_has_finite_cues_and_no_glimpses():
    cues = joined(dietz.fine_cues([np.zeros((2, 4000), np.float32)], 16))
    assert np.isfinite([cues.unwrapped_itd_s(), cues.ild_db, cues.coherence]).all()
    assert not cues.glimpses().any()


@pytest.mark.parametrize("azimuth_deg", [-60, -15, 0, 40])
def test_glimpses_point_at_a_known_source(head, azimuth_deg):
    noise = 0.1 * np.random.default_rng(0).standard_normal(RATE)
    audio = convolve(noise, head.filters[list(head.azimuths_deg).index(azimuth_deg)]).astype(np.float32)
    found_deg = AzimuthLookup(head).glimpses_deg(joined(dietz.fine_cues([audio], 16)), 0.98)
    assert np.nanmedian(found_deg) == pytest.approx(azimuth_deg, abs=1.5)


def test_clutter_is_a_density_that_crowds_ahead_in_the_lowest_band(head):
    density = Clutter(head, AzimuthLookup(head), 0.9).density(np.tile(KNOTS_DEG[:, None], 12))
    np.testing.assert_allclose(np.trapezoid(density, KNOTS_DEG, axis=0), 1, atol=0.05)
    assert density[19, 0] > 3 * density[2, 0]
