import zlib

import numpy as np
import pytest
import soundfile

from binaural_asr.corpora.prepare import prepare_part
from binaural_asr.io.config import read_grammar
from binaural_asr.scenes.simulation import Head, anechoic_responses
from binaural_asr.settings.corpora import Sources


@pytest.fixture
def record():
    """Writes white noise that no other path has."""

    def write(path, channels=2, seconds=0.5, rate=16000):
        path.parent.mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng(zlib.crc32("/".join(path.parts[-4:]).encode()))
        soundfile.write(path, 0.03 * rng.standard_normal((round(seconds * rate), channels)), rate)
        return path

    return write


@pytest.fixture
def data_dir(record):
    """Writes a Kaldi data directory with relative paths; ids begin with the speaker and a hyphen."""

    def write(folder, texts, channels=2, **tables):
        tables["wav.scp"] = {name: record(folder / f"{name}.wav", channels).name for name in texts}
        tables |= {"text": texts, "utt2spk": {name: name.split("-")[0] for name in texts}}
        for name, table in tables.items():
            (folder / name).write_text("".join(f"{key} {value}\n" for key, value in table.items()), encoding="utf-8")
        return folder

    return write


@pytest.fixture
def prepare(root, tmp_path):
    """Prepares one part and returns its folder."""

    def run(part, settings, grammar="grid", sentences=1, into="out", **sources):
        words = read_grammar(root / f"conf/grammars/{grammar}.yaml").model_copy(update={"sentences": sentences})
        prepare_part(part, settings, Sources(**sources), words, tmp_path / into / part)
        return tmp_path / into / part

    return run


@pytest.fixture(scope="session")
def head(tmp_path_factory):
    """A six-microphone head in Kayser's layout: the left half of an anechoic set."""
    folder = tmp_path_factory.mktemp("kayser")
    responses = anechoic_responses(Head(6), np.arange(0.0, 181, 10))
    for azimuth, filters in zip(responses.azimuths_deg, responses.filters, strict=True):
        soundfile.write(folder / f"anechoic_distcm_80_el_0_az_{-int(azimuth)}.wav", filters.T, 16000, "FLOAT")
    return folder
