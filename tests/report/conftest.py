import os
import shutil

import numpy as np
import pytest

from binaural_asr.grammar import Grammar
from binaural_asr.io.audio import write_audio

CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --mute-audio --window-size=1366,900"
)


@pytest.fixture(scope="session")
def chromium():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("Chromium is not installed; see .ci/install_browser.sh")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in CHROMIUM_FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    # Under path.sh's LC_ALL=C, Chromium cannot save a file whose name is not ASCII.
    service = webdriver.ChromeService(driver, env=os.environ | {"LC_ALL": "C.UTF-8"})
    with webdriver.Chrome(options, service) as browser:
        yield browser


@pytest.fixture
def browser(chromium, tmp_path):
    """A new tab that saves into tmp_path/downloads. A script's error fails the test."""
    chromium.switch_to.new_window("tab")
    downloads = {"behavior": "allow", "downloadPath": str(tmp_path / "downloads")}
    chromium.execute_cdp_cmd("Browser.setDownloadBehavior", downloads)
    yield chromium
    errors = [entry["message"] for entry in chromium.get_log("browser") if entry["source"] != "network"]
    first, *others = chromium.window_handles
    for handle in others:
        chromium.switch_to.window(handle)
        chromium.execute_script("localStorage.clear()")
        chromium.close()
    chromium.switch_to.window(first)
    assert errors == []


@pytest.fixture(scope="session")
def walk_grammar():
    """With words that HTML, scripts and spreadsheets could take for their own."""
    slots = [
        {"name": "name", "words": ["=ann", "bob", "b</script><i>"], "keyword": True},
        {"name": "verb", "words": ["has"]},
        {"name": "colour", "words": ["grün", 'r"e,d', "007"], "keyword": True},
    ]
    return Grammar(slots=slots, sentences=2)


@pytest.fixture(scope="session")
def walks(tmp_path_factory, walk_grammar):
    """Devel and test: 4 scenes of six-channel noise at 2 TMRs. Odd scenes cross; the first two have one gender."""
    folder, rng, sets = tmp_path_factory.mktemp("walks"), np.random.default_rng(0), {}
    for name in "devel", "test":
        tables = sets[name] = {"spk2gender": {"tina": "f", "fay": "f", "max": "m"}}
        for scene in range(4):
            words = [list(slot.words) for slot in walk_grammar.utterance_slots]
            for tmr in -10, 0:
                utterance = f"tina-{name}{scene}_{tmr}"
                write_audio(folder / f"{utterance}.wav", 0.1 * rng.standard_normal((6, 1600)))
                row = {
                    "wav.scp": folder / f"{utterance}.wav",
                    "text": " ".join(choices[scene % len(choices)] for choices in words),
                    "masker_text": " ".join(choices[(scene + 1) % len(choices)] for choices in words),
                    "utt2spk": "tina",
                    "utt2masker": "fay" if scene < 2 else "max",
                    "utt2scene": f"{name}{scene}",
                    "utt2snr": tmr,
                    "utt2crossing": "yes" if scene % 2 else "no",
                    "utt2start_azimuth": 40 * scene - 60,
                }
                for table, value in row.items():
                    tables.setdefault(table, {})[utterance] = str(value)
    return sets
