"""Settings of a user's own front end."""

import shlex
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from binaural_asr.settings.base import Settings


class Plugin(Settings):
    folder: Path = Path()
    """Where relative names start; by default, beside the experiment file."""
    files: tuple[str, ...] = ()
    """Further files or folders that it reads, such as weights."""


class FunctionSettings(Plugin):
    """A Python function from (channels, samples) audio to audio."""

    kind: Literal["function"] = "function"
    function: str = Field(pattern=r"^.+\.py:\w+$")
    """FILE.py:NAME."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Its keyword arguments."""


class CommandSettings(Plugin):
    """A program that turns one audio file into another. No shell is involved."""

    kind: Literal["command"] = "command"
    command: tuple[str, ...] = Field(min_length=1)
    """Its words, among which {input} and {output} stand for the files and {azimuth} for the target's first angle."""

    @field_validator("command", mode="before")
    @classmethod
    def _split(cls, command: Any) -> Any:
        return shlex.split(command) if isinstance(command, str) else command

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in "{input}", "{output}":
            if not any(name in word for word in self.command):
                raise ValueError(f"the command must contain {name}")
        return self
