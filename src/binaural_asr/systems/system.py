"""A trained system: one self-contained, versioned, movable folder."""

from functools import cached_property
from pathlib import Path

from binaural_asr.errors import UserError
from binaural_asr.frontends.interface import FeatureFrontEnd
from binaural_asr.io.config import validate
from binaural_asr.io.text import read_json
from binaural_asr.models.topology import Topology
from binaural_asr.settings.systems import FORMAT_VERSION, MANIFEST_FILE, MEMBERS_FOLDER, VOTING_FILE, Manifest
from binaural_asr.systems import parts
from binaural_asr.systems.acoustic_model import AcousticModel


class System:
    def __init__(self, folder: Path) -> None:
        self.folder, path = folder, folder / MANIFEST_FILE
        if (folder / VOTING_FILE).is_file():
            raise UserError(f"{folder}: a fused system; give one of its members, such as {MEMBERS_FOLDER}/1")
        if not path.is_file():
            raise UserError(f"{folder}: not a system's folder; those are exp/EXPERIMENT/SYSTEM/model")
        data = read_json(path)
        if isinstance(data, dict) and data.get("format_version") in range(FORMAT_VERSION + 1, 1000):
            raise UserError(f"{path}: format {data['format_version']} needs a later release of binaural-asr")
        self.manifest = validate(Manifest, data, [path])
        self.settings = self.manifest.settings
        self.topology = Topology(self.manifest.grammar, self.settings.model)
        self._models: dict[Path, AcousticModel] = {}

    @cached_property
    def feature_front_end(self) -> FeatureFrontEnd:
        return parts.load_feature_front_end(self.settings.front_end, self.settings.features, self.folder)

    def model_folder(self, talker: str | None) -> Path:
        number = self.manifest.talkers.get(talker or "")
        return self.folder if number is None else self.folder / "models" / str(number)

    def model(self, talker: str | None) -> AcousticModel:
        folder = self.model_folder(talker)
        if folder not in self._models:
            self._models[folder] = AcousticModel(folder, self.folder / "lang", self.topology, self.settings.model)
        return self._models[folder]
