"""Print the words of each file, which holds one utterance of the model's grammar."""

import argparse
import json
from pathlib import Path

from binaural_asr.cli.recordings import add_recording_arguments, find_recordings
from binaural_asr.errors import UserError
from binaural_asr.io.hypotheses import ctm_lines
from binaural_asr.systems.running import open_system
from binaural_asr.words import Hypothesis

FILES_AT_ONCE = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_arguments(parser, needs_model=True, takes_tracks=True)
    parser.add_argument("--talker", help="a talker of the training set (default: the model for anyone)")
    parser.add_argument("--format", choices=FORMATS, default="text", help="json is an object a line (default: text)")


def run(arguments: argparse.Namespace) -> None:
    system, recordings = open_system(arguments.model, arguments.trust_code), find_recordings(arguments)
    for recording in recordings.values():
        system.check(recording, to_recognize=True)
    jobs = list({_utterance_id(name): recording for name, recording in recordings.items()}.items())
    if len(jobs) < len(recordings):
        raise UserError("two files' names differ only in spaces and underscores, so their ids would be the same")
    for first in range(0, len(jobs), FILES_AT_ONCE):
        names, batch = zip(*jobs[first : first + FILES_AT_ONCE], strict=True)
        for name, recording, words in zip(names, batch, system.recognize(batch, arguments.talker), strict=True):
            print(FORMATS[arguments.format](name, recording.name, words), end="", flush=True)


def _utterance_id(name: Path) -> str:
    return "_".join(str(name).split())


def _text(utterance: str, file: str, words: Hypothesis) -> str:
    return " ".join([utterance, *(word.text for word in words)]) + "\n"


def _ctm(utterance: str, file: str, words: Hypothesis) -> str:
    return ctm_lines(utterance, words)


def _json(utterance: str, file: str, words: Hypothesis) -> str:
    fields = [
        {"word": w.text, "start_s": w.start_s, "duration_s": w.duration_s, "confidence": round(w.confidence, 6)}
        for w in words
    ]
    return json.dumps({"id": utterance, "file": file, "words": fields}, ensure_ascii=False) + "\n"


FORMATS = {"text": _text, "ctm": _ctm, "json": _json}
