"""A user's own front end and own task, as the manual describes them."""

import re
import shutil

import numpy as np
import pytest
import soundfile
from recipe_runs import TINY, Recipe, cli

from binaural_asr.errors import UserError
from binaural_asr.io.datadir import read_table
from binaural_asr.recipe.stages import plugin
from binaural_asr.recipe.steps import CopyPlugin
from binaural_asr.settings.plugins import CommandSettings, FunctionSettings
from binaural_asr.spatial import Context
from binaural_asr.systems.parts import load_front_end

AUDIO = 0.1 * np.random.default_rng(0).normal(size=(2, 16_000)).astype(np.float32)


def front_end(folder, settings):
    plugin.finish(CopyPlugin(settings=settings), [], folder / "trained")
    return load_front_end(settings, folder / "trained")


def function(folder, body, **files):
    folder.mkdir(exist_ok=True)
    for name, text in {"mine": body, **files}.items():
        (folder / f"{name}.py").write_text(text)
    return FunctionSettings(folder=folder, function="mine.py:f")


def test_two_functions_keep_their_own_helpers(tmp_path):
    body = "def f(audio: NotImportedAtRunTime, context):\n import helper\n"
    body += " return helper.GAIN * context.start_azimuth_deg * audio[0, :-9]"
    ends = [front_end(tmp_path / str(g), function(tmp_path / str(g), body, helper=f"GAIN = {g}")) for g in (2, 3)]
    for gain, each in 2 * list(zip((2, 3), ends, strict=True)):
        (enhanced,) = each.enhance([AUDIO[:, :99], AUDIO[:, 99:]], Context(0.5))
        np.testing.assert_allclose(enhanced, np.pad(gain / 2 * AUDIO[:1, :-9], [(0, 0), (0, 9)]))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def f(audio): return audio.T", "channels, samples"),
        ("def f(audio): return None", "channels, samples"),
        ("def f(audio): return audio[:, ::3]", "rate must stay"),
        ("def f(audio): return audio * float('nan')", "NaN"),
        ("def f(audio):\n return 1 / 0", r"(?s)ZeroDivisionError.*mine.py:2"),
        ("def g(audio): pass", "mine.py:f failed"),
        ("import absent_package", "absent_package"),
        ("def f(:", "mine.py:1"),
    ],
)
def test_a_faulty_function_is_named(tmp_path, body, message):
    with pytest.raises(UserError, match=message):
        list(front_end(tmp_path, function(tmp_path, body)).enhance([AUDIO], Context()))


def test_commands_get_no_shell_and_failures_are_named(tmp_path):
    def run(command):
        return next(front_end(tmp_path, CommandSettings(folder=tmp_path, command=command)).enhance([AUDIO], Context()))

    (tmp_path / "left.sh").write_text('#!/bin/sh\nsox -D "$1" -r 48000 "$2" remix 1 vol 0.5\n')
    (tmp_path / "left.sh").chmod(0o755)
    assert np.corrcoef(run("./left.sh {input} {output}")[0], AUDIO[0])[0, 1] > 0.9
    faults = {
        "true {input} > {output}": "wrote no",
        "sox {input} {output} nonsense": "failed",
        "./x {input} {output}": "not found",
    }
    for command, message in faults.items():
        with pytest.raises(UserError, match=message):
            run(command)


def test_the_digest_follows_imports_and_listed_files(tmp_path):
    settings = function(tmp_path, "from helper import g", helper="import deep", deep="A = 1", other="")
    settings = settings.model_copy(update={"files": ("weights.bin",)})
    digests = []
    for name, text in ("weights.bin", "1"), ("other.py", "B = 1"), ("deep.py", "A = 2"), ("weights.bin", "22"):
        (tmp_path / name).write_text(text)
        digests.append(plugin.plugin_digest(settings))
    assert digests[0] == digests[1] and len(set(digests)) == 3


def test_a_library_elsewhere_must_be_listed_and_is_then_watched(tmp_path):
    function(tmp_path / "lib", "", library="A = 1")
    settings = function(tmp_path / "own", f"import sys\nsys.path.append('{tmp_path}/lib')\nimport library")
    with pytest.raises(UserError, match="'files'"):
        plugin.plugin_digest(settings)
    settings = settings.model_copy(update={"files": (str(tmp_path / "lib"),)})
    before = plugin.plugin_digest(settings)
    (tmp_path / "lib/library.py").write_text("A = 22")
    assert plugin.plugin_digest(settings) != before


@pytest.mark.slow
def test_the_worked_example_and_an_edit(root, tmp_path):
    pytest.importorskip("nara_wpe")
    shutil.copy(root / "conf/examples/wpe.py", tmp_path)
    (tmp_path / "small.yaml").write_text(TINY)
    recipe = Recipe(root, tmp_path, (root / "conf/examples/wpe.yaml").read_text().replace(": demo", ": small.yaml"))
    rows = "--systems", "rover-bp-wpe,jasper-highpass"
    recipe.run(*rows)
    assert all(recipe.accuracy(row) > 20 for row in ("jasper-wpe", "jasper-highpass", "rover-bp-wpe"))
    assert "Differences between systems" in (recipe.exp / "results/RESULTS.md").read_text()

    model, audio = recipe.exp / "jasper-wpe/model", next(iter(read_table(recipe.data / "test/wav.scp").values()))
    assert "--trust-code" in cli("recognize", "--model", model, audio, status=1)
    assert len(cli("recognize", "--model", model, "--trust-code", audio).split()) == 7

    before, untouched = recipe.posteriors("jasper-wpe"), (recipe.exp / "jasper-bp/decode_test/text").stat().st_mtime_ns
    (tmp_path / "wpe.py").write_text("def dereverberate(audio, taps):\n    return audio[0]\n")
    recipe.run(*rows)
    assert recipe.posteriors("jasper-wpe") != before
    assert (recipe.exp / "jasper-bp/decode_test/text").stat().st_mtime_ns == untouched


def write_recordings(folder, count, rng):
    """Each word is a pair of tones of its own. The tables are as a Windows editor leaves them."""
    slots = [["turn", "switch"], ["kitchen", "hall", "bedroom", "garage"], ["on", "off"]]
    pitches = {word: 300 * 1.35**index for index, word in enumerate(word for slot in slots for word in slot)}
    folder.mkdir(parents=True)
    tables = {"wav.scp": [], "text": [], "utt2spk": []}
    for index in range(count):
        words, name = [str(rng.choice(slot)) for slot in slots], f"{1 + 12 * (index % 2)}_{index}"
        tones = [pitches[word] * step for word in words for step in (1, 1.2) for _ in range(rng.integers(2000, 3000))]
        speech = np.pad(0.2 * np.sin(2 * np.pi * np.cumsum(tones) / 16_000), 1600)
        soundfile.write(folder / f"{name}.flac", speech[:, None] + 0.02 * rng.normal(size=(len(speech), 2)), 16_000)
        for table, value in zip(
            tables.values(), [f"{name}.flac", " ".join(words).title(), name.split("_")[0]], strict=True
        ):
            table.append(f"{name}\t{value}")
    for name, lines in tables.items():
        (folder / name).write_text("\ufeff" + "\r\n".join(rng.permutation(lines)), newline="")


def test_the_manuals_own_task(root, tmp_path):
    manual = (root / "docs/experiments.md").read_text().partition("## Your own task")[2]
    grammar, experiment = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "lights.yaml").write_text(grammar)
    rng, recipe, rows = (
        np.random.default_rng(0),
        Recipe(root, tmp_path, experiment),
        ("--systems", "baseline,jasper-bfup"),
    )
    for part, count in ("train", 40), ("devel", 6), ("test", 10):
        write_recordings(tmp_path / "recordings" / part, count, rng)
    recipe.run(*rows)
    assert min(recipe.accuracy("baseline", "test"), recipe.accuracy("jasper-bfup", "test")) >= 90

    # A changed corpus is noticed, and a clip that is too short for a sentence counts as wrong.
    soundfile.write(tmp_path / "recordings/test/1_0.flac", np.zeros((100, 2)), 16_000)
    trained = (recipe.exp / "baseline/model/final.mdl").stat().st_mtime_ns
    assert "no hypothesis count as wrong" in recipe.run(*rows).stdout
    assert (recipe.exp / "baseline/model/final.mdl").stat().st_mtime_ns == trained
    assert {row["keywords"] for row in recipe.counts() if row["set"] == "test"} == {"20"}

    soundfile.write(tmp_path / "recordings/train/1_0.flac", np.zeros((100, 2)), 16_000)
    assert re.search("too short for their words, such as .*1_0", recipe.fail("--systems", "baseline"))

    text = tmp_path / "recordings/train/text"
    text.write_bytes(text.read_bytes().replace(b"Hall", b"Attic"))
    assert re.search(r"train/text:\d+: .*'attic'", recipe.fail(*rows))
