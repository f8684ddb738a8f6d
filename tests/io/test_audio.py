import shlex
import struct
import subprocess

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

from binaural_asr.errors import UserError
from binaural_asr.io import audio_source
from binaural_asr.io.audio import (
    find_audio,
    probe_audio,
    read_audio,
    read_blocks,
    read_excerpt,
    write_audio,
    write_blocks,
)

FORMATS = [
    ("WAV", "PCM_16"),
    ("WAV", "PCM_24"),
    ("WAV", "FLOAT"),
    ("WAVEX", "PCM_16"),
    ("FLAC", "PCM_16"),
    ("NIST", "PCM_16"),
    ("AIFF", "PCM_16"),
    ("RF64", "PCM_16"),
    ("W64", "PCM_16"),
]
NOISE = (np.random.default_rng(0).integers(-20000, 20000, (2, 9000)) / 32768).astype(np.float32)


@pytest.fixture
def clean(tmp_path):
    path = tmp_path / "it's a  pâth" / "clean.WAV"
    path.parent.mkdir()
    soundfile.write(path, NOISE.T, 16000, "PCM_16")
    return path


def patch(path, offset, number):
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, offset, number)
    path.write_bytes(data)


@pytest.mark.parametrize(("container", "encoding"), FORMATS)
def test_every_format_gives_the_same_samples(clean, container, encoding):
    soundfile.write(clean, NOISE.T, 16000, encoding, format=container)
    audio = read_audio(clean, channels=2)
    assert audio.dtype == np.float32
    np.testing.assert_array_equal(audio, NOISE)
    assert probe_audio(clean) == (2, 9000)
    np.testing.assert_array_equal(read_excerpt(clean, 5000, 100), NOISE[:, 5000:5100])


@pytest.mark.parametrize("reader", [read_audio, probe_audio, lambda path: list(read_blocks(path))])
@pytest.mark.parametrize(("container", "encoding"), FORMATS)
def test_a_truncated_file_is_refused(clean, container, encoding, reader):
    soundfile.write(clean, NOISE.T, 16000, encoding, format=container)
    clean.write_bytes(clean.read_bytes()[:-2000])
    with pytest.raises(UserError, match=r"clean\.WAV: truncated"):
        reader(clean)


@pytest.mark.parametrize("rate_hz", [8000, 25000, 44100, 48000])
def test_other_rates_are_resampled_alike_whole_or_in_parts(clean, rate_hz):
    soundfile.write(clean, NOISE.T, rate_hz, "PCM_16")
    whole = read_audio(clean)
    np.testing.assert_allclose(whole, resample_poly(NOISE, 16000, rate_hz, axis=1), atol=1e-6)
    assert probe_audio(clean) == whole.shape
    np.testing.assert_allclose(np.hstack(list(read_blocks(clean, 701))), whole, atol=1e-6)
    np.testing.assert_allclose(read_excerpt(clean, 1234, 55), whole[:, 1234:1289], atol=1e-6)

    soundfile.write(clean, 0.5 * np.sin(2 * np.pi * 1000 * np.arange(rate_hz) / rate_hz), rate_hz, "PCM_24")
    expected = 0.5 * np.sin(2 * np.pi * 1000 * np.arange(16000) / 16000)
    np.testing.assert_allclose(read_audio(clean)[0, 100:-100], expected[100:-100], atol=2e-3)


@pytest.mark.parametrize("options", ["-t wav - speed 1", "-b 24 -t wav - trim 0", "-t flac -", "-t sph -"])
def test_sox_pipes(clean, options):
    np.testing.assert_array_equal(read_audio(f"sox -D {shlex.quote(str(clean))} {options} | cat |"), NOISE)


@pytest.mark.parametrize("false_length", [0, 400, 0x7FFFF000, 0xFFFFFFFF])
def test_a_pipe_is_read_to_its_end_whatever_its_header_says(clean, false_length):
    patch(clean, 40, false_length)
    np.testing.assert_array_equal(read_audio(f"cat {shlex.quote(str(clean))} |"), NOISE)


def test_metadata_after_the_samples_is_not_audio(clean):
    clean.write_bytes(clean.read_bytes() + b"LIST\4\0\0\0INFO")
    for entry in clean, f"cat {shlex.quote(str(clean))} |":
        np.testing.assert_array_equal(read_audio(entry), NOISE)


def test_a_failing_pipe_gives_the_command_and_its_message():
    with pytest.raises(UserError, match=r"(?s)'sox absent.wav -t wav - \| cat \|' failed.*can't open input"):
        read_audio("sox absent.wav -t wav - | cat |")


def test_an_endless_pipe_is_stopped(monkeypatch):
    monkeypatch.setattr(audio_source, "MAX_PIPE_BYTES", 2**21)
    with pytest.raises(UserError, match="more than the limit"):
        read_audio("yes | cat |")


def test_a_path_is_never_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="No such file"):
        read_audio(type(tmp_path)("touch ran |"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("offset", "number", "message"),
    [(40, 0, "no samples"), (24, 100, "rate of 100 Hz"), (20, 1 + (100 << 16), "100 channels"), (0, 0, "not WAV")],
)
def test_bad_headers(clean, offset, number, message):
    patch(clean, offset, number)
    with pytest.raises(UserError, match=message):
        read_audio(clean)


def test_a_recording_past_the_limit_is_refused_from_its_header(clean):
    size = 13 * 3600 * 16000 * 4
    patch(clean, 40, size)
    with clean.open("ab") as stream:
        stream.truncate(44 + size)
    with pytest.raises(UserError, match="12 hours"):
        read_audio(clean)


def test_wrong_channels_nan_and_excerpts_past_the_end(clean):
    with pytest.raises(UserError, match="has 2 channels, but 6 are needed"):
        read_audio(clean, channels=6)
    with pytest.raises(UserError, match="has 9000 samples"):
        read_excerpt(clean, 8990, 11)
    soundfile.write(clean, [0.0, np.nan], 16000, "FLOAT")
    with pytest.raises(UserError, match="NaN"):
        read_audio(clean)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.sampled_from(FORMATS[:4]), st.integers(0, 79), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_audio_or_a_message(tmp_path_factory, form, offset, damage):
    path = tmp_path_factory.getbasetemp() / "damaged.wav"
    soundfile.write(path, NOISE.T[:50], 16000, form[1], format=form[0])
    data = path.read_bytes()
    path.write_bytes(data[:offset] + damage + data[offset + len(damage) :])
    try:
        assert np.isfinite(read_audio(path)).all()
    except UserError as error:
        assert "damaged.wav" in str(error)


def test_written_audio_is_exact_and_kaldi_reads_it(tmp_path):
    assert write_audio(tmp_path / "a.wav", NOISE) == 1
    np.testing.assert_array_equal(soundfile.read(tmp_path / "a.wav")[0].T, NOISE)
    kaldi = subprocess.run(
        ["wav-to-duration", "scp:-", "ark,t:-"], input="a a.wav\n", cwd=tmp_path, capture_output=True, text=True
    )
    assert kaldi.stdout.split() == ["a", "0.5625"]


@pytest.mark.parametrize("peak", [1.0, 7.3, -7.3])
def test_loud_audio_gets_one_gain_and_never_wraps(tmp_path, peak):
    loud = NOISE.copy()
    loud[1, -1] = peak
    gain = write_audio(tmp_path / "a.wav", loud)
    assert gain == pytest.approx(1 / abs(peak), rel=1e-4)
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav"), gain * loud, atol=2e-5)
    write_blocks(tmp_path / "b.wav", np.array_split(loud, 7, axis=1))
    assert (tmp_path / "b.wav").read_bytes() == (tmp_path / "a.wav").read_bytes()


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(UserError, match="NaN"):
        write_blocks(tmp_path / "a.wav", [NOISE, np.full((2, 1), np.nan)])
    assert not list(tmp_path.iterdir())


def test_find_audio_skips_litter_and_survives_a_loop_of_links(tmp_path):
    for name in "b/x.WAV", "a.flac", "._a.flac", ".DS_Store", "__MACOSX/a.wav", ".trash/a.wav", "notes.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert find_audio(tmp_path) == [tmp_path / "a.flac", tmp_path / "b/x.WAV"]
    with pytest.raises(UserError, match="absent"):
        find_audio(tmp_path / "absent")
