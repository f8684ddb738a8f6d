import os
from pathlib import Path

import pytest
from recipe_runs import TINY, Recipe


@pytest.fixture(scope="session")
def root():
    """The recipe's own folder."""
    return Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def test_data():
    """Recordings and golden outputs that are not part of the project."""
    folder = os.environ.get("BINAURAL_ASR_TEST_DATA")
    if not folder:
        pytest.skip("BINAURAL_ASR_TEST_DATA is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def tiny(root, tmp_path_factory):
    """A finished run of every Table 2 row on a tiny synthetic corpus, in a folder with an awkward name. Read-only."""
    recipe = Recipe(root, tmp_path_factory.mktemp("tiny") / "my wörk $HOME's JOB; dir", TINY)
    recipe.output = recipe.run().stdout
    return recipe
