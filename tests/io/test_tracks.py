import numpy as np
import pytest

from binaural_asr.errors import UserError
from binaural_asr.io.tracks import read_tracks, write_tracks
from binaural_asr.spatial import Tracks


@pytest.mark.parametrize("talkers", [1, 2])
def test_round_trip(tmp_path, talkers):
    tracks = Tracks(np.array([0, 0.032]), np.array([[-12.5, -12], [80, 81.25]])[:talkers])
    write_tracks(tmp_path / "t.csv", tracks)
    again = read_tracks(tmp_path / "t.csv")
    np.testing.assert_array_equal(again.times_s, tracks.times_s)
    np.testing.assert_array_equal(again.azimuths_deg, tracks.azimuths_deg)


def test_as_a_german_spreadsheet_saves_it(tmp_path):
    (tmp_path / "t.csv").write_bytes(b"\xef\xbb\xbfTime_s;target_deg;masker_deg\r\n0;-1,5;\r\n0,5;2;\r\n;;\r\n")
    assert read_tracks(tmp_path / "t.csv").azimuths_deg.tolist() == [[-1.5, 2]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [("", "no points"), ("0,1\n0,2\n", ":3: time_s must rise"), ("0,270\n", ":2: azimuths"), ("0,nan\n", ":2: column")],
)
def test_faults_are_named(tmp_path, rows, message):
    (tmp_path / "t.csv").write_text("time_s,target_deg\n" + rows)
    with pytest.raises(UserError, match=message):
        read_tracks(tmp_path / "t.csv")
