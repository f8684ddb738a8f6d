import numpy as np
import pytest
from kaldi_tools import archive, kaldi, matrices

from binaural_asr.errors import UserError
from binaural_asr.features import dynamics
from binaural_asr.features.mfcc import Mfcc
from binaural_asr.features.propagation import MfccPropagation
from binaural_asr.io.audio import read_audio, write_audio
from binaural_asr.io.experiment_file import read_mfcc_conf
from binaural_asr.settings.features import MfccSettings


@pytest.mark.parametrize(
    "changes", ["", "--use-energy", "--num-mel-bins=40\n--num-ceps=20\n--frame-length=20\n--high-freq=-400"]
)
def test_equals_kaldi(root, tmp_path, changes):
    rng = np.random.default_rng(0)
    signal = 0.01 + np.convolve(rng.normal(size=12345), [0.05, 0.04, 0.01])[:12345] * np.linspace(0.01, 1, 12345)
    write_audio(tmp_path / "a.wav", signal[None])
    (tmp_path / "mfcc.conf").write_text((root / "conf/mfcc.conf").read_text() + changes + "\n")
    command = "compute-mfcc-feats --config=mfcc.conf scp:- ark:- | add-deltas ark:- ark:-"
    expected = matrices(kaldi(command, tmp_path, b"a a.wav\n"))["a"]
    cepstra = Mfcc(read_mfcc_conf(tmp_path / "mfcc.conf")).cepstra(read_audio(tmp_path / "a.wav")[0])
    np.testing.assert_allclose(dynamics.with_deltas(cepstra), expected, atol=2e-3)


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_deltas_of_a_few_frames_equal_kaldis(tmp_path, frames):
    statics = np.random.default_rng(0).normal(size=(frames, 3)).astype(np.float32)
    expected = matrices(kaldi("add-deltas ark:- ark:-", tmp_path, archive({"a": statics})))["a"]
    np.testing.assert_allclose(dynamics.with_deltas(statics), expected, atol=1e-6)


def test_the_option_file_holds_the_defaults_and_survives_windows(root, tmp_path):
    assert read_mfcc_conf(root / "conf/mfcc.conf") == MfccSettings()
    (tmp_path / "mfcc.conf").write_bytes(b"\xef\xbb\xbf--num-ceps=12 # fewer\r\n\r\n\t--dither=0.0")
    assert read_mfcc_conf(tmp_path / "mfcc.conf") == MfccSettings(num_ceps=12)


@pytest.mark.parametrize(
    ("line", "message"),
    [("--dither=1", ":1: --dither must be 0"), ("ceps 3", ":1: expected"), ("--ceps=3", ":1: ceps")],
)
def test_options_that_we_cannot_honour_are_refused(tmp_path, line, message):
    (tmp_path / "mfcc.conf").write_text(line)
    with pytest.raises(UserError, match=message):
        read_mfcc_conf(tmp_path / "mfcc.conf")


@pytest.mark.parametrize("use_energy", [False, True])
@pytest.mark.parametrize("uncertainty", [0.05, 0.5])
def test_propagated_moments_match_sampling(use_energy, uncertainty):
    rng, mfcc = np.random.default_rng(1), Mfcc(MfccSettings(use_energy=use_energy))
    mean = 100 * rng.uniform(0.5, 1.5, 257) * np.exp(2j * np.pi * rng.random(257))
    variance = uncertainty * 1e4 * rng.uniform(0.5, 1.5, 257)
    draws = mean + np.sqrt(variance / 2) * (rng.normal(size=(20_000, 257)) + 1j * rng.normal(size=(20_000, 257)))
    cepstra = np.log(np.abs(draws) ** 2 @ mfcc.bands) @ mfcc.cosines
    (means,), (variances,) = MfccPropagation(mfcc).moments(np.abs(mean[None]) ** 2, variance[None])
    deviations = cepstra.std(axis=0)
    assert np.abs((means - cepstra.mean(axis=0)) / deviations).max() < 0.1
    # Log-normal bands are an approximation, which loosens as the bins become less certain.
    np.testing.assert_allclose(np.sqrt(variances), deviations, rtol=0.03 + 0.15 * uncertainty)


def test_variances_of_deltas_and_mean_removal_match_sampling():
    rng = np.random.default_rng(2)
    variances = rng.uniform(0.2, 3, (12, 1)).astype(np.float32)
    draws = np.sqrt(variances) * rng.normal(size=(12, 100_000))
    sampled = dynamics.with_deltas(draws).reshape(12, 3, -1).var(axis=-1)
    np.testing.assert_allclose(dynamics.variances_with_deltas(variances), sampled, rtol=0.03)
    sampled = dynamics.remove_mean(draws).var(axis=1, keepdims=True)
    np.testing.assert_allclose(dynamics.variances_without_mean(variances), sampled, rtol=0.03)
