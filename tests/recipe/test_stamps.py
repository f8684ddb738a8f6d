import pytest

from binaural_asr.recipe import stamps
from binaural_asr.recipe.steps import Decode, Task


def made(folder, name, files=(), copies=()):
    task = Task(stage=0, step=Decode(system=folder, data=folder), output=folder / name, needs=tuple(copies), key="key")
    (folder / "made").mkdir()
    for file in files:
        (folder / "made" / file).write_text(file)
    for source in copies:
        stamps.copy_output(source, folder / "made")
    stamps.publish(task, folder / "made", folder / "discarded")
    return task


@pytest.mark.parametrize("files", [[], ["final.mdl"]])
def test_a_copy_of_an_output_is_current_even_if_that_is_empty(tmp_path, files):
    source = made(tmp_path, "source", files)
    (source.output / "notes.txt").write_text("the user's")
    copy = made(tmp_path, "copy", copies=[source.output])
    assert stamps.is_current(copy)
    assert [path.name for path in copy.output.glob("[!.]*")] == files


def test_an_edited_file_is_noticed_and_kept(tmp_path):
    task = made(tmp_path, "data", ["text"])
    (task.output / "text").write_text("mended by the user")
    assert not stamps.is_current(task)
    assert stamps.is_current(made(tmp_path, "data", ["text"]))
    assert (task.output / "text.kept").read_text() == "mended by the user"
