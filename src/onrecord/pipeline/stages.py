"""The whole way from recordings and records to a corpus.

    read ──► spell out ──► index ─┐
                                  ├─► match ─► align ─► calibrate, score ─► voices
    decode ─► (teach) ─► listen ──┘

Each call of a task names a step; `build.run` does those that no earlier build has done.
"""

from dataclasses import replace
from pathlib import Path

from onrecord.data.passage import Pairing
from onrecord.data.recording import Recording
from onrecord.pipeline import learning, tasks, voices
from onrecord.pipeline.archive import Archive, Tape
from onrecord.pipeline.hearing import Ears, hear
from onrecord.pipeline.library import Library
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Done, Step
from onrecord.store.catalogue import RecordingEntry, TranscriptEntry
from onrecord.system import files
from onrecord.text import load_language

NOTHING_FITS = "no transcript fits this recording"


def run(
    build: Build, archive: Archive
) -> tuple[dict[str, RecordingEntry], dict[str, TranscriptEntry]]:
    transcripts = read(build, archive)
    if not transcripts:
        return {}, {}
    recordings: dict[str, RecordingEntry] = {}
    matches: dict[str, Done[tasks.Matched]] = {}
    scripts: dict[str, str] = {}  # each transcript's, in the language that it was heard in
    for code in sorted({tape.language for tape in archive.tapes.values()}):
        tapes = {name: tape for name, tape in archive.tapes.items() if tape.language == code}
        library = spell_out(build, transcripts, code)
        heard = hear(build, tapes, library)
        matched = match(build, tapes, heard, library)
        for name, alignment in align(build, heard, matched, library).items():
            pairings = matched[name].facts.pairings
            recordings[name] = _entry(name, tapes[name], heard[name], pairings, alignment.key)
            scripts |= {pair.transcript: library.scripts[pair.transcript] for pair in pairings}
        scripts = library.scripts | scripts
        matches |= matched
    recordings = mark_repeats(build, dict(sorted(recordings.items())), matches)
    if build.settings.speakers:
        recordings = voices.attribute(build, recordings, transcripts)
    return recordings, {
        name: TranscriptEntry(
            files.printable(archive.documents[name].path), done.key, scripts[name]
        )
        for name, done in transcripts.items()
        if name in scripts
    }


def read(build: Build, archive: Archive) -> dict[str, Done[tasks.Read]]:
    pattern = build.settings.speaker_pattern
    steps = build.intake(
        archive.documents,
        lambda name, file: tasks.read(file, name, pattern, *archive.companions[name]),
        "transcript",
    )
    return build.run(steps, "transcript")


def spell_out(build: Build, transcripts: dict[str, Done[tasks.Read]], code: str) -> Library:
    file = build.settings.language_file if code == build.language else None
    language = load_language(code, Path(file) if file else None)
    steps = {name: tasks.script(done.key, language) for name, done in transcripts.items()}
    scripts = {name: done.key for name, done in build.run(steps, "transcript").items()}
    dates = {name: done.facts.date for name, done in transcripts.items()}
    return Library(language, scripts, dates, tasks.index(list(scripts.values())))


def match(
    build: Build, tapes: dict[str, Tape], heard: dict[str, Ears], library: Library
) -> dict[str, Done[tasks.Matched]]:
    """The index names a few candidates, so that a match outlives changes to other transcripts."""
    build.runner.one(library.index)
    likely = build.run(
        {n: tasks.candidates(ears.words, library.index) for n, ears in heard.items()}
    )
    steps = {}
    for name, candidates in likely.items():
        names, preferred = library.hinted(tapes[name], candidates.facts)
        scripts = [library.scripts[each] for each in names]
        steps[name] = tasks.match(heard[name].words, scripts, preferred, size=heard[name].seconds)
    matches = build.run(steps)
    for name, found in matches.items():
        if not found.facts.pairings:
            build.fail(tapes[name].source, NOTHING_FITS, "recording", name)
    return matches


def align(
    build: Build,
    heard: dict[str, Ears],
    matches: dict[str, Done[tasks.Matched]],
    library: Library,
) -> dict[str, Done[None]]:
    """Gather evidence on each word, and score it by what decoys show of this listener."""

    def examine(name: str, decoys: bool) -> Step[None]:
        ears, found = heard[name], matches[name]
        return tasks.examine(
            ears.hearing,
            ears.words,
            found.step,
            [library.scripts[pair.transcript] for pair in found.facts.pairings],
            ears.sound_key,
            library.language,
            ears.second_look,
            build.settings.listen.word_scores == "whisper",
            decoys,
            size=ears.seconds,
            model=bool(ears.second_look),
        )

    steps: dict[str, Step[None]] = {}
    for listener in sorted({heard[name].listener for name in matches}):
        words = {
            n: each.facts.words for n, each in matches.items() if heard[n].listener == listener
        }
        calibration, evidence = learning.calibration(build, listener, words, examine)
        steps |= {name: tasks.judge(each.step, calibration) for name, each in evidence.items()}
    return build.run(steps)


def mark_repeats(
    build: Build, recordings: dict[str, RecordingEntry], matches: dict[str, Done[tasks.Matched]]
) -> dict[str, RecordingEntry]:
    if len(recordings) < 2:
        return recordings
    found = build.runner.one(tasks.repeats([(name, matches[name].key) for name in recordings]))
    return {
        name: replace(entry, recording=replace(entry.recording, repeats=found.facts.get(name, ())))
        for name, entry in recordings.items()
    }


def _entry(
    name: str, tape: Tape, ears: Ears, pairings: tuple[Pairing, ...], alignment: str
) -> RecordingEntry:
    source = files.printable(tape.source)
    recording = Recording(name, source, ears.length, tape.meta, pairings, damage=ears.damage)
    return RecordingEntry(recording, tape.language, alignment, ears.sound_key)
