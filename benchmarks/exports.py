"""How fast a corpus is exported, and in how much memory, at two sizes.

The corpus is one benchmark tape under many names, each with a made-up record and the words
"recognised" in it, so that no model runs. The audio is real speech, as encoders need it to be.
"""

import argparse
import json
import random
import shutil
import string
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from common import bench_set, build, hours, onrecord, table

from onrecord import Corpus
from onrecord.audio.decode import original_samples
from onrecord.data.sound import RATE

SITTING_SECONDS = 1800
WORD_SECONDS, PAUSE_SECONDS = 0.35, 0.5


def write_sitting(folder: Path, number: int, tape: np.ndarray) -> None:
    rng = random.Random(number)
    vocabulary = ["".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(2000)]
    speeches, words, now = [], [], 0.5
    while now < SITTING_SECONDS - 60:
        sentences = [rng.choices(vocabulary, k=rng.randint(8, 25)) for _ in range(5)]
        for sentence in sentences:
            for word in sentence:
                words.append(f"x 1 {now:.2f} {WORD_SECONDS - 0.03:.2f} {word}\n")
                now += WORD_SECONDS
            now += PAUSE_SECONDS
        text = " ".join(" ".join(sentence).capitalize() + "." for sentence in sentences)
        speeches.append(json.dumps({"speaker": rng.choice(vocabulary[:20]), "text": text}) + "\n")
    (folder / f"record-{number}.jsonl").write_text("".join(speeches))
    (folder / f"tape-{number}.ctm").write_text("".join(words))
    samples = np.resize(np.roll(tape, number * 7 * RATE), SITTING_SECONDS * RATE)
    soundfile.write(folder / f"tape-{number}.flac", samples, RATE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, nargs="+", default=[4, 16])
    parser.add_argument("--formats", nargs="+", default=["flac", "parquet", "jsonl"])
    arguments = parser.parse_args()
    source = bench_set("sitting-en")[0] / "tape-a.opus"
    tape, rows = np.concatenate(list(original_samples(source, RATE))), []
    with tempfile.TemporaryDirectory() as scratch:
        inputs, corpus, out = (Path(scratch, name) for name in ("input", "corpus", "out"))
        inputs.mkdir()
        for size in sorted(arguments.hours):
            for number in range(round(size * 3600 / SITTING_SECONDS)):
                if not (inputs / f"tape-{number}.flac").exists():
                    write_sitting(inputs, number, tape)
            build(inputs, corpus, "en", "--set", "speakers=false")
            kept = sum(each.end - each.start for each in Corpus(corpus).segments())
            for format in arguments.formats:
                run = onrecord("export", corpus, "--format", format, "-o", out / format)
                shutil.rmtree(out)
                rows.append(
                    {
                        "format": format,
                        "hours recorded": hours(corpus),
                        "hours of clips": kept / 3600,
                        "seconds": run.seconds,
                        "times real time, of the clips": kept / run.seconds,
                        "peak GB": run.peak_gb,
                    }
                )
    print(table(rows))


if __name__ == "__main__":
    main()
