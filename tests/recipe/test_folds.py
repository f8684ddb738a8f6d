"""Who is heard by which model."""

import pytest
from toy_task import GRAMMAR

from binaural_asr.io.datadir import read_table, write_data_dir
from binaural_asr.recipe.stages import train
from binaural_asr.recipe.steps import Train
from binaural_asr.settings.models import KaldiGmmSettings


def heard_by_talker(tmp_path, monkeypatch, general=None, **settings):
    """For each talker, the talkers whose utterances their model is trained on."""
    write_data_dir(tmp_path / "data", {"utt2spk": {f"{talker}-{take}": talker for talker in "abcd" for take in (1, 2)}})
    step = Train(
        data=tmp_path / "data", lang=tmp_path, grammar=GRAMMAR, model=KaldiGmmSettings(**settings), general=general
    )
    given, heard = [], {}
    monkeypatch.setattr("binaural_asr.systems.training.train_model", lambda *arguments: given.append(arguments[5]))
    for number, item in enumerate(train.items(step), 1):
        train.work(step, item, number, tmp_path)
        heard |= dict.fromkeys(read_table(tmp_path / "spk2model"), "".join(sorted({name[0] for name in given[-1]})))
    return heard


@pytest.mark.parametrize(
    ("folds", "expected"),
    [(None, ["bcd", "acd", "abd", "abc"]), (2, ["bd", "ac", "bd", "ac"]), (9, ["bcd", "acd", "abd", "abc"])],
)
def test_a_fold_never_hears_its_talkers(tmp_path, monkeypatch, folds, expected):
    assert heard_by_talker(tmp_path, monkeypatch, talkers="held-out", folds=folds) == dict(
        zip("abcd", expected, strict=True)
    )


def test_a_talkers_own_model_hears_only_them(tmp_path, monkeypatch):
    assert heard_by_talker(tmp_path, monkeypatch, general=tmp_path) == {talker: talker for talker in "abcd"}
