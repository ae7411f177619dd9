"""Time every command and its Python call on a small and a large corpus, and show how builds grow.

    python benchmarks/width.py [--scale 1.0] [commands] [length] [count] [rebuild]

The inputs are generated, and come with recognised words, so that no model's time hides the rest.
A command is timed as a new process. Its Python call is timed in this one, on a second use.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import common
import numpy as np
import soundfile
from archive import Parliament, generate

import onrecord
from onrecord.data.sound import RATE

Row = dict[str, object]

WORDS_AN_HOUR = 8000
QUERY = '[word="b.*"] []'


def with_audio(folder: Path) -> Path:
    """Give each recognised recording a buzz wherever it has a word."""
    buzz = np.sign(np.sin(np.arange(5 * RATE) * 2 * np.pi * 120 / RATE)) * 0.1
    for ctm in folder.glob("*.ctm"):
        spans = (np.loadtxt(ctm, usecols=(2, 3), ndmin=2, encoding="utf-8") * RATE).astype(int)
        with soundfile.SoundFile(ctm.with_suffix(".flac"), "w", RATE, 1) as audio:
            for start, length in spans.tolist():
                audio.write(np.concatenate([np.zeros(max(start - audio.frames, 0)), buzz[:length]]))
    return folder


def short_sittings(folder: Path, count: int) -> Path:
    """Many recordings of four sentences, each with its own record."""
    folder.mkdir(parents=True)
    parliament = Parliament()
    for number in range(count):
        sentences = [parliament.words[parliament.draw(12)] for _ in range(4)]
        text = " ".join(" ".join(sentence).capitalize() + "." for sentence in sentences)
        (folder / f"record-{number}.jsonl").write_text(json.dumps({"text": text}))
        lines = (f"x 1 {n / 2} 0.4 {word}\n" for n, word in enumerate(np.concatenate(sentences)))
        (folder / f"tape-{number}.ctm").write_text("".join(lines), "utf-8")
    return folder


def commands(scratch: Path, scale: float) -> Iterator[Row]:
    yield {"job": "--help", "command, s": common.onrecord("--help").seconds}
    for recordings, words in (2, 500), (max(round(20 * scale), 2), WORDS_AN_HOUR):
        home = scratch / f"{recordings}-{words}"
        generate(home / "input", recordings, words)
        yield from _jobs(with_audio(home / "input"), home)


def _jobs(inputs: Path, home: Path) -> Iterator[Row]:
    corpus, other, record = home / "corpus", home / "other", inputs / "record-0.jsonl"
    build = "build", inputs, "-o", corpus, "--language", "hr", "--quiet"

    def rebuild() -> object:
        return onrecord.build(inputs, other, language="hr", quiet=True)

    def export(format: str) -> tuple[tuple[object, ...], Callable[[], object]]:
        arguments = "export", corpus, "--format", format, "-o", home / format
        return arguments, lambda: onrecord.export(corpus, format, home / format)

    jobs = {
        "build": (build, rebuild),
        "build, nothing to do": (build, rebuild),
        "build --dry-run": (
            (*build, "--dry-run"),
            lambda: onrecord.plan(inputs, corpus, language="hr"),
        ),
        "read": (("read", record), lambda: onrecord.read(record)),
        "export jsonl": export("jsonl"),
        "export parquet": export("parquet"),
        "report": (("report", corpus), lambda: onrecord.report(corpus)),
        "search, first": (("search", corpus, QUERY), lambda: list(onrecord.search(other, QUERY))),
        "search": (("search", corpus, QUERY), lambda: list(onrecord.search(other, QUERY))),
        "prune": (("prune", corpus), lambda: onrecord.prune(other)),
    }
    for job, (arguments, call) in jobs.items():
        run = common.onrecord(*arguments)
        if job not in ("build", "search, first"):
            call()
        start = time.perf_counter()
        call()
        seconds = time.perf_counter() - start
        figures = {"command, s": run.seconds, "Python, s": seconds, "peak GB": run.peak_gb}
        yield {"job": job, "hours": common.hours(corpus), **figures}


def length(scratch: Path, scale: float) -> Iterator[Row]:
    for hours in scale, 10 * scale:
        generate(inputs := scratch / f"{hours}-hours", 1, round(hours * WORDS_AN_HOUR))
        run = common.build(with_audio(inputs), corpus := scratch / f"{hours}-corpus", "hr")
        yield {"hours": common.hours(corpus), "seconds": run.seconds, "peak GB": run.peak_gb}


def count(scratch: Path, scale: float) -> Iterator[Row]:
    for recordings in round(100 * scale), round(1000 * scale):
        generate(inputs := scratch / f"{recordings}-recordings", recordings, 2000)
        run = common.build(inputs, scratch / f"{recordings}-corpus", "hr")
        yield {"recordings": recordings, "seconds": run.seconds, "peak GB": run.peak_gb}


def rebuild(scratch: Path, scale: float) -> Iterator[Row]:
    recordings = round(10_000 * scale)
    inputs = short_sittings(scratch / "input", recordings)
    for job in "first build", "nothing to do":
        run = common.build(inputs, scratch / "corpus", "hr")
        yield {"job": job, "recordings": recordings, "seconds": run.seconds, "peak GB": run.peak_gb}


def main() -> None:
    parts = {part.__name__: part for part in (commands, length, count, rebuild)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--scale", type=float, default=1.0, help="of the large inputs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:  # compiles what later builds load
        generate(inputs := Path(scratch, "input"), 2, 500)
        common.build(with_audio(inputs), Path(scratch, "corpus"), "hr")
    for name in options.parts:
        with tempfile.TemporaryDirectory() as scratch:
            print(common.table(list(parts[name](Path(scratch), options.scale))), end="\n\n")


if __name__ == "__main__":
    main()
