"""The CPU time of adding one sitting to a small corpus and to a large one.

    python benchmarks/growth.py FOLDER [WORDS...]

The sittings are invented words with the frequencies of a real language, given as recognised input
with errors and unrecorded remarks. The corpus in FOLDER grows to each size in turn.
"""

import json
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np

SITTING, SENTENCE, SPEECH = 10_000, 16, 320  # words
VOCABULARY, MISHEARD, REMARK = 50_000, 0.05, 20

_rng = np.random.default_rng(0)
SYLLABLES = [c + v for c in "bdfghjklmnprstv" for v in "aeiou"]
WORDS = np.array(
    [
        "".join(_rng.choice(SYLLABLES, 1 + min(n // 50, _rng.integers(1, 4))))
        for n in range(VOCABULARY)
    ]
)
SHARES = 1 / np.arange(3, VOCABULARY + 3)


def write_sitting(folder: Path, number: int) -> None:
    rng = np.random.default_rng(number)

    def draw(size: int) -> np.ndarray:
        return rng.choice(WORDS, size, p=SHARES / SHARES.sum())

    written = draw(SITTING)
    speeches = []
    for n, speech in enumerate(np.split(written, range(SPEECH, SITTING, SPEECH))):
        text = " ".join(" ".join(s).capitalize() + "." for s in speech.reshape(-1, SENTENCE))
        speeches.append(json.dumps({"speaker": f"Speaker {n % 9}", "text": text}) + "\n")
    heard = np.where(rng.random(SITTING) < MISHEARD, draw(SITTING), written)
    heard = np.insert(heard, 10 * SPEECH, draw(REMARK))
    starts = np.cumsum(rng.uniform(0.32, 0.5, len(heard)))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"record-{number}.jsonl").write_text("".join(speeches))
    lines = (f"x 1 {start:.2f} 0.3 {word}\n" for start, word in zip(starts, heard, strict=True))
    (folder / f"tape-{number}.ctm").write_text("".join(lines))


def add(root: Path, numbers: range) -> float:
    """The CPU seconds of the command, which does all of its work in its own process."""
    folder = root / f"from-{numbers.start}"
    for number in numbers:
        write_sitting(folder, number)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["build", str(folder), "-o", str(root / "corpus"), "-l", "sw", "--workers", "0", "-q"]
    subprocess.run([sys.executable, "-m", "onrecord", *command], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    root, held = Path(sys.argv[1]), 0
    for words in map(int, sys.argv[2:] or ["1000000", "10000000"]):
        growing = add(root, range(held, held := words // SITTING))
        adding = add(root, range(held, held := held + 1))
        print(
            f"{words:>12,} words: {growing:.0f} s to grow, {adding:.2f} s to add a sitting",
            flush=True,
        )


if __name__ == "__main__":
    main()
