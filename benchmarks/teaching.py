"""Teach listeners on sitting-hr, and time further recordings with them beside faster-whisper.

    python benchmarks/teaching.py [--peers PYTHON] [--keep FOLDER]

Further recordings are the set's own, built into a new corpus with `--model` naming the taught
one: the whole command, with nothing learned or cached but the listener. Teaching time is what the
first build takes beyond that. PYTHON is an environment that can run peers.py.
"""

import argparse
import tempfile
from pathlib import Path

from common import bench_set, build, hours, peer, score, table

SET = "sitting-hr"
ENCODERS = {"default": (), "smallest": ("--encoder", "openai/whisper-tiny")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--keep", type=Path, help="leave the corpora in this folder")
    arguments = parser.parse_args()
    inputs, language = bench_set(SET)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, options in ENCODERS.items():
            taught, further = (arguments.keep or Path(scratch)) / name, Path(scratch, f"{name}-2")
            first = build(inputs, taught, language, *options)
            second = build(inputs, further, language, "--model", taught)
            row = {
                "system": f"onrecord, {name} encoder",
                "times real time": 3600 * hours(further) / second.seconds,
                "teaching minutes": (first.seconds - second.seconds) / 60,
                "peak GB": first.peak_gb,
            }
            rows.append(row | score(SET, taught))
        if arguments.peers:
            tapes = sorted(inputs.glob("*.opus"))
            seconds = peer(arguments.peers, "faster-whisper", "tiny", language, *tapes)["seconds"]
            speed = 3600 * hours(further) / seconds
            rows.append({"system": "faster-whisper tiny, int8, batched", "times real time": speed})
    print(table(rows))


if __name__ == "__main__":
    main()
