"""Build sittings in other languages, made from Debian's Asterisk prompts with a third edited.

    apt-get install asterisk-core-sounds-{es,fr,it,ru}{,-g722}
    python benchmarks/prompts.py es fr it ru

Each has one speaker and about 20 minutes of audio. A clip counts as exact if it lies in one
prompt and no edit was planted in or beside it. The prompts' own texts have slips, which lower
recall and do not count against `exact`.
"""

import argparse
import gzip
import json
import random
import re
import tempfile
from pathlib import Path

import av
import numpy as np
import soundfile
from common import build, hours, table

from onrecord import Corpus
from onrecord.data.sound import RATE


def prompts(root, language):
    listing = next(root.glob(f"doc/asterisk-core-sounds-{language}/*.txt.gz"))
    voice = next(root.glob(f"asterisk/sounds/{language}_*"))
    lines = gzip.decompress(listing.read_bytes()).decode()
    for name, text in re.findall(r"^([\w/-]+): (.+)", lines, re.M):
        path = voice / f"{name}.g722"
        if path.is_file() and len(text.split()) >= 4 and not re.search(r"[\[(<*#]", text):
            with av.open(path, format="g722") as sound:
                yield text.strip(), np.concatenate([f.to_ndarray()[0] for f in sound.decode()])


def edited(words, vocabulary, rng):
    """The words with one added, dropped, replaced or given another ending; and which it was."""
    at, other = rng.randrange(1, len(words) - 1), rng.choice(vocabulary)
    stem = words[at].rstrip(".,")
    options = [[other, words[at]], [], [other], [stem[:-2] + other[-2:]] if len(stem) > 5 else []]
    changed = [*words[:at], *rng.choice(options), *words[at + 1 :]]
    return changed, at if changed != words else None


def make_sitting(root, language, folder):
    """Returns, for each speech, where its edit is (or None) and the seconds that it spans."""
    rng, said = random.Random(0), list(prompts(root, language))
    rng.shuffle(said)
    vocabulary = [word for text, _ in said for word in text.lower().split() if word.isalpha()]
    folder.mkdir()
    truth, tape, now = {}, [], 0
    with (folder / "record.jsonl").open("w", encoding="utf-8") as record:
        for number, (text, samples) in enumerate(said):
            words, at = text.split(), None
            if rng.random() < 1 / 3:
                words, at = edited(words, vocabulary, rng)
            place = None if at is None else len(" ".join(words[:at]))
            truth[f"u{number}"] = place, now / RATE, (now + len(samples)) / RATE
            print(json.dumps({"id": f"u{number}", "text": " ".join(words)}), file=record)
            tape += [samples, np.zeros(rng.randrange(RATE // 5, RATE // 2), np.int16)]
            now += len(tape[-2]) + len(tape[-1])
    soundfile.write(folder / "tape.flac", np.concatenate(tape), RATE)
    return truth


def figures(corpus, truth):
    kept = exact = recovered = verbatim = 0
    for clip in corpus.segments(all=True):
        if clip.speech is None:
            continue
        place, start, end = truth[clip.speech]
        clean = place is None or not clip.char_start - 1 <= place <= clip.char_end
        verbatim += clean * len(clip.text.split())
        if clip.kept:
            right = clean and start - 0.5 <= clip.start and clip.end <= end + 0.5
            kept += clip.end - clip.start
            exact += right * (clip.end - clip.start)
            recovered += right * len(clip.text.split())
    return {"exact": exact / kept if kept else None, "recall": recovered / verbatim}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="+")
    parser.add_argument("--root", type=Path, default=Path("/usr/share"))
    parser.add_argument("--keep", type=Path, help="leave inputs and corpora in this folder")
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for language in arguments.languages:
            inputs = (arguments.keep or Path(scratch)) / language
            truth, output = (
                make_sitting(arguments.root, language, inputs),
                inputs.with_suffix(".out"),
            )
            run, corpus = build(inputs, output, language), Corpus(output)
            row = {"language": language, "minutes": 60 * hours(output), "listener": corpus.listener}
            rows.append(row | figures(corpus, truth) | {"seconds": run.seconds})
    print(table(rows))


if __name__ == "__main__":
    main()
