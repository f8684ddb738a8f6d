"""A folder of hypotheses: Kaldi's `text`, NIST's `ctm`, and `posteriors`, which alone holds everything.

A line of `posteriors` is `utterance v1 [[word, start_s, duration_s, {word: posterior, ...}], ...]`. Each line carries
the version, so the files of several jobs can be joined, sorted and filtered like any Kaldi table.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.io.tables import place_of, read_table, write_table
from binaural_asr.words import Hypothesis, Word

VERSION = "v1"


def write_hypotheses(folder: Path, hypotheses: Mapping[str, Hypothesis]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_table(folder / "text", {utt: " ".join(word.text for word in words) for utt, words in hypotheses.items()})
    write_table(folder / "posteriors", {utt: _encode(words) for utt, words in hypotheses.items()})
    ctm = "".join(ctm_lines(utt, hypotheses[utt]) for utt in sorted(hypotheses))
    (folder / "ctm").write_text(ctm, encoding="utf-8")


def ctm_lines(utt: str, words: Hypothesis) -> str:
    return "".join(f"{utt} 1 {w.start_s:.2f} {w.duration_s:.2f} {w.text} {w.confidence:.6f}\n" for w in words)


def read_hypotheses(folder: Path) -> dict[str, Hypothesis]:
    path = folder / "posteriors"
    hypotheses = {}
    for utt, line in read_table(path).items():
        try:
            hypotheses[utt] = _decode(line)
        except (ValueError, TypeError, AttributeError) as error:
            raise UserError(
                f"{place_of(path, utt)}: cannot read the line of '{utt}' ({error}); decode again"
            ) from error
    return hypotheses


def _encode(words: Hypothesis) -> str:
    fields = [(word.text, word.start_s, word.duration_s, dict(word.posteriors)) for word in words]
    return f"{VERSION} {json.dumps(fields, ensure_ascii=False, allow_nan=False, separators=(',', ':'), default=float)}"


def _decode(line: str) -> Hypothesis:
    version, fields = line.split(maxsplit=1)
    if version != VERSION:
        raise ValueError(f"its format is '{version[:20]}', and this release reads '{VERSION}'")
    words = tuple(Word(text, float(start), float(length), rivals) for text, start, length, rivals in json.loads(fields))
    for word in words:
        if word.text not in word.posteriors or not all(0 <= value < 2 for value in word.posteriors.values()):
            raise ValueError(f"the posteriors of '{word.text}' are damaged")
    return words
