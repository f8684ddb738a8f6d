"""Print the processor seconds of one Python call on each file or folder, after a warm-up: ACTION MODEL PATH..."""

import resource
import sys
from pathlib import Path

from binaural_asr import api
from binaural_asr.features.gabor import gabor_features
from binaural_asr.spatial import Context
from binaural_asr.systems.system import System
from binaural_asr.tracking.dietz import fine_cues


def processor_s():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def for_each(call):
    def run(clips):
        for clip in clips:
            call(clip)

    return run


def work(action, folder):
    if action == "gabor":
        return for_each(lambda clip: gabor_features(clip[0]))
    if action == "dietz":
        return for_each(lambda clip: sum(1 for _ in fine_cues([clip], step=160)))
    if action == "features":
        front_end = System(Path(folder, "model")).feature_front_end
        return for_each(lambda clip: front_end.features([clip], Context()))
    model = api.Model(folder)
    return model.recognize_many if action == "recognize" else for_each(lambda clip: getattr(model, action)(clip, 0))


run = work(*sys.argv[1:3])
for path in map(Path, sys.argv[3:]):
    clips = [api.read_audio(file) for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
    run([clips[0][:, : 2 * api.RATE]])
    started, rounds = processor_s(), 0
    while processor_s() - started < 0.5:
        run(clips)
        rounds += 1
    print((processor_s() - started) / rounds)
