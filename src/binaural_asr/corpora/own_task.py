"""A user's own task: Kaldi data directories train/, devel/ and test/, and optionally train_reverberated/."""

from pathlib import Path

from binaural_asr.corpora.directories import Description, Rows, rows_of, write_rows
from binaural_asr.corpora.layouts import PARTS, REVERBERATED_DATA_DIR, Part, given
from binaural_asr.corpora.mixtures import write_training_sets
from binaural_asr.corpora.noise import training_noise
from binaural_asr.grammar import Grammar
from binaural_asr.io.datadir import import_data_dir
from binaural_asr.settings.corpora import OwnTask, Sources


def prepare_own_task(part: Part, settings: OwnTask, sources: Sources, grammar: Grammar, out: Path) -> Description:
    corpus = given(sources.corpus)

    def imported(name: str, folder: Path) -> Rows:
        return rows_of(import_data_dir(corpus / name, folder, grammar, settings.channels))

    if part == "train":
        rows, reverberated, noise = imported("train", out / "isolated"), {}, None
        if "reverberated" in settings.training_sets(sources):
            reverberated = imported(REVERBERATED_DATA_DIR, out / "reverberated")
            noise = training_noise(sources.noise, [corpus / name for name in PARTS])
        write_training_sets(out, settings, reverberated, rows, noise)
    else:
        rows = imported(part, out)
        write_rows(out, {name: {"utt2snr": "nan", "utt2scene": name} | row for name, row in rows.items()})
    return Description(f"The data directories in {corpus.resolve().name}", (f"{part}: {len(rows)} utterances.",))
