"""The one interface to the trackers."""

from collections.abc import Iterable
from typing import Protocol

from binaural_asr.arrays import Audio
from binaural_asr.settings.tracking import TrackerSettings
from binaural_asr.spatial import Responses, Tracks
from binaural_asr.tracking.steering import check_coverage


class Tracker(Protocol):
    def track(self, blocks: Iterable[Audio], start_azimuth_deg: float) -> Tracks:
        """The target's and the masker's azimuths. The result depends on this call's arguments alone."""


def make_tracker(settings: TrackerSettings, steering: Responses) -> Tracker:
    """A tracker calibrated for the head whose anechoic responses are `steering`."""
    check_coverage(steering)
    # Each import is slow, and a process needs only one.
    if settings.kind == "joint":
        from binaural_asr.tracking.joint import JointTracker

        return JointTracker(settings, steering)
    from binaural_asr.tracking.particle_filter import ParticleFilter

    return ParticleFilter(settings, steering)
