"""Where things lie in the folders that users give. Light to import."""

from pathlib import Path
from typing import Literal

from binaural_asr.errors import UserError

Part = Literal["train", "devel", "test"]
PARTS: tuple[Part, ...] = ("train", "devel", "test")

CHIME_ROOTS = (".", "aasp-chime-grid", "data/chime2-grid", "chime2-grid", "PCCdata16kHz")
CHIME_SPEECH = tuple(f"{part}/{kind}" for part in PARTS for kind in ("reverberated", "isolated"))
CHIME_DRY = "train/clean"
REVERBERATED_DATA_DIR = "train_reverberated"


def chime_root(corpus: Path) -> Path:
    """The folder that holds train/, devel/ and test/: the one given, or the archives' own folder in it."""
    for root in CHIME_ROOTS:
        if (corpus / root / "train/reverberated").is_dir():
            return corpus / root
    raise UserError(
        f"{corpus}: not a CHiME folder; expected train/reverberated/id1/bgaa9a.wav, "
        "devel/isolated/m6dB/s1_bgaa9a.wav and the like"
    )


def is_data_dir(folder: Path) -> bool:
    return (folder / "wav.scp").is_file()


def given(path: Path | None) -> Path:
    """An option that `check_sources` has found present."""
    assert path is not None
    return path.absolute()
