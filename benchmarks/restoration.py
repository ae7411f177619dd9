"""Purity and coverage with default settings, on every set whose spoken words are known.

python benchmarks/restoration.py [--keep FOLDER] [CASE...]
"""

import argparse
import tempfile
from pathlib import Path

from common import BENCH, bench_set, build, score, table
from degrade import degrade

CASES = {
    "plenary-en": ("plenary-en",),
    "plenary-en-taught": ("plenary-en", "--model", "taught"),
    "sitting-en": ("sitting-en",),
    "debate-en": ("debate-en",),
    "debate-en-noisy": ("debate-en",),
    "sitting-hr": ("sitting-hr",),
    "standard-hr": ("standard-hr",),
    "sitting-mdw": ("sitting-mdw",),
}
FIGURES = "exact", "coverage", "recall", "label_wer", "mean_clip_s", "calibration_error"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--keep", type=Path, help="leave the corpora in this folder")
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        for case in arguments.cases:
            name, *options = CASES[case]
            (inputs, language), corpus = bench_set(name), (arguments.keep or Path(scratch)) / case
            if case.endswith("noisy"):
                inputs = degrade(BENCH / name, Path(scratch, "noisy")) / "input"
            build(inputs, corpus, language, *options)
            figures = score(name, corpus)
            rows.append({"case": case} | {figure: figures[figure] for figure in FIGURES})
    print(table(rows))


if __name__ == "__main__":
    main()
