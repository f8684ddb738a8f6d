"""The listening test of Spille and Meyer, 2.2, as a static page with its audio. It holds no answers."""

import hashlib
from pathlib import Path

from binaural_asr.grammar import Grammar
from binaural_asr.io.audio import read_audio, write_audio
from binaural_asr.io.text import write_text
from binaural_asr.report.answers import ANSWERS_FORMAT
from binaural_asr.report.experiment import Tables
from binaural_asr.report.templates import render_template
from binaural_asr.report.trials import latin_square, training_list, trial_id

TEST_ID_FILE = "test_id"


def export_test(grammar: Grammar, devel: Tables, test: Tables, training_scenes: int, scenes: int, out: Path) -> None:
    training = [_export_trial(devel, utterance, out) for utterance in training_list(devel, training_scenes)]
    lists = [[_export_trial(test, utterance, out) for utterance in order] for order in latin_square(test, scenes)]

    # The id is of what listeners hear, so answers outlive an export of the same scenes by later code.
    heard = hashlib.sha256()
    for name in sorted({str(trial["id"]) for trials in lists for trial in trials}):
        heard.update(name.encode() + (out / f"audio/{name}.wav").read_bytes())
    test_id = f"t{heard.hexdigest()[:12]}"
    write_text(out / TEST_ID_FILE, f"{test_id}\n")

    plan = {"format": ANSWERS_FORMAT, "id": test_id, "training": training, "lists": lists}
    page = render_template("listening_test/index.html", plan=plan, grammar=grammar)
    write_text(out / "index.html", page)


def _export_trial(tables: Tables, utterance: str, out: Path) -> dict[str, str | float]:
    """Write the front microphones, and return all that the page knows of them."""
    name = trial_id(tables, utterance)
    write_audio(out / f"audio/{name}.wav", read_audio(tables["wav.scp"][utterance])[:2])
    return {"id": name, "azimuthDeg": float(tables.get("utt2start_azimuth", {}).get(utterance, 0))}
