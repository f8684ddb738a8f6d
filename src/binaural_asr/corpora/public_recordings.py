"""The `grid` corpus: a living-room task from public recordings of speech, a room and noise."""

from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

from binaural_asr.arrays import Real
from binaural_asr.corpora import living_room
from binaural_asr.corpora.crm import find_crm
from binaural_asr.corpora.directories import Description, audio_row, samples_in
from binaural_asr.corpora.grid import aligned_span, find_grid
from binaural_asr.corpora.heads import room_from_file
from binaural_asr.corpora.layouts import Part, given
from binaural_asr.corpora.mixtures import NoiseRecordings
from binaural_asr.corpora.noise import MonoSounds, Stretch, noise_for_part, refuse_speech_within
from binaural_asr.corpora.sentences import Sentence, divide
from binaural_asr.grammar import Grammar
from binaural_asr.io.audio import BLOCK_SAMPLES, read_excerpt, write_blocks
from binaural_asr.scenes.endpoints import trim
from binaural_asr.scenes.mixing import remove_rumble
from binaural_asr.settings.corpora import Grid, Sources

TITLES = {"grid": "GRID sentences", "crm": "Coordinate Response Measure sentences"}


def prepare_grid(part: Part, settings: Grid, sources: Sources, grammar: Grammar, out: Path) -> Description:
    corpus, noise_folder, room = given(sources.corpus), given(sources.noise), given(sources.responses)
    sentences = _choose((find_grid if settings.speech == "grid" else find_crm)(corpus, grammar), part, settings)
    spans = [_span(sentence) for sentence in sentences]
    responses = room_from_file(room, settings.channels, settings.azimuth_deg, settings.azimuth_deg)
    refuse_speech_within(noise_folder, [corpus])
    stretches = noise_for_part(noise_folder, part, settings.seed)

    folder = living_room.noise_folder(part, out)
    two_ear = [stretch for stretch in stretches if stretch.channels == 2]
    noise = [_as_file(stretch, folder / f"cut{index:04d}.wav") for index, stretch in enumerate(two_ear)]
    if mono := [stretch for stretch in stretches if stretch.channels == 1 and stretch.samples]:
        noise += living_room.write_background(part, settings, MonoSounds(mono), responses, folder)
    speech = (
        (sentence, trim(remove_rumble(sentence.load()), span)) for sentence, span in zip(sentences, spans, strict=True)
    )
    living_room.write_part(part, settings, speech, responses, NoiseRecordings(noise), out)

    talkers = len({sentence.speaker for sentence in sentences})
    notes = (
        f"Mixed by this recipe with the responses in {room.name} and the noise in {noise_folder.name}; not CHiME data.",
        f"{part}: {len(sentences)} sentences of {talkers} talker{'s' * (talkers > 1)}.",
    )
    return Description(f"{TITLES[settings.speech]} in a living-room scene", notes)


def _choose(sentences: list[Sentence], part: Part, settings: Grid) -> list[Sentence]:
    """The challenge's sizes where there is enough: 500 a talker, and 600 in all. 800 of one talker: 500, 150, 150."""
    share = -(-settings.evaluation_sentences // len({sentence.speaker for sentence in sentences}))
    pools = divide(sentences, part, settings.seed, lambda count: min(share, count * 3 // 16)).values()
    if part == "train":
        return [sentence for pool in pools for sentence in pool[: settings.train_sentences]]
    in_turn = (sentence for turn in zip_longest(*pools) for sentence in turn if sentence)
    return list(islice(in_turn, settings.evaluation_sentences))


def _span(sentence: Sentence) -> tuple[int, int] | None:
    """Reads the header of the recording and its alignment, so that faults show before the long work."""
    samples = samples_in(audio_row(str(sentence.audio), 1)["utt2dur"])
    return aligned_span(sentence.alignment, samples) if sentence.alignment else None


def _as_file(stretch: Stretch, cut: Path) -> Path:
    def blocks() -> Iterator[Real]:
        for done in range(0, stretch.samples, BLOCK_SAMPLES):
            yield read_excerpt(stretch.path, stretch.start + done, min(BLOCK_SAMPLES, stretch.samples - done))

    if stretch.whole:
        return stretch.path
    write_blocks(cut, blocks())
    return cut
