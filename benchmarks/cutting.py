"""Speed of cutting a built corpus into each unit, and of reporting on it.

python benchmarks/cutting.py CORPUS
"""

import argparse
import time

from onrecord.corpus import Corpus
from onrecord.settings import UNITS


def measure(corpus, names):
    for unit in UNITS:
        began = time.process_time()
        words = sum(
            len(segment.words)
            for name in names
            for segment in corpus.segments(name, unit=unit, all=True)
        )
        print(f"{unit}: {words / (time.process_time() - began):,.0f} words a second")
    began = time.process_time()
    hours = corpus.report()["total"]["duration"] / 3600
    print(f"report: {time.process_time() - began:.2f} s for {hours:,.1f} hours")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--recordings", type=int, help="cut only the first so many")
    arguments = parser.parse_args()
    corpus = Corpus(arguments.corpus)
    measure(corpus, list(corpus.recordings)[: arguments.recordings])
