"""How soon the web app answers on a large corpus.

    python benchmarks/search.py [--words 25000000] [--browser]

One generated recording of 12 hours is stored as a build stores it, and is indexed and opened for
real. The other recordings exist only as their parts of the index, since indexing takes the same
time for every word. Words follow Zipf's law over 600,000 forms. Each query is timed once, over
HTTP, from the request to the last byte of its page, so no cache of hits helps it.
"""

import argparse
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import httpx
import lxml.html
import numpy as np

from onrecord.concordance.columns import Column
from onrecord.concordance.index import open_index, part_keys
from onrecord.concordance.parts import CLIP, SEPARATOR, TOKEN, Part, read_part
from onrecord.corpus import Corpus
from onrecord.data import script
from onrecord.data.alignment import EXTRA, PLACED_SENTENCE, PLACED_WORD, Alignment
from onrecord.data.passage import Pairing
from onrecord.data.recognition import Hypothesis
from onrecord.data.recording import Recording
from onrecord.data.sound import LEVEL_HOP, Sound
from onrecord.data.transcript import Speech, Tag, Transcript
from onrecord.store.catalogue import FORMAT, Catalogue, RecordingEntry, TranscriptEntry
from onrecord.store.folder import ALIGNMENTS, SCRIPTS, SOUNDS, TRANSCRIPTS, Store
from onrecord.system import files

SENTENCE_WORDS, SPEECH_SENTENCES, WORD_MS = 18, 10, 400
SPEECH_WORDS = SENTENCE_WORDS * SPEECH_SENTENCES
LONG, USUAL = 12 * 3_600_000 // WORD_MS, 150 * SPEECH_WORDS  # words in 12 hours, and in 3
SYLLABLES = [consonant + vowel for consonant in "bdgklmnprstvzž" for vowel in "aeiou"]
ENDINGS = {"a": "Nom", "e": "Gen", "i": "Dat", "u": "Acc", "om": "Ins", "o": "Voc"}
CLASSES = ("NOUN", "VERB", "NOUN", "ADJ", "ADP", "NOUN", "ADV", "PRON", "VERB", "CCONJ")


class Vocabulary:
    def __init__(self, lemmas: int = 100_000) -> None:
        self.rng = np.random.default_rng(0)
        stems = ("".join(SYLLABLES[n // 70**k % 70] for k in range(3)) + "t" for n in range(lemmas))
        self.forms = [
            (stem + ending, stem + "a", CLASSES[n % len(CLASSES)], f"Case={case}|Number=Sing")
            for n, stem in enumerate(stems)
            for ending, case in ENDINGS.items()
        ]
        self.entries = [
            SEPARATOR.join([w, w, w, "spoken", "", *tag, w, ""]) for w, *tag in self.forms
        ]

    def draw(self, count: int) -> np.ndarray:
        return (len(self.forms) ** self.rng.random(count)).astype(int) - 1


def describe(speech: int) -> dict[str, str]:
    return {"speaker": f"Member {speech * 7 % 300}", "party": f"Party {speech * 7 % 300 % 9}"}


def store_long_recording(store: Store, vocabulary: Vocabulary, count: int = LONG) -> RecordingEntry:
    drawn = [vocabulary.forms[n] for n in vocabulary.draw(count)]
    speeches, words, sentences = [], [], []
    for number in range(count // SPEECH_WORDS):
        text, tags = "", []
        for _ in range(SPEECH_SENTENCES):
            opening = len(text)
            for word, *tag in drawn[len(words) : len(words) + SENTENCE_WORDS]:
                start, span = len(words) * WORD_MS * 16, (len(text), len(text) + len(word))
                words.append((len(sentences), *span, start, start + 5000, 0.999, 0))
                tags.append(Tag(*span, *tag))
                text += word + " "
            text = text[:-1] + ". "
            sentences.append((0, len(sentences), number, opening, len(text) - 1))
        meta = describe(number)
        speeches.append(Speech(str(number), meta.pop("speaker"), text, meta, tags=tuple(tags)))
    placed, said = np.array(words, PLACED_WORD), tuple(word for word, *_ in drawn)
    heard = Hypothesis(said, said, placed["start"].copy(), placed["end"].copy())
    found = np.array(sentences, PLACED_SENTENCE)
    written = np.array([(*word[:3], 0) for word in words], script.WRITTEN)
    printed = np.array([sentence[2:] for sentence in sentences], script.SENTENCE)
    length, extras = count * WORD_MS * 16, np.empty(0, EXTRA)
    levels = vocabulary.rng.integers(-60, -20, length // LEVEL_HOP + 1, np.int8)
    store.save(TRANSCRIPTS, "long", Transcript("long", tuple(speeches)))
    store.save(SCRIPTS, "long", script.Script("long", printed, written, (("",),)))
    store.save(ALIGNMENTS, "long", Alignment(("long",), found, placed, said, said, extras, heard))
    store.save(SOUNDS, "long", Sound(length, np.array([[0, length]]), levels))
    recording = Recording("long", "long.wav", length, pairings=(Pairing("long", 1, {}),))
    return RecordingEntry(recording, "hr", "long", "long")


def generate_part(name: str, vocabulary: Vocabulary) -> Part:
    kinds, entries = np.unique(vocabulary.draw(USUAL), return_inverse=True)
    places = np.arange(USUAL)
    ends = places % SENTENCE_WORDS == SENTENCE_WORDS - 1
    starts, pauses = places * WORD_MS, np.full(USUAL, WORD_MS - 310)
    tokens = np.rec.fromarrays([entries, ends, starts, starts + 310, pauses, pauses], TOKEN)
    sentences = np.zeros(USUAL // SENTENCE_WORDS, CLIP)
    sentences["first"] = places[::SENTENCE_WORDS]
    sentences["speech"] = sentences["first"] // SPEECH_WORDS
    sentences["start"], sentences["end"] = tokens["start"][::SENTENCE_WORDS], tokens["end"][ends]
    sentences["score"] = vocabulary.rng.random(len(sentences)) ** 0.2
    sentences["kept"] = sentences["score"] > 0.8
    rows = [describe(n) | {"recording": name} for n in range(USUAL // SPEECH_WORDS)]
    speeches = {key: Column.of(row[key] for row in rows) for key in rows[0]}
    marks = [SEPARATOR + " ", SEPARATOR + ". "]
    forms, spellings = [vocabulary.entries[n] for n in kinds], speeches["speaker"].values
    return Part(forms, marks, np.asarray(tokens), sentences, speeches, spellings)


def generate(folder: Path, words: int, vocabulary: Vocabulary) -> None:
    store = Store(folder)
    long = store_long_recording(store, vocabulary)
    names = ["long", *(f"sitting-{n}" for n in range(-((LONG - words) // USUAL)))]
    recordings = {
        name: replace(long, recording=replace(long.recording, name=name)) for name in names
    }
    transcripts = {"long": TranscriptEntry("long.xml", "long", "long")}
    store.publish(Catalogue(FORMAT, "hr", recordings=recordings, transcripts=transcripts))
    corpus = Corpus(folder)
    with timed(f"indexing the 12-hour recording ({LONG:,} words)"):
        part = read_part(corpus, "long")
    for name, key in part_keys(corpus).items():
        own = part if name == "long" else generate_part(name, vocabulary)
        files.save(folder / "search" / "parts" / key, own)
    with timed(f"merging {len(names):,} parts"):
        index = open_index(corpus)
    print(f"{len(index.entries):,} words, {len(index.lexicon['word'].values):,} forms\n")


def queries(vocabulary: Vocabulary) -> Iterator[dict[str, str]]:
    common, usual, rare = (vocabulary.forms[n] for n in (2, 600, 90_000))
    yield {"q": rare[0]}
    yield {"q": common[0]}
    yield {"q": f"{common[0]} {usual[0]}"}
    yield {"q": f'[lemma="{usual[1]}"]'}
    yield {"q": f'[pos="ADJ"] [lemma="{usual[1]}"]'}
    yield {"q": r'[word="ž\w+om" & feats="Case=Ins"]'}
    yield {"q": f'"{common[0]}" []{{0,3}} [pos="VERB"] within <s/>'}
    yield {"q": f'[lemma="{usual[1]}"] within <speech party="Party 3"/>', "clips": "kept"}
    yield {"q": f'[] [lemma="{usual[1]}"]', "sort": "left"}
    yield {"q": f'[pos="ADJ"] [lemma="{usual[1]}"]', "clips": "kept", "by": "lemma"}
    yield {"q": '[pos="ADJ"] [pos="NOUN"]'}
    yield {"q": f'[lemma="{usual[1]}" & duration>0.3]'}
    yield {"q": "[]"}


@contextmanager
def timed(title: str) -> Iterator[None]:
    began = time.perf_counter()
    yield
    print(f"{time.perf_counter() - began:7.3f} s  {title}", flush=True)


@contextmanager
def serving(folder: Path) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "onrecord", "serve", str(folder), "--port", str(port)]
    server = subprocess.Popen(command)
    patient = httpx.HTTPTransport(retries=8)
    try:
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", transport=patient, timeout=60
        ) as client:
            while client.get("/search", params={"q": "start"}).status_code == 503:
                pass
            yield client
    finally:
        server.terminate()
        server.wait()


def open_in_browser(address: str) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        with timed("the 12-hour recording's page at 11:00:00, first visit, drawn in Chromium"):
            page.goto(address)
            page.wait_for_selector(".current")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--words", type=int, default=25_000_000)
    parser.add_argument("--browser", action="store_true", help="open the recording in Chromium")
    options, vocabulary = parser.parse_args(), Vocabulary()
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder), options.words, vocabulary)
        with serving(Path(folder)) as client:
            for asked in queries(vocabulary):
                page = client.get("/search", params=asked).raise_for_status()
                count = lxml.html.fromstring(page.text).findtext(".//h2").strip()
                seconds, query = page.elapsed.total_seconds(), "  ".join(asked.values())
                print(f"{seconds:7.3f} s  {count:>16}  {query}")
            address = f"{client.base_url}/recording?name=long&t=39600"
            if options.browser:
                open_in_browser(address)
            else:
                with timed("the 12-hour recording's page at 11:00:00, first visit"):
                    client.get(address).raise_for_status()


if __name__ == "__main__":
    main()
