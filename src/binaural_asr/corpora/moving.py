"""The `moving` corpus: the CRM folder, a Kaldi data directory of matrix sentences, or ready-made scenes."""

import tempfile
from functools import cache
from pathlib import Path

from binaural_asr.corpora import moving_scenes
from binaural_asr.corpora.crm import GENDERS, find_crm
from binaural_asr.corpora.directories import Description, audio_row, rows_of, write_rows
from binaural_asr.corpora.heads import room_from_file, steering_responses
from binaural_asr.corpora.layouts import Part, given, is_data_dir
from binaural_asr.corpora.sentences import Sentence, by_speaker, divide, one_sentence
from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar
from binaural_asr.io.datadir import Table, import_data_dir
from binaural_asr.io.tracks import read_tracks
from binaural_asr.settings.corpora import Moving, Sources

SCENE_TABLES = ("utt2snr", "utt2scene", "tracks.scp", "masker_text", "utt2masker", "spk2gender")


def prepare_moving(part: Part, settings: Moving, sources: Sources, grammar: Grammar, out: Path) -> Description:
    corpus = given(sources.corpus)
    ready_made = is_data_dir(corpus / "train")
    title = f"Moving talkers from {corpus.resolve().name}"
    if ready_made and part != "train":
        return Description(title, (_import_scenes(corpus / part, settings, grammar, out),))

    room = room_from_file(given(sources.responses), settings.channels, -90, 90)
    anechoic = steering_responses(settings, sources)
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        imported = out / "dry/imported" if part == "train" else Path(scratch)
        sentences, genders = _dry_speech(corpus / "train" if ready_made else corpus, one_sentence(grammar), imported)
        pools = by_speaker(sentences)
        if not (ready_made or settings.share_sentences):
            pools = divide(sentences, part, settings.seed, lambda count: count * 3 // 16, grammar.sentences)
        for speaker, pool in pools.items():
            if len(pool) < grammar.sentences:
                raise UserError(f"talker {speaker} has {len(pool)} sentences; an utterance needs {grammar.sentences}")
            for sentence in pool:
                audio_row(str(sentence.audio), 1)
        talkers = moving_scenes.Talkers(pools, genders, grammar.sentences)
        note = moving_scenes.write_part(part, settings, talkers, room, anechoic, out)
    rendered = f"Rendered by this recipe with the responses in {given(sources.responses).name}; not the paper's speech."
    return Description(title, (note,) if ready_made else (rendered, note))


def _dry_speech(folder: Path, grammar: Grammar, imported: Path) -> tuple[list[Sentence], Table]:
    """Single sentences, and each talker's gender."""
    if not is_data_dir(folder):
        return find_crm(folder, grammar, ", a wav.scp of single sentences, or train/wav.scp and scenes"), GENDERS
    _require(folder, "spk2gender")
    tables = import_data_dir(folder, imported, grammar, channels=1)
    sentences = [
        Sentence(name, speaker, tables["text"][name], Path(tables["wav.scp"][name]))
        for name, speaker in tables["utt2spk"].items()
    ]
    return sentences, tables["spk2gender"]


def _import_scenes(folder: Path, settings: Moving, grammar: Grammar, out: Path) -> str:
    _require(folder, *SCENE_TABLES)
    tables = import_data_dir(folder, out, grammar, settings.channels)
    if unknown := set(tables["utt2masker"].values()) - tables["spk2gender"].keys():
        raise UserError(f"{folder / 'spk2gender'}: has no line for the masker '{min(unknown)}'")

    @cache
    def track_row(path: str) -> dict[str, str]:
        tracks = read_tracks(Path(path))
        if len(tracks.azimuths_deg) < 2:
            raise UserError(f"{path}: has no column masker_deg")
        return moving_scenes.track_row(tracks)

    write_rows(out, {name: track_row(row["tracks.scp"]) | row for name, row in rows_of(tables).items()})
    return f"{folder.name}: {len(set(tables['utt2scene'].values()))} ready-made scenes."


def _require(folder: Path, *tables: str) -> None:
    if missing := [name for name in tables if not (folder / name).is_file()]:
        raise UserError(f"{folder}: has no {', '.join(missing)}, which moving scenes need; see docs/corpora.md")
