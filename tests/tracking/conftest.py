import numpy as np
import pytest
from scipy import signal

from binaural_asr.arrays import RATE
from binaural_asr.scenes.diffuse import BANDS, DiffuseField
from binaural_asr.scenes.rendering import Renderer, frame_times_s
from binaural_asr.scenes.simulation import Head, Room, anechoic_responses, room_responses
from binaural_asr.spatial import Tracks


@pytest.fixture(scope="session")
def head():
    return anechoic_responses(Head(channels=6), np.arange(-180.0, 180, 5))


@pytest.fixture(scope="session")
def make_scene(head):
    """Builds audio and true tracks from paths given as ([times], [azimuths]) corners."""
    room = room_responses(
        np.random.default_rng(0), Head(channels=6), Room(source_distance_m=1, t60_s=0.2), np.arange(-90.0, 91, 5)
    )
    renderers = {False: Renderer(head), True: Renderer(room)}
    field = DiffuseField(head, np.ones(BANDS))

    def syllables(rng, samples):
        """Bursts of noise, each in a band of its own: as sparse as speech."""
        sound = np.zeros(samples + 4000)
        for start in rng.integers(samples, size=8 * samples // RATE):
            low_hz = np.exp(rng.uniform(np.log(200), np.log(3000)))
            band = signal.butter(2, [low_hz, 1.6 * low_hz], "bandpass", fs=RATE)
            sound[start : start + 2000] += signal.lfilter(*band, rng.standard_normal(2000)) * np.hanning(2000)
        return sound[:samples] / sound.std()

    def make(paths, snr_db, duration_s=5, reverberant=False):
        rng, samples = np.random.default_rng(1), int(duration_s * RATE)
        times_s = frame_times_s(samples)
        azimuths_deg = np.stack([np.interp(times_s, *path) for path in paths])
        voices = [renderers[reverberant].render(syllables(rng, samples), path) for path in azimuths_deg]
        noise = field.draw(rng, samples)[:, :samples]
        audio = sum(voice / voice.std() for voice in voices) + noise / noise.std() * 10 ** (-snr_db / 20)
        return (0.5 * audio / np.abs(audio).max()).astype(np.float32), Tracks(times_s, azimuths_deg)

    return make
