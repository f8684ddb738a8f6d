import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binaural_asr.errors import UserError
from binaural_asr.io.text import read_csv, read_text, write_csv

seeded = settings(derandomize=True, database=None, deadline=None)


@pytest.mark.parametrize(
    "text",
    [
        "name,snr_db\nzwölf,-1.5\n",
        "\ufeffname,snr_db\r\nzwölf,-1.5",
        "sep=;\nName;SNR_dB;\r\nzwölf;-1,5;\r\n;;\r\n",
        'My results\n\n"snr_db"\t"name"\r\N{MINUS SIGN}1.5\t zwölf \r',
        'name, snr_db\n\n "zwölf", -15E-1\n',
    ],
)
def test_csv_as_spreadsheets_save_it(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(text.encode())
    (row,) = read_csv(tmp_path / "a.csv", ["name", "snr_db"])
    assert (row["name"], row.number("snr_db")) == ("zwölf", -1.5)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"name,snr\n", ":1: expected a header line with the columns name, snr_db"),
        (b"name,snr_db,name\n", ":1: two columns"),
        (b"name,snr_db\n\na,1,5\n", ":3: 3 cells"),
        (b"name,snr_db\na,nan\n", ":2: column snr_db: 'nan' is not a number"),
        (b'name,snr_db\na,"1,500"\n', ":2: column snr_db: '1,500' is not a number"),
        (b'name,snr_db\n"a,1\n', "not valid CSV"),
        (b"name,snr_db\nzw\xf6lf,1\n", ":2: not UTF-8"),
        ("name,snr_db\n".encode("utf-16"), ":1: not UTF-8"),
    ],
)
def test_faults_are_placed(tmp_path, data, message):
    (tmp_path / "a.csv").write_bytes(data)
    with pytest.raises(UserError, match=message):
        [row.number("snr_db") for row in read_csv(tmp_path / "a.csv", ["name", "snr_db"])]


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", ["a"], [["=1+1"], ["-6"], [-6.5], ["-a"], ["@b"]])
    assert read_text(tmp_path / "a.csv").split() == ["a", "'=1+1", "-6", "-6.5", "'-a", "'@b"]


@seeded
@given(st.lists(st.text("ab=+-@'\",;\n ö1").map(str.strip), max_size=5))
def test_csv_round_trip(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_csv(path, ["number", "cell"], enumerate(cells))
    assert [row["cell"] for row in read_csv(path, ["cell"])] == cells
