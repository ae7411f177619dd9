"""How well names are checked and voices told apart in a built corpus, and at what cost.

    onrecord build SET/input -o corpus --language en
    OMP_NUM_THREADS=1 python benchmarks/speakers.py SET corpus

Prints a line of JSON for the corpus as built, for copies with more speeches misnamed, and for a
copy with no names at all; and for copies with headings lost, and with a role for a name. --hours
also times one recording of that length, made by repetition.
"""

import argparse
import gzip
import json
import random
import time
import tracemalloc
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from onrecord.corpus import Corpus
from onrecord.data.sound import RATE
from onrecord.speakers import Mfcc, attribute, extract_mfcc, learn_voices, people
from onrecord.speakers.mfcc import HOP


class Bench:
    def __init__(self, bench_set, corpus):
        self.truth = json.loads(gzip.decompress((bench_set / "truth.json.gz").read_bytes()))
        self.corpus = corpus
        self.alignments = {name: corpus.alignment(name) for name in corpus.recordings}
        start = time.process_time()
        self.mfcc = {n: extract_mfcc(corpus.audio(n), corpus.sound(n)) for n in corpus.recordings}
        self.seconds = {"mfcc": time.process_time() - start}

        found = {
            (alignment.transcripts[transcript], speech)
            for alignment in self.alignments.values()
            for transcript, speech in alignment.sentences[["transcript", "speech"]].tolist()
        }
        transcripts = dict(corpus.transcripts)
        speeches = {key: transcripts[key[0]].speeches[key[1]] for key in sorted(found)}
        who = people((s.speaker or "" for s in speeches.values()), corpus.language)
        self.names = {key: who[speech.speaker or ""] for key, speech in speeches.items()}
        self.misnamed = {key for key, s in speeches.items() if s.id in self.truth["misnamed"]}

    def plant(self, share, seed):
        """The names with this share of the right ones changed, and the speeches now misnamed."""
        chance = random.Random(seed)
        everyone = sorted(set(filter(None, self.names.values())))
        right = [key for key in self.names if key not in self.misnamed]
        planted = {
            key: chance.choice([name for name in everyone if name != self.names[key]])
            for key in chance.sample(right, round(share * len(right)))
        }
        return self.names | planted, self.misnamed | planted.keys()

    def missed_headings(self, seeds):
        """Every fifth heading is lost, so that its speech carries on the one before."""
        counts = Counter()
        for seed in range(seeds):
            alignments, lost = {}, []
            for name, alignment in self.alignments.items():
                sentences = alignment.sentences.copy()
                starts = np.flatnonzero(np.diff(sentences["speech"], prepend=-1))
                timed = alignment.words[alignment.words["start"] >= 0]
                for first, last in list(pairwise([*starts, len(sentences)]))[1 + seed % 5 :: 5]:
                    own = timed[(timed["sentence"] >= first) & (timed["sentence"] < last)]
                    before = timed[timed["sentence"] == first - 1]
                    if self.voice(name, before) != self.voice(name, own):
                        sentences["speech"][first:last] = sentences["speech"][first - 1]
                        sentences["sentence"][first:] += 1
                        lost.append((name, own["start"][0], own["end"][-1]))
                alignments[name] = replace(alignment, sentences=sentences)
            voices = self.run(self.names, alignments=alignments)
            found = [(n, each.start, each.end) for n in voices for each in voices[n].missed]
            counts.update(
                lost=len(lost),
                found=sum(any(overlap(one, two) for two in found) for one in lost),
                false=sum(not any(overlap(one, two) for two in lost) for one in found),
            )
        return dict(counts)

    def voice(self, recording, words):
        """Who truly says most of these words."""
        middles = (words["start"] + words["end"]) / 2 / RATE
        said = Counter()
        for voice, start, end in self.truth["voices"][recording]:
            said[voice] += ((middles >= start) & (middles < end)).sum()
        return said.most_common(1)[0][0]

    def roles(self, seeds):
        """The person who speaks most is only "the Chair", as are 5% of the others' speeches."""
        right = {key: name for key, name in self.names.items() if key not in self.misnamed}
        chair = Counter(filter(None, right.values())).most_common(1)[0][0]
        own = {key for key, name in right.items() if name == chair}
        counts = Counter()
        for seed in range(seeds):
            others = sorted(right.keys() - own)
            planted = set(random.Random(seed).sample(others, len(others) // 20))
            roles = dict.fromkeys(own | planted, "the Chair")
            voices = self.run(self.names | dict.fromkeys(roles), roles=roles)
            checks = [check for each in voices.values() for check in each.checks]
            doubted = {(c.transcript, c.speech) for c in checks if not c.matches}
            counts.update(
                misnamed=len(planted),
                caught=len(doubted & planted),
                right=len(own),
                doubted=len(doubted & own),
            )
        return dict(counts)

    def run(self, names, alignments=None, roles=None):
        start, alignments = time.process_time(), alignments or self.alignments
        model = learn_voices((self.mfcc[n], a, names) for n, a in alignments.items())
        learned = time.process_time()
        voices = {
            name: attribute(self.mfcc[name], alignment, names, model, recording=name, roles=roles)
            for name, alignment in alignments.items()
        }
        self.seconds |= {"learn": learned - start, "attribute": time.process_time() - learned}
        return voices

    def score(self, trials):
        """Every speech that was found counts, so one that was not judged is one not caught."""
        counts, plain, collared = Counter(), DiarizationErrorRate(), DiarizationErrorRate(0.5)
        for voices, misnamed in trials:
            checks = [check for each in voices.values() for check in each.checks]
            doubted = {(c.transcript, c.speech) for c in checks if not c.matches}
            judged = {(c.transcript, c.speech) for c in checks}
            counts.update(
                speeches=len(self.names),
                judged=len(judged),
                misnamed=len(misnamed),
                caught=len(doubted & misnamed),
                right=len(judged - misnamed),
                doubted=len(doubted - misnamed),
            )
            for name, each in voices.items():
                truth = annotation(self.truth["voices"][name])
                found = annotation((t.voice, t.start / RATE, t.end / RATE) for t in each.turns)
                whole = Timeline([Segment(0, self.corpus.recordings[name].length / RATE)])
                plain(truth, found, uem=whole)
                collared(truth, found, uem=whole)
        return {
            "misnamed": counts["misnamed"],
            "misnamed_caught": ratio(counts["caught"], counts["misnamed"]),
            "wrongly_doubted": ratio(counts["doubted"], counts["right"]),
            "judged": ratio(counts["judged"], counts["speeches"]),
            "der": round(abs(plain), 3),
            "confusion": ratio(plain["confusion"], plain["total"]),
            "der_with_250_ms_collar": round(abs(collared), 3),
        }

    def long_recording(self, hours):
        """The first recording over and over, each time with speeches of its own."""
        name, one = next(iter(self.alignments.items()))
        length = -(-self.corpus.recordings[name].length // HOP) * HOP
        copies = range(max(round(hours * 3600 * RATE / length), 1))
        words = [moved(one.words[one.words["start"] >= 0], n * length) for n in copies]
        sentences = [one.sentences.copy() for _ in copies]
        for n in copies:
            words[n]["sentence"] += n * len(one.sentences)
            sentences[n]["transcript"] += n * len(one.transcripts)
        alignment = replace(
            one,
            transcripts=tuple(f"{n}.{each}" for n in copies for each in one.transcripts),
            sentences=np.concatenate(sentences),
            words=np.concatenate(words),
            extras=np.concatenate([moved(one.extras, n * length) for n in copies]),
            heard=replace(
                one.heard,
                starts=np.concatenate([one.heard.starts + n * length for n in copies]),
                ends=np.concatenate([one.heard.ends + n * length for n in copies]),
            ),
        )
        mfcc = Mfcc(
            np.concatenate([self.mfcc[name].times + n * length // HOP for n in copies]),
            np.tile(self.mfcc[name].cepstra, (len(copies), 1)),
        )
        names = {(f"{n}.{t}", s): who for n in copies for (t, s), who in self.names.items()}

        def job():
            attribute(mfcc, alignment, names, learn_voices([(mfcc, alignment, names)]))

        start = time.process_time()
        job()
        seconds = time.process_time() - start
        tracemalloc.start()
        job()
        return {
            "hours": round(len(copies) * length / RATE / 3600, 1),
            "learn_and_attribute_seconds": round(seconds, 1),
            "peak_megabytes": round(tracemalloc.get_traced_memory()[1] / 1e6),
        }


def moved(rows, samples):
    rows = rows.copy()
    rows["start"] += samples
    rows["end"] += samples
    return rows


def overlap(one, two):
    """Does the second, a recording with a start and an end, cover most of the first?"""
    return one[0] == two[0] and 2 * (min(one[2], two[2]) - max(one[1], two[1])) > one[2] - one[1]


def annotation(turns):
    result = Annotation()
    for voice, start, end in turns:
        result[Segment(start, end)] = voice
    return result


def ratio(part, whole):
    return round(part / whole, 3) if whole else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("--seeds", type=int, default=5, help="copies for each planted share")
    parser.add_argument("--hours", type=float)
    options = parser.parse_args()
    corpus = options.corpus
    bench = Bench(options.set, corpus)

    def show(case, figures):
        print(json.dumps({"case": case, **figures}), flush=True)

    built = {name: corpus.voices(name) for name in corpus.recordings}
    show("as built", bench.score([(built, bench.misnamed)]))
    for share in 0.1, 0.25:
        copies = [bench.plant(share, seed) for seed in range(options.seeds)]
        trials = [(bench.run(names), misnamed) for names, misnamed in copies]
        show(f"{share:.0%} more misnamed", bench.score(trials))
    show("missed headings", bench.missed_headings(options.seeds))
    show("roles", bench.roles(options.seeds))
    audio = sum(recording.length for recording in corpus.recordings.values()) / RATE
    seconds = {**bench.seconds, "all": sum(bench.seconds.values())}
    show("no names", bench.score([(bench.run({}), set())]))
    show("times real time", {step: round(audio / each) for step, each in seconds.items()})
    if options.hours:
        show("one long recording", bench.long_recording(options.hours))


if __name__ == "__main__":
    main()
