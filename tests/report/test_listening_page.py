"""The exported test, and scripted listeners who take it in Chromium."""

import shutil
import time
from collections import Counter

import numpy as np
import pytest

from binaural_asr.io.audio import read_audio
from binaural_asr.report.answers import read_answers
from binaural_asr.report.listening_page import export_test
from binaural_asr.report.trials import latin_square, training_list, trial_id

TAB, ENTER, LEFT, UP, RIGHT, DOWN = "\ue004", "\ue007", "\ue012", "\ue013", "\ue014", "\ue015"

# The script's ears: the level of each tone of a check, at the left, at the right, and in their sum. It plays them fast.
EARS = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function () {
  const [left, right] = [0, 1].map((ear) => this.buffer.getChannelData(ear));
  const count = Math.ceil(this.buffer.duration), length = Math.floor(left.length / count);
  const levels = (samples) => Array.from({ length: count }, (_, tone) =>
    samples.slice(tone * length, (tone + 1) * length).reduce((sum, x) => sum + x * x, 0));
  window.heard = [left, right, left.map((x, n) => x + right[n])].map(levels);
  this.playbackRate.value = 200;
  start.call(this);
};
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory, walks, walk_grammar):
    folder = tmp_path_factory.mktemp("listening test #1")
    export_test(walk_grammar, walks["devel"], walks["test"], 1, 3, folder)
    return folder


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


class Listener:
    def __init__(self, browser, folder):
        self.browser = browser
        browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": EARS})
        browser.get((folder / "index.html").as_uri())

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def press(self, keys):
        for key in keys:
            self.browser.switch_to.active_element.send_keys(key)

    def picked(self):
        return self.browser.execute_script("return [...document.querySelectorAll('#grid :checked')].map(x => x.value)")

    def sign_in(self, code, list_number=""):
        self["#listener"].send_keys(f"{code}{TAB}{list_number}")
        self["#sign-in button"].click()

    def take_check(self, questions, choose):
        for _ in range(questions):
            self.press(" ")
            wait_for(self["#check-choices button"].is_enabled)
            self.press(str(1 + choose(*np.array(self.browser.execute_script("return heard")))))

    def pass_checks(self):
        self["#volume-set"].click()
        self.take_check(4, lambda left, right, both: int(right[0] > left[0]))
        self.take_check(6, lambda left, right, both: np.argmin(left + right))

    def listen(self):
        self.press(" ")
        wait_for(lambda: "Listen to the end" not in self["#status"].text)

    def reach_the_test(self, code, list_number):
        self.sign_in(code, list_number)
        self.pass_checks()
        self.press(ENTER)
        assert self["#trial-title"].text == "Training 1 of 1"
        self.listen()
        self.press("1111" + ENTER)
        assert self["#briefing-title"].text == "Test"
        self.press(ENTER)


def test_a_list_holds_each_scene_once_and_the_lists_hold_every_utterance(walks):
    test = walks["test"]
    lists = latin_square(test, 50)
    assert sorted(utterance for order in lists for utterance in order) == sorted(test["text"])
    for order in lists:
        assert len({test["utt2scene"][utterance] for utterance in order}) == len(order) == 4
        kinds = Counter((test["utt2snr"][utterance], test["utt2crossing"][utterance]) for utterance in order)
        assert list(kinds.values()) == [1] * 4
    assert [walks["devel"]["utt2snr"][utt] for utt in training_list(walks["devel"], 4)] == ["0", "0", "-10", "-10"]


def test_the_audio_is_the_front_microphones_and_nothing_gives_the_answers_away(exported, walks, walk_grammar, tmp_path):
    test = walks["test"]
    heard = [utterance for order in latin_square(test, 3) for utterance in order]
    for utterance in heard:
        audio = read_audio(exported / f"audio/{trial_id(test, utterance)}.wav")
        np.testing.assert_array_equal(audio, read_audio(test["wav.scp"][utterance])[:2])
    assert len(list(exported.glob("audio/*"))) == len(heard) + 1

    # With other words said, only the opaque ids change.
    other = {**test, "text": test["masker_text"], "masker_text": test["text"]}
    export_test(walk_grammar, walks["devel"], other, 1, 3, tmp_path)
    page, other_page = ((folder / "index.html").read_text() for folder in (exported, tmp_path))
    assert "tina-" not in page + str(list(exported.glob("audio/*")))
    for utterance in heard:
        other_page = other_page.replace(trial_id(other, utterance), trial_id(test, utterance))
    assert other_page.replace(*((folder / "test_id").read_text().strip() for folder in (tmp_path, exported))) == page


def test_the_id_changes_with_what_is_heard_and_with_nothing_else(exported, walks, walk_grammar, tmp_path):
    devel, test = walks.values()
    other_audio = {**test, "wav.scp": dict(zip(test["wav.scp"], devel["wav.scp"].values(), strict=True))}
    for tables, training_scenes, scenes, is_same in (test, 2, 3, True), (test, 1, 4, False), (other_audio, 1, 3, False):
        export_test(walk_grammar, devel, tables, training_scenes, scenes, tmp_path)
        assert ((tmp_path / "test_id").read_text() == (exported / "test_id").read_text()) == is_same


@pytest.mark.slow
def test_swapped_headphones_and_loudspeakers_fail_the_checks(browser, exported):
    page = Listener(browser, exported)
    page.sign_in("=1+1", 1)
    assert page["#welcome"].is_displayed()
    page["#listener"].clear()
    page.sign_in("P1", 1)
    page["#volume-set"].click()
    page.press("1")
    assert page["#check-title"].text == "Left and right: 1 of 4"
    page.take_check(4, lambda left, right, both: int(left[0] > right[0]))
    assert "wrong way round" in page["#problem"].text
    page.take_check(4, lambda left, right, both: int(right[0] > left[0]))
    page.take_check(6, lambda left, right, both: np.argmin(both))
    assert "not loudspeakers" in page["#problem"].text
    assert page["#check-title"].text == "Headphones: 1 of 6"


def test_a_whole_test_with_a_reload_and_a_second_sitting(browser, exported, walks, walk_grammar, tmp_path):
    test, page = walks["test"], Listener(browser, exported)
    order = latin_square(test, 3)[1]
    page.reach_the_test("Zoë 2", 2)

    def check_scene(number):
        assert page["#trial-title"].text == f"Scene {number} of 3"
        assert page["#player"].get_attribute("src").endswith(f"{trial_id(test, order[number - 1])}.wav")
        azimuth_deg = int(test["utt2start_azimuth"][order[number - 1]])
        assert f"{abs(azimuth_deg)}° to your {'left' if azimuth_deg > 0 else 'right'}" in page["#direction"].text
        centres = [page[name].rect["x"] + page[name].rect["width"] / 2 for name in ("#marker circle", "circle.head")]
        assert (centres[0] < centres[1]) == (azimuth_deg > 0)

    check_scene(1)
    page.press("1321" + ENTER)  # not yet heard
    check_scene(1)
    page.listen()
    page.press(ENTER)

    check_scene(2)
    assert page.picked() == []
    page[".sentence:nth-of-type(2) .column:last-child label:nth-child(2)"].click()
    page.press(RIGHT + "bb")
    page.listen()
    page.press(ENTER)  # two words are missing
    browser.refresh()
    check_scene(2)
    assert page.picked() == ["b</script><i>", 'r"e,d']
    assert page[".column label:nth-child(3)"].text == "b</script><i>"
    page.press(" ")
    wait_for(lambda: page["#player"].get_property("ended"))
    page.press(RIGHT * 3 + UP + LEFT + DOWN + ENTER)
    check_scene(3)

    page["#leave"].click()
    (early,) = wait_for(lambda: list(tmp_path.glob("downloads/*.csv")))
    early = early.rename(tmp_path / "early.csv")
    page["#restart"].click()
    wait_for(lambda: browser.execute_script("return !document.getElementById('welcome').hidden"))
    page.sign_in("zoë 2")
    page.pass_checks()
    page.press(ENTER)
    check_scene(3)
    page.listen()
    page.press("2222" + ENTER)
    page["#save-all"].click()
    (saved,) = wait_for(lambda: list(tmp_path.glob("downloads/*.csv")))

    # As LibreOffice leaves a file that it has opened as Latin-1.
    early.write_bytes(early.read_bytes().replace("\ufeff".encode(), "ï»¿".encode()))
    answers = read_answers([early, saved], (exported / "test_id").read_text().strip(), test, walk_grammar)
    assert {answer.listener for answer in answers} == {"Zoë 2"}
    assert {answer.utterance: " ".join(answer.words) for answer in answers} == {
        order[0]: "=ann has 007 bob has grün",
        order[1]: 'b</script><i> has grün b</script><i> has r"e,d',
        order[2]: 'bob has r"e,d bob has r"e,d',
    }
    lines = saved.read_text(encoding="utf-8-sig").splitlines()
    assert ",'=ann 007" in lines[1]
    assert [line[-1] for line in lines[1:]] == ["1", "2", "1"]  # plays


@pytest.mark.slow
def test_a_second_tab_cannot_undo_the_first_and_lost_audio_is_reported(browser, exported, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "copy")
    page, first_tab = Listener(browser, folder), browser.current_window_handle
    page.reach_the_test("P3", 1)
    browser.switch_to.new_window("tab")
    Listener(browser, folder).sign_in("P3")
    second_tab = browser.current_window_handle
    browser.switch_to.window(first_tab)
    page.listen()
    page.press("1111" + ENTER)
    browser.switch_to.window(second_tab)
    wait_for(lambda: browser.execute_script("return !document.getElementById('save').hidden"))

    shutil.rmtree(folder / "audio")
    browser.refresh()
    assert "audio folder must lie beside" in wait_for(lambda: page["#problem"].text)
