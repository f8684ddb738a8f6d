import numpy as np

from binaural_asr.grammar import Grammar
from binaural_asr.io.audio import read_audio, write_audio
from binaural_asr.io.datadir import write_data_dir
from binaural_asr.io.stored_arrays import save_arrays
from binaural_asr.recipe.examples import load_examples
from binaural_asr.recipe.steps import ScoredRow
from binaural_asr.settings.systems import MANIFEST_FILE, Manifest
from binaural_asr.systems.parts import MASK_FILE


def test_each_front_end_is_heard_once_and_the_binaural_processor_shows_its_mask(tmp_path):
    rng = np.random.default_rng(0)
    for name in "devel", "enhanced":
        write_audio(tmp_path / f"{name}.wav", 0.1 * rng.standard_normal((2, 16000)))
        tables = {"wav.scp": str(tmp_path / f"{name}.wav"), "text": "yes", "utt2spk": "s"}
        write_data_dir(tmp_path / name, {table: {"s1": value} for table, value in tables.items()})

    def row(name, front_end, kind, **more):
        settings = {"front_end": {"kind": kind}, "features": {"kind": "mfcc"}, "model": {"kind": "jasper"}}
        grammar = Grammar(slots=[{"name": "answer", "words": ["yes", "no"], "keyword": True}])
        manifest = Manifest(settings=settings, grammar=grammar, channels=2, talkers={})
        (tmp_path / name).mkdir()
        save_arrays(tmp_path / name / MASK_FILE, posterior=np.full((257, 100, 100), 0.25, np.float32))
        (tmp_path / name / MANIFEST_FILE).write_text(manifest.model_dump_json())
        labels = {"name": name, "training_set": "", "method": "", "front_end": front_end}
        return ScoredRow(**labels, hypotheses={}, system=tmp_path / name, **more)

    rows = [
        row("baseline", "plain", "unprocessed"),
        *(row(name, "bp", "binaural-mask", enhanced={"devel": tmp_path / "enhanced"}) for name in ("htk", "jasper")),
        row("up", "bfup", "beamformer-uncertainty"),
        ScoredRow(name="fused", training_set="", method="", hypotheses={}),
    ]
    (example,) = load_examples(rows, "devel", tmp_path / "devel", ["s1"])
    before, masked, beamformed = example.signals
    np.testing.assert_array_equal(before.audio, read_audio(tmp_path / "devel.wav"))
    np.testing.assert_array_equal(masked.audio, read_audio(tmp_path / "enhanced.wav"))
    np.testing.assert_allclose(masked.mask[-1], 0.25, rtol=0.01)
    np.testing.assert_allclose(beamformed.audio[0], before.audio.mean(axis=0), atol=1e-4)
