"""The two corpora that need no files: synthetic voices, a simulated head and room, and synthetic noise."""

from pathlib import Path

import numpy as np

from binaural_asr.arrays import Real
from binaural_asr.corpora import living_room, moving_scenes
from binaural_asr.corpora.directories import Description
from binaural_asr.corpora.heads import simulated_room, steering_responses
from binaural_asr.corpora.layouts import Part
from binaural_asr.corpora.mixtures import NoiseRecordings
from binaural_asr.corpora.sentences import by_speaker
from binaural_asr.corpora.voices import genders, say_sentences, say_small_talk
from binaural_asr.errors import UserError
from binaural_asr.grammar import Grammar
from binaural_asr.scenes.household import SOUNDS
from binaural_asr.settings.corpora import Demo, DemoMoving, Sources

SPEECH_SHARE_OF_NOISE = 0.5
SYNTHETIC = "Voices, head, room and noise are all synthetic. The figures say nothing about real speech."


def prepare_demo(part: Part, settings: Demo, grammar: Grammar, out: Path) -> Description:
    if grammar.sentences != 1:
        raise UserError(f"the demo corpus has one sentence an utterance, but the grammar has {grammar.sentences}")
    total = settings.train_sentences * settings.voices if part == "train" else settings.evaluation_sentences
    counts = [len(range(voice, total, settings.voices)) for voice in range(settings.voices)]
    sentences = say_sentences(grammar, part, counts, settings.seed)
    small_talk = say_small_talk(part, settings.seed)

    def draw_sound(rng: np.random.Generator, samples: int) -> Real:
        if rng.random() < SPEECH_SHARE_OF_NOISE:
            return small_talk[rng.integers(len(small_talk))][:samples]
        return SOUNDS[rng.integers(len(SOUNDS))](rng, samples)

    room = simulated_room(settings)
    noise = living_room.write_background(part, settings, draw_sound, room, living_room.noise_folder(part, out))
    speech = ((sentence, sentence.load()) for sentence in sentences)
    living_room.write_part(part, settings, speech, room, NoiseRecordings(noise), out)
    return Description("Synthetic living-room demo", (SYNTHETIC, f"{part}: {total} sentences."))


def prepare_demo_moving(part: Part, settings: DemoMoving, grammar: Grammar, out: Path) -> Description:
    count = settings.train_sentences
    if part != "train":
        count = (moving_scenes.scene_count(part, settings) // settings.voices + 1) * grammar.sentences
    sentences = say_sentences(grammar, part, [max(count, grammar.sentences)] * settings.voices, settings.seed)
    talkers = moving_scenes.Talkers(by_speaker(sentences), genders(settings.voices), grammar.sentences)
    note = moving_scenes.write_part(
        part, settings, talkers, simulated_room(settings), steering_responses(settings, Sources()), out
    )
    return Description("Synthetic moving-talker demo", (SYNTHETIC, note))
