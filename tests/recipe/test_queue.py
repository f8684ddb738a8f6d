"""The order in which jobs take their parts."""

import pytest
from toy_task import GRAMMAR

from binaural_asr.io.datadir import write_data_dir
from binaural_asr.recipe.execution import run_tasks
from binaural_asr.recipe.planning import make_task
from binaural_asr.recipe.steps import Train
from binaural_asr.settings.models import KaldiGmmSettings


def test_the_largest_models_are_queued_first(tmp_path, monkeypatch):
    def task(size):
        write_data_dir(tmp_path / f"data{size}", {"utt2spk": {f"a-{take}": "a" for take in range(size)}})
        step = Train(data=tmp_path / f"data{size}", lang=tmp_path, grammar=GRAMMAR, model=KaldiGmmSettings())
        return make_task(5, step, tmp_path / f"model{size}")

    def stop_with_order(queue, *_):
        raise InterruptedError(" ".join(queue.tasks[item.task].output.name for item in queue.items))

    monkeypatch.setattr("binaural_asr.recipe.execution._run_jobs", stop_with_order)
    with pytest.raises(InterruptedError, match="model7 model3 model1"):
        run_tasks([task(3), task(1), task(7)], "run.py", 2, tmp_path / "log")
