"""Write enhanced audio as 16 kHz, 16-bit WAV, with a model's front end or, without one, by delay-and-sum."""

import argparse

from binaural_asr.cli.recordings import add_output_arguments, add_recording_arguments, find_recordings, output_paths
from binaural_asr.io.audio import require_channels, write_blocks
from binaural_asr.io.progress import tqdm
from binaural_asr.systems.running import delay_and_sum, open_system


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording_arguments(parser, needs_model=False, takes_tracks=True)
    add_output_arguments(parser, ".wav")


def run(arguments: argparse.Namespace) -> None:
    system = open_system(arguments.model, arguments.trust_code) if arguments.model else None
    recordings = find_recordings(arguments)
    jobs = list(zip(recordings.values(), output_paths(arguments, recordings, [".wav"]), strict=True))
    for recording in recordings.values():
        system.check(recording) if system else require_channels(recording.name, recording.channels, 2)
    for recording, (path,) in tqdm(jobs, unit="file", delay=2, disable=None):
        write_blocks(path, system.enhance(recording) if system else delay_and_sum(recording))
