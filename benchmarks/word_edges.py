"""Speed and memory of refining word edges, on the demo sample repeated to any length.

python benchmarks/word_edges.py --hours 12

The words are invented, at a parliament's pace: the cost does not depend on their being right.
"""

import argparse
import tempfile
import time
import tracemalloc
from importlib.resources import files
from pathlib import Path

import numpy as np
import soundfile

from onrecord.align.boundaries import refine
from onrecord.audio.decode import decode
from onrecord.data.sound import RATE, Sound

WORDS_A_SECOND, LETTERS_A_WORD = 2.5, 5


def repeated_sample(folder, hours):
    decode(Path(str(files("onrecord") / "sample/sitting.opus")), folder / "once.flac")
    samples, _ = soundfile.read(folder / "once.flac", dtype="int16")
    copies = max(round(hours * 3600 * RATE / len(samples)), 1)
    with soundfile.SoundFile(folder / "long.flac", "w", RATE, 1) as file:
        for _ in range(copies):
            file.write(samples)
    return folder / "long.flac", copies * len(samples)


def measure(flac, length):
    starts = np.arange(0, length - RATE, round(RATE / WORDS_A_SECOND))
    ends = starts + round(0.8 * RATE / WORDS_A_SECOND)
    letters = np.zeros(LETTERS_A_WORD * len(starts), [("word", "i4"), ("letter", "u4")])
    letters["word"] = np.arange(len(letters)) // LETTERS_A_WORD
    letters["letter"] = np.random.default_rng(0).integers(97, 123, len(letters))
    sound = Sound(length, np.zeros((0, 2), int), np.zeros(0, np.int8))
    for name, spiky in (("CTC spikes", True), ("rough spans", False)):
        tracemalloc.start()  # this run also compiles
        refine(flac, sound, letters, starts, ends, spiky=spiky)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        began = time.process_time()
        refine(flac, sound, letters, starts, ends, spiky=spiky)
        speed = length / RATE / (time.process_time() - began)
        print(f"{name}: {speed:,.0f} times real time on one core, {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=1)
    with tempfile.TemporaryDirectory() as folder:
        measure(*repeated_sample(Path(folder), parser.parse_args().hours))
