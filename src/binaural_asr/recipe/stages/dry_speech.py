"""Stage 0: a CHiME corpus's dry training speech, as a Kaldi data directory."""

from pathlib import Path

from binaural_asr.recipe.steps import PrepareDrySpeech


def items(step: PrepareDrySpeech) -> list[None]:
    return [None]


def work(step: PrepareDrySpeech, item: None, number: int, out: Path) -> None:
    from binaural_asr.corpora.chime import prepare_dry_speech

    prepare_dry_speech(step.corpus, step.grammar, out)
