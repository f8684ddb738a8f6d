"""The keyword table for anyone's hypotheses."""

from collections.abc import Mapping
from dataclasses import dataclass

from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar, normalise_word
from binaural_asr.io.text import parse_number
from binaural_asr.report import accuracy
from binaural_asr.report.document import Table
from binaural_asr.report.experiment import ExperimentResults, Row, Tables
from binaural_asr.report.markdown import render_plain
from binaural_asr.report.scores import SetScores
from binaural_asr.words import Word


@dataclass(frozen=True)
class KeywordTable:
    """Keyword accuracy in %; the figures are the first system's."""

    by_snr: dict[float, float]
    mean: float
    text: str
    """Every system with its interval, and the differences between them."""

    def __str__(self) -> str:
        return self.text


def keyword_table(grammar: Grammar, tables: Tables, systems: Mapping[str, Mapping[str, str]]) -> KeywordTable:
    """tables: text, and if known utt2snr and utt2scene. systems: each one's words by utterance."""
    references = tables["text"]
    if references and len(next(iter(references.values())).split()) % len(grammar.slots) == 0:
        sentences = len(next(iter(references.values())).split()) // len(grammar.slots)
        grammar = grammar.model_copy(update={"sentences": max(sentences, 1)})
    _check(grammar, tables)
    rows = []
    for name, texts in systems.items():
        if unknown := texts.keys() - references.keys():
            raise UserError(f"{name}: {len(unknown)} utterances have no reference, such as '{min(unknown)}'")
        words = {utterance: normalise_word(text).split() for utterance, text in texts.items()}
        said = {key: tuple(Word(word, 0, 0, {word: 1}) for word in each) for key, each in words.items()}
        rows.append(Row(name, "", "", {"given": said}))
    scores = SetScores(ExperimentResults("", {}, grammar, {"given": tables}, rows), "given")
    main = accuracy.accuracy_table(scores)
    caption = f"Keyword accuracy in % ({len(references)} utterances)"
    blocks = [Table(caption, main.header[:-2], [row[:-2] for row in main.rows])]
    comparisons = accuracy.comparison_section([scores], rows[0].name).blocks
    blocks += [block for block in comparisons if isinstance(block, Table)][:1]
    cautions = [
        f"{name}: {result.missing} utterances have no hypothesis and count as wrong."
        for name, result in scores.rows.items()
        if result.missing
    ]
    for name, result in scores.rows.items():
        faults = {
            key: grammar.fault(words) for key, words in zip(scores.utterances, result.recognised, strict=True) if words
        }
        if strays := [key for key, fault in faults.items() if fault]:
            cautions.append(
                f"{name}: {len(strays)} hypotheses are outside the grammar, such as {strays[0]}: {faults[strays[0]]}. "
                "Keywords are compared by place, so remove fillers and spell words as the grammar does."
            )
    total = scores.rows[rows[0].name].total
    by_snr = dict(zip(map(float, scores.conditions.snrs_db), map(float, total.accuracy[0]), strict=True))
    return KeywordTable(by_snr, float(total.mean_accuracy[0]), "\n\n".join([*map(render_plain, blocks), *cautions]))


def _check(grammar: Grammar, tables: Tables) -> None:
    for utterance, text in tables["text"].items():
        if fault := grammar.fault(normalise_word(text).split()):
            raise UserError(f"the reference of '{utterance}': {fault}")
        for name, table in tables.items():
            if utterance not in table:
                raise UserError(f"'{utterance}' has a reference, but is missing from {name}")
        if (snr := tables.get("utt2snr", {}).get(utterance, "nan")) not in ("nan", "inf"):
            parse_number(snr, f"the SNR of '{utterance}'")
