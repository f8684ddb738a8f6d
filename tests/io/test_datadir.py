import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar
from binaural_asr.io.audio import read_audio, write_audio
from binaural_asr.io.datadir import import_data_dir, read_data_dir, read_table, write_data_dir, write_table
from binaural_asr.io.kaldi_checks import validate_data_dir

seeded = settings(derandomize=True, database=None, deadline=None)
GRAMMAR = Grammar(slots=[{"name": "a", "words": ["go"]}, {"name": "b", "words": ["one", "zwölf"], "keyword": True}])
RAMP = (np.arange(-16000, 16000).reshape(2, -1) / 32768).astype(np.float32)


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "my dätä"
    write_audio(folder / "a b.wav", RAMP)
    tables = {
        "wav.scp": dict.fromkeys(["a-1", "b-1"], str(folder / "a b.wav")),
        "text": {"a-1": "go one", "b-1": "go zwölf"},
        "utt2spk": {"a-1": "a", "b-1": "b"},
        "utt2snr": {"a-1": "-6", "b-1": "inf"},
        "spk2gender": {"a": "f", "b": "m"},
    }
    write_data_dir(folder, tables)
    return folder


def imported(source):
    return import_data_dir(source, source.parent / "out", GRAMMAR, 2)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def put(folder, files):
    for name, text in files.items():
        (folder / name).unlink() if text is None else (folder / name).write_bytes(text.encode())


def tool(root, name, *arguments):
    return subprocess.run([root / f"utils/{name}_data_dir.sh", *arguments], capture_output=True, text=True)


def test_a_messy_directory_gives_the_clean_one_and_is_left_alone(source):
    clean = read_data_dir(source)
    put(
        source,
        {
            "text": "\ufeffb-1\tGO  Zwo\u0308lf \r\n\r\n a-1 Go\tONE",
            "wav.scp": 'b-1\t"a b.wav"\r\na-1 a b.wav\r\n',
            "utt2snr": "b-1 Inf\na-1 -6.00\n",
            "spk2gender": "a F\nb Male\n",
            "feats.scp": "a-1 stale.ark:4\n",
            "spk2utt": None,
        },
    )
    before = contents(source)
    assert imported(source) == clean == validate_data_dir(source.parent / "out", waived=["feats.scp"])
    assert contents(source) == before


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"text": "a-1 go one\nb-1 go one\n\na-1 go one\n"}, "text:4: 'a-1' is listed twice; .*text:1"),
        ({"text": "a-1 go one\n"}, "utt2spk:2: 'b-1' is missing from text"),
        ({"utt2snr": "a-1 0\nc-1 0\nb-1 0\n"}, "utt2snr:2: 'c-1' is missing from utt2spk"),
        ({"text": "b-1 go two\na-1 go one\n"}, "text:1: b-1: 'two' is not in the grammar"),
        ({"utt2spk": "a-1 a\nb-1 b c\n"}, "utt2spk:2: expected two fields"),
        ({"utt2snr": "a-1 0\nb-1 loud\n"}, "utt2snr:2: .*'loud' is not a number"),
        ({"spk2gender": "a f\n"}, "'b' is missing from spk2gender"),
        ({"wav.scp": "a-1 a b.wav\nb-1 gone.wav\n"}, "wav.scp:2: b-1: .*gone.wav: No such file"),
        ({"wav.scp": "a-1 a b.wav\nb-1 ~nobody-at-all/x.wav\n"}, "wav.scp:2: b-1: .*No such file"),
        ({"wav.scp": "a-1 a b.wav\nb-1 echo oh >&2; false |\n"}, "wav.scp:2: b-1: the command .*false.*: oh"),
        ({"wav.scp": "a-1 sox -n -r 16k -t wav - synth 0.1 |\nb-1 x\n"}, "a-1: .*has 1 channel, but 2 are needed"),
        ({"text": None}, "has no text"),
        ({"segments": "a-1 a-1 0 1\nb-1 a-1 0 1.6\n"}, "segments:2: b-1: runs to 1.6 s, but 'a-1' lasts 1 s"),
        ({"segments": "a-1 a-1 0 1\nb-1 a-1 1.1 1.2\n"}, "segments:2: b-1: holds no samples"),
        ({"segments": "a-1 a-1 0.5 0.2\nb-1 a-1 0 1\n"}, "segments:1: a-1: from 0.5 to 0.2 s"),
        ({"segments": "a-1 lost 0 1\nb-1 a-1 0 1\n"}, "segments:1: a-1: the recording 'lost' is missing"),
    ],
)
def test_faults_name_file_line_and_cause(source, files, message):
    put(source, files)
    with pytest.raises(UserError, match=message):
        imported(source)


@pytest.mark.parametrize("entry", ["{}", "sox '{}' -t wav - |"])
def test_segments_are_cut(source, entry):
    put(source, {"wav.scp": "r " + entry.format(source / "a b.wav"), "segments": "a-1 r 0.25 -1\nb-1 r 0.5 1.4\n"})
    tables = imported(source)
    assert "segments" not in tables
    np.testing.assert_array_equal(read_audio(Path(tables["wav.scp"]["a-1"])), RAMP[:, 4000:])
    np.testing.assert_array_equal(read_audio(Path(tables["wav.scp"]["b-1"])), RAMP[:, 8000:])


@pytest.mark.parametrize(
    "utt2spk",
    [{"1_2": "1", "13_1": "13"}, {"x": "b", "y": "a"}, {"a-z": "a", "a-b-c": "a-b"}, {"../$(x)": "..", "ö;1": "ö"}],
)
def test_awkward_ids_come_out_fit_for_kaldi_and_for_file_names(source, utt2spk):
    put(source, {"utt2snr": None, "spk2gender": None})
    pipes = dict.fromkeys(utt2spk, f"cat '{source}/a b.wav' |")
    write_data_dir(source, {"utt2spk": utt2spk, "text": dict.fromkeys(utt2spk, "go one"), "wav.scp": pipes})
    tables, out = imported(source), source.parent / "out"
    assert sorted(tables["utt2original"].values()) == sorted(utt2spk)
    assert all(utterance.startswith(speaker) for utterance, speaker in tables["utt2spk"].items())
    assert {Path(path).parent for path in tables["wav.scp"].values()} == {out / "audio"}
    for order in [], ["-k2"]:  # Kaldi's own two checks.
        subprocess.run(["env", "LC_ALL=C", "sort", "-c", *order, out / "utt2spk"], check=True)


@seeded
@given(st.dictionaries(st.text("aB_-1ö𝄞", min_size=1), st.text("ab |\t'ö").map(str.strip)), st.randoms())
def test_tables_survive_any_layout(tmp_path_factory, table, random):
    path = tmp_path_factory.getbasetemp() / "table"
    write_table(path, table)
    lines = path.read_bytes().splitlines()
    keys = [line.split()[0] for line in lines]
    assert keys == sorted(keys)
    random.shuffle(lines)
    path.write_bytes(b"\xef\xbb\xbf" + random.choice([b"\r\n", b"\r", b" \n\n"]).join(lines))
    assert list(read_table(path).items()) == sorted(table.items())


def test_reading_tables_does_not_load_numpy():
    code = "import sys, binaural_asr.io.datadir; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"utt2spk": "a-1 a x\nb-1 b x\n"}, "utt2spk:1: expected two fields"),
        ({"text": "b-1 go\na-1 go\n"}, "text:2: 'a-1' is out of order"),
        ({"text": "a-1 go\r\nb-1 go\r\n"}, "text:1: a carriage return"),
        ({"text": "a-1 go\nb-1 go"}, "text:2: no newline"),
        ({"text": "a-1 go\nb-1 go\n\n"}, "text:3: an empty line"),
        ({"text": "a-1 go\nb-1 <s> go\n"}, "text:2: b-1: expected words"),
        ({"text": "a-1 go\nb-1 g\ao\n"}, "cannot be printed"),
        ({"spk2utt": "a a-1\n"}, "not the inverse"),
        ({"utt2spk": "a-1 b\nb-1 a\n", "spk2utt": "a b-1\nb a-1\n"}, "utt2spk:2: .*'a' comes after 'b'"),
        ({"spk2gender": "a f\nb m\nc f\n"}, "spk2gender:3: the speaker 'c' is unused"),
        ({"utt2dur": "a-1 1\nb-1 0\n"}, "utt2dur:2: b-1: expected a positive number"),
        ({"segments": "a-1 a-1 0 1\nb-1 a-1 0 1\n"}, "wav.scp:2: the recording 'b-1' is unused"),
        ({"wav.scp": None}, "wav.scp: no such file"),
    ],
)
def test_kaldis_rules(source, files, message):
    put(source, files)
    with pytest.raises(UserError, match=message):
        validate_data_dir(source, waived=["feats.scp"])


def test_the_scripts_validate_and_fix(root, source):
    assert "feats.scp: no such file" in tool(root, "validate", source).stderr
    put(source, {"text": "\ufeffc-1 go one\r\nb-1\tgo  one\r\nb-1 go one"})
    before = contents(source)
    refusal = tool(root, "validate", "--no-feats", source)
    assert (refusal.returncode, refusal.stderr.count("\n")) == (1, 1)
    assert "dropped 2: a-1 c-1" in tool(root, "fix", source).stdout
    assert tool(root, "validate", "--no-feats", source).returncode == 0
    assert (source / "text").read_text() == "b-1 go one\n"
    assert (source / ".backup/1/text").read_bytes() == before["text"]


def test_fixing_does_not_choose_between_two_transcripts(root, source):
    put(source, {"text": "a-1 go one\nb-1 go one\na-1 go zwölf\n"})
    before = contents(source)
    assert "text:3: 'a-1' has another value" in tool(root, "fix", source).stderr
    assert contents(source) == before
