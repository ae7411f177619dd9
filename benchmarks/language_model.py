"""What decoding with the transcripts' own 3-gram model does to error rates and to time.

    python benchmarks/language_model.py [sitting-en debate-en] [--corpora FOLDER] [--words N]

Each set is built once, under FOLDER, and its stored frames are decoded again in several ways.
`--words` also trains on that many generated words, for time and memory.
"""

import argparse
import gzip
import json
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import BENCH, bench_set, build, table
from rapidfuzz.distance import Levenshtein

from onrecord import Corpus
from onrecord.data.recognition import Emissions
from onrecord.data.script import SENTENCE, WRITTEN, Script
from onrecord.data.sound import RATE
from onrecord.listen import ngram
from onrecord.listen.emissions import greedy_decode
from onrecord.store.folder import EMISSIONS, HYPOTHESES, Store
from onrecord.text import load_language

BEAMS = 10, 100
SITTING_WORDS = 50_000


def stored_frames(corpus: Corpus) -> dict[str, Emissions]:
    """A recording's frames lie under the same key as the words first heard in it."""
    store = Store(corpus.path)
    keys = {
        store.load(HYPOTHESES, p.name).words: p.name for p in store.path(EMISSIONS, "").iterdir()
    }
    heard = {name: corpus.alignment(name).heard.words for name in corpus.recordings}
    return {name: store.load(EMISSIONS, keys[words]) for name, words in heard.items()}


def decoding(name: str, folder: Path) -> Iterator[dict[str, object]]:
    inputs, code = bench_set(name)
    if not (folder / name).exists():
        build(inputs, folder / name, code)
    corpus, language = Corpus(folder / name), load_language(code)
    frames = stored_frames(corpus)
    seconds = sum(recording.length for recording in corpus.recordings.values()) / RATE
    truth = json.loads(gzip.decompress((BENCH / name / "truth.json.gz").read_bytes()))["said"]
    said = [language.fold(" ".join(row[0] for row in truth[tape])) for tape in frames]

    model = ngram.train(map(corpus.script, corpus.transcripts))
    ngram.decode(next(iter(frames.values())), model, beam=1)  # compiles
    for beam in (None, *BEAMS):
        start = time.process_time()
        heard = [
            ngram.decode(each, model, beam=beam) if beam else greedy_decode(each, language)
            for each in frames.values()
        ]
        spent = time.process_time() - start
        texts = [" ".join(each.folded) for each in heard]
        yield {
            "set": name,
            "decoding": f"3-gram, beam {beam}" if beam else "greedy",
            "CER": error_rate(said, texts),
            "WER": error_rate(*([text.split() for text in side] for side in (said, texts))),
            "CPU seconds for an hour": spent / seconds * 3600,
        }


def error_rate(said: list, heard: list) -> float:
    return sum(map(Levenshtein.distance, said, heard)) / sum(map(len, said))


def generated(words: int) -> Iterator[Script]:
    """Independent words with Zipf's frequencies, which repeat less than real ones do."""
    random = np.random.default_rng(0)
    for _ in range(max(words // SITTING_WORDS, 1)):
        written = np.zeros(SITTING_WORDS, WRITTEN)
        drawn = (500_000 ** random.random(SITTING_WORDS)).astype(int)
        kinds, written["form"] = np.unique(drawn, return_inverse=True)
        written["sentence"] = np.arange(SITTING_WORDS) // 20
        forms = tuple((f"w{kind}",) for kind in kinds.tolist())
        yield Script("generated", np.zeros(0, SENTENCE), written, forms)


def training(words: int) -> dict[str, object]:
    start = time.process_time()
    model = ngram.train(generated(words))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "words": words,
        "n-grams": sum(model.sizes),
        "CPU seconds": time.process_time() - start,
        "peak GB": peak / (1e9 if sys.platform == "darwin" else 1e6),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--corpora", type=Path, help="where built sets are kept and looked for")
    parser.add_argument("--words", type=int)
    options = parser.parse_args()
    if options.words:
        print(table([training(options.words)]))
    if sets := options.sets or ([] if options.words else ["sitting-en", "debate-en"]):
        with tempfile.TemporaryDirectory() as scratch:
            folder = options.corpora or Path(scratch)
            print(table([row for name in sets for row in decoding(name, folder)]))
