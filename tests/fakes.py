"""Small real corpora that need no model: a record, the words "recognised" in it, and a hum.

corpus = fakes.corpus(tmp_path)                                   # two generated sittings
corpus = fakes.corpus(tmp_path, {"monday": [("Chair", "Order, order. We begin now.")]})
"""

import json
import random
import re

import numpy as np
import soundfile

import onrecord

RATE = 16_000
SPEAKERS = {"Speaker A": "Blue", "Speaker B": "Green", "Speaker C": "Blue"}
VOCABULARY = """
    about across after against agree allow amendment answer because before believe between bill
    bridge budget build cannot careful change children clause committee council country county
    debate decide delay doctors during energy every evidence families farmers ferry figures forest
    funding future government harbour health hospital house housing important island justice
    library listen local market matter measure member minister money morning motion nothing nurses
    office order people perhaps planning police promise proposal public question railway reason
    region report river roads safety school second service should simple small spending station
    support system teachers thousand today together towns transport under village vote water winter
"""


def speeches(seed=0, count=6, sentences=3):
    """Nonsense in English words, different for every seed."""
    rng, words, made = random.Random(seed), VOCABULARY.split(), []
    for number in range(count):
        said = (" ".join(rng.sample(words, rng.randint(6, 12))) for _ in range(sentences))
        speaker = list(SPEAKERS)[number % len(SPEAKERS)]
        text = " ".join(f"{sentence.capitalize()}." for sentence in said)
        made.append({"speaker": speaker, "text": text, "party": SPEAKERS[speaker]})
    return made


def sitting(folder, name, turns, *, audio=True):
    """Write NAME.ctm, NAME.wav and NAME-record.jsonl.

    A turn is (speaker, text), or a JSON Lines speech. Its key `said` gives what was really said
    ("" for nothing), and one with `said` and no `text` is missing from the record.
    """
    folder.mkdir(parents=True, exist_ok=True)
    turns = [t if isinstance(t, dict) else {"speaker": t[0], "text": t[1]} for t in turns]
    written = [{k: v for k, v in turn.items() if k != "said"} for turn in turns if "text" in turn]
    lines = "".join(json.dumps(turn, ensure_ascii=False) + "\n" for turn in written)
    (folder / f"{name}-record.jsonl").write_text(lines, "utf-8")
    timed, now = [], 0.5
    for turn in turns:
        for token in turn.get("said", turn.get("text")).split():
            if word := re.sub(r"^\W+|\W+$", "", token).lower():
                timed.append((word, now, 0.1 + 0.04 * len(word)))
                now += timed[-1][2] + (0.6 if token[-1] in ".?!" else 0.04)
        now += 0.4
    lines = "".join(f"x 1 {start:.2f} {length:.2f} {word}\n" for word, start, length in timed)
    (folder / f"{name}.ctm").write_text(lines, "utf-8")
    if audio:
        samples = np.random.default_rng(0).normal(0, 0.001, int(now * RATE))
        for _, start, length in timed:
            at = np.arange(int(start * RATE), int((start + length) * RATE))
            samples[at] += 0.2 * np.sin(2 * np.pi * 220 * at / RATE)
        soundfile.write(folder / f"{name}.wav", samples, RATE)


def inputs(folder, sittings=2, *, audio=True):
    """A folder of sittings: a number of generated ones, or {name: turns}."""
    if isinstance(sittings, int):
        sittings = {f"sitting-{n}": speeches(n) for n in range(1, sittings + 1)}
    for name, turns in sittings.items():
        sitting(folder, name, turns, audio=audio)
    return folder


def build(given, output, **options):
    """`onrecord.build`, in this process and in silence."""
    usual = {"language": "en", "workers": 0, "quiet": True, "speakers": False}
    return onrecord.build(given, output, **usual | options)


def corpus(folder, sittings=2, *, audio=True, **options):
    """Write inputs at folder/input and build them at folder/corpus."""
    return build(inputs(folder / "input", sittings, audio=audio), folder / "corpus", **options)
