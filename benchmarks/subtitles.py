"""How much of the record the default subtitles hold, and how well they keep to their limits.

The files are loaded by `srt` and `webvtt-py`, and measured from what these read.
"""

import argparse
import html
import re
import tempfile
from bisect import bisect_left, bisect_right
from pathlib import Path

import srt
import webvtt
from common import bench_set, build, onrecord, table

from onrecord import Corpus
from onrecord.data.segment import as_recorded
from onrecord.system.escaping import file_name, one_line

NEAR = 0.5  # seconds by which a cue may miss the middle of its word
PUNCTUATED = re.compile(r"[^\w\s]$")


def measure(path: Path, scratch: Path) -> dict[str, object]:
    corpus, cues, shown = Corpus(path), [], []
    for format in ("srt", "vtt"):
        onrecord("export", path, "--format", format, "-o", scratch / format)
    for name in corpus.recordings:
        own = list(srt.parse((scratch / "srt" / f"{file_name(name)}.srt").read_text("utf-8")))
        texts = [one_line(cue.content) for cue in own]
        others = webvtt.read(str(scratch / "vtt" / f"{file_name(name)}.vtt"))
        if texts != [one_line(html.unescape(cue.text)) for cue in others]:
            raise SystemExit(f"The two formats differ for {name}")
        starts = [cue.start.total_seconds() - NEAR for cue in own]
        ends = [cue.end.total_seconds() + NEAR for cue in own]
        for segment in map(as_recorded, corpus.segments(name, all=True)):
            for word in segment.words:
                if word.text and word.start is not None:
                    middle = (word.start + word.end) / 2
                    showing = texts[bisect_left(ends, middle) : bisect_right(starts, middle)]
                    shown.append(any(one_line(word.text) in text for text in showing))
        cues += own
    lines = [cue.content.split("\n") for cue in cues]
    seconds = [(cue.end - cue.start).total_seconds() for cue in cues]
    shares = {
        "Timed words in a cue": shown,
        "2 lines of 42": [len(each) <= 2 and max(map(len, each)) <= 42 for each in lines],
        "1 to 7 s": [1 <= each <= 7 for each in seconds],
        "20 characters a second": [
            len(cue.content) / each <= 20 for cue, each in zip(cues, seconds, strict=True)
        ],
        "End at punctuation": [bool(PUNCTUATED.search(cue.content)) for cue in cues],
    }
    return {"Cues": len(cues)} | {k: f"{sum(v) / len(v):.2%}" for k, v in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["text-hr", "plenary-en"])
    parser.add_argument("--built", type=Path, help="a folder that has a corpus named for each set")
    arguments, rows = parser.parse_args(), []
    for name in arguments.sets:
        with tempfile.TemporaryDirectory() as scratch:
            corpus = (arguments.built or Path(scratch)) / name
            if not arguments.built:
                inputs, language = bench_set(name)
                build(inputs, corpus, language)
            rows.append({"Set": name} | measure(corpus, Path(scratch)))
    print(table(rows))


if __name__ == "__main__":
    main()
