"""The whole way from recordings and records to a corpus.

    read ──► spell out ──► index ─┐
                                  ├─► match ─► align ─► (second look) ─► calibrate, judge ─► voices
    decode ─► (teach) ─► listen ──┘

Each stage is a module, which describes its steps and has done those that no earlier build did.
A build covers all that the corpus holds, whether or not this call names it.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import metadata

from onrecord.data.passage import Pairing
from onrecord.data.recording import Recording
from onrecord.errors import OnrecordError
from onrecord.listen.listener import with_defaults_for
from onrecord.pipeline import listening, matching, people, scoring, sources, tables, tracks, voices
from onrecord.pipeline.adopting import adopt
from onrecord.pipeline.calls import Call
from onrecord.pipeline.planning import check_changes
from onrecord.pipeline.repeating import mark_repeats
from onrecord.pipeline.runner import NO_ROOM, Runner
from onrecord.pipeline.state import Build, Heard, Tape
from onrecord.pipeline.steps import Done
from onrecord.pipeline.summary import summarise
from onrecord.store.catalogue import FORMAT, Catalogue, RecordingEntry, TranscriptEntry
from onrecord.store.ledger import Held, Ledger
from onrecord.store.pruning import note_used
from onrecord.system import files
from onrecord.system.progress import Progress
from onrecord.system.workers import Workers, start_workers
from onrecord.text import load_language

RECORDED_VERSIONS = ("onrecord", "av", "numpy", "openvino", "torch", "transformers")

Transcripts = dict[str, Done[matching.Read]]


def run_stages(
    build: Build, transcripts: Transcripts
) -> tuple[dict[str, RecordingEntry], dict[str, str]]:
    """The recordings, and the key of each transcript's script in the language it was heard in.

    Whatever fails at one stage is noted in `build`, and is absent from the later ones.
    """
    entries: dict[str, RecordingEntry] = {}
    all_matches: dict[str, Done[matching.Matched]] = {}
    script_keys: dict[str, str] = {}
    for code in sorted({tape.language for tape in build.tapes.values()} or {build.language}):
        group = {name: tape for name, tape in build.tapes.items() if tape.language == code}
        language = build.load_language(code)

        scripts = matching.spell_out_transcripts(build, transcripts, language)
        heard: dict[str, Heard] = {}
        matches: dict[str, Done[matching.Matched]] = {}
        for some in tracks.attempts(build, group):
            heard |= (now := listening.recognise(build, some, scripts, language))
            matches |= matching.match_recordings(build, now, transcripts, scripts, language)
        alignments = scoring.align_and_score(build, heard, matches, scripts, language)

        script_keys = {name: script.key for name, script in scripts.items()} | script_keys
        for name, alignment in alignments.items():
            pairings = matches[name].facts.pairings
            entries[name] = _entry(name, group[name], heard[name], pairings, alignment.key)
            script_keys |= {pair.transcript: scripts[pair.transcript].key for pair in pairings}
        all_matches |= matches

    entries = mark_repeats(build, dict(sorted(entries.items())), all_matches)
    if build.settings.speakers:
        entries = voices.attribute(build, entries, transcripts)
    return entries, script_keys


def build_corpus(
    call: Call, *, workers: int | None, scheduler: str | None, device: str, yes: bool, quiet: bool
) -> str:
    """Returns the summary."""
    if call.settings.listen.model and any(not each.words for each in call.inputs.recordings):
        listening.chosen(call.settings.listen, load_language(call.language))  # refused at once
    if not yes:
        check_changes(call)
    with (
        start_workers(workers, scheduler, device) as pool,
        opened(call, pool, quiet=quiet) as build,
    ):
        if any(not each.words for each in call.inputs.recordings):
            build.notes["Device"].append(used := pool.device())
            if not call.before.recordings:  # it keeps the models that suit its first device
                listen = with_defaults_for(call.settings.listen, gpu=used.startswith("GPU"))
                build.settings = replace(call.settings, listen=listen)
        build.say(f"Found {call.inputs}.")
        return complete(build, call)


@contextmanager
def opened(call: Call, pool: Workers, *, quiet: bool) -> Iterator[Build]:
    """A build that is the corpus's only writer, and knows all that the corpus holds."""
    store = call.store
    try:
        with store.writing():
            if (before := store.catalogue()) != call.before:
                raise OnrecordError(f"{store.root} was changed meanwhile; run this again")
            runner, ledger = Runner(store, pool, Progress(quiet=quiet)), Ledger.open(store)
            build = Build(runner, ledger, before, call.settings, call.language, call.relearn)
            adopt(build)
            yield build
    except OSError as error:
        advice = "make room and run it again: no finished work is lost"
        cause = f"{error.strerror}; {advice}" if error.errno in NO_ROOM else error
        raise OnrecordError(f"{store.root} cannot be written: {cause}") from error


def complete(build: Build, call: Call) -> str:
    """Run the stages and publish the corpus. Returns the summary."""
    build.notes["Changed"] += call.changes.values()
    sources.register(build, call.inputs)
    transcripts = matching.read_transcripts(build)
    is_new = not build.before.language
    recordings, scripts = run_stages(build, transcripts) if transcripts or not is_new else ({}, {})
    if is_new and not recordings:
        failures = (str(build.failures[path]) for path in sorted(build.failures))
        raise OnrecordError("\n".join(["nothing could be built", *failures]))
    _publish(build, call, recordings, {name: transcripts[name] for name in scripts}, scripts)
    people.silence(build)
    summary = summarise(build, call.inputs.ignored, str(call.output))
    note_used(build.store, build.runner.used)
    return summary


def _entry(
    name: str, tape: Tape, heard: Heard, pairings: tuple[Pairing, ...], alignment: str
) -> RecordingEntry:
    path, extent = files.printable(tape.path), heard.extent
    track = tape.audio.track if tape.audio else None
    recording = Recording(
        name, path, extent.length, tape.meta, pairings, damage=extent.damage, track=track
    )
    sound = heard.sound.key if heard.sound else None
    emissions = heard.emissions.key if heard.emissions else None
    return RecordingEntry(recording, tape.language, alignment, sound, emissions=emissions)


def _publish(
    build: Build,
    call: Call,
    recordings: dict[str, RecordingEntry],
    transcripts: Transcripts,
    scripts: dict[str, str],
) -> None:
    ledger, before = build.after, build.before
    spelled = {n: [" ".join(s.split()) for s in d.facts.speakers] for n, d in transcripts.items()}
    everyone = {spelling for own in spelled.values() for spelling in own}
    table = tables.describe_speakers(build, call.inputs.speaker_tables, everyone)
    records = {name: entry for name, entry in before.transcripts.items() if name in ledger.records}
    for name, done in transcripts.items():
        ledger.records[name] = record = build.taken["transcript", name]
        rows = files.digest([table.get(spelling) for spelling in spelled[name]] if table else [])
        records[name] = TranscriptEntry(files.printable(record.path), done.key, scripts[name], rows)
    for name, tape in build.tapes.items():
        if name in recordings:
            audio = build.taken["audio", name] if recordings[name].sound else None
            ledger.held[name] = Held(audio, build.taken.get(("words", name)), tape.meta)
    for name in ledger.held.keys() - recordings.keys():
        _keep_failed(build, name, recordings, records)
    build.runner.used |= {key for e in records.values() for key in (e.transcript, e.script)}

    spellings = {spelling for done in transcripts.values() for spelling in done.facts.speakers}
    catalogue = Catalogue(
        FORMAT,
        build.language,
        ", ".join(dict.fromkeys(build.listeners)) or before.listener,
        build.settings,
        _versions(),
        dict(sorted(recordings.items())),
        dict(sorted(records.items())),
        table,
        tuple(build.failures[path] for path in sorted(build.failures)),
        people.removed(build, spellings),
    )
    ledger.save(build.store)
    build.store.publish(catalogue)


def _keep_failed(
    build: Build,
    name: str,
    recordings: dict[str, RecordingEntry],
    records: dict[str, TranscriptEntry],
) -> None:
    """It stays as it was, if its transcripts have. Else it waits for the next build."""
    build.after.shortlists.pop(name, None)
    build.runner.used |= {each.key for each in build.after.held[name].inputs}
    if entry := build.before.recordings.get(name):
        build.runner.used |= {entry.alignment, entry.sound or "", entry.voices or ""}
        for pair in entry.recording.pairings:
            old, new = build.before.transcripts[pair.transcript], records.get(pair.transcript)
            if not new or (new.transcript, new.script) != (old.transcript, old.script):
                return
        recordings[name] = entry


def _versions() -> dict[str, str]:
    versions = {}
    for package in RECORDED_VERSIONS:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
