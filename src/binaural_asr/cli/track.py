"""Follow two talkers with a model's tracker: their angles as CSV, and a plot of the same name."""

import argparse

from binaural_asr.cli.recordings import add_output_arguments, add_recording_arguments, find_recordings, output_paths
from binaural_asr.io.progress import tqdm
from binaural_asr.io.tracks import write_tracks
from binaural_asr.systems.running import open_system


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_arguments(parser, needs_model=True, takes_tracks=False)
    add_output_arguments(parser, ".csv")


def run(arguments: argparse.Namespace) -> None:
    from binaural_asr.report.document import Curve, Figure, Panel
    from binaural_asr.report.plots import figure_png

    system, recordings = open_system(arguments.model, arguments.trust_code), find_recordings(arguments)
    jobs = list(zip(recordings.items(), output_paths(arguments, recordings, [".csv", ".png"]), strict=True))
    for recording in recordings.values():
        system.check(recording)
    for (name, recording), (table, plot) in tqdm(jobs, unit="file", delay=2, disable=None):
        tracks = system.track(recording)
        write_tracks(table, tracks)
        curves = [
            Curve(label, tracks.times_s, azimuths_deg, colour, markers=False)
            for colour, (label, azimuths_deg) in enumerate(zip(["target", "masker"], tracks.azimuths_deg, strict=False))
        ]
        axes = "Time, s", "Azimuth, degrees to the left"
        plot.write_bytes(figure_png(Figure("tracks", "", *axes, [Panel(str(name), curves)], y_limits=(-95, 95))))
