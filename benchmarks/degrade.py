"""Copy a benchmark set with echo and noise added, so that its listener becomes a weak one.

python benchmarks/degrade.py SET COPY
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import fftconvolve, lfilter

from onrecord.audio.decode import decode
from onrecord.data.sound import RATE

ECHO_DB, NOISE_DB = 8.0, 13.0  # these give wav2vec2-base about 18% CER on debate-en
DECAY = 0.6  # seconds in which the echo falls by 60 dB


def degraded(samples, rng, echo_db, noise_db):
    """Add a diffuse echo and a low hum of noise, each so many dB under the speech."""
    time = np.arange(int(DECAY * RATE)) / RATE
    room = rng.normal(size=len(time)) * 10 ** (-3 * time / DECAY) * (time > 0.005)
    room *= 10 ** (-echo_db / 20) / np.linalg.norm(room)
    room[0] = 1
    heard = fftconvolve(samples, room.astype(np.float32))[: len(samples)]
    noise = lfilter([1], [1, -0.9], rng.normal(size=len(samples)))
    heard = heard + noise * heard.std() / noise.std() * 10 ** (-noise_db / 20)
    return heard * 0.9 / np.abs(heard).max()


def degrade(bench_set, copy, echo_db=ECHO_DB, noise_db=NOISE_DB):
    rng = np.random.default_rng(0)
    ignored = shutil.ignore_patterns("*.opus")
    shutil.copytree(bench_set, copy, ignore=ignored, copy_function=shutil.copyfile)
    for folder in copy, copy / "input":
        folder.chmod(0o755)
    for path in sorted((bench_set / "input").glob("*.opus")):
        flac = copy / "input" / f"{path.stem}.flac"
        decode(path, flac)
        samples, _ = soundfile.read(flac, dtype="float32")
        soundfile.write(flac, degraded(samples, rng, echo_db, noise_db), RATE)
    return copy


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench_set", type=Path)
    parser.add_argument("copy", type=Path)
    parser.add_argument("--echo-db", type=float, default=ECHO_DB)
    parser.add_argument("--noise-db", type=float, default=NOISE_DB)
    degrade(**vars(parser.parse_args()))
