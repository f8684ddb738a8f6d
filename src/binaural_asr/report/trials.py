"""Who hears what in the listening test.

Words heard at an easy TMR would be remembered at a hard one, so a listener hears each scene once. The lists form a
Latin square: there are as many as TMRs, and together they hold each scene at each TMR.
"""

import hashlib
from collections import defaultdict

from binaural_asr.arrays import seeded_rng
from binaural_asr.report.experiment import Tables


def trial_id(tables: Tables, utterance: str) -> str:
    """Says nothing of the talker, the words or the TMR. The letter keeps spreadsheets from reading a number."""
    return "u" + hashlib.sha256(f"{utterance} {tables['text'][utterance]}".encode()).hexdigest()[:12]


def training_list(devel: Tables, scenes: int) -> list[str]:
    """Utterances from the easiest TMR down."""
    chosen = _some_scenes(devel, scenes)
    return [utterances[place * len(utterances) // len(chosen)] for place, utterances in enumerate(chosen)]


def latin_square(test: Tables, scenes: int) -> list[list[str]]:
    """The utterances of each list, in the order of playing."""
    # Like scenes stand together when the TMRs are dealt, so that each kind is spread over the TMRs within one list.
    chosen = sorted(_some_scenes(test, scenes), key=lambda utterances: _kind(test, utterances[0]))
    lists = []
    for number in range(max(map(len, chosen))):
        dealt = [utterances[(place + number) % len(utterances)] for place, utterances in enumerate(chosen)]
        lists.append(seeded_rng("listening order", number).permutation(dealt).tolist())
    return lists


def _some_scenes(tables: Tables, count: int) -> list[list[str]]:
    """A random choice of scenes, each as its utterances from the highest TMR down."""
    scenes = defaultdict(list)
    for utterance in sorted(tables["text"], key=lambda utterance: -float(tables["utt2snr"][utterance])):
        scenes[tables.get("utt2scene", {}).get(utterance, utterance)].append(utterance)
    return [scenes[name] for name in seeded_rng("listening scenes").permutation(sorted(scenes))[:count]]


def _kind(tables: Tables, utterance: str) -> tuple[str, bool]:
    talkers = (tables.get(name, {}).get(utterance, "") for name in ("utt2spk", "utt2masker"))
    genders = {tables.get("spk2gender", {}).get(talker) for talker in talkers}
    return tables.get("utt2crossing", {}).get(utterance, ""), len(genders) == 1
