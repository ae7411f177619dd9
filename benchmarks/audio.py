"""Speed of decoding on one core, and the speech that voice activity loses.

OMP_NUM_THREADS=1 python benchmarks/audio.py SET [--recordings 1]
"""

import argparse
import gzip
import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from onrecord.audio.clips import read_samples
from onrecord.audio.decode import decode
from onrecord.audio.vad import Vad, gate
from onrecord.data.sound import RATE

spent: Counter[str] = Counter()


@contextmanager
def timed(step: str) -> Iterator[None]:
    start = time.process_time()
    yield
    spent[step] += time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--recordings", type=int, help="use only this many")
    options = parser.parse_args()
    said = json.loads(gzip.decompress((options.set / "truth.json.gz").read_bytes()))["said"]

    length = kept = words = clipped = 0
    for name in list(said)[: options.recordings]:
        source = options.set / "input" / f"{name}.opus"
        with timed("codec alone"), av.open(str(source)) as container:
            for _ in container.decode(audio=0):
                pass
        with tempfile.TemporaryDirectory() as folder:
            flac = Path(folder) / "copy.flac"
            with timed("decode"):
                sound = decode(source, flac)
            samples = read_samples(flac, 0, sound.length)
        with timed("voice activity alone"):
            vad = Vad()
            for at in range(0, len(samples), 4 * RATE):
                vad.add(samples[at : at + 4 * RATE])
            vad.finish()
        speech = gate(sound, None)
        starts, ends = np.array([word[1:3] for word in said[name]]).T * RATE
        around = speech[(speech[:, 0].searchsorted(starts, "right") - 1).clip(0)]
        clipped += int(((starts < around[:, 0]) | (ends > around[:, 1])).sum())
        words += len(starts)
        kept += int(np.diff(speech).sum())
        length += sound.length

    speeds = {step: round(length / RATE / seconds) for step, seconds in spent.items()}
    shares = {"words": words, "words_clipped": clipped, "audio_kept": round(kept / length, 3)}
    print(json.dumps(shares | {"times_real_time": speeds}))


if __name__ == "__main__":
    main()
