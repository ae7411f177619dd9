"""Fit the weights of `align.hesitations` on the first half of a recording, and test on the second.

python benchmarks/hesitations.py CORPUS PAUSES

CORPUS was built from that one recording, by a listener without frame scores or from recognised
words. PAUSES is gzipped JSON whose key `pauses` lists the filled pauses as [start, end] seconds.
"""

import argparse
import gzip
import json
import time
from pathlib import Path

import numpy as np
from scipy.special import expit

from onrecord.align import hesitations
from onrecord.align.chain import chain
from onrecord.align.forced import emissions_of, forced_align
from onrecord.align.timing import timed
from onrecord.data.recognition import Recognition
from onrecord.data.sound import RATE, Audio
from onrecord.match import match
from onrecord.store.reader import StoredCorpus
from onrecord.text import load_language


def logistic_regression(cues, answers):
    """Weights and bias, by Newton's method, with a unit prior on each standardised weight."""
    centre, scale = cues.mean(axis=0), cues.std(axis=0)
    rows = np.column_stack([(cues - centre) / scale, np.ones(len(cues))])
    prior, weights = np.diag([1.0] * len(centre) + [0]), np.zeros(rows.shape[1])
    for _ in range(25):
        chances = expit(rows @ weights)
        curvature = (rows.T * chances * (1 - chances)) @ rows + prior
        weights -= np.linalg.solve(curvature, rows.T @ (chances - answers) + prior @ weights)
    return weights[:-1] / scale, weights[-1] - weights[:-1] @ (centre / scale)


def overlaps(spans, pauses):
    return np.minimum(spans[:, 1:], pauses[:, 1]) - np.maximum(spans[:, :1], pauses[:, 0])


def fit(nuclei, pauses):
    """Each pause belongs to the nucleus that covers most of it; the others in it are left out."""
    shared, answers = overlaps(nuclei["span"], pauses), np.zeros(len(nuclei), bool)
    answers[shared.argmax(axis=0)[shared.max(axis=0) > 0.03 * RATE]] = True
    used = nuclei["possible"] & (answers | (shared.max(axis=1) <= 0))
    cues = np.column_stack([nuclei[cue] for cue in hesitations.WEIGHTS]).astype(float)
    weights, bias = logistic_regression(cues[used], answers[used])
    print(dict(zip(hesitations.WEIGHTS, weights.round(2).tolist(), strict=True)), round(bias, 2))


def report(name, spans, pauses):
    shared = overlaps(spans, pauses) > 0
    hits = len(set(shared.argmax(axis=0)[shared.any(axis=0)]))
    f1 = 2 * hits / (len(spans) + len(pauses))
    print(f"{name}: {hits} right of {len(spans)} found, {len(pauses)} marked; F1 {f1:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("pauses", type=Path)
    arguments = parser.parse_args()
    pauses = RATE * np.array(json.loads(gzip.decompress(arguments.pauses.read_bytes()))["pauses"])
    corpus = StoredCorpus(arguments.corpus)
    ((name, recording),) = corpus.recordings.items()
    heard, language = corpus.alignment(name).heard, load_language(corpus.language)
    scripts = [corpus.script(pairing.transcript) for pairing in recording.pairings]
    audio = Audio(corpus.audio(name), corpus.sound(name), name)
    emissions, line = emissions_of(heard), chain(match(heard, scripts), heard, scripts)
    recognition, aligned = Recognition(heard), forced_align(emissions, line, language)
    half = audio.sound.length / 2

    nuclei = hesitations.candidates(recognition, emissions, aligned, language, audio)
    fit(nuclei[nuclei["span"][:, 0] < half], pauses[pauses[:, 0] < half])
    began = time.process_time()
    found = hesitations.find_hesitations(recognition, emissions, aligned, language, audio)
    cost = (time.process_time() - began) / (audio.sound.length / RATE / 600)
    print(f"{cost:.2f} s of CPU for 10 minutes")
    extras = timed(recognition, emissions, line, aligned, language, audio, found).extras
    spans = np.column_stack([extras["start"], extras["end"]])[extras["hesitation"]]
    report("first half", spans[spans[:, 0] < half], pauses[pauses[:, 0] < half])
    report("second half", spans[spans[:, 0] >= half], pauses[pauses[:, 0] >= half])
    report("whole", spans, pauses)


if __name__ == "__main__":
    main()
