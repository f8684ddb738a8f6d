#!/usr/bin/env python3
"""SI-SDR and STOI of enhanced audio, beside the ears' mean and AuxIVA. Needs `pip install pystoi pyroomacoustics`.

Each is compared with the mean of the noise-free ears. AuxIVA does not know which of its two outputs is the talker, so
it is given the one with the better SI-SDR.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from pyroomacoustics.bss import auxiva
from pystoi import stoi

from binaural_asr.arrays import RATE, Audio, Real
from binaural_asr.cli.entry import run_main
from binaural_asr.dsp.stft import Stft
from binaural_asr.errors import UserError
from binaural_asr.io.audio import read_audio
from binaural_asr.io.datadir import read_data_dir, read_table

AUXIVA_STFT = Stft(1024, 256)


def si_sdr_db(reference: Real, estimate: Real) -> float:
    wanted = reference * (estimate @ reference) / (reference @ reference)
    return float(10 * np.log10((wanted @ wanted) / ((estimate - wanted) @ (estimate - wanted))))


def separated(ears: Audio) -> Audio:
    """AuxIVA's two sources, each as the mean of the ears hears it."""
    spectra = AUXIVA_STFT.analyse(ears)
    sources = auxiva(spectra.T.swapaxes(0, 1).astype(complex), proj_back=False).transpose(2, 0, 1)
    gains = (spectra.mean(axis=0) * sources.conj()).sum(axis=1) / (np.abs(sources) ** 2).sum(axis=1)
    return AUXIVA_STFT.synthesise((sources * gains[:, None]).astype(np.complex64), ears.shape[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="data/NAME/devel or test, with reference.scp")
    parser.add_argument("enhanced", type=Path, nargs="*", help="data/NAME/enhanced/FRONT_END/devel or test")
    parser.add_argument("--every", type=int, default=1, help="score only every so many sentences")
    args = parser.parse_args()
    tables = read_data_dir(args.data)
    if "reference.scp" not in tables:
        raise UserError(f"{args.data}: has no reference.scp, the noise-free audio")
    enhanced = {folder.resolve().parent.name: read_table(folder / "wav.scp") for folder in args.enhanced}
    sentences = sorted(set(tables["utt2scene"].values()))[:: max(args.every, 1)]

    scores: dict[str, dict[float, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for utterance, path in tables["reference.scp"].items():
        if tables["utt2scene"][utterance] not in sentences:
            continue
        ears, reference = read_audio(tables["wav.scp"][utterance]), read_audio(path).mean(axis=0)
        candidates = {"ears' mean": ears.mean(axis=0, keepdims=True), "AuxIVA": separated(ears)}
        candidates |= {name: read_audio(table[utterance]).mean(axis=0)[None] for name, table in enhanced.items()}
        for name, outputs in candidates.items():
            ratios_db = [si_sdr_db(reference, output) for output in outputs]
            intelligibility = stoi(reference, outputs[np.argmax(ratios_db)], RATE)
            scores[name][float(tables["utt2snr"][utterance])].append((max(ratios_db), intelligibility))

    for column, (measure, digits) in enumerate([("SI-SDR, dB", 1), ("STOI", 3)]):
        snrs_db = sorted(scores["AuxIVA"])
        print(f"{measure:16}" + "".join(f"{snr_db:8g}" for snr_db in snrs_db) + f"{'mean':>8}")
        for name, by_snr in scores.items():
            means = [np.mean(by_snr[snr_db], axis=0)[column] for snr_db in snrs_db]
            print(f"{name:16}" + "".join(f"{mean:8.{digits}f}" for mean in [*means, np.mean(means)]))


if __name__ == "__main__":
    run_main(main)
