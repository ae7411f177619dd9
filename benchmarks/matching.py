"""Match real parliaments' recognised words with their records, beside the reference matchers.

    python benchmarks/matching.py [text-hr text-pl text-sr] [--parts peers noise digits strangers]

The references are handed each recording's own record; onrecord finds it among all of the set's.
Words a second are for matching alone, in processor time on one core, onrecord's index included.
"""

import argparse
import gzip
import json
import random
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from common import BENCH, bench_set, build, measure, score, table
from rapidfuzz.distance import Levenshtein
from references import MATCHERS, words

import onrecord
from onrecord.listen.recognised import read_recognised
from onrecord.match import build_index, candidates, match
from onrecord.readers import read
from onrecord.text import load_language, script

PARTS = "peers", "noise", "digits", "strangers"
PLANTED_CER = 0.25
LENGTH_BANDS = 4, 8, 12, 16, 24, 32, 48  # words

Row = dict[str, Any]


def own_records(name: str) -> dict[str, set[str]]:
    """Name each recording's records, going by ParlaSpeech's published alignment."""
    inputs, _ = bench_set(name)
    files = {s["id"]: path.name for path in inputs.glob("*.jsonl") for s in words.read_lines(path)}
    own = defaultdict(set)
    with gzip.open(BENCH / name / "truth.json.gz", "rt", encoding="utf-8") as truth:
        for recording, speech, _ in json.load(truth)["published"]:
            if speech in files:
                own[recording].add(files[speech])
    return own


def compare(name: str, inputs: Path, corpus: Path) -> list[Row]:
    scores = score(name, corpus)
    ours = {"system": "onrecord", "yield": scores["yield"], "words/s": our_speed(name, inputs)}
    rows = [ours, *(reference(system, name, inputs, corpus.parent) for system in MATCHERS)]
    return [{"set": name} | row for row in rows]


def our_speed(name: str, inputs: Path) -> float:
    language = load_language(bench_set(name)[1])
    scripts = {path.stem: script(read(path), language) for path in sorted(inputs.glob("*.jsonl"))}
    recordings = [read_recognised(path, language) for path in sorted(inputs.glob("*.ctm"))]
    for batch in recordings[:1], recordings:  # the first pass loads the compiled code
        start = time.process_time()
        index = build_index(scripts.values())
        for heard in batch:
            match(heard, [scripts[candidate] for candidate in candidates(heard, index)])
    return sum(len(heard.words) for heard in recordings) / (time.process_time() - start)


def reference(system: str, name: str, inputs: Path, scratch: Path) -> Row:
    segments, count, seconds, own = [], 0, 0.0, own_records(name)
    for path in sorted(inputs.glob("*.ctm")):
        heard = words.read_ctm(path)
        speeches = (s for file in sorted(own[path.stem]) for s in words.read_lines(inputs / file))
        record = words.read_record(speeches)
        if record.words:
            start = time.process_time()
            spans = MATCHERS[system](heard, record)
            count, seconds = count + len(heard.words), seconds + time.process_time() - start
            segments += words.segments(path.stem, spans, heard, record)
    output = scratch / f"{system}.jsonl"
    output.write_text("".join(json.dumps(segment) + "\n" for segment in segments))
    scores = json.loads(measure(sys.executable, BENCH / "score.py", BENCH / name, output).output)
    return {"system": system, "yield": scores["yield"], "words/s": count / seconds}


def plant_noise(inputs: Path, noisy: Path) -> float:
    """Copy a set with letters changed, lost and added and words run together; return the CER.

    The errors come on top of the recogniser's own. The scorer still judges by the original words.
    """
    shutil.copytree(inputs, noisy, copy_function=shutil.copyfile)
    rng, errors, letters = random.Random(0), 0, 0
    for path in sorted(noisy.glob("*.ctm")):
        heard, rows = words.read_ctm(path), []
        clean = " ".join(heard.words)
        pool = clean.replace(" ", "")
        for word, start, end in zip(heard.words, heard.starts, heard.ends, strict=True):
            word = "".join(_mishear(letter, pool, rng) for letter in word)
            if rows and start - rows[-1][2] < 0.1 and rng.random() < PLANTED_CER:
                rows[-1] = rows[-1][0] + word, rows[-1][1], end
            elif word:
                rows.append((word, start, end))
        lines = (
            f"{path.stem} 1 {start:.2f} {end - start:.2f} {word}\n" for word, start, end in rows
        )
        path.write_text("".join(lines), "utf-8")
        errors += Levenshtein.distance(clean, " ".join(row[0] for row in rows))
        letters += len(clean)
    return errors / letters


def _mishear(letter: str, pool: str, rng: random.Random) -> str:
    if rng.random() >= PLANTED_CER * 1.15:  # some changes give the same letter back
        return letter
    other = rng.choice(pool)
    return rng.choice([other, other, "", letter + other])


def kept_by_digits(name: str, corpus: Path) -> Row:
    """Of the sentences that were found in a recording, the share that the default filter keeps.

    Long sentences are kept less often and hold digits more often, so the last column weighs the
    sentences without digits to have the lengths of those with.
    """
    found = [
        s for s in onrecord.Corpus(corpus).segments(all=True) if s.text and s.start is not None
    ]
    kept = np.array([segment.kept for segment in found])
    digits = np.array([any(map(str.isdigit, segment.text)) for segment in found])
    bands = np.digitize([len(segment.text.split()) for segment in found], LENGTH_BANDS)
    usual = {band: kept[~digits & (bands == band)].mean() for band in set(bands[~digits])}
    return {
        "set": name,
        "kept with digits": kept[digits].mean(),
        "kept without": kept[~digits].mean(),
        "without, at equal length": np.mean([usual[b] for b in bands[digits] if b in usual]),
    }


def strangers(name: str, scratch: Path) -> Row:
    """Build each recording with every record but its own."""
    inputs, language = bench_set(name)
    own, kept, heard = own_records(name), 0, 0
    for path in sorted(inputs.glob("*.ctm")):
        others = [record for record in inputs.glob("*.jsonl") if record.name not in own[path.stem]]
        corpus = onrecord.build(
            [path, *sorted(others)], scratch / path.stem, language=language, quiet=True
        )
        recognised = words.read_ctm(path)
        kept += _inside(recognised, corpus.segments())
        heard += len(recognised.words)
    return {"set": name, "heard words": heard, "in a kept clip, without their own records": kept}


def _inside(heard: words.Recognised, clips: Iterable[Any]) -> int:
    middles = [(start + end) / 2 for start, end in zip(heard.starts, heard.ends, strict=True)]
    return sum(clip.start <= middle < clip.end for clip in clips for middle in middles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["text-hr", "text-pl", "text-sr"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    tables: dict[str, list[Row]] = {part: [] for part in options.parts}
    for name in options.sets:
        inputs, language = bench_set(name)
        with tempfile.TemporaryDirectory() as folder:
            corpus, noisy = Path(folder, "corpus"), Path(folder, "noisy")
            if {"peers", "digits"} & tables.keys():
                build(inputs, corpus, language)
            if "peers" in tables:
                tables["peers"] += compare(name, inputs, corpus)
            if "digits" in tables:
                tables["digits"].append(kept_by_digits(name, corpus))
            if "noise" in tables:
                planted = {"planted CER": plant_noise(inputs, noisy)}
                build(noisy, corpus := Path(folder, "noisy-corpus"), language)
                tables["noise"] += [row | planted for row in compare(name, noisy, corpus)]
            if "strangers" in tables:
                tables["strangers"].append(strangers(name, Path(folder)))
    print(*map(table, tables.values()), sep="\n\n")


if __name__ == "__main__":
    main()
