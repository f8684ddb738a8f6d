"""The listening test that an experiment with moving talkers exports."""

from pathlib import Path

from pydantic import Field

from binaural_asr.settings.base import Settings


class ListeningTestSettings(Settings):
    scenes: int = Field(default=50, ge=0, le=2000)
    """The most test scenes that a listener hears, each once. 0 exports no test."""
    training_scenes: int = Field(default=5, ge=1, le=100)
    """The most devel scenes that come first, for practice."""
    listeners: Path | None = None
    """The folder of the listeners' CSV files; by default exp/NAME/listeners."""
