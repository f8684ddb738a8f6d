"""From a data directory as a user has it to one that every stage can rely on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from binaural_asr.arrays import RATE
from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar, normalise_word
from binaural_asr.io.audio import probe_audio, read_audio, read_excerpt, require_channels, write_audio
from binaural_asr.io.audio_source import is_pipe
from binaural_asr.io.tables import Table, Tables, parse_segment, place_of
from binaural_asr.io.text import parse_number

MAX_SEGMENT_OVERSHOOT_S = 0.5
MAX_ID_BYTES = 100

_CHOICES = {"spk2gender": {"m": "m", "f": "f", "male": "m", "female": "f"}, "utt2crossing": {"yes": "yes", "no": "no"}}
_NUMBERS = ("utt2snr", "utt2start_azimuth")


def tame(source: Path, tables: Tables, audio_folder: Path, grammar: Grammar, channels: int | None) -> Tables:
    """Tables with no segments and no pipes, absolute paths, the grammar's spelling and ids that Kaldi can sort.

    Where ids had to change, utt2original holds the old ones. All text is checked before any audio is opened.
    """
    tables = {name: _tame_values(source, name, table, grammar) for name, table in tables.items() if name != "spk2utt"}
    new_speaker, new_utterance = _safe_ids(source, tables["utt2spk"])
    targets = {old: audio_folder / f"{new}.wav" for old, new in new_utterance.items()}
    if "segments" in tables:
        tables["wav.scp"] = _cut_segments(source, tables.pop("segments"), tables["wav.scp"], targets, channels)
    else:
        tables["wav.scp"] = _audio_files(source / "wav.scp", tables["wav.scp"], targets, channels)
    if "reference.scp" in tables:
        targets = {old: audio_folder / "reference" / path.name for old, path in targets.items()}
        tables["reference.scp"] = _audio_files(source / "reference.scp", tables["reference.scp"], targets, None)

    if any(old != new for old, new in new_utterance.items()):
        tables["utt2original"] = {old: old for old in new_utterance}
    for name in {"utt2spk", "utt2masker"} & tables.keys():
        tables[name] = {key: new_speaker.get(speaker, speaker) for key, speaker in tables[name].items()}
    # A speaker who is only ever a masker keeps a line in spk2gender.
    new_id = {name: new_speaker if name.startswith("spk2") else new_utterance for name in tables}
    return {
        name: dict(sorted((new_id[name].get(key, key), value) for key, value in table.items()))
        for name, table in tables.items()
    }


@contextmanager
def _blaming(table_path: Path, key: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{place_of(table_path, key)}: {key}: {error}") from None


def _tame_values(source: Path, name: str, table: Table, grammar: Grammar) -> Table:
    tamed = {}
    for key, value in table.items():
        with _blaming(source / name, key):
            tamed[key] = _tame_value(source, name, value, grammar)
    return tamed


def _tame_value(source: Path, name: str, value: str, grammar: Grammar) -> str:
    if name in ("text", "masker_text"):
        words = normalise_word(value).split()
        if fault := grammar.fault(words):
            raise UserError(fault)
        return " ".join(words)
    if name == "utt2snr" and value.lower() in ("inf", "nan"):  # Noise-free, and unknown.
        return value.lower()
    if name in _NUMBERS:
        return f"{parse_number(value, name) + 0.0:.10g}"
    if name in _CHOICES:
        if value.lower() not in _CHOICES[name]:
            raise UserError(f"'{value}' is not one of {', '.join(_CHOICES[name])}")
        return _CHOICES[name][value.lower()]
    if name in ("wav.scp", "reference.scp", "tracks.scp"):
        if not value or "\0" in value:
            raise UserError("expected a file after the id")
        return value if is_pipe(value) and name != "tracks.scp" else str(_locate(source, value))
    return value if name.endswith(".scp") else " ".join(value.split())


def _locate(source: Path, value: str) -> Path:
    """A relative path starts at the data directory, at a folder above it (such as its recipe's), or here."""
    path = Path(value[1:-1] if value[0] == value[-1] and value[0] in "'\"" else value)
    if path.parts[:1] == ("~",):
        path = path.expanduser()
    starts = [] if path.is_absolute() else [source.absolute(), *source.absolute().parents[:2], Path.cwd()]
    found = {(start / path).resolve(): start / path for start in starts if (start / path).is_file()}
    if len(found) > 1:
        raise UserError(f"'{value}' could be {' or '.join(map(str, found))}; give an absolute path")
    return next(iter(found.values()), path.absolute())


def _safe_ids(source: Path, utt2spk: Table) -> tuple[Table, Table]:
    """Old to new ids of speakers and of utterances. They can name files, and sort alike by utterance and by speaker."""

    def safe(name: str) -> str:
        return re.sub(r"^[.+-]|[^\w.+-]", "_", name)

    new_speaker = {speaker: safe(speaker) for speaker in utt2spk.values()}
    new_utterance = {utterance: safe(utterance) for utterance in utt2spk}
    pairs = sorted((new_utterance[utterance], new_speaker[speaker]) for utterance, speaker in utt2spk.items())
    if pairs != sorted(pairs, key=lambda pair: pair[::-1]) or not all(utt.startswith(spk) for utt, spk in pairs):
        # "-" sorts before every character that is left in a speaker's id.
        new_speaker = {old: re.sub("[+-]", "_", new) for old, new in new_speaker.items()}
        new_utterance = {old: f"{new_speaker[utt2spk[old]]}-{new}" for old, new in new_utterance.items()}
    for new_ids in new_speaker, new_utterance:
        old_ids: Table = {}
        for old, new in new_ids.items():
            if len(old.encode()) > MAX_ID_BYTES:
                raise UserError(f"{place_of(source / 'utt2spk', old)}: '{old}' is longer than {MAX_ID_BYTES} bytes")
            if old_ids.setdefault(new, old) != old:
                raise UserError(f"{source / 'utt2spk'}: '{old}' and '{old_ids[new]}' differ only in punctuation")
    return new_speaker, new_utterance


def _audio_files(table_path: Path, entries: Table, targets: dict[str, Path], channels: int | None) -> Table:
    """Check every entry. A pipe is run once, into its target."""
    files = dict(entries)
    for key, entry in entries.items():
        with _blaming(table_path, key):
            if is_pipe(entry):
                write_audio(targets[key], read_audio(entry, channels))
                files[key] = str(targets[key])
            else:
                require_channels(entry, probe_audio(entry).channels, channels)
    return files


def _cut_segments(
    source: Path, segments: Table, recordings: Table, targets: dict[str, Path], channels: int | None
) -> Table:
    spans: dict[str, dict[str, tuple[float, float]]] = {}
    for utterance, value in segments.items():
        with _blaming(source / "segments", utterance):
            recording, start_s, end_s = parse_segment(value)
            if recording not in recordings:
                raise UserError(f"the recording '{recording}' is missing from wav.scp")
        spans.setdefault(recording, {})[utterance] = start_s, end_s

    for recording, utterances in spans.items():
        entry = recordings[recording]
        with _blaming(source / "wav.scp", recording):
            piped = read_audio(entry) if is_pipe(entry) else None
            found_channels, samples = probe_audio(entry) if piped is None else piped.shape
            require_channels(entry, found_channels, channels)
        for utterance, (start_s, end_s) in utterances.items():
            with _blaming(source / "segments", utterance):
                if max(start_s, end_s) > samples / RATE + MAX_SEGMENT_OVERSHOOT_S:
                    raise UserError(f"runs to {max(start_s, end_s):g} s, but '{recording}' lasts {samples / RATE:g} s")
                start, stop = round(start_s * RATE), samples if end_s == -1 else min(round(end_s * RATE), samples)
                if start >= stop:
                    raise UserError(f"holds no samples of '{recording}', which lasts {samples / RATE:g} s")
                audio = read_excerpt(entry, start, stop - start) if piped is None else piped[:, start:stop]
                write_audio(targets[utterance], audio)
    return {utterance: str(targets[utterance]) for utterance in segments}
