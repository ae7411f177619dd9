"""The main job on sitting-en, beside a bare Transformers pass of the same model.

    python benchmarks/english.py [--baseline-minutes N] [--long-hours 10]

The build is the whole command on a new corpus. The baseline is the model alone, in 32-bit floats
and 20 s windows, timed after it has loaded. Its row shows what the peers' filter, a character
error rate of at most 0.10, keeps of the same sentences.
"""

import argparse
import json
import tempfile
import time
from itertools import cycle
from pathlib import Path

import soundfile
from common import bench_set, build, hours, score, table

from onrecord import Corpus
from onrecord.data.sound import RATE

SET = "sitting-en"
WINDOW = 20 * RATE


def bare_speed(corpus, minutes):
    import torch
    from transformers import AutoModelForCTC

    model = AutoModelForCTC.from_pretrained(corpus.listener).eval()
    tapes = (soundfile.blocks(corpus.audio(n), WINDOW, dtype="float32") for n in corpus.recordings)
    windows = [window for tape in tapes for window in tape][: minutes and 3 * minutes]
    start = time.perf_counter()
    with torch.inference_mode():
        for window in windows:
            model(torch.from_numpy((window - window.mean()) / (window.std() + 1e-7))[None])
    return sum(map(len, windows)) / RATE / (time.perf_counter() - start)


def lengthened(corpus, inputs, folder, wanted):
    """One recording of about `wanted` hours, and its record: the set's, over and over."""
    folder.mkdir()
    speeches = (inputs / "record-2.jsonl").read_text("utf-8").splitlines()
    with (
        soundfile.SoundFile(folder / "tape.flac", "w", RATE, 1) as tape,
        (folder / "record.jsonl").open("w", encoding="utf-8") as record,
    ):
        for turn, name in enumerate(cycle(corpus.recordings)):
            if tape.frames >= wanted * 3600 * RATE:
                return folder
            tape.write(soundfile.read(corpus.audio(name), dtype="int16")[0])
            for speech in map(json.loads, speeches * (turn % len(corpus.recordings) == 0)):
                print(json.dumps(speech | {"id": f"{speech['id']}.{turn}"}), file=record)


def cost(run, corpus):
    return {"times real time": 3600 * hours(corpus) / run.seconds, "peak GB": run.peak_gb}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline-minutes", type=int, help="time the baseline on only so much")
    parser.add_argument("--long-hours", type=float, help="also build one recording this long")
    arguments = parser.parse_args()
    inputs, language = bench_set(SET)
    with tempfile.TemporaryDirectory() as scratch:
        output, long = Path(scratch, "corpus"), Path(scratch, "long")
        run = build(inputs, output, language)
        corpus = Corpus(output)
        speed = bare_speed(corpus, arguments.baseline_minutes)
        filtered = score(SET, output, "--min-score", 0, "--set", "max_cer=0.1")
        verbatim = score(SET, output, "--unit", "verbatim")
        rows = [
            {"system": "onrecord"} | cost(run, output) | score(SET, output),
            {"system": "onrecord, --unit verbatim"} | verbatim,
            {"system": "baseline", "times real time": speed}
            | {figure: filtered[figure] for figure in ("exact", "recall", "label_wer")},
        ]
        print(table(rows), flush=True)
        if arguments.long_hours:
            folder = lengthened(corpus, inputs, Path(scratch, "inputs"), arguments.long_hours)
            run = build(folder, long, language)
            kept = sum(clip.end - clip.start for clip in Corpus(long).segments()) / 3600
            print(table([{"hours": hours(long), "hours kept": kept} | cost(run, long)]))


if __name__ == "__main__":
    main()
