"""From settings to the front end, tracker and features that they name.

Imports wait until a part is asked for, so that a job loads only what it runs.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from binaural_asr.arrays import Audio, Real
from binaural_asr.features import dynamics
from binaural_asr.frontends.interface import AudioFrontEnd, FeatureFrontEnd, Features, Unprocessed, enhance_blocks
from binaural_asr.io.stored_arrays import load_arrays, save_arrays
from binaural_asr.settings.features import FeatureSettings, MfccSettings
from binaural_asr.settings.front_ends import (
    BinauralMaskSettings,
    DelayAndSumSettings,
    UncertaintySettings,
    UnprocessedSettings,
)
from binaural_asr.settings.neural import LearnedMvdrSettings, PlaneSettings
from binaural_asr.settings.plugins import CommandSettings, FunctionSettings
from binaural_asr.settings.systems import AnyFeatureSettings, FrontEndSettings
from binaural_asr.settings.tracking import MvdrSettings, TrackerSettings
from binaural_asr.spatial import Context, Responses
from binaural_asr.systems.plugins import CommandFrontEnd, FunctionFrontEnd

if TYPE_CHECKING:
    from binaural_asr.tracking.tracker import Tracker

MASK_FILE = "mask.npz"
STEERING_FILE = "steering.npz"


def save_steering(folder: Path, steering: Responses) -> None:
    save_arrays(folder / STEERING_FILE, azimuths_deg=steering.azimuths_deg, filters=steering.filters)


def load_steering(folder: Path) -> Responses:
    return Responses(*load_arrays(folder / STEERING_FILE, "azimuths_deg", "filters"))


def load_tracker(settings: TrackerSettings, folder: Path) -> Tracker:
    from binaural_asr.tracking.tracker import make_tracker

    return make_tracker(settings, load_steering(folder))


def load_front_end(settings: FrontEndSettings, folder: Path | None, mono: bool = False) -> AudioFrontEnd:
    """`folder` holds what the front end has learned, if it learns. Of BF+UP, the audible part is the beamformer.

    mono: only the mean of the channels will be used, so the front end may give just that.
    """
    match settings:
        case UnprocessedSettings():
            return Unprocessed()
        case DelayAndSumSettings() | UncertaintySettings():
            from binaural_asr.frontends.delay_and_sum import DelayAndSum

            return DelayAndSum(DelayAndSumSettings(head_radius_m=settings.head_radius_m))
        case BinauralMaskSettings() if folder:
            from binaural_asr.frontends.binaural_mask import BinauralProcessor

            return BinauralProcessor(settings, load_arrays(folder / MASK_FILE, "posterior")[0], mono)
        case LearnedMvdrSettings() if folder:
            from binaural_asr.systems.networks import load_learned_mvdr

            return load_learned_mvdr(folder, settings)
        case FunctionSettings() if folder:
            return FunctionFrontEnd(settings, folder)
        case CommandSettings() if folder:
            return CommandFrontEnd(settings, folder)
        case MvdrSettings() if folder:
            from binaural_asr.frontends.mvdr import Mvdr

            return Mvdr(settings, load_steering(folder))
    raise ValueError(f"the {settings.kind} front end needs the folder that it was trained into")


def load_feature_front_end(
    front_end: FrontEndSettings, features: AnyFeatureSettings, folder: Path | None
) -> FeatureFrontEnd:
    if isinstance(features, PlaneSettings):
        from binaural_asr.frontends.planes import BeamPlanes, EarPlanes

        if isinstance(front_end, MvdrSettings) and folder:
            return BeamPlanes(features, front_end, load_steering(folder))
        return EarPlanes(features)
    if isinstance(front_end, UncertaintySettings) and isinstance(features, MfccSettings):
        from binaural_asr.frontends.uncertainty import BeamformerUncertainty

        return BeamformerUncertainty(front_end, features)
    return _FeaturesOfAudio(load_front_end(front_end, folder, mono=True), features)


class _FeaturesOfAudio:
    """Features of the mean of an audio front end's channels."""

    def __init__(self, front_end: AudioFrontEnd, settings: FeatureSettings) -> None:
        self.front_end, self.normalise = front_end, settings.normalise
        self.extract: Callable[[Real], Real]
        if isinstance(settings, MfccSettings):
            from binaural_asr.features.mfcc import Mfcc

            mfcc = Mfcc(settings)
            self.extract = lambda mono: dynamics.with_deltas(dynamics.remove_mean(mfcc.cepstra(mono)))
        else:
            from binaural_asr.features.gabor import gabor_features

            self.extract = lambda mono: dynamics.remove_mean(gabor_features(mono))

    def features(self, blocks: Iterable[Audio], context: Context) -> Features:
        enhanced = enhance_blocks(self.front_end, blocks, context)
        values = self.extract(np.concatenate([block.mean(axis=0) for block in enhanced]))
        if self.normalise == "histogram":
            from binaural_asr.features.gabor import equalise_histograms

            return Features(equalise_histograms(values))
        return Features(values / dynamics.deviation(values) if self.normalise == "mean-variance" else values)
