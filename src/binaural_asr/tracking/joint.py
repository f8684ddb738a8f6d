"""Tracks two talkers at once with all microphones, looking ahead as well as back."""

from collections.abc import Iterable, Iterator

import numpy as np

from binaural_asr.arrays import RATE, Audio, Complex, Real
from binaural_asr.settings.tracking import JointSettings
from binaural_asr.spatial import Responses, Tracks
from binaural_asr.tracking.evidence import STEP_FRAMES, STFT, Evidence, Weigh
from binaural_asr.tracking.steering import check_channels, check_frontal
from binaural_asr.tracking.walks import AZIMUTHS_DEG, CELL_DEG, LEG_STEPS, Walks

STEP_S = STEP_FRAMES * STFT.hop / RATE
WINDOW_FRAMES = 6 * LEG_STEPS * STEP_FRAMES  # the noise is measured afresh in each window


class JointTracker:
    def __init__(self, settings: JointSettings, steering: Responses, weigh: Weigh | None = None) -> None:
        """`weigh` may tell, bin by bin, how much the spectra count: a speech-presence model, for instance."""
        self._scale, self._microphones = settings.evidence_scale, steering.filters.shape[1]
        self._evidence = Evidence(steering, AZIMUTHS_DEG, weigh)
        max_cells = round(settings.max_speed_deg_s * LEG_STEPS * STEP_S / CELL_DEG)
        self._walks = Walks(max_cells, settings.speed_drift, settings.speed_jump)

    def track(self, blocks: Iterable[Audio], start_azimuth_deg: float) -> Tracks:
        check_frontal(start_azimuth_deg)
        legs = list(self._walks.follow(self._legs(blocks), start_azimuth_deg))
        azimuths_deg = np.concatenate(legs or [np.array([[start_azimuth_deg], [0.0]])], axis=1)
        first_s = STFT.times_s(STEP_FRAMES).mean()
        return Tracks(first_s + STEP_S * np.arange(azimuths_deg.shape[1]), azimuths_deg)

    def _legs(self, blocks: Iterable[Audio]) -> Iterator[Real]:
        checked = (check_channels(block, self._microphones) for block in blocks)
        for spectra in _windows(STFT.analyse_blocks(checked)):
            steps = self._scale * self._evidence.log_likelihoods(spectra)
            yield from np.split(steps, range(LEG_STEPS, len(steps), LEG_STEPS))


def _windows(spectra_blocks: Iterable[Complex]) -> Iterator[Complex]:
    """Regroup into windows of WINDOW_FRAMES. The last takes the remainder too, so that none is short."""
    pending: list[Complex] = []
    for spectra in spectra_blocks:
        pending.append(spectra)
        if sum(part.shape[1] for part in pending) >= 2 * WINDOW_FRAMES:
            window, rest = np.split(np.concatenate(pending, axis=1), [WINDOW_FRAMES], axis=1)
            yield window
            pending = [rest]
    if pending:
        yield np.concatenate(pending, axis=1)
