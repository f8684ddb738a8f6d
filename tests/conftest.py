import os
from pathlib import Path

import pytest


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
