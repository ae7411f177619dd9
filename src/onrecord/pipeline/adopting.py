"""Entering in the ledger what only the catalogue holds, as in a corpus of format 1."""

from pathlib import Path

from onrecord import readers
from onrecord.pipeline import given
from onrecord.pipeline.inputs import WORDS, pair_by_stem
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Ref
from onrecord.store.folder import ALIGNMENTS, SOUNDS, TRANSCRIPTS
from onrecord.store.ledger import Held, Input


def adopt(build: Build) -> None:
    ledger, catalogue = build.after, build.before
    if catalogue.removed and not ledger.people:
        ledger.people = list(catalogue.removed.speakers)
    for name, record in catalogue.transcripts.items():
        if name not in ledger.records and build.store.has(TRANSCRIPTS, record.transcript):
            path, digest = ledger.transcripts.setdefault(name, (record.source, record.transcript))
            beside = map(str, readers.companions(Path(path)))
            companions = tuple((each, ledger.seen.get(each, ("", "?"))[1]) for each in beside)
            ledger.records[name] = Input(path, digest, record.transcript, companions)

    entries = {name: e for name, e in catalogue.recordings.items() if name not in ledger.held}
    known = {
        name: ledger.recordings.setdefault(name, (entry.recording.source, entry.alignment))
        for name, entry in entries.items()
    }
    words = {name: known[name] for name, entry in entries.items() if not entry.sound}
    if entries and given.RECOGNISED in catalogue.listener:
        owners = {Path(known[name][0]): name for name in entries if name not in words}
        taken = {path for path, _ in (*words.values(), *ledger.transcripts.values())}
        loose = [
            Path(path) for path in ledger.seen if path.lower().endswith(WORDS) and path not in taken
        ]
        for source in pair_by_stem(list(owners), loose):
            if source.audio and source.words:
                words[owners[source.audio]] = str(source.words), ledger.seen[str(source.words)][1]
        if catalogue.listener == given.RECOGNISED:  # nothing was listened to, whatever is known
            words = {name: (f"{known[name][0]}.ctm", "?") for name in entries} | words
    steps = {
        name: given.recover(Ref(ALIGNMENTS, entries[name].alignment), Path(path).suffix.lower())
        for name, (path, _) in words.items()
    }
    build.runner.all(steps, lambda *_: None)  # reading the file itself may still work
    for name, entry in entries.items():
        has_audio = entry.sound and build.store.has(SOUNDS, entry.sound)
        audio = (
            Input(*known[name], entry.sound, (), entry.recording.track)
            if entry.sound and has_audio
            else None
        )
        heard = Input(*words[name], steps[name].key) if name in words else None
        if audio or heard:
            ledger.held[name] = Held(audio, heard, entry.recording.meta)
