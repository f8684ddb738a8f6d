import importlib
import shutil
import sys
from collections import Counter

import numpy as np
import pytest

from binaural_asr.errors import UserError
from binaural_asr.io.audio import find_audio, write_audio


@pytest.fixture
def full_size(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "benchmarks")
    return importlib.import_module("full_size")


def test_a_corpus_has_its_talkers_share_of_the_challenge(full_size, tmp_path):
    folders = {f"train/{kind}/id1": 500 for kind in ("reverberated", "isolated", "clean")}
    snrs = "m6", "m3", "0", "3", "6", "9"
    folders |= {f"{part}/isolated/{snr}dB": 20 for part in ("devel", "test") for snr in snrs}
    for folder, count in folders.items():
        (tmp_path / "one" / folder).mkdir(parents=True)
        for number in range(count):
            (tmp_path / "one" / folder / f"s1_{number}.wav").touch()
    write_audio(tmp_path / "noise/a.wav", np.zeros((2, 60 * 16000)))
    full_size.build_corpus(tmp_path / "one", tmp_path / "noise", 3, tmp_path / "out")
    assert [len(find_audio(folder)) for folder in (tmp_path / "out/speech/train").iterdir()] == [1500] * 3
    talkers = Counter(path.name[:2] for path in find_audio(tmp_path / "out/speech/test"))
    assert talkers == {"s1": 6 * 18, "s2": 6 * 18, "s3": 6 * 17}
    assert len(find_audio(tmp_path / "out/noise")) == 38  # minutes: 7 hours * 3 / 34, rounded up

    shutil.rmtree(tmp_path / "one/train/clean")
    full_size.build_corpus(tmp_path / "one", tmp_path / "noise", 1, tmp_path / "no_dry")
    assert {folder.name for folder in (tmp_path / "no_dry/speech/train").iterdir()} == {"reverberated", "isolated"}

    (tmp_path / "one/train/isolated/id1/s1_0.wav").unlink()
    with pytest.raises(UserError, match="at least 500 sentences of one talker"):
        full_size.build_corpus(tmp_path / "one", tmp_path / "noise", 1, tmp_path / "short")


def test_the_cluster_estimate_keeps_serial_time_and_the_longest_part(full_size, tmp_path, capsys):
    logs = {"1.1": [9], "1.2": [2, 3], "2.1": [1] * 20, "2.2": [1] * 20}
    for name, times_s in logs.items():
        (tmp_path / f"stage5.{name}.log").write_text("".join(f"12:00:00 Done in {each:.1f} s\n" for each in times_s))
    table = full_size.StageTable(tmp_path)
    table.stage = "5: train models"
    table.end_stage(33, 57)
    # 33 - 9 - 20 s are outside the parts; 34 jobs take 9 s for the first wave, and two rounds for the second.
    assert capsys.readouterr().out == "| 5: train models | 33.0 | 57.0 | 4.0 | 9.0 | 15.0 | 43 |\n"


def test_a_measured_command_gives_its_output_and_peak_or_its_failure(full_size):
    usage = full_size.measure([sys.executable, "-c", "print(len(b'x' * 2**27))"])
    assert usage.output == f"{2**27}\n"
    assert 128 < usage.peak_mb < 180
    with pytest.raises(SystemExit, match=r"(?s)failed: .*\nno luck"):
        full_size.measure(["sh", "-c", "echo no luck >&2; exit 3"])
