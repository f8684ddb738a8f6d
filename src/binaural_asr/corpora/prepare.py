"""Stage 0: from a corpus as users have it to the data directories that all later stages read."""

from pathlib import Path

from binaural_asr.corpora.chime import prepare_chime
from binaural_asr.corpora.demo import prepare_demo, prepare_demo_moving
from binaural_asr.corpora.directories import Description
from binaural_asr.corpora.heads import steering_responses
from binaural_asr.corpora.layouts import Part
from binaural_asr.corpora.moving import prepare_moving
from binaural_asr.corpora.own_task import prepare_own_task
from binaural_asr.corpora.public_recordings import prepare_grid
from binaural_asr.grammar import Grammar
from binaural_asr.settings.corpora import CorpusSettings, Sources, check_sources

__all__ = ["prepare_part", "steering_responses"]


def prepare_part(part: Part, settings: CorpusSettings, sources: Sources, grammar: Grammar, out: Path) -> None:
    """`out` becomes the data directory of devel or test; for train it holds one for each training set.

    The three parts are independent of each other. Only *.scp files hold paths below `out`.
    """
    check_sources(settings, sources)
    out.mkdir(parents=True, exist_ok=True)
    _prepare(part, settings, sources, grammar, out.absolute()).write(out, settings.synthetic)


def _prepare(part: Part, settings: CorpusSettings, sources: Sources, grammar: Grammar, out: Path) -> Description:
    match settings.kind:
        case "chime1" | "chime2":
            return prepare_chime(part, settings, sources, grammar, out)
        case "grid":
            return prepare_grid(part, settings, sources, grammar, out)
        case "kaldi":
            return prepare_own_task(part, settings, sources, grammar, out)
        case "moving":
            return prepare_moving(part, settings, sources, grammar, out)
        case "demo":
            return prepare_demo(part, settings, grammar, out)
        case "demo-moving":
            return prepare_demo_moving(part, settings, grammar, out)
