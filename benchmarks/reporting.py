"""CPU time of `report`, and of the overview after a judgement, as a corpus grows.

    python benchmarks/reporting.py [--words 1000000 10000000]

One generated recording of three hours is counted and judged for real. The others exist only as
copies of the figures that a build leaves, each with its own transcript and its own restorations.
Thirty sampled judgements come first, so each further one corrects the score of every clip.
"""

import argparse
import resource
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from statistics import median

from common import onrecord, table
from fastapi.testclient import TestClient
from search import USUAL, Vocabulary, store_long_recording

from onrecord import Corpus
from onrecord.store.catalogue import FORMAT, Catalogue, TranscriptEntry
from onrecord.store.folder import Store
from onrecord.web.app import create_app

RESTORED = 0.08  # of the words
REPEATS = 5


def generate(folder, words):
    store, vocabulary = Store(folder), Vocabulary()
    real = store_long_recording(store, vocabulary, USUAL)
    names, recordings = ["long", *(f"sitting-{n}" for n in range(words // USUAL - 1))], {}
    for name in names:
        pairings = (replace(real.recording.pairings[0], transcript=name),)
        recordings[name] = replace(
            real, recording=replace(real.recording, name=name, pairings=pairings)
        )
    transcripts = {name: TranscriptEntry(f"{name}.xml", "long", "long") for name in names}
    store.publish(Catalogue(FORMAT, "hr", recordings=recordings, transcripts=transcripts))
    corpus = Corpus(folder)
    figures, edits = corpus.census().of("long"), corpus.census().edits("long")
    for name in names[1:]:
        forms = [vocabulary.forms[n][0] for n in vocabulary.draw(int(RESTORED * USUAL))]
        counts = list(Counter(((form,), form[:-1], None) for form in forms).items())
        groups = [(name, group) for _, group in figures.groups]
        for topic, key, copy in (
            ("clips", corpus.stamp(name), replace(figures, groups=groups)),
            ("edits", corpus.stamp(name), replace(edits, counts=counts)),
            ("written", corpus.transcript_stamp(name), corpus.census().written("long")),
        ):
            corpus.census().remember(topic, name, key, type(copy), lambda _, copy=copy: copy)
    return Corpus(folder)


def command(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    onrecord(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(words):
    with tempfile.TemporaryDirectory() as scratch:
        corpus = generate(Path(scratch), words)
        first = command("report", scratch)
        again = median(command("report", scratch) for _ in range(3))
        clips, times = list(corpus.segments("long")), []
        for number in range(30):
            corpus.judge(clips.pop(), "right" if number % 5 else "wrong", sampled=True)
        client = TestClient(app := create_app(corpus), "http://localhost")
        habits = len(app.state.site.report(None)["habits"])
        for _ in range(REPEATS):
            began = time.process_time()
            corpus.judge(clips.pop(), "wrong", sampled=True)
            client.get("/").raise_for_status()
            times.append(time.process_time() - began)
        return {
            "words": words,
            "habits": habits,
            "first report after a build, s": first,
            "report, s": again,
            "overview after a judgement, s": median(times),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", type=int, nargs="+", default=[1_000_000, 10_000_000])
    print(table([measure(words) for words in parser.parse_args().words]))
