"""Stage 5: neural acoustic models. A part is one whole network of everyone's model, or of a fold's."""

from pathlib import Path

from binaural_asr.io.datadir import write_table
from binaural_asr.recipe.stages.train import finish, held_out_talkers
from binaural_asr.recipe.steps import TrainNetwork

__all__ = ["finish", "items", "work"]


def items(step: TrainNetwork) -> list[tuple[int, list[str], int]]:
    """A fold's number, the talkers that it never hears, and which of its networks to train."""
    folds = enumerate(held_out_talkers(step.speech, step.model), 1)
    return [(fold, talkers, member) for fold, talkers in folds for member in range(step.model.networks)]


def work(step: TrainNetwork, item: tuple[int, list[str], int], number: int, out: Path) -> None:
    from binaural_asr.corpora.training_scenes import Acoustics
    from binaural_asr.features.mfcc import HOP
    from binaural_asr.frontends.planes import BeamPlanes
    from binaural_asr.kaldi.gmm_files import write_transitions
    from binaural_asr.kaldi.lang import make_graph
    from binaural_asr.models.topology import Topology
    from binaural_asr.recipe.excerpt_sources import Noise, aligned_splicer, keyword_numbers, self_loops
    from binaural_asr.recipe.work import checkpoint_file
    from binaural_asr.systems.excerpts import LivingRoomExcerpts, MovingExcerpts
    from binaural_asr.systems.networks import recogniser_file, train_network
    from binaural_asr.systems.parts import load_steering

    fold, talkers, member = item
    model, topology = step.model, Topology(step.grammar, step.model)
    splicer = aligned_splicer(step.speech, step.alignments, talkers, topology, model.excerpts)
    excerpts: LivingRoomExcerpts | MovingExcerpts
    if step.beams and step.steering:
        beams = BeamPlanes(step.features, step.beams, load_steering(step.steering))
        acoustics = Acoustics.load(step.noise)
        excerpts = MovingExcerpts(model.excerpts, splicer, beams, acoustics.room, acoustics.noise)
    else:
        dry = aligned_splicer(*step.dry, talkers, topology, model.excerpts) if step.dry else None
        excerpts = LivingRoomExcerpts(model.excerpts, splicer, HOP, step.features.bands, Noise(step.noise), dry)

    folder = out / "models" / str(fold) if talkers else out
    folder.mkdir(parents=True, exist_ok=True)
    network = model.network.model_copy(update={"seed": model.network.seed * model.networks + member})
    checkpoint = checkpoint_file(out, number)
    train_network(recogniser_file(folder, member), network, excerpts, keyword_numbers(topology), checkpoint)
    if member == 0:
        write_transitions(folder, topology, self_loops(splicer.alignments.values(), topology.size))
        (folder / "HCLG.fst").write_bytes(make_graph(step.lang, folder, model.acoustic_scale))
        write_table(out / "spk2model", dict.fromkeys(talkers, fold))
