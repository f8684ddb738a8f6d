import pytest

from binaural_asr.corpora.inputs import input_files
from binaural_asr.corpora.sets import open_set
from binaural_asr.settings.corpora import OwnTask, Sources

TEXTS = {"anna-1": "Peter kauft FÜNF weiße Autos", "ben-1": "Nina malt elf große Tassen"}


@pytest.fixture
def corpus(tmp_path, data_dir):
    data_dir(tmp_path / "task/train", TEXTS)
    data_dir(tmp_path / "task/devel", TEXTS, utt2snr={"anna-1": "-3.0", "ben-1": "+6"})
    return data_dir(tmp_path / "task/test", TEXTS).parent


def test_conditions_are_optional(prepare, corpus):
    devel, test = (open_set(prepare(part, OwnTask(), "olsa", corpus=corpus)).tables for part in ("devel", "test"))
    assert devel["utt2snr"] == {"anna-1": "-3", "ben-1": "6"}
    assert test["utt2snr"] == {"anna-1": "nan", "ben-1": "nan"}
    assert test["text"]["anna-1"] == "peter kauft fünf weiße autos"
    assert (test["utt2scene"]["ben-1"], test["utt2dur"]["ben-1"]) == ("ben-1", "0.5")


def test_noise_free_speech_allows_mixing(prepare, corpus, data_dir, record, tmp_path):
    sources = {"corpus": corpus, "noise": record(tmp_path / "noise/a.wav", seconds=3).parent}
    assert OwnTask().training_sets(Sources(**sources)) == {"isolated"}
    data_dir(corpus / "train_reverberated", TEXTS)
    train = prepare("train", OwnTask(snrs_db=(0, 2.5)), "olsa", **sources)
    assert {path.name for path in train.iterdir() if path.is_dir()} == OwnTask().training_sets(Sources(**sources))
    mixed = open_set(train / "mixed")
    assert mixed.tables["spk2utt"]["ben"] == "ben-1 ben-1-0dB ben-1-2.5dB"
    assert {mixed.load(name).shape for name in mixed.tables["text"]} == {(2, 8000)}


def test_input_files_include_what_wav_scp_names(corpus, record, tmp_path):
    piped, nested = record(tmp_path / "elsewhere/with space.flac"), record(tmp_path / "elsewhere/nested.wav")
    (corpus / "test/wav.scp").write_text(f"anna-1 sox '{piped}' -t wav - |\nben-1 sh -c \"cat {nested}\"|\n")
    files = set(input_files(OwnTask(), Sources(corpus=corpus)))
    assert {piped, nested, corpus / "train/ben-1.wav", corpus / "devel/utt2snr"} <= files
    assert corpus / "test/ben-1.wav" not in files
