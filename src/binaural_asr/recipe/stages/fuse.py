"""Stage 7: a voting rule tuned on devel, then applied unchanged to every set."""

from pathlib import Path

from binaural_asr.io.datadir import read_table
from binaural_asr.io.hypotheses import read_hypotheses, write_hypotheses
from binaural_asr.io.text import write_text
from binaural_asr.recipe.steps import Fuse
from binaural_asr.settings.systems import VOTING_FILE


def items(step: Fuse) -> list[None]:
    return [None]


def work(step: Fuse, item: None, number: int, out: Path) -> None:
    from binaural_asr.fusion.rover import fuse
    from binaural_asr.fusion.tuning import tune

    sets = {name: [read_hypotheses(member[name]) for member in step.members] for name in step.members[0]}
    references = {utterance: words.split() for utterance, words in read_table(step.devel / "text").items()}
    voting = tune(step.settings, sets["devel"], references, step.grammar)
    write_text(out / VOTING_FILE, voting.model_dump_json(indent=1))
    for name, systems in sets.items():
        fused = {utterance: fuse(voting, [system[utterance] for system in systems]) for utterance in systems[0]}
        write_hypotheses(out / name, fused)
