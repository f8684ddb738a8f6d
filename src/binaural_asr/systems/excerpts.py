"""Training excerpts for the networks, each a new scene. Sources are filtered and mixed in one long FFT."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from binaural_asr.arrays import RATE, Audio, Complex, Integers, Real, seeded_rng
from binaural_asr.features.planes import STFT, TINY, ear_planes, mel_bands, power
from binaural_asr.frontends.planes import BeamPlanes
from binaural_asr.models.example import Example
from binaural_asr.scenes.diffuse import long_term_spectrum
from binaural_asr.scenes.mixing import at_level
from binaural_asr.scenes.simulation import LEAD_IN_TAPS, Head, Room, room_responses
from binaural_asr.scenes.splicing import HOP, Splicer
from binaural_asr.settings.neural import ExcerptSettings
from binaural_asr.spatial import Responses

LEAD_IN = RATE // 8
"""Samples before the first frame, from which reverberation comes."""
KNOT_FRAMES = 8
KNOTS_PER_OCTAVE = 2
NEPERS_PER_DB = 0.115
NOISE_SPEED_CHANGE = 0.2
NOISE_COLOURING_DB = 2
SIMULATED_ROOMS = 200
AHEAD_DEG = 10
"""How far aside a simulated talker who is not moved may sit."""
SPECTRUM_SENTENCES = 300
BEAM_NOISE_GAIN = 0.3
"""Roughly what a beam leaves of diffuse noise, for the mask that the network learns on the side."""
GROUPS_AT_ONCE = 64


class Groups[Sources]:
    """Making a source costs more than mixing it, so sources are made in groups and mixed in several pairs.

    A group is cut into frames at the same times. Otherwise the phase between two of its sources would jump from frame
    to frame, as it never does in a recording, and a network would learn to find them by that.
    """

    def __init__(self, make: Callable[[np.random.Generator], Sources], size: int, offsets: Sequence[int]) -> None:
        """Source i of `size` is paired with source i + offset."""
        self._pairs = [(first, (first + offset) % size) for offset in offsets for first in range(size)]
        self._group = lru_cache(GROUPS_AT_ONCE)(lambda name: make(seeded_rng("sources", *name)))

    def draw(self, example: int) -> tuple[Sources, int, int]:
        """A group, and two places in it. Examples that are next in number come from different groups."""
        turn, lane = divmod(example, GROUPS_AT_ONCE)
        generation, pair = divmod(turn, len(self._pairs))
        return self._group((generation, lane)), *self._pairs[pair]


class Excerpts:
    """What all scenes share: a talker, and the way from a long spectrum to frames."""

    def __init__(self, settings: ExcerptSettings, splicer: Splicer, hop: int) -> None:
        self.settings, self.splicer, self.hop = settings, splicer, hop
        self.size = fast_size(LEAD_IN + STFT.size + settings.frames * hop * (1 + settings.tempo_change))
        self._over_time = _triangles(np.arange(settings.frames) / KNOT_FRAMES)
        self._over_bins = _triangles(KNOTS_PER_OCTAVE * np.log2(1 + STFT.frequencies_hz / 700))

    def frame_starts(self, rng: np.random.Generator) -> Integers:
        tempo = 1 + self.settings.tempo_change * self._over_time @ rng.uniform(-1, 1, self._over_time.shape[1])
        return LEAD_IN + (self.hop * (tempo.cumsum() - tempo[0])).astype(int)

    def colouring(self, rng: np.random.Generator, spread_db: float) -> Real:
        """(frames, bins) gains that wander smoothly in time and frequency."""
        knots = rng.standard_normal((self._over_time.shape[1], self._over_bins.shape[1]), np.float32)
        return np.exp(self._over_time @ (knots * NEPERS_PER_DB * spread_db) @ self._over_bins.T)

    def speech(self, rng: np.random.Generator, splicer: Splicer, starts: Integers) -> tuple[Complex, Integers]:
        """The long spectrum (channels, bins) of a talker at level 1, and the state at each frame."""
        settings, sentence = self.settings, splicer.draw_sentence(rng)
        samples = self.resampled_size(rng, settings.speed_change)
        middles = (starts + STFT.size // 2) * samples // self.size
        pieces = splicer.walk(rng, sentence)
        states = splicer.states(pieces)
        centre = splicer.draw_centre(rng, states, int(np.ptp(middles)) // HOP, settings.keyword_share)
        start = centre * HOP - int(middles.mean())
        spectrum = self.spectrum(splicer.audio(pieces, start, samples))
        return spectrum, states.take((start + middles - HOP // 2) // HOP, mode="clip").astype(np.int64)

    def resampled_size(self, rng: np.random.Generator, change: float) -> int:
        return fast_size(self.size * (1 + change * rng.uniform(-1, 1)))

    def spectrum(self, audio: Real) -> Complex:
        """Of the audio resampled to `size` samples."""
        bins = self.size // 2 + 1
        spectrum, whole = np.zeros((len(audio), bins), np.complex64), fft.rfft(audio)[:, :bins]
        spectrum[:, : whole.shape[1]] = whole
        return spectrum * (self.size / audio.shape[1])

    def frames(self, spectrum: Complex, starts: Integers) -> Complex:
        """A long spectrum (channels, bins) to (channels, frames, bins)."""
        return _frames_at(fft.irfft(spectrum, self.size), starts)

    def noise_gain(self, rng: np.random.Generator) -> float:
        return 10 ** (-rng.uniform(self.settings.min_snr_db, self.settings.max_snr_db) / 20)


class LivingRoomExcerpts(Excerpts):
    """Two-ear speech in two-ear noise. `noise` draws an excerpt of so many samples, and `dry` is more speech."""

    SOURCES = 3

    def __init__(
        self,
        settings: ExcerptSettings,
        splicer: Splicer,
        hop: int,
        bands: int,
        noise: Callable[[np.random.Generator, int], Audio],
        dry: Splicer | None = None,
    ) -> None:
        super().__init__(settings, splicer, hop)
        self.bands, self.noise, self._room = bands, noise, cache(self._simulate_room)
        self._groups = Groups(self._sources, self.SOURCES, range(self.SOURCES))
        self.dry = dry
        if dry:
            # A sphere has no outer ear, and a box no loudspeaker; their colour is taken from the two-ear speech.
            gains = np.sqrt(_mean_spectrum(splicer) / _mean_spectrum(dry))
            centres = (np.arange(len(gains)) + 0.5) / (2 * len(gains))
            self._timbre = np.interp(fft.rfftfreq(self.size), centres, gains).astype(np.float32)

    def __call__(self, number: int) -> Example:
        rng = seeded_rng("example", number)
        (talkers, noises), first, second = self._groups.draw(number)
        (speech, wanted, states), (noise, unwanted) = talkers[first], noises[second]
        gain = self.noise_gain(rng)
        ears = noise[:: rng.choice([-1, 1])] * gain
        ears += speech
        return Example(ear_planes(ears, self.bands), wanted, gain**2 * unwanted, states)

    def _sources(
        self, rng: np.random.Generator
    ) -> tuple[list[tuple[Complex, Real, Integers]], list[tuple[Complex, Real]]]:
        starts, places = self.frame_starts(rng), range(self.SOURCES)
        return [self._talker(rng, starts) for _ in places], [self._noise(rng, starts) for _ in places]

    def _talker(self, rng: np.random.Generator, starts: Integers) -> tuple[Complex, Real, Integers]:
        dry = self.dry if self.dry and rng.random() < self.settings.dry_share else None
        speech, states = self.speech(rng, dry or self.splicer, starts)
        if dry:
            speech = speech[:1] * self._timbre
        if (is_moved := rng.random() < self.settings.simulated_share) or dry:
            reach_deg = self.settings.max_azimuth_deg if is_moved else AHEAD_DEG
            speech = speech * self._room(int(rng.integers(SIMULATED_ROOMS)), reach_deg)
        ears = self.frames(speech, starts) * self.colouring(rng, self.settings.colouring_db)
        return ears, power(ears[0] + ears[1]) @ mel_bands(self.bands), states

    def _noise(self, rng: np.random.Generator, starts: Integers) -> tuple[Complex, Real]:
        recording = at_level(self.noise(rng, self.resampled_size(rng, NOISE_SPEED_CHANGE)), 1)
        ears = self.frames(self.spectrum(recording), starts)
        ears *= self.colouring(rng, NOISE_COLOURING_DB * rng.random())
        return ears, power(ears[0] + ears[1]) @ mel_bands(self.bands)

    def _simulate_room(self, number: int, reach_deg: float) -> Complex:
        """(2, bins) with a mean power of 1 where speech is loudest. Each ear's recording goes through its own."""
        rng = seeded_rng("simulated room", number)
        head = Head(radius_m=rng.uniform(0.075, 0.1), shadow_gain=rng.uniform(0.05, 0.3))
        size_m = rng.uniform([4.5, 4.5, 2.4], [9, 7, 3.5])
        head_m = size_m[0] / 2 + rng.uniform(-0.5, 0.5), size_m[1] / 2 + rng.uniform(-0.5, 0.5), 1.2
        room = Room(tuple(size_m), head_m, rng.uniform(0.2, 1.5), rng.uniform(0.1, 0.6))
        azimuth_deg = reach_deg * rng.triangular(-1, 0, 1, 1)
        filters = room_responses(rng, head, room, azimuth_deg).filters[0]
        response = fft.rfft(filters[:, LEAD_IN_TAPS // 2 :], self.size)
        return response / np.sqrt(power(response[:, : self.size // 8]).mean())


class MovingExcerpts(Excerpts):
    """Two talkers in diffuse noise. An excerpt is short, so they stand still, and the beams miss them a little."""

    SOURCES = 4

    def __init__(
        self, settings: ExcerptSettings, splicer: Splicer, beams: BeamPlanes, room: Responses, noise: Real
    ) -> None:
        super().__init__(settings, splicer, HOP)
        self.beams, self._groups = beams, Groups(self._sources, self.SOURCES, range(1, self.SOURCES))
        frontal = np.abs(room.azimuths_deg) <= 90
        self._azimuths_deg, self._room = room.azimuths_deg[frontal], fft.rfft(room.filters[frontal], self.size)
        self._noise = at_level(noise, 1).astype(np.float32)

    def __call__(self, number: int) -> Example:
        rng = seeded_rng("example", number)
        (talkers, noise, noise_energies), first, second = self._groups.draw(number)
        (target, wanted, target_deg, states), (masker, unwanted, masker_deg, _) = talkers[first], talkers[second]
        gain = self.noise_gain(rng)
        microphones = noise * gain
        microphones += target
        microphones += masker
        errors_deg = self.settings.steering_error_deg * rng.random() * rng.laplace(size=2) * (1, 2)
        steered_deg = np.clip(errors_deg + np.array([target_deg, masker_deg]), -90, 90)
        unwanted = unwanted + (gain * BEAM_NOISE_GAIN) ** 2 * noise_energies
        return Example(self.beams.planes(microphones, steered_deg[:, None]), wanted, unwanted, states)

    def _sources(self, rng: np.random.Generator) -> tuple[list[tuple[Complex, Real, float, Integers]], Complex, Real]:
        starts = self.frame_starts(rng)
        noise = _frames_at(self._noise, rng.integers(self._noise.shape[1] - self.size) + starts)
        return [self._talker(rng, starts) for _ in range(self.SOURCES)], noise, self._energies(noise).mean(axis=0)

    def _talker(self, rng: np.random.Generator, starts: Integers) -> tuple[Complex, Real, float, Integers]:
        direction = rng.integers(len(self._room))
        dry, states = self.speech(rng, self.splicer, starts)
        heard = dry * self._room[direction]
        heard *= np.sqrt(power(dry).mean() / (power(heard[:2]).mean() + TINY))
        spectra = self.frames(heard, starts) * self.colouring(rng, self.settings.colouring_db)
        return spectra, self._energies(spectra), float(self._azimuths_deg[direction]), states

    def _energies(self, spectra: Complex) -> Real:
        return power(spectra[:2]).mean(axis=0) @ mel_bands(self.beams.bands)


def _mean_spectrum(splicer: Splicer) -> Real:
    sentences = splicer.sentences[:: -(-len(splicer.sentences) // SPECTRUM_SENTENCES)]
    sounds = [channel for name in sentences for channel in splicer.load(name)]
    return long_term_spectrum(sounds) / sum(map(len, sounds)) + TINY


def _frames_at(audio: Real, starts: Integers) -> Complex:
    frames = sliding_window_view(audio, STFT.size, axis=-1)[:, starts]
    return fft.rfft(np.multiply(frames, STFT.window, order="C"), overwrite_x=True)


def _triangles(places: Real) -> Real:
    """(places, knots) weights that interpolate between knots at 0, 1, 2, ..."""
    return np.maximum(1 - np.abs(places[:, None] - np.arange(places[-1] + 1)), 0).astype(np.float32)


def fast_size(samples: float) -> int:
    return 2 * fft.next_fast_len(round(samples / 2))
