"""Build a generated archive and a tenth of it, to show how time and memory grow.

    python benchmarks/archive.py [--recordings 1000] [--words 10000]

Each sitting has one record and two recognised recordings, with names that do not tell which.
The language is invented, with words as unevenly common as real ones. Speeches open with
formulas and hold numbers; some are unspoken, unrecorded or moved; words are edited and misheard.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from common import build, table

import onrecord

VOCABULARY, FORMULAS = 200_000, 200
SENTENCE_WORDS, SPEECH_SENTENCES = 16, 10  # means
UNSPOKEN = UNRECORDED = MOVED = 0.04  # shares of speeches
NUMBERS, EDITED, MISHEARD = 0.015, 0.02, 0.2  # shares of words
LETTER_SECONDS, PAUSE_SECONDS = 0.07, 0.5

Speech = list[np.ndarray]  # sentences of word numbers


class Parliament:
    def __init__(self) -> None:
        self.rng = rng = np.random.default_rng(0)
        syllables = np.array([a + b for a in "bcčdgjklmnprsštvz" for b in [*"aeiou", "an", "or"]])
        sizes = 1 + np.log10(np.arange(VOCABULARY) + 1) * rng.uniform(0.3, 0.9, VOCABULARY)
        drawn = rng.choice(syllables, (VOCABULARY, 6)).tolist()
        words = ["".join(parts[: int(size)]) for parts, size in zip(drawn, sizes, strict=True)]
        numbers = [str(number) for number in range(2030)]
        changes = zip(
            words, rng.random(VOCABULARY), rng.choice([*"aeiont", ""], VOCABULARY), strict=True
        )
        misheard = [w[: (n := int(at * len(w)))] + letter + w[n + 1 :] for w, at, letter in changes]
        self.words = np.array(words + numbers, object)
        self.misheard = np.array(misheard + numbers, object)
        self.letters = np.array([len(word) for word in words] + [16] * len(numbers))
        weights = 1 / (np.arange(VOCABULARY) + 3)
        self.shares = np.cumsum(weights) / weights.sum()
        self.formulas = [self.draw(size) for size in rng.integers(2, 25, FORMULAS)]

    def draw(self, size: int) -> np.ndarray:
        words = np.searchsorted(self.shares[:-1], self.rng.random(size))
        numbers = self.rng.integers(VOCABULARY, len(self.words), size)
        return np.where(self.rng.random(size) < NUMBERS, numbers, words)

    def debate(self, words: int) -> list[Speech]:
        speeches = []
        while words > 0:
            count = self.rng.geometric(1 / SPEECH_SENTENCES)
            ends = np.cumsum(1 + self.rng.negative_binomial(3, 3 / (SENTENCE_WORDS + 2), count))
            formula = self.formulas[int(FORMULAS * self.rng.random() ** 3)]
            speeches.append([formula, *np.split(self.draw(ends[-1]), ends[:-1])])
            words -= len(formula) + ends[-1]
        return speeches

    def write_recording(self, path: Path, speeches: list[Speech]) -> int:
        sentences = [s for speech in speeches if self.rng.random() > UNSPOKEN for s in speech]
        said = np.concatenate(sentences)
        said = np.where(self.rng.random(len(said)) < EDITED, self.draw(len(said)), said)
        heard = np.where(
            self.rng.random(len(said)) < MISHEARD, self.misheard[said], self.words[said]
        )
        lengths, pauses = self.letters[said] * LETTER_SECONDS, np.full(len(said), 0.04)
        pauses[np.cumsum([len(sentence) for sentence in sentences]) - 1] = PAUSE_SECONDS
        starts = np.cumsum(lengths + pauses) - lengths - pauses
        rows = zip(starts.tolist(), lengths.tolist(), heard, strict=True)
        name = path.stem
        path.write_text("".join(f"{name} 1 {a:.2f} {b:.2f} {w}\n" for a, b, w in rows), "utf-8")
        return len(said)

    def write_record(self, path: Path, speeches: list[Speech]) -> None:
        printed = [speech for speech in speeches if self.rng.random() > UNRECORDED]
        for _ in range(int(MOVED * len(printed))):
            source, target = self.rng.integers(len(printed), size=2)
            printed.insert(target, printed.pop(source))
        with path.open("w", encoding="utf-8") as file:
            for speech in printed:
                text = " ".join(" ".join(self.words[s]).capitalize() + "." for s in speech)
                speaker = f"Member {self.rng.integers(150)}"
                print(json.dumps({"speaker": speaker, "text": text}, ensure_ascii=False), file=file)


def generate(folder: Path, recordings: int, words: int) -> int:
    """Write an archive, and return how many words its recordings hold."""
    folder.mkdir(parents=True)
    parliament, heard = Parliament(), 0
    names = parliament.rng.permutation(recordings)
    for first in range(0, recordings, 2):
        sitting = []
        for name in names[first : first + 2]:
            speeches = parliament.debate(round(words / (1 - UNSPOKEN)))
            heard += parliament.write_recording(folder / f"tape-{name}.ctm", speeches)
            sitting += speeches
        parliament.write_record(folder / f"record-{first // 2}.jsonl", sitting)
    return heard


def run(recordings: int, words: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        inputs, corpus = Path(scratch, "input"), Path(scratch, "corpus")
        heard = generate(inputs, recordings, words)
        built = build(inputs, corpus, "hr")
        entries = onrecord.Corpus(corpus).recordings.values()
        matched = [[list(pair.words.values())[-1] for pair in entry.pairings] for entry in entries]
    return {
        "recordings": recordings,
        "with one record": sum(len(pairs) == 1 for pairs in matched),
        "heard words": heard,
        "matched": sum(map(sum, matched)) / heard,
        "seconds": built.seconds,
        "words/s": heard / built.seconds,
        "peak GB": built.peak_gb,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=1000)
    parser.add_argument("--words", type=int, default=10_000, help="in each recording")
    options = parser.parse_args()
    run(1, options.words)  # compiles what later builds load
    tenth, whole = (run(max(options.recordings // n, 1), options.words) for n in (10, 1))
    print(table([tenth, whole | {"times the tenth": whole["seconds"] / tenth["seconds"]}]))


if __name__ == "__main__":
    main()
