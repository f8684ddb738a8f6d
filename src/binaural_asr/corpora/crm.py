"""The Coordinate Response Measure: Talker<N>/<callsign><colour><number>.wav, each two digits counted from 00."""

import re
from pathlib import Path

from binaural_asr.corpora.sentences import Sentence, checked_text
from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar
from binaural_asr.io.audio import find_audio

CALLSIGNS = ("charlie", "ringo", "laker", "hopper", "arrow", "tiger", "eagle", "baron")
COLOURS = ("blue", "red", "white", "green")
NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight")
GENDERS = {f"t{talker}": "m" if talker < 4 else "f" for talker in range(8)}


def find_crm(corpus: Path, grammar: Grammar, or_else: str = "") -> list[Sentence]:
    """`or_else` ends the message that says what the folder should have held."""
    sentences: dict[str, Sentence] = {}
    for path in find_audio(corpus):
        if talker := re.fullmatch(r"talker[ _-]?0?([0-7])", path.parent.name, re.IGNORECASE):
            if not (code := re.fullmatch(r"0([0-7])0([0-3])0([0-7])", path.stem)):
                raise UserError(f"{path}: '{path.stem}' is not a CRM sentence code such as 030205")
            callsign, colour, number = map(int, code.groups())
            words = ["ready", CALLSIGNS[callsign], "go", "to", COLOURS[colour], NUMBERS[number], "now"]
            name = f"t{talker[1]}-{path.stem}"
            sentences.setdefault(name, Sentence(name, f"t{talker[1]}", checked_text(path, words, grammar, "crm"), path))
    if not sentences:
        raise UserError(f"{corpus}: expected the Coordinate Response Measure (Talker0/030205.wav ...){or_else}")
    return list(sentences.values())
