"""Per-utterance scores. Every table and plot of recognition is a sum over these."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from binaural_asr.arrays import Booleans, Integers, Real
from binaural_asr.errors import UserError
from binaural_asr.grammar import normalise_word
from binaural_asr.report.experiment import ExperimentResults, Row, Tables
from binaural_asr.scoring.bootstrap import Conditions, Tally
from binaural_asr.scoring.keywords import match_keywords, talker_confusions
from binaural_asr.spatial import Tracks
from binaural_asr.tracking.evaluation import tracking_error


@dataclass(frozen=True, eq=False)
class RowScores:
    row: Row
    recognised: list[list[str]]
    matches: Booleans  # (utterances, sentences, keyword slots)
    confusions: Booleans | None  # (utterances, sentences), where the masker's words are known
    missing: int  # utterances with no hypothesis
    total: Tally


@dataclass(frozen=True, eq=False)
class TrackerScores:
    error_deg: Real  # (utterances,)
    swapped: Booleans


class SetScores:
    """Every row's scores on devel or on test. All arrays follow the order of `utterances`."""

    def __init__(self, experiment: ExperimentResults, name: str) -> None:
        tables = experiment.sets[name]
        self.name = name
        self.grammar = experiment.grammar
        self.utterances = sorted(tables["text"])
        if not self.utterances:
            raise UserError(f"the {name} set has no utterances to score")
        self.scenes = [tables.get("utt2scene", {}).get(utt, utt) for utt in self.utterances]
        self.snrs_db = [float(tables.get("utt2snr", {}).get(utt, "nan")) for utt in self.utterances]
        self.conditions = Conditions(self.scenes, self.snrs_db)
        self.true_tracks = experiment.true_tracks.get(name, {})
        self.same_gender = self._same_gender(tables)
        self.crossing = self._crossing(tables)
        self.references = self._words(tables["text"])
        self.masker_words = self._words(tables["masker_text"]) if "masker_text" in tables else None
        self.rows = {row.name: self._score_row(row) for row in experiment.rows if name in row.hypotheses}
        self.trackers = {
            tracker: self._score_tracker(sets[name])
            for tracker, sets in experiment.tracks.items()
            if name in sets and self.true_tracks
        }

    def tally(self, matches: Booleans, counted: Booleans | bool = True) -> Tally:
        """The sums of those (utterances, sentences, keyword slots) matches that `counted` broadcasts to."""
        counted = np.broadcast_to(counted, matches.shape)
        return self.conditions.tally(per_utterance(counted), per_utterance(matches & counted))

    def _words(self, table: Mapping[str, str]) -> list[list[str]]:
        return [normalise_word(table.get(utt, "")).split() for utt in self.utterances]

    def _score_row(self, row: Row) -> RowScores:
        recognised = [[word.text for word in row.hypotheses[self.name].get(utt, ())] for utt in self.utterances]
        matches = match_keywords(self.grammar, self.references, recognised)
        confusions = None
        if self.masker_words is not None:
            confusions = talker_confusions(matches, match_keywords(self.grammar, self.masker_words, recognised))
        return RowScores(row, recognised, matches, confusions, recognised.count([]), self.tally(matches))

    def _score_tracker(self, tracks: Mapping[str, Tracks]) -> TrackerScores:
        errors = [tracking_error(tracks[utt], self.true_tracks[utt]) for utt in self.utterances]
        return TrackerScores(np.array([e.mean_deg for e in errors]), np.array([e.swapped for e in errors]))

    def _same_gender(self, tables: Tables) -> Booleans | None:
        try:
            genders, targets, maskers = tables["spk2gender"], tables["utt2spk"], tables["utt2masker"]
            return np.array([genders[targets[utt]] == genders[maskers[utt]] for utt in self.utterances])
        except KeyError:
            return None

    def _crossing(self, tables: Tables) -> Booleans | None:
        if "utt2crossing" in tables:
            return np.array([tables["utt2crossing"][utt] == "yes" for utt in self.utterances])
        if not self.true_tracks or any(len(tracks.azimuths_deg) < 2 for tracks in self.true_tracks.values()):
            return None
        gaps_deg = (np.subtract(*self.true_tracks[utt].azimuths_deg) for utt in self.utterances)
        return np.array([gap.min() <= 0 <= gap.max() for gap in gaps_deg])


def per_utterance(flags: Booleans) -> Integers:
    return flags.sum(axis=(1, 2))
