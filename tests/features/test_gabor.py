import numpy as np
import pytest
import soundfile
from scipy.signal import convolve2d
from scipy.special import erfinv

from binaural_asr.features.gabor import equalise_histograms, gabor_features, gabor_filter, log_mel


def literal_gabor(spectrogram):
    """Forty-one two-dimensional convolutions, each with its edge correction."""
    bands = spectrogram.shape[1]
    padded = np.pad(spectrogram.T, [(0, 0), (20, 20)], mode="edge")
    ones = np.ones_like(padded)

    def frequencies(spacing):
        c = 8 * spacing / 3.5
        return [0] + [np.pi / 2 / ((1 + c / 2) / (1 - c / 2)) ** step for step in (3, 2, 1, 0)]

    def axis(omega, widest):
        width = np.pi * 3.5 / abs(omega) if omega else widest
        offsets = np.array([j for j in range(-99, 100) if abs(j) < width / 2])
        return offsets, 0.5 + 0.5 * np.cos(2 * np.pi * offsets / width)

    rows = []
    for omega_n in frequencies(0.2):
        for omega_k in sorted({sign * omega for omega in frequencies(0.3) for sign in (1, -1 if omega_n else 1)}):
            (k, along_k), (n, along_n) = axis(omega_k, 3 * bands), axis(omega_n, 40)
            envelope = np.outer(along_k, along_n)
            g = envelope * np.exp(1j * (omega_k * k[:, None] + omega_n * n))
            g = envelope * (1 + 1j) if omega_k == omega_n == 0 else g - envelope * g.mean() / envelope.mean()
            g /= abs(np.fft.fft2(g)).max()
            y = convolve2d(padded, g.real, "same")
            if omega_k or omega_n:
                a = abs(g) / abs(g).sum()
                y -= convolve2d(padded, a, "same") / convolve2d(ones, a, "same") * convolve2d(ones, g.real, "same")
            stride = max(1, len(k) // 4)
            rows.append(y[bands // 2 % stride :: stride, 20:-20])
    return np.concatenate(rows).T


@pytest.mark.parametrize(("bands", "frames"), [(31, 12), (23, 1)])
def test_the_matrix_products_equal_the_convolutions(bands, frames):
    spectrogram = np.random.default_rng(0).uniform(20, 110, (frames, bands))
    np.testing.assert_allclose(gabor_filter(spectrogram), literal_gabor(spectrogram), atol=1e-4)


@pytest.mark.parametrize("khz", [16, 8])
def test_the_authors_program_gives_the_same(test_data, khz):
    mono, rate = soundfile.read(test_data / f"golden/speech_{khz}k.wav")
    golden = np.load(test_data / f"golden/gbfb_{khz}k.npz")
    np.testing.assert_allclose(log_mel(mono, rate), golden["logmel"].T, atol=1e-9)
    np.testing.assert_allclose(gabor_features(mono, rate), golden["gbfb"].T, atol=1e-4)
    equalised = equalise_histograms(gabor_filter(log_mel(mono, rate)))
    np.testing.assert_allclose(equalised, golden["gbfb_heq"].T, atol=1e-4)


@pytest.mark.parametrize(("samples", "frames"), [(0, 0), (399, 0), (400, 1), (559, 1), (560, 2), (48_000, 298)])
def test_silence_and_short_clips_give_finite_frames(samples, frames):
    features = gabor_features(np.zeros(samples, np.float32))
    for result in (features, equalise_histograms(features)):
        assert (result.shape, result.dtype) == ((frames, 455), np.float32)
        assert np.isfinite(result).all()


def test_equalisation_keeps_the_order_and_makes_a_gaussian():
    features = np.stack([np.random.default_rng(0).exponential(size=2000), np.full(2000, 7.0)], axis=1)
    equalised = equalise_histograms(features)
    assert (np.argsort(equalised[:, 0]) == np.argsort(features[:, 0])).all()
    assert abs(equalised[:, 0].mean()) < 0.02
    assert equalised[:, 0].var() == pytest.approx(0.5, abs=0.04)
    assert not equalised[:, 1].any()


@pytest.mark.parametrize("frames", [2, 7, 100, 333])
def test_equalisation_drops_repeated_quantiles(frames):
    features = np.random.default_rng(0).normal(size=(frames, 3)).round(1) + 0.01 * (np.arange(frames) == 0)[:, None]
    targets = np.linspace(1, frames, 100) / (frames + 1)
    for column, equalised in zip(features.T, equalise_histograms(features).T, strict=True):
        quantiles, first = np.unique(np.quantile(column, np.linspace(0, 1, 100), method="hazen"), return_index=True)
        np.testing.assert_allclose(equalised, erfinv(2 * np.interp(column, quantiles, targets[first]) - 1), atol=1e-6)
