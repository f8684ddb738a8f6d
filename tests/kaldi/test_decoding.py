from collections import defaultdict

import numpy as np
import pytest
from kaldi_tools import archive, kaldi, matrices
from toy_task import GRAMMAR, MEANS, SELF_LOOPS, SETTINGS, TOPOLOGY, draw

from binaural_asr.errors import UserError
from binaural_asr.io.datadir import read_table
from binaural_asr.kaldi.alignment import alignment_line
from binaural_asr.kaldi.decoding import Decoder
from binaural_asr.kaldi.gmm_files import read_gmms, read_self_loops, write_gmms
from binaural_asr.kaldi.lang import make_graph, word_ids, write_lang
from binaural_asr.kaldi.programs import run
from binaural_asr.kaldi.training import adapt_gmms, train_gmms
from binaural_asr.models.gaussians import DiagonalGmms
from binaural_asr.models.topology import Topology
from binaural_asr.settings.models import KaldiGmmSettings

RNG = np.random.default_rng(0)
SHAPE = TOPOLOGY.size, 2, 5
GMMS = DiagonalGmms(
    RNG.dirichlet([5, 5], SHAPE[0]), MEANS[:, None] + RNG.normal(size=SHAPE), RNG.uniform(20, 40, SHAPE)
)


def build(folder, topology=TOPOLOGY):
    write_lang(folder / "lang", topology)
    write_gmms(folder, topology, SELF_LOOPS, GMMS)
    (folder / "HCLG.fst").write_bytes(make_graph(folder / "lang", folder, 0.1))
    return Decoder(folder, folder / "lang", topology, SETTINGS)


def keyed(features):
    return {f"u{index:03d}": values for index, values in enumerate(features)}


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    return build(tmp_path_factory.mktemp("a: b, 'é'"))


def test_kaldis_likelihoods_equal_ours(decoder):
    features = draw(1)[1][0]
    theirs = matrices(kaldi("gmm-compute-likes final.mdl ark:- ark:-", decoder.folder, archive({"u": features})))["u"]
    np.testing.assert_allclose(GMMS.log_likelihoods(features), theirs, atol=1e-3)
    np.testing.assert_allclose(read_gmms(decoder.folder).log_likelihoods(features), theirs, atol=1e-3)
    np.testing.assert_allclose(read_self_loops(decoder.folder), SELF_LOOPS, atol=1e-5)


def best_costs(lattices, folder):
    """For each utterance, slot and word, the cost of the best path through it."""
    command = "lattice-to-nbest --acoustic-scale=0.1 --n=1000 ark:- ark:- | nbest-to-linear ark:- ark:/dev/null"
    kaldi(f"{command} ark,t:words ark,t:graph ark,t:acoustic", folder, lattices)
    words, graph, acoustic = (read_table(folder / name) for name in ("words", "graph", "acoustic"))
    costs = {}
    for path in sorted(words, key=lambda path: float(graph[path]) + 0.1 * float(acoustic[path])):
        for slot, word in enumerate(words[path].split()):
            costs.setdefault((path.split("-")[0], slot, word), float(graph[path]) + 0.1 * float(acoustic[path]))
    return costs


@pytest.mark.parametrize("sentences", [1, 2])
def test_pruning_keeps_each_words_best_path_of_a_search_with_no_beam(tmp_path, sentences):
    decoder = build(tmp_path, Topology(GRAMMAR.model_copy(update={"sentences": sentences}), SETTINGS))
    said = draw(40 * sentences, noise=4)[1]
    features = keyed(np.concatenate(said[first : first + sentences]) for first in range(0, len(said), sentences))
    lattices, _ = decoder.decode((name, GMMS.log_likelihoods(values)) for name, values in features.items())
    command = "gmm-latgen-faster --beam=1e5 --lattice-beam=7.9 --acoustic-scale=0.1 final.mdl HCLG.fst ark:- ark:-"
    ours, theirs = best_costs(lattices, tmp_path), best_costs(kaldi(command, tmp_path, archive(features)), tmp_path)
    best = {name: min(cost for key, cost in theirs.items() if key[0] == name) for name in features}
    rivals = {key: cost for key, cost in theirs.items() if cost < best[key[0]] + 7.9}
    assert len(rivals) > 1.5 * len(features) * len(decoder.topology.slots)
    assert {key: ours.get(key) for key in rivals} == pytest.approx(rivals, abs=0.02)


def test_an_alignment_equals_kaldis(decoder):
    words, features, _ = draw(20, noise=4)
    ours, text, ids = b"", "", word_ids(TOPOLOGY)
    for (name, values), said in zip(keyed(features).items(), words, strict=True):
        chain = TOPOLOGY.chain(said)
        ours += alignment_line(name, chain, GMMS.log_likelihoods(values, chain), SELF_LOOPS)
        text += f"{name} {' '.join(str(ids[word]) for word in TOPOLOGY.with_silence(said))}\n"
    kaldi("compile-train-graphs tree final.mdl lang/L.fst ark:- ark:graphs.fsts", decoder.folder, text.encode())
    command = "gmm-align-compiled --beam=1e5 final.mdl ark:graphs.fsts ark:- ark,t:-"
    assert ours == kaldi(command, decoder.folder, archive(keyed(features)))


def test_a_clip_with_fewer_frames_than_states_cannot_be_aligned():
    with pytest.raises(UserError, match="u1 could not be aligned"):
        alignment_line("u1", np.arange(3), np.zeros((2, 3), np.float32), SELF_LOOPS)


def test_posteriors_equal_lattice_arc_posts(decoder):
    lattices, ours = decoder.decode(keyed(map(GMMS.log_likelihoods, draw(20, noise=4)[1])).items())
    command = "lattice-arc-post --acoustic-scale=0.05 --lm-scale=0.5 --min-post=0 final.mdl ark:- -"
    difference = defaultdict(float)
    for line in kaldi(command, decoder.folder, lattices).decode().splitlines():
        name, _, _, posterior, word = line.split()[:5]
        difference[name, ["<eps>", *TOPOLOGY.lengths][int(word)]] += float(posterior)
    for name, words in ours.items():
        for text, posterior in (item for word in words for item in word.posteriors.items()):
            difference[name, text] -= posterior
    assert max(abs(value) for (_, text), value in difference.items() if text[0] != "<") < 2e-3


def test_words_and_times_of_clear_speech(decoder):
    sharp = DiagonalGmms(np.ones((SHAPE[0], 1)), MEANS[:, None], np.ones((SHAPE[0], 1, 5)))
    words, features, states = draw(10, noise=0.1)
    _, hypotheses = decoder.decode(keyed(map(sharp.log_likelihoods, features)).items())
    for said, path, found in zip(words, states, hypotheses.values(), strict=True):
        assert [word.text for word in found] == said
        spoken = np.flatnonzero(path != TOPOLOGY.size - 1)
        assert found[0].start_s == pytest.approx(spoken[0] / 100)
        assert found[-1].start_s + found[-1].duration_s == pytest.approx((spoken[-1] + 1) / 100)


def test_a_clip_gives_a_whole_sentence_or_nothing(decoder):
    lengths = 0, 1, TOPOLOGY.min_frames - 1, TOPOLOGY.min_frames, 300
    scores = keyed(-1000 * RNG.random((frames, TOPOLOGY.size), np.float32) for frames in lengths)
    assert list(map(len, decoder.decode(scores.items())[1].values())) == [0, 0, 0, 2, 2]
    assert decoder.decode(list(scores.items())[:2])[1] == {"u000": (), "u001": ()}


def test_kaldi_training_and_adaptation(tmp_path):
    settings = KaldiGmmSettings(silence_states=1, gaussians=3, variance_floor=0.05)
    write_lang(tmp_path / "lang", TOPOLOGY)
    words, features, _ = draw(200, avoid=["c"])
    train_gmms(tmp_path, TOPOLOGY, keyed(words), lambda: iter(features), settings)
    general = read_gmms(tmp_path)
    assert general.weights.shape == (TOPOLOGY.size, 3)
    (tmp_path / "HCLG.fst").write_bytes(make_graph(tmp_path / "lang", tmp_path, 0.1))
    words, features, _ = draw(40, seed=2, avoid=["c"])
    decoder = Decoder(tmp_path, tmp_path / "lang", TOPOLOGY, settings)
    found = decoder.decode(keyed(map(general.log_likelihoods, features)).items())[1].values()
    assert sum([word.text for word in each] == said for each, said in zip(found, words, strict=True)) >= 38

    words, features, _ = draw(60, seed=3, avoid=["b", "c"])
    adapt_gmms(tmp_path, TOPOLOGY, keyed(words), lambda: (each + 0.5 for each in features), settings)
    shifts = (read_gmms(tmp_path).means - general.means).mean(axis=(1, 2))
    assert np.abs(shifts[TOPOLOGY.states["b"]]).max() < 1e-3
    assert shifts[TOPOLOGY.states["a"]].min() > 0.2


def test_a_failing_or_missing_program_is_named(tmp_path):
    with pytest.raises(UserError, match=r"(?s)gmm-copy failed .*ERROR"):
        run(tmp_path, "gmm-copy absent.mdl -", stdin=bytes(10**6))
    with pytest.raises(UserError, match="doctor"):
        run(tmp_path, "gmm-invent")
