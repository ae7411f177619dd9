"""Corpus folders made from planted alignments (see `cut.planted` for their notation)."""

from dataclasses import replace

import numpy as np
import soundfile
from cut.planted import plant

from onrecord.corpus import Corpus
from onrecord.data.passage import Pairing
from onrecord.data.sound import LEVEL_HOP, RATE, Sound
from onrecord.settings import Filters, Settings
from onrecord.store.catalogue import FORMAT, Catalogue, RecordingEntry, TranscriptEntry
from onrecord.store.folder import ALIGNMENTS, SCRIPTS, SOUNDS, TRANSCRIPTS, Store
from onrecord.system import files
from onrecord.text import load_language, script


def stored(path, plans, language="en", *, audio=True, speech=lambda each: each, repeats=None):
    """`plans` has a plan for each recording; `speech` may change every speech."""
    store, recordings, transcripts = Store(path), {}, {}
    for name, plan in plans.items():
        recording, alignment, found = plant(plan, name)
        title = f"{name}-record"
        speeches = tuple(map(speech, found["record"].speeches))
        transcript = replace(found["record"], name=title, speeches=speeches)
        key = files.digest(plan, transcript)
        store.save(TRANSCRIPTS, key, transcript)
        store.save(SCRIPTS, key, script(transcript, load_language(language)))
        store.save(ALIGNMENTS, key, replace(alignment, transcripts=(title,)))
        if audio:
            levels = np.full(recording.length // LEVEL_HOP + 1, -40, np.int8)
            store.save(SOUNDS, key, Sound(recording.length, np.zeros((0, 2), int), levels))
            store.audio(key).parent.mkdir(exist_ok=True)
            hum = 0.1 * np.sin(np.arange(recording.length) ** 1.1 / 40)
            soundfile.write(store.audio(key), hum, RATE)
        pairings, repeated = (Pairing(title, 1.0, {}),), (repeats or {}).get(name, ())
        recording = replace(recording, pairings=pairings, repeats=repeated)
        recordings[name] = RecordingEntry(recording, language, key, key if audio else None)
        transcripts[title] = TranscriptEntry(f"{title}.txt", key, key)
    settings = Settings(filters=Filters(min_score=0.65))  # for which the plans are written
    store.publish(Catalogue(FORMAT, language, "", settings, {}, recordings, transcripts))
    return Corpus(path)
