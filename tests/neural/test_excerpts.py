import gzip

import numpy as np
import pytest

from binaural_asr.arrays import RATE, seeded_rng
from binaural_asr.features.planes import STFT, mel_bands
from binaural_asr.grammar import Grammar
from binaural_asr.io.datadir import write_data_dir
from binaural_asr.models.topology import Topology
from binaural_asr.recipe.excerpt_sources import aligned_splicer, state_roles
from binaural_asr.scenes.splicing import FIRST_SAMPLE, HOP, Piece, Splicer, StateRoles
from binaural_asr.settings.neural import ExcerptSettings, NeuralSettings
from binaural_asr.systems.excerpts import GROUPS_AT_ONCE, Groups, LivingRoomExcerpts

TONES_HZ = np.array([300, 700, 1300, 2200, 3500, 0])
SILENCE = 5
SENTENCES = {"a1": [0, 1, 2], "a2": [3, 1, 4], "b1": [4, 1, 0]}
ALIGNMENTS = {name: np.repeat([SILENCE, *states, SILENCE], 20) for name, states in SENTENCES.items()}


def say(sentence):
    """Each state is a tone."""
    frequencies_hz = np.pad(TONES_HZ[ALIGNMENTS[sentence]].repeat(HOP), FIRST_SAMPLE)
    return np.tile(np.sin(2 * np.pi * frequencies_hz * np.arange(len(frequencies_hz)) / RATE), (2, 1)).astype("f")


@pytest.fixture
def splicer():
    roles = StateRoles(np.arange(6), np.array([0, 0.5, 0, 0, 0, 0]), np.eye(6)[1])
    return Splicer(say, {name: name[0] for name in SENTENCES}, ALIGNMENTS, roles)


def test_walks_make_new_sentences_within_one_talker(splicer):
    walks = [splicer.walk(seeded_rng(number), "a1") for number in range(50)]
    assert {tuple(splicer.states(pieces)[20:80:20]) for pieces in walks} == {(0, 1, 2), (0, 1, 4)}


def test_joins_between_words_pair_words_that_were_never_said_together():
    slots = [
        {"name": "first", "words": {"a": 1, "b": 1}, "keyword": True},
        {"name": "second", "words": {"c": 1, "d": 1}},
    ]
    topology = Topology(Grammar(slots=slots), NeuralSettings())
    alignments = {words: topology.chain(words).repeat(2) for words in ("ac", "bd")}
    splicer = Splicer(say, dict.fromkeys(alignments, "talker"), alignments, state_roles(topology, ExcerptSettings()))
    walks = {tuple(splicer.states(splicer.walk(seeded_rng(number), "ac"))) for number in range(100)}
    assert walks == {tuple(topology.chain(words).repeat(2)) for words in ("ac", "ad", "bc", "bd")}


def test_a_join_within_one_recording_is_seamless(splicer):
    joined = splicer.audio([Piece("a1", 0, 33), Piece("a1", 33, 100)], 3000, 9000)
    np.testing.assert_allclose(joined, say("a1")[:, FIRST_SAMPLE + 3000 :][:, :9000], atol=1e-6)


def excerpts(splicer, dry=None, **settings):
    def noise(rng, samples):
        return rng.standard_normal((2, samples), np.float32)

    return LivingRoomExcerpts(ExcerptSettings(**settings), splicer, HOP, 40, noise, dry)


def test_labels_follow_the_sound_through_splices_speed_and_tempo(splicer):
    draw = excerpts(splicer, min_snr_db=20, max_snr_db=20, tempo_change=0.3, simulated_share=0)
    centres_hz = STFT.frequencies_hz[mel_bands(40).argmax(axis=0)]
    agreements = []
    for planes, _, _, states in map(draw, range(30)):
        heard = abs(centres_hz[planes[..., 0].argmax(axis=1)][:, None] - TONES_HZ[:-1]).argmin(axis=1)
        agreements += list((heard == states)[states != SILENCE])
    assert np.mean(agreements) > 0.97


def test_an_example_depends_on_its_number_alone(splicer):
    first, second = excerpts(splicer, simulated_share=0.5), excerpts(splicer, simulated_share=0.5)
    examples = [first(number) for number in range(6)]
    assert np.array_equal(second(5).planes, examples[5].planes)
    assert not np.array_equal(examples[4].planes, examples[5].planes)


def test_speech_and_noise_keep_their_phase_through_changes_of_tempo(monkeypatch):
    def tone(samples):
        return np.tile(np.sin(2 * np.pi * 700 * np.arange(samples) / RATE), (2, 1)).astype("f")

    for name in "NOISE_SPEED_CHANGE", "NOISE_COLOURING_DB":
        monkeypatch.setattr(f"binaural_asr.systems.excerpts.{name}", 0)
    roles = StateRoles(np.zeros(1, int), np.zeros(1), np.ones(1))
    splicer = Splicer(lambda _: tone(10 * RATE), {"a": "a"}, {"a": np.zeros(990, int)}, roles)
    steady = dict.fromkeys(["min_snr_db", "speed_change", "colouring_db", "simulated_share"], 0)
    settings = ExcerptSettings(max_snr_db=3, tempo_change=0.3, **steady)
    draw = LivingRoomExcerpts(settings, splicer, HOP, 40, lambda _, samples: tone(samples))
    for example in map(draw, range(5)):
        assert np.ptp(example.planes[:, example.wanted[0].argmax(), 0]) < 0.05


def test_each_pair_of_a_group_is_drawn_once_and_the_group_made_once():
    made = []
    groups = Groups(lambda rng: made.append(rng.random()) or made[-1], 4, range(1, 4))
    draws = [groups.draw(number) for number in range(2 * 12 * GROUPS_AT_ONCE)]
    assert len(set(draws)) == len(draws) == 12 * len(made)
    assert all(first != second for _, first, second in draws)


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_dry_speech_takes_its_share_of_the_excerpts(splicer, share):
    def say_mono(sentence):
        return say(sentence)[:1]

    silent = {name: np.full_like(states, SILENCE) for name, states in ALIGNMENTS.items()}
    draw = excerpts(splicer, Splicer(say_mono, splicer.talkers, silent, splicer.roles), dry_share=share)
    assert np.mean([(draw(number).states == SILENCE).all() for number in range(128)]) == pytest.approx(share, abs=0.15)


def test_dry_speech_takes_the_colour_of_the_two_ear_speech(splicer):
    white = seeded_rng("white").standard_normal((1, RATE + 2 * FIRST_SAMPLE), np.float32)
    bright = np.diff(white, prepend=0).astype("f").repeat(2, axis=0)
    heard, dry = (Splicer(lambda _, x=x: x, splicer.talkers, ALIGNMENTS, splicer.roles) for x in (bright, white))

    def tilt_db(draw):
        wanted = np.mean([draw(number).wanted.mean(axis=0) for number in range(40)], axis=0)
        return 10 * np.log10(wanted[28:34].sum() / wanted[2:8].sum())

    expected_db = tilt_db(excerpts(heard, simulated_share=0))
    assert tilt_db(excerpts(heard, dry, dry_share=1, simulated_share=0)) == pytest.approx(expected_db, abs=4)
    assert tilt_db(excerpts(dry, dry, dry_share=1, simulated_share=0)) < expected_db - 12


def test_alignments_lead_and_leave_out_the_held_out_talker(tmp_path):
    topology = Topology(Grammar(slots=[{"name": "only", "words": {"a": 1}, "keyword": True}]), NeuralSettings())
    write_data_dir(tmp_path, {"utt2spk": {"a-1": "a", "b-1": "b"}})
    (tmp_path / "ali.1.gz").write_bytes(gzip.compress(b"a-1 1 1 2 3 4 6\nb-1 2 4\n"))
    splicer = aligned_splicer(tmp_path, tmp_path, ["b"], topology, ExcerptSettings(alignment_lead=2))
    assert {name: states.tolist() for name, states in splicer.alignments.items()} == {"a-1": [0, 1, 1, 2, 2, 2]}
