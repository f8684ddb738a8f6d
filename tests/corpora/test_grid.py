from itertools import combinations

import numpy as np
import pytest
import soundfile

from binaural_asr.corpora.grid import aligned_span
from binaural_asr.corpora.layouts import PARTS
from binaural_asr.corpora.noise import noise_for_part
from binaural_asr.corpora.sets import open_set
from binaural_asr.errors import UserError
from binaural_asr.settings.corpora import Grid

SMALL = {"train_noise_minutes": 0.2, "evaluation_noise_minutes": 0.2, "snrs_db": (-6, 9)}


@pytest.fixture
def sources(tmp_path, record, head):
    for talker in 2, 11:
        for letter in "abcdefghijklmnop":
            record(tmp_path / f"grid/audio_25k/s{talker}/bba{letter}1n.wav", channels=1, seconds=1, rate=25000)
    record(tmp_path / "noise/two ears.wav", seconds=10)
    record(tmp_path / "noise/mono.flac", channels=1, seconds=10)
    return {"corpus": tmp_path / "grid", "noise": tmp_path / "noise", "responses": head}


def test_the_parts_share_no_sentence_and_have_the_stated_snrs(prepare, sources):
    settings = Grid(train_sentences=9, evaluation_sentences=5, **SMALL)
    train, devel, test = (prepare(part, settings, **sources) for part in PARTS)
    sets = open_set(train / "isolated"), open_set(devel), open_set(test)
    assert [len(one.tables["text"]) for one in sets] == [18, 10, 10]
    for one, other in combinations(sets, 2):
        assert not set(one.tables["text"].values()) & set(other.tables["text"].values())
    for name, path in sets[1].tables["reference.scp"].items():
        speech = soundfile.read(path)[0].T
        snr_db = 20 * np.log10(speech.std() / (sets[1].load(name) - speech).std())
        assert snr_db == pytest.approx(float(sets[1].tables["utt2snr"][name]), abs=0.2)


def test_the_talker_sits_at_the_azimuth_and_is_cut_to_the_alignment(prepare, sources):
    (folder := sources["corpus"] / "alignments/s2").mkdir(parents=True)
    for letter in "abcdefghijklmnop":
        (folder / f"bba{letter}1n.align").write_bytes(
            b"\xef\xbb\xbf0\t7500 SIL\r\n7500 15000 bin\r\n\r\n15000 24500 sil"
        )
    speech = open_set(prepare("train", Grid(azimuth_deg=40, **SMALL), **sources) / "reverberated")
    assert {(speech.tables["utt2spk"][name], s) for name, s in speech.tables["utt2dur"].items()} == {
        ("s02", "0.5"),
        ("s11", "1.0"),
    }
    left, right = speech.load(min(speech.tables["text"]))
    assert left.std() > 2 * right.std()


def test_an_alignment_of_another_cut_is_not_used(tmp_path):
    (path := tmp_path / "a.align").write_text("0 12500 sil\n12500 50000 bin\n50000 74500 sil\n")
    assert aligned_span(path, 48000) == (8000, 32000)
    assert aligned_span(path, 26000) is None
    path.write_text("0 12500 sil\n12500 bin\n")
    with pytest.raises(UserError, match=r"a\.align:2: expected a start"):
        aligned_span(path, 48000)


@pytest.mark.parametrize(
    "names",
    [["a", "b"], list("abcdefg"), ["train/a", "devel/x/b", "test/c"], ["long/a", *(f"clips/{n}" for n in "abcde")]],
)
def test_every_noise_sample_is_in_exactly_one_part(tmp_path, record, names):
    uses = {record(tmp_path / f"{name}.wav", channels=1): np.zeros(8000) for name in names}
    for part in PARTS:
        stretches = noise_for_part(tmp_path, part, seed=0)
        assert stretches
        for stretch in stretches:
            uses[stretch.path][stretch.start : stretch.start + stretch.samples] += 1
    assert (np.array(list(uses.values())) == 1).all()


def test_faults_are_named(prepare, sources):
    with pytest.raises(UserError, match="Talker0/030205"):
        prepare("devel", Grid(speech="crm"), "crm", **sources)
    (sources["noise"] / "mono.flac").unlink()
    soundfile.write(sources["noise"] / "two ears.wav", np.zeros((160_000, 2)), 16000)
    with pytest.raises(UserError, match="digital silence"):
        prepare("devel", Grid(**SMALL), **sources)
