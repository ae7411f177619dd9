"""How true the scores and the stated share are after a simulated review.

    python benchmarks/judging.py SET [--corpus CORPUS] [--judgements 100] [--seeds 10]

The clips are those that the Review page would offer, in another order for each seed, and the set's
truth judges them. Shares are of the kept audio. `exported` is the corpus as it then stands. The
sets are so small that much of it has been judged, so `unheard` leaves out every judged clip, and
`as archive` corrects all clips' scores while no judgement rules on its own clip.
"""

import argparse
import gzip
import json
import random
import shutil
import sys
import tempfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from common import BENCH, bench_set, build, table

from onrecord import Corpus
from onrecord.web.sampling import draw_pool, next_clip, tally

sys.path.append(str(BENCH))
import score as scorer

TOLERANCE = 0.04


class Truth:
    def __init__(self, name):
        truth = json.loads(gzip.decompress((BENCH / name / "truth.json.gz").read_bytes()))
        self.said, self.known = truth["said"], {}

    def is_exact(self, clip):
        """By the set's own scorer."""
        if (key := (clip.id, clip.text)) not in self.known:
            near = [row for row in self.said[clip.recording] if abs(row[1] - clip.start) < 600]
            truth = {"said": {clip.recording: near}, "misnamed": []}
            scored = scorer.score_sitting(truth, [asdict(replace(clip, kept=True, words=()))])
            self.known[key] = scored["exact"] == 1
        return self.known[key]

    def shares(self, clips):
        """The share that the scores state, and the true one."""
        if not clips:
            return np.nan, np.nan
        seconds = [clip.end - clip.start for clip in clips]
        pairs = [(clip.score, self.is_exact(clip)) for clip in clips]
        return np.average(pairs, 0, seconds)


def review(corpus, truth, judgements, seed):
    pool = draw_pool(corpus, lambda *_: None)
    for band in pool.bands:
        random.Random(f"{seed} {band.low} {band.kept}").shuffle(band.drawn)
    for _ in range(judgements):
        if clip := next_clip(tally(pool, corpus.judgements)):
            corpus.judge(clip, "right" if truth.is_exact(clip) else "wrong", sampled=True)


def trial(corpus, truth):
    kept, filters = list(corpus.segments()), corpus.settings.filters
    built, recalibration = corpus.segments(all=True, reviewed=False), corpus.recalibration()
    archive = [each for clip in built if (each := recalibration.apply(clip, filters)).kept]
    report, true = corpus.report(), truth.shares(kept)[1]
    measured = report["measured_exact"] or dict.fromkeys(("value", "low", "high"), np.nan)
    return {
        "exported, estimated": (report["total"]["estimated_exact"] or np.nan, true),
        "exported, measured": (measured["value"], true),
        "unheard": truth.shares([clip for clip in kept if "review" not in clip.meta]),
        "as archive": truth.shares(archive),
    }, measured["low"] - 1e-4 <= true <= measured["high"] + 1e-4


def row(name, pairs):
    stated, true = np.array(pairs).T
    errors = abs(stated - true)[~np.isnan(stated)]
    if not len(errors):
        return {"": name}
    return {
        "": name,
        "stated": float(np.nanmean(stated)),
        "true": float(np.nanmean(true)),
        "mean error": float(errors.mean()),
        "worst": float(errors.max()),
        f"within {TOLERANCE}": f"{(errors <= TOLERANCE).sum()} of {len(errors)}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set")
    parser.add_argument("--corpus", type=Path, help="a build of the set, which is left as it is")
    parser.add_argument("--judgements", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    truth, trials, held = Truth(arguments.set), [], []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "corpus")
        if arguments.corpus:
            shutil.copytree(
                arguments.corpus, path, ignore=shutil.ignore_patterns("review", "cache")
            )
        else:
            inputs, language = bench_set(arguments.set)
            build(inputs, path, language)
        before = list(Corpus(path).segments())
        for seed in range(arguments.seeds):
            shutil.rmtree(path / "review", ignore_errors=True)
            review(corpus := Corpus(path), truth, arguments.judgements, seed)
            shares, inside = trial(corpus, truth)
            trials.append(shares)
            held.append(inside)
    rows = [row(name, [each[name] for each in trials]) for name in trials[0]]
    print(table([row(f"before, {len(before)} clips", [truth.shares(before)]), *rows]))
    print(f"The 95% interval held the true share for {sum(held)} of {len(held)} seeds.")


if __name__ == "__main__":
    main()
