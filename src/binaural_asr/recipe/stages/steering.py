"""Stage 2: the anechoic responses that trackers and beamformers steer with."""

from pathlib import Path

from binaural_asr.recipe.steps import Steer


def items(step: Steer) -> list[None]:
    return [None]


def work(step: Steer, item: None, number: int, out: Path) -> None:
    from binaural_asr.corpora.prepare import steering_responses
    from binaural_asr.systems.parts import save_steering

    save_steering(out, steering_responses(step.corpus, step.sources))
