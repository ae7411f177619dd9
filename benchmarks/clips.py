"""Clips from a debate, clean and in noise, and word edges beside two forced aligners.

python benchmarks/clips.py [--peers PYTHON]
"""

import argparse
import gzip
import json
import sys
import tempfile
from pathlib import Path

from common import BENCH, bench_set, build, hours, peer, score, table
from degrade import degrade
from rapidfuzz.distance import Levenshtein

from onrecord import Corpus

sys.path.append(str(BENCH))
import score as scorer

DEBATE, EDGES = "debate-en", "boundaries-en"


def listeners_cer(corpus):
    said = json.loads(gzip.decompress((BENCH / DEBATE / "truth.json.gz").read_bytes()))["said"]
    truth = " ".join(token for rows in said.values() for r in rows for token in scorer.tokens(r[0]))
    heard = " ".join(word for name in said for word in corpus.alignment(name).heard.folded)
    return Levenshtein.distance(truth, heard) / len(truth)


def debates(scratch):
    noisy = degrade(BENCH / DEBATE, scratch / "noisy") / "input"
    for number, (name, inputs, options) in enumerate(
        [
            ("clean", bench_set(DEBATE)[0], ()),
            ("noisy", noisy, ()),
            ("noisy, no second look", noisy, ("--second-look", "none")),
        ]
    ):
        corpus = scratch / f"debate-{min(number, 1)}"
        build(inputs, corpus, "en", *options)
        yield {DEBATE: name, "CER": listeners_cer(Corpus(corpus))} | score(DEBATE, corpus)


def edges(scratch, peers):
    inputs, _ = bench_set(EDGES)
    for name, options in {
        "wav2vec2": (),
        "Whisper-base": ("--model", "openai/whisper-base"),
    }.items():
        corpus = scratch / name
        run = build(inputs, corpus, "en", *options)
        speed = 3600 * hours(corpus) / run.seconds
        yield {EDGES: f"onrecord, {name}", "times real time": speed} | score(EDGES, corpus)
    speeches = [json.loads(line) for line in (inputs / "script.jsonl").read_text().splitlines()]
    text = " ".join(speech["text"] for speech in speeches)
    for name in ("stable-ts", "easyaligner") if peers else ():
        found = peer(peers, name, text, Corpus(corpus).audio("reading"))
        speed = 3600 * hours(corpus) / found["seconds"]
        yield {EDGES: name, "times real time": speed} | scorer.score(
            BENCH / EDGES, list(as_segments(found["words"], speeches, text))
        )


def as_segments(words, speeches, text):
    """A peer's words, which spell `text` in order, with offsets into the speeches."""
    places = [(speech["id"], at) for speech in speeches for at in range(len(speech["text"]) + 1)]
    reached = 0
    for word, start, end in words:
        reached = text.index(word := word.strip(' ".,?!;:'), reached)
        speech, at = places[reached]
        reached += len(word)
        timed = {"char_start": at, "char_end": at + len(word), "start": start, "end": end}
        yield {"recording": "reading", "speech": speech, "words": [timed]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="an environment that can run peers.py")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(table(list(debates(Path(scratch)))), end="\n\n", flush=True)
        print(table(list(edges(Path(scratch), arguments.peers))))


if __name__ == "__main__":
    main()
