"""Where the shipped recipe is."""

from pathlib import Path


def recipe_folder() -> Path:
    """A wheel puts the recipe beside the package; in a checkout it is the checkout."""
    packages = Path(__file__).parents[2]
    installed = packages / "binaural_asr_recipe"
    return installed if installed.is_dir() else packages.parent
