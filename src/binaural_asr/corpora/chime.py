"""The CHiME-1 and CHiME-2 Track 1 corpora, as distributed. Their files are referred to, never copied.

train/{reverberated,isolated}/id<N>/<code>.wav    CHiME-1 has no `isolated`
train/clean/id<N>/<code>.wav                      optional
{devel,test}/isolated/<snr>/s<N>_<code>.wav       <snr> is m6dB ... 9dB
"""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from binaural_asr.corpora.directories import Description, Row, Rows, audio_row, snr_id, snr_value, write_rows
from binaural_asr.corpora.grid import grid_sentence, talker_of
from binaural_asr.corpora.layouts import CHIME_DRY, CHIME_SPEECH, Part, chime_root, given
from binaural_asr.corpora.mixtures import write_training_sets
from binaural_asr.corpora.noise import training_noise
from binaural_asr.corpora.sentences import Sentence
from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar
from binaural_asr.io.audio import find_audio
from binaural_asr.settings.corpora import Chime1, Chime2, Sources

TITLES = {"chime1": "CHiME-1", "chime2": "CHiME-2 Track 1"}
TALKERS = 34
TRAIN_SENTENCES = 500
EVALUATION_SENTENCES = dict.fromkeys(("-6", "-3", "0", "3", "6", "9"), 600)


def prepare_chime(part: Part, settings: Chime1 | Chime2, sources: Sources, grammar: Grammar, out: Path) -> Description:
    root = chime_root(given(sources.corpus))
    if settings.kind == "chime2" and not (root / "train/isolated").is_dir():
        raise UserError(f"{root}: has no train/isolated; if this is CHiME-1, run --experiment chime1")
    if part == "train":
        full, notes = _prepare_train(root, settings, sources, grammar, out)
    else:
        full, notes = _prepare_evaluation(root, part, settings, grammar, out)
    title = TITLES[settings.kind]
    return Description(title if full else f"A corpus in the {title} layout", tuple(notes), full)


def prepare_dry_speech(corpus: Path, grammar: Grammar, out: Path) -> None:
    write_rows(out, _training_rows(chime_root(corpus) / CHIME_DRY, grammar, channels=None))


def _prepare_train(
    root: Path, settings: Chime1 | Chime2, sources: Sources, grammar: Grammar, out: Path
) -> tuple[bool, list[str]]:
    reverberated = _training_rows(root / "train/reverberated", grammar)
    isolated = _training_rows(root / "train/isolated", grammar) if settings.kind == "chime2" else {}
    noise = training_noise(sources.noise, [root / speech for speech in CHIME_SPEECH])
    write_training_sets(out, settings, reverberated, isolated, noise)

    counts = [Counter(row["utt2spk"] for row in rows.values()) for rows in (reverberated, isolated) if rows]
    full = all(list(count.values()) == [TRAIN_SENTENCES] * TALKERS for count in counts)
    notes = [f"train: {len(isolated or reverberated)} sentences of {len(counts[-1])} of the {TALKERS} talkers."]
    if noise and not isolated:
        notes.append("CHiME-1 has no noisy training set; this one was mixed from the background noise.")
    return full, notes


def _training_rows(folder: Path, grammar: Grammar, channels: int | None = 2) -> Rows:
    return {name: _row(sentence, channels) for name, sentence in _sentences(folder, grammar).items()}


def _prepare_evaluation(
    root: Path, part: Part, settings: Chime1 | Chime2, grammar: Grammar, out: Path
) -> tuple[bool, list[str]]:
    isolated = root / part / "isolated"
    talkers = _talkers(root / "train/reverberated", grammar)
    if settings.kind == "chime2":
        talkers &= _talkers(root / "train/isolated", grammar)
    references: Rows = {}
    for folder in filter(Path.is_dir, (isolated / "clean", root / part / "reverberated")):
        references |= {name: _row(sentence) for name, sentence in _index(find_audio(folder), folder, grammar).items()}

    rows, untrained = {}, set()
    for snr_db, folder in _snr_folders(isolated).items():
        for name, sentence in _sentences(folder, grammar).items():
            if sentence.speaker not in talkers:
                untrained.add(sentence.speaker)
                continue
            row = rows[snr_id(name, snr_db)] = _row(sentence) | {"utt2snr": snr_value(snr_db), "utt2scene": name}
            if name in references and references[name]["utt2dur"] == row["utt2dur"]:
                row["reference.scp"] = references[name]["wav.scp"]
    if not rows:
        raise UserError(f"{isolated}: none of its talkers has training sentences in {root / 'train'}")
    write_rows(out, rows)

    counts = Counter(row["utt2snr"] for row in rows.values())
    notes = [f"{part}: {len(rows)} utterances at {len(counts)} SNRs; the challenge has 3600 at 6."]
    if untrained:
        notes.append(f"{part}: left out for lack of training sentences: talkers {', '.join(sorted(untrained))}.")
    return counts == EVALUATION_SENTENCES, notes


def _talkers(folder: Path, grammar: Grammar) -> set[str]:
    return {sentence.speaker for sentence in _sentences(folder, grammar).values()}


def _snr_folders(isolated: Path) -> dict[int, Path]:
    names = {path: re.fullmatch(r"(m?\d+)db", path.name.lower()) for path in sorted(isolated.glob("*"))}
    folders = {int(name[1].replace("m", "-")): path for path, name in names.items() if name}
    if not folders:
        raise UserError(f"{isolated}: expected the folders m6dB, m3dB, 0dB, 3dB, 6dB and 9dB")
    return folders


def _sentences(folder: Path, grammar: Grammar) -> dict[str, Sentence]:
    if not (paths := find_audio(folder)):
        raise UserError(f"{folder}: holds no audio; expected id1/bgaa9a.wav or s1_bgaa9a.wav and the like")
    return _index(paths, folder, grammar)


def _index(paths: Iterable[Path], folder: Path, grammar: Grammar) -> dict[str, Sentence]:
    sentences: dict[str, Sentence] = {}
    for path in paths:
        if name := re.fullmatch(r"s?(\d{1,2})_(.*)", path.stem, re.IGNORECASE):
            sentence = grid_sentence(path, int(name[1]), name[2], grammar)
        elif (talker := talker_of(path, folder)) is not None:
            sentence = grid_sentence(path, talker, path.stem, grammar)
        else:
            raise UserError(f"{path}: names no talker; expected id1/bgaa9a.wav or s1_bgaa9a.wav")
        if (first := sentences.setdefault(sentence.name, sentence)) is not sentence:
            raise UserError(f"{path}: the same talker and sentence as {first.audio}")
    return sentences


def _row(sentence: Sentence, channels: int | None = 2) -> Row:
    return audio_row(str(sentence.audio), channels) | {"text": sentence.text, "utt2spk": sentence.speaker}
