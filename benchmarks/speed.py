"""Whole builds of further recordings beside faster-whisper's recognition alone, in one run.

    python benchmarks/speed.py PYTHON TAUGHT [--fastest TAUGHT] [--english] [--teaching] [--avx2]

PYTHON is an environment that can run peers.py, and TAUGHT a corpus built from sitting-hr. Each
build makes a new corpus, with start-up and calibration, after a short one has warmed the caches.
"""

import argparse
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import soundfile
from common import bench_set, build, hours, peer, score, table

TAUGHT_SET, ENGLISH_SET = "sitting-hr", "plenary-en"
FASTEST = "--second-look", "none", "--no-speakers"
WARMING_SECONDS = 60
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "CT2_FORCE_CPU_ISA": "AVX2"}


def imitate_avx2(scratch):
    """For every process started from now on. It needs Linux and a C compiler."""
    library, source = scratch / "avx2.so", Path(__file__).with_name("avx2.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
    os.environ.update(AVX2, LD_PRELOAD=str(library))


def opening(name, seconds, folder):
    """A set's records with the start of its first recording."""
    inputs, _ = bench_set(name)
    if not folder.is_dir():
        folder.mkdir()
        with soundfile.SoundFile(min(inputs.glob("*.opus"))) as tape:
            samples = tape.read(seconds * tape.samplerate)
            soundfile.write(folder / "opening.flac", samples, tape.samplerate)
        for path in inputs.iterdir():
            if path.suffix not in (".opus", ".csv"):
                (folder / path.name).symlink_to(path)
    return folder


def compare(arguments, scratch):
    def inputs_of(name):
        if arguments.seconds:
            return opening(name, arguments.seconds, scratch / f"short {name}")
        return bench_set(name)[0]

    @cache
    def theirs(name, size):
        tapes = sorted(p for p in inputs_of(name).iterdir() if p.suffix in (".opus", ".flac"))
        return peer(arguments.python, "faster-whisper", size, bench_set(name)[1], *tapes)["seconds"]

    def ours(title, name, size, *options):
        language, corpus = bench_set(name)[1], scratch / title
        if not arguments.seconds:
            warming = opening(name, WARMING_SECONDS, scratch / f"warming {name}")
            build(warming, scratch / f"{title} warming", language, *options)
        run = build(inputs_of(name), corpus, language, *options)
        audio = 3600 * hours(corpus)
        quality = {} if arguments.seconds else score(name, corpus)
        return run.seconds, {
            "build": title,
            "times real time": audio / run.seconds,
            "faster-whisper": size,
            "its times real time": audio / theirs(name, size),
            "ratio": theirs(name, size) / run.seconds,
            "peak GB": run.peak_gb,
            **{key: quality.get(key) for key in ("exact", "coverage")},
        }

    further, row = ours("taught", TAUGHT_SET, "base", "--model", arguments.taught)
    yield row
    if arguments.fastest:
        yield ours("fastest", TAUGHT_SET, "tiny", "--model", arguments.fastest, *FASTEST)[1]
    if arguments.english:
        yield ours("English", ENGLISH_SET, "base")[1]
    if arguments.teaching:
        run = build(inputs_of(TAUGHT_SET), scratch / "teaching", bench_set(TAUGHT_SET)[1])
        ratio = 2 * theirs(TAUGHT_SET, "base") / (run.seconds - further)
        row = {"build": "teaching alone", "faster-whisper": "base, twice", "ratio": ratio}
        yield row | {"peak GB": run.peak_gb}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path)
    parser.add_argument("taught", type=Path)
    parser.add_argument("--fastest", type=Path, help="a corpus taught on whisper-tiny")
    parser.add_argument("--english", action="store_true", help=f"also build {ENGLISH_SET}")
    parser.add_argument("--teaching", action="store_true", help="also teach a listener anew")
    parser.add_argument("--avx2", action="store_true", help="imitate a processor with only AVX2")
    parser.add_argument("--seconds", type=int, help="only try the command, on this much audio")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.avx2:
            imitate_avx2(Path(scratch))
        print(table(list(compare(arguments, Path(scratch)))))


if __name__ == "__main__":
    main()
