import h5py
import numpy as np
import pytest
import soundfile

from binaural_asr.errors import UserError
from binaural_asr.io.responses import read_responses

AZIMUTHS_DEG = np.array([-60.0, 0, 30])


def clicks(azimuths_deg, pairs=1, rate=16000):
    """Louder on the side of the source; pair k clicks at 2 + k ms."""
    filters = np.zeros((len(azimuths_deg), 2 * pairs, rate // 100))
    for channel in range(2 * pairs):
        gain = 0.5 + (-1) ** channel * 0.3 * np.sin(np.radians(azimuths_deg))
        filters[:, channel, (2 + channel // 2) * rate // 1000] = gain
    return filters


def write_sofa(path, filters, rate=16000, convention="GeneralFIR", delay=0, **positions):
    with h5py.File(path, "w") as sofa:
        sofa.attrs["SOFAConventions"] = np.bytes_(convention)
        sofa["Data.IR"], sofa["Data.SamplingRate"] = filters, [rate]
        sofa["Data.Delay"] = np.zeros((1, filters.shape[1])) + delay
        for name, (kind, values) in positions.items():
            sofa[name] = values
            sofa[name].attrs["Type"] = np.bytes_(kind)
    return path


def ring(azimuths_deg, elevation_deg=0):
    return np.array([[azimuth % 360, elevation_deg, 1.5] for azimuth in azimuths_deg])


def write_kayser(folder, room, azimuths_deg, pairs, rate=16000):
    folder.mkdir(parents=True, exist_ok=True)
    for azimuth, response in zip(azimuths_deg, clicks(-np.array(azimuths_deg), pairs, rate), strict=True):
        soundfile.write(folder / f"{room}_el_0_az_{azimuth}.wav", response.T, rate, "FLOAT")


def assert_clicks(responses, azimuths_deg=AZIMUTHS_DEG):
    np.testing.assert_allclose(responses.azimuths_deg, azimuths_deg)
    gains, expected = responses.filters.max(axis=-1), clicks(azimuths_deg).max(axis=-1)
    np.testing.assert_allclose(gains[:, 0] / gains[:, 1], expected[:, 0] / expected[:, 1], rtol=1e-3)


@pytest.mark.parametrize("sense", [1, -1])
@pytest.mark.parametrize("rate", [16000, 44100, 48000])
def test_sofa_of_any_rate_and_either_sense(tmp_path, rate, sense):
    filters = np.concatenate([clicks([10], rate=rate), clicks(AZIMUTHS_DEG, rate=rate)])
    sources = np.vstack([ring([10], elevation_deg=30), ring(sense * AZIMUTHS_DEG)])
    responses = read_responses(write_sofa(tmp_path / "a.sofa", filters, rate, SourcePosition=("spherical", sources)), 2)
    assert_clicks(responses)
    assert (responses.filters.argmax(axis=-1) == 32).all()


def test_sofa_whose_head_turns_and_whose_delays_are_apart(tmp_path):
    path = write_sofa(
        tmp_path / "a.sofa",
        clicks(AZIMUTHS_DEG),
        delay=np.array([0, 7]),
        SourcePosition=("cartesian", [[1, 3, 0]]),
        ListenerPosition=("cartesian", [[1, 1, 0]]),
        ListenerView=("spherical", ring(90 - AZIMUTHS_DEG)),
    )
    responses = read_responses(path, 2)
    assert_clicks(responses)
    assert (responses.filters.argmax(axis=-1) == [32, 39]).all()


@pytest.mark.parametrize(("convention", "axes"), [("MultiSpeakerBRIR", (1, 0, 2)), ("SingleRoomMIMOSRIR", (1, 2, 0))])
def test_sofa_with_several_emitters(tmp_path, convention, axes):
    path = write_sofa(
        tmp_path / "a.sofa",
        clicks(AZIMUTHS_DEG).transpose(axes)[None],
        convention=convention,
        SourcePosition=("cartesian", [[0, 0, 0]]),
        EmitterPosition=("spherical", ring(AZIMUTHS_DEG)[..., None]),
    )
    assert_clicks(read_responses(path, 2))


def test_kayser_folder(tmp_path):
    write_kayser(tmp_path / "hrir/anechoic", "anechoic_distcm_80", [-180, -45, 0], pairs=4, rate=48000)
    write_kayser(tmp_path / "hrir/anechoic", "anechoic_distcm_300", [0], pairs=4)
    write_kayser(tmp_path / "hrir/office_I", "office_I_distcm_100", [60, 0, -30], pairs=3)
    assert_clicks(read_responses(tmp_path, 2))
    anechoic = read_responses(tmp_path, 6, anechoic=True)
    assert_clicks(anechoic, np.array([-180, -45, 0, 45]))
    assert (anechoic.filters.argmax(axis=-1) == [48, 48, 64, 64, 80, 80]).all()
    with pytest.raises(UserError, match="no anechoic responses"):
        read_responses(tmp_path / "hrir/office_I", 6, anechoic=True)


def test_faults_are_named(tmp_path):
    with pytest.raises(UserError, match="no responses found"):
        read_responses(tmp_path, 2)
    (tmp_path / "a.sofa").write_text("not HDF5")
    with pytest.raises(UserError, match="cannot be read as a SOFA file"):
        read_responses(tmp_path / "a.sofa", 2)
    write_kayser(tmp_path, "a_distcm_100", [0], pairs=1)
    with pytest.raises(UserError, match="have 2 channels, but 6 or 8"):
        read_responses(tmp_path, 6)
    write_kayser(tmp_path, "b_distcm_100", [0], pairs=1)
    with pytest.raises(UserError, match="several sets"):
        read_responses(tmp_path, 2)
    write_kayser(tmp_path / "copy", "b_distcm_100", [0], pairs=1)
    with pytest.raises(UserError, match="both hold b_distcm_100"):
        read_responses(tmp_path, 2)


def test_surreys_folder_and_mirrored_sofa_file_agree(test_data):
    folder = read_responses(test_data / "data/surrey/Room_A", 2)
    sofa = read_responses(test_data / "data/surrey/UniS_Room_A_BRIR_16k.sofa", 2)
    np.testing.assert_array_equal(sofa.azimuths_deg, np.arange(-90, 91, 5))
    np.testing.assert_allclose(sofa.filters, folder.filters, atol=1e-4)
    left, right = np.abs(folder.filters[-1]).argmax(axis=-1)
    assert left < right
