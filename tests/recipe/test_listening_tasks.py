"""How the listening test and the listeners' files enter a plan."""

import pytest

from binaural_asr.errors import UserError
from binaural_asr.recipe.start import plan_run


@pytest.fixture
def plan(root, tmp_path):
    """The tasks of an experiment file, by their folders within the work directory."""

    def plan(text):
        (tmp_path / "walk.yaml").write_text(text)
        options = dict.fromkeys(["corpus", "noise", "responses", "steering", "systems"], "")
        options |= {"experiment": str(tmp_path / "walk.yaml"), "work_dir": str(tmp_path / "work")}
        tasks = plan_run(options, "walk", root, "").tasks
        return {str(task.output.relative_to(tmp_path / "work")): task for task in tasks}

    return plan


def test_a_listeners_file_redoes_the_results_and_nothing_else(plan, tmp_path):
    folder = tmp_path / "work/exp/walk/listeners"
    folder.mkdir(parents=True)
    before = plan("extends: demo-moving")
    for name, text, is_read in (".~lock.a.csv#", "1", False), ("a.csv", "1", True), ("a.csv", "12", True):
        (folder / name).write_text(text)
        after = plan("extends: demo-moving")
        assert [output for output in after if after[output].key != before[output].key] == ["exp/walk/results"] * is_read
        before = after
    assert before["exp/walk/results"].step.listeners == (folder / "a.csv",)


def test_a_folder_of_ones_own_lies_beside_the_experiment_file(plan, tmp_path):
    text = "extends: demo-moving\nlistening_test: {listeners: answers, scenes: 7}"
    with pytest.raises(UserError, match="answers: no such folder"):
        plan(text)
    (tmp_path / "answers/monday").mkdir(parents=True)
    (tmp_path / "answers/monday/a.CSV").touch()
    tasks = plan(text)
    assert tasks["exp/walk/results"].step.listeners == (tmp_path / "answers/monday/a.CSV",)
    assert tasks["exp/walk/listening_test"].step.scenes == 7


def test_only_moving_talkers_have_a_test_and_it_can_be_switched_off(plan):
    assert "exp/walk/listening_test" not in plan("extends: demo")
    assert "exp/walk/listening_test" not in plan("extends: demo-moving\nlistening_test: {scenes: 0}")
    with pytest.raises(UserError, match="needs a corpus of moving talkers"):
        plan("extends: demo\nlistening_test: {scenes: 5}")


def test_rows_know_their_enhanced_audio(plan, tmp_path):
    rows = {row.name: row for row in plan("extends: demo")["exp/walk/results"].step.rows}
    assert rows["htk-bp"].enhanced["devel"] == tmp_path / "work/data/walk/enhanced/bp/devel"
    assert (rows["baseline"].enhanced, rows["rover-12"].system) == ({}, None)
