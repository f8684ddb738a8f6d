from collections import Counter

import numpy as np
import pytest
from scipy import signal

from binaural_asr.corpora import moving_scenes
from binaural_asr.corpora.sets import open_set
from binaural_asr.corpora.training_scenes import Acoustics
from binaural_asr.errors import UserError
from binaural_asr.settings.corpora import Moving

SMALL = Moving(passes=2, devel_scenes=4, test_scenes=4, tmrs_db=(-10, 0), train_snrs_db=(-5,))


@pytest.fixture(autouse=True)
def short_noise_loop(monkeypatch):
    monkeypatch.setattr(moving_scenes, "NOISE_LOOP_S", 2)


@pytest.fixture
def sources(tmp_path, record, head):
    for talker in 0, 5:
        for callsign, colour in np.ndindex(3, 4):
            record(tmp_path / f"crm/Talker{talker}/0{callsign}0{colour}05.wav", channels=1)
    return {"grammar": "crm", "sentences": 3, "corpus": tmp_path / "crm", "responses": head}


def heard_azimuth_deg(pair):
    """From the delay between the ears of the test's sphere, by Woodworth's formula."""
    lag = signal.resample(signal.correlate(pair[1], pair[0]), 8 * (2 * pair.shape[1] - 1)).argmax() / 8
    delay_s, angles = (lag - pair.shape[1] + 1) / 16000, np.linspace(-np.pi / 2, np.pi / 2)
    return np.degrees(np.interp(delay_s, 0.0875 / 343 * (angles + np.sin(angles)), angles))


def test_training_scenes_follow_their_true_tracks(prepare, sources):
    train = prepare("train", SMALL, **sources)
    scenes = open_set(train.rename(train.with_name("moved")) / "scenes")
    assert not list(scenes.folder.parent.rglob("*.wav"))
    assert Counter(scenes.tables["utt2snr"].values()) == {"inf": 4, "-5": 4}
    assert scenes.tables["spk2gender"] == {"t0": "m", "t5": "f"}
    for name, snr_db in scenes.tables["utt2snr"].items():
        speech, noise = scenes.load_parts(name)
        assert speech.shape == (6, 24000)
        assert scenes.has_parts(name) == (snr_db == "-5")
        assert noise[:2].std() / speech[:2].std() == pytest.approx(10 ** (-float(snr_db) / 20), rel=0.02)
        np.testing.assert_array_equal(scenes.load(name), speech + noise)
        for time_s in 0.1, 1.4:
            heard_deg = heard_azimuth_deg(speech[:2, round(16000 * time_s) - 256 :][:, :512])
            true_deg = scenes.true_tracks(name).at(np.array([time_s]))[0, 0]
            assert np.sin(np.radians(heard_deg)) == pytest.approx(np.sin(np.radians(true_deg)), abs=0.1)


def test_evaluation_scenes_and_their_tables(prepare, sources):
    devel = open_set(prepare("devel", SMALL, **sources))
    tables = devel.tables
    assert Counter(tables["utt2crossing"].values()) == {"yes": 4, "no": 4}
    for name in tables["text"]:
        target, masker = devel.true_tracks(name).azimuths_deg
        assert float(tables["utt2start_azimuth"][name]) == pytest.approx(target[0])
        assert (tables["utt2crossing"][name] == "yes") == (len(set(target > masker)) == 2)
        assert tables["utt2masker"][name] != tables["utt2spk"][name]
        assert len(tables["text"][name].split()) == len(tables["masker_text"][name].split()) == 21

    # Two talkers of power 1 are common to both; the noise has power 10 in one and 1 in the other.
    loud, quiet = (devel.load(f"t0-devel00000-{tmr}")[:2].ravel() for tmr in ("m10dB", "0dB"))
    assert np.corrcoef(loud, quiet)[0, 1] == pytest.approx(2 / np.sqrt(12 * 3), abs=0.02)


def test_the_parts_share_no_sentence_unless_asked_to(prepare, sources):
    def said(folder):
        texts = open_set(folder).tables["text"].values()
        return {sentence.strip() for text in texts for sentence in text.split("now")[:-1]}

    train = said(prepare("train", SMALL, **sources) / "scenes")
    devel, test = (said(prepare(part, SMALL, **sources)) for part in ("devel", "test"))
    assert [len(train), len(devel), len(test), len(train | devel | test)] == [6, 3, 3, 12]
    assert "ready laker go to green six" in train | devel | test
    shared = SMALL.model_copy(update={"share_sentences": True})
    assert len(said(prepare("train", shared, into="shared", **sources) / "scenes")) == 12


def test_our_own_scenes_are_ready_made_scenes(prepare, sources, tmp_path):
    made = prepare("devel", SMALL, **sources)
    prepare("train", SMALL, into="first", **sources).joinpath("dry").rename(made.with_name("train"))
    expected = open_set(made).tables
    (made / "utt2crossing").unlink()
    sources["corpus"] = made.parent
    assert open_set(prepare("devel", SMALL, into="again", **sources)).tables == expected
    assert len(open_set(prepare("train", SMALL, into="again", **sources) / "dry").tables["text"]) == 12
    (made / "tracks.scp").unlink()
    with pytest.raises(UserError, match=r"has no tracks\.scp"):
        prepare("devel", SMALL, into="again", **sources)


def test_a_data_directory_of_matrix_sentences(prepare, data_dir, head, tmp_path):
    texts = {f"{who}-{n}": f"Peter kauft {n} grüne Autos" for who in ("ann", "bo") for n in ("zwei", "drei", "elf")}
    sources = {"grammar": "olsa", "corpus": data_dir(tmp_path / "olsa", texts, channels=1), "responses": head}
    with pytest.raises(UserError, match="has no spk2gender"):
        prepare("test", SMALL, **sources)
    (tmp_path / "olsa/spk2gender").write_text("ann F\nbo m\n")
    assert open_set(prepare("test", SMALL, **sources)).tables["spk2gender"] == {"ann": "f", "bo": "m"}
    with pytest.raises(UserError, match="talker ann has 3 sentences; train, devel and test need 9"):
        prepare("test", SMALL, sentences=3, **sources)


@pytest.mark.parametrize(("offset", "samples"), [(0, 5), (3, 4), (4, 17)])
def test_the_noise_is_a_loop(offset, samples):
    noise = np.arange(5.0)[None]
    assert Acoustics(None, noise).noise_excerpt(offset, samples)[0].tolist() == [
        (offset + n) % 5 for n in range(samples)
    ]
