"""The fast binaural processor against a literal reading of Meutzner et al.'s equations."""

import numpy as np
import pytest

from binaural_asr.frontends import binaural_mask
from binaural_asr.frontends.binaural_mask import BinauralProcessor, count_histograms, target_posterior
from binaural_asr.frontends.interaural import InterauralCues
from binaural_asr.frontends.interface import enhance_blocks
from binaural_asr.io.experiment_file import read_experiment
from binaural_asr.settings.front_ends import BinauralMaskSettings
from binaural_asr.spatial import Context

SETTINGS = BinauralMaskSettings()
ALPHA = np.exp(-128 / (0.008 * 16000))
WINDOW = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(512) / 512)


def stft(signal):
    padded = np.pad(signal.astype(float), (384, 384 + -len(signal) % 128))
    return np.array([np.fft.fft(padded[start : start + 512] * WINDOW) for start in range(0, len(padded) - 511, 128)])


def welch(values):
    smoothed, state = [], 0
    for value in values:
        smoothed.append(state := ALPHA * state + (1 - ALPHA) * value)
    return np.array(smoothed)[:, :257]


def cues(audio):
    left, right = stft(audio[0]), stft(audio[1])
    return np.angle(welch(left * right.conj())), 10 * np.log10(welch(abs(left) ** 2) / welch(abs(right) ** 2))


def cells(audio):
    phase, level = cues(audio)
    rows, columns = np.floor((phase + np.pi) / (2 * np.pi) * 100), np.floor((level + 40) / 80 * 100)
    return np.arange(257), np.clip(rows, 0, 99).astype(int), np.clip(columns, 0, 99).astype(int)


def literal_processor(audio, posterior):
    masks = np.maximum(posterior[cells(audio)], 0.02)
    q = np.arange(512)
    beta = np.select([(q <= 7) | (q >= 505), (q <= 15) | (q >= 497)], [0, 0.5], 0.9)
    out, state = np.zeros((2, audio.shape[1] + 1024)), 0
    spectra = np.array([stft(ear) for ear in audio])
    for m, mask in enumerate(masks):
        state = beta * state + (1 - beta) * np.fft.ifft(np.log(np.r_[mask, mask[-2:0:-1]]))
        out[:, m * 128 : m * 128 + 512] += np.fft.ifft(np.exp(np.fft.fft(state)) * spectra[:, m]).real * WINDOW / 1.5
    return out[:, 384 : 384 + audio.shape[1]]


def scene(seed, samples=8000):
    """A source ahead and one to the left, which take turns at being the louder."""
    rng = np.random.default_rng(seed)
    envelope = np.sin(np.arange(samples) / 400) ** 4
    speech = np.tile(envelope * rng.normal(size=samples), (2, 1)) + 0.02 * rng.normal(size=(2, samples))
    source = (1 - envelope) * rng.normal(size=samples)
    return (0.1 * speech).astype(np.float32), (0.1 * np.stack([source, 0.4 * np.roll(source, 8)])).astype(np.float32)


def enhance(processor, *blocks):
    return np.concatenate(list(enhance_blocks(processor, blocks, Context())), axis=1)


@pytest.fixture(scope="module")
def processor():
    histograms = count_histograms((scene(seed, 64_000) for seed in range(5)), SETTINGS)
    return BinauralProcessor(SETTINGS, target_posterior(histograms, SETTINGS.min_count))


def test_conf_holds_table_1(root):
    assert read_experiment("demo", root / "conf").front_ends["bp"] == SETTINGS


def test_cues_follow_the_equations():
    audio = sum(scene(0))
    spectra = np.array([stft(ear)[:, :257] for ear in audio], np.complex64)
    phase, level = InterauralCues(SETTINGS).differences(spectra)
    expected_phase, expected_level = cues(audio)
    assert np.abs(np.angle(np.exp(1j * (phase - expected_phase)))).max() < 1e-3
    np.testing.assert_allclose(level, expected_level, atol=1e-3)


def test_histograms_follow_the_equations():
    speech, noise = scene(1)
    is_target = 10 * np.log10(welch(abs(stft(speech.sum(0))) ** 2) / welch(abs(stft(noise.sum(0))) ** 2)) > -8
    expected = np.zeros((2, 257, 100, 100))
    np.add.at(expected[0], cells(speech + noise), is_target)
    np.add.at(expected[1], cells(speech + noise), 1)
    # Rounding moves a few cues across a cell's edge. The two real bins have phases exactly on one.
    differences = np.abs(count_histograms([(speech, noise)], SETTINGS) - expected)[:, 1:-1]
    assert differences.sum() < 0.001 * expected.sum()


def test_histograms_add_up_across_batches(monkeypatch):
    monkeypatch.setattr(binaural_mask, "FRAMES_COUNTED_AT_ONCE", 100)
    scenes = [scene(seed) for seed in range(3)]
    assert np.array_equal(
        count_histograms(scenes, SETTINGS), sum(count_histograms([each], SETTINGS) for each in scenes)
    )


def test_rare_cells_have_no_posterior():
    assert target_posterior(np.array([[5.0, 3, 0], [5, 6, 0]]), 5).tolist() == [0, 0.5, 0]


def test_output_follows_the_equations():
    # Smooth in the cues, so that a cue on a cell's edge makes no difference, but rough across frequency.
    phase, level = np.cos(np.linspace(-np.pi, np.pi, 100))[:, None], np.linspace(-1, 1, 100)
    posterior = np.random.default_rng(0).random((257, 1, 1)) * (0.5 + 0.5 * phase) * (1 - level**2)
    audio = sum(scene(2))
    expected = literal_processor(audio, posterior)
    error = enhance(BinauralProcessor(SETTINGS, posterior), audio) - expected
    assert np.linalg.norm(error) < 1e-3 * np.linalg.norm(expected)


def test_it_keeps_the_source_ahead(processor):
    speech, noise = scene(9)
    before, after = (np.linalg.norm(audio - speech) for audio in (speech + noise, enhance(processor, speech + noise)))
    assert 20 * np.log10(before / after) > 3


def test_the_mono_output_is_the_mean_of_the_two(processor):
    audio, posterior = sum(scene(4)), np.exp(processor.log_masks)
    mean = enhance(processor, audio).mean(axis=0, keepdims=True)
    np.testing.assert_allclose(enhance(BinauralProcessor(SETTINGS, posterior, mono=True), audio), mean, atol=1e-6)


def test_blocks_make_no_difference(processor):
    audio = sum(scene(3, 50_000))
    whole = enhance(processor, audio)
    np.testing.assert_allclose(enhance(processor, *np.split(audio, [1, 700, 40_001], axis=1)), whole, atol=1e-5)
