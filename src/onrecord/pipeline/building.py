"""The whole way from recordings and records to a corpus.

    read ──► spell out ──► index ─┐
                                  ├─► match ─► align ─► (second look) ─► calibrate, judge ─► voices
    decode ─► (teach) ─► listen ──┘

Each stage is a module, which describes its steps and has done those that no earlier build did.
"""

from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from onrecord.data.passage import Pairing
from onrecord.data.recording import Recording
from onrecord.errors import OnrecordError
from onrecord.listen import choose
from onrecord.listen.listener import with_defaults_for
from onrecord.pipeline import listening, matching, scoring, sources, tracks, voices
from onrecord.pipeline.inputs import Inputs, Source, check_call
from onrecord.pipeline.runner import NO_ROOM, Runner
from onrecord.pipeline.state import Build, Heard
from onrecord.pipeline.steps import Done
from onrecord.pipeline.summary import summarise
from onrecord.readers.sheet import read_speakers
from onrecord.settings import Settings
from onrecord.store.catalogue import FORMAT, Catalogue, RecordingEntry, TranscriptEntry
from onrecord.store.folder import Store
from onrecord.store.ledger import Ledger
from onrecord.store.pruning import note_used
from onrecord.system import files
from onrecord.system.progress import Progress
from onrecord.system.workers import start_workers
from onrecord.text import load_language

RECORDED_VERSIONS = ("onrecord", "av", "numpy", "openvino", "torch", "transformers")

Entries = tuple[dict[str, RecordingEntry], dict[str, TranscriptEntry]]


def run_stages(build: Build, recordings: dict[str, Source], records: dict[str, Path]) -> Entries:
    """Whatever fails at one stage is noted in `build`, and is absent from the later ones."""
    if not (transcripts := matching.read_transcripts(build, records)):
        return {}, {}
    entries: dict[str, RecordingEntry] = {}
    all_matches: dict[str, Done[matching.Matched]] = {}
    script_keys: dict[str, str] = {}  # each transcript's, in the language that it was heard in
    for code in sorted({source.language for source in recordings.values()}):
        group = {name: source for name, source in recordings.items() if source.language == code}
        language = build.load_language(code)

        scripts = matching.spell_out_transcripts(build, transcripts, language)
        heard: dict[str, Heard] = {}
        matches: dict[str, Done[matching.Matched]] = {}
        for some in tracks.attempts(build, group):
            heard |= (now := listening.recognise(build, some, scripts, language))
            matches |= matching.match_recordings(build, some, now, transcripts, scripts)
        alignments = scoring.align_and_score(build, heard, matches, scripts, language)

        script_keys = {name: script.key for name, script in scripts.items()} | script_keys
        for name, alignment in alignments.items():
            pairings = matches[name].facts.pairings
            entries[name] = _entry(name, group[name], heard[name], pairings, alignment.key)
            script_keys |= {pair.transcript: scripts[pair.transcript].key for pair in pairings}
        all_matches |= matches

    entries = matching.mark_repeats(build, dict(sorted(entries.items())), all_matches)
    if build.settings.speakers:
        entries = voices.attribute(build, entries, transcripts)
    return entries, {
        name: TranscriptEntry(files.printable(records[name]), done.key, script_keys[name])
        for name, done in transcripts.items()
        if name in script_keys
    }


def build_corpus(
    inputs: Inputs,
    output: Path,
    language: str,
    settings: Settings,
    *,
    workers: int | None,
    scheduler: str | None,
    device: str,
    relearn: bool,
    quiet: bool,
) -> str:
    """Check the call, run the stages and publish the corpus. Returns the summary."""
    store = Store(output.absolute())
    code = check_call(inputs, store, language, settings)
    if settings.listen.model and any(not source.words for source in inputs.recordings):
        choose(settings.listen, load_language(code))  # an unknown model is refused at once
    try:
        with start_workers(workers, scheduler, device) as pool, store.writing():
            used = pool.device() if any(not each.words for each in inputs.recordings) else ""
            settings = _with_default_models(settings, store.catalogue(), used)
            runner = Runner(store, pool, Progress(quiet=quiet))
            build = Build(runner, Ledger.open(store), settings, code, relearn)
            build.say(f"Found {inputs}.")
            before = store.catalogue()
            entries = run_stages(build, *sources.register(build, inputs))
            _publish(build, entries, inputs, before)
            summary = summarise(build, before, inputs.ignored, str(output), used)
            note_used(store, runner.used)
            return summary
    except OSError as error:
        advice = "make room and run it again: no finished work is lost"
        cause = f"{error.strerror}; {advice}" if error.errno in NO_ROOM else error
        raise OnrecordError(f"{store.root} cannot be written: {cause}") from error


def _with_default_models(settings: Settings, before: Catalogue, device: str) -> Settings:
    """A corpus keeps the models that suited the device of its first build."""
    gpu = before.settings.listen.large if before.recordings else device.startswith("GPU")
    return replace(settings, listen=with_defaults_for(settings.listen, gpu=bool(gpu)))


def _entry(
    name: str, source: Source, heard: Heard, pairings: tuple[Pairing, ...], alignment: str
) -> RecordingEntry:
    path, extent = files.printable(source.path), heard.extent
    recording = Recording(
        name, path, extent.length, source.meta, pairings, damage=extent.damage, track=source.track
    )
    sound = heard.sound.key if heard.sound else None
    emissions = heard.emissions.key if heard.emissions else None
    return RecordingEntry(recording, source.language, alignment, sound, emissions=emissions)


def _publish(build: Build, entries: Entries, inputs: Inputs, before: Catalogue) -> None:
    recordings, transcripts = entries
    speakers = sources.read_tables(build, inputs.speaker_tables, read_speakers)
    failures = tuple(build.failures[path] for path in sorted(build.failures))
    for name, entry in before.recordings.items():
        # One that failed this time stays as it was, if its transcripts have not changed under it.
        paired = [pair.transcript for pair in entry.recording.pairings]
        failed = name in build.paths["recording"] and name not in recordings
        if failed and all(transcripts.get(each) == before.transcripts[each] for each in paired):
            recordings[name] = entry
            build.runner.used |= {entry.alignment, entry.sound or "", entry.voices or ""}
    if not recordings or not transcripts:
        raise OnrecordError("\n".join(["nothing could be built", *map(str, failures)]))
    names = build.registers
    ledger = replace(build.ledger, recordings=names["recording"], transcripts=names["transcript"])
    ledger.save(build.store)
    build.store.publish(
        Catalogue(
            FORMAT,
            build.language,
            ", ".join(dict.fromkeys(build.listeners)),
            build.settings,
            _versions(),
            dict(sorted(recordings.items())),
            transcripts,
            speakers,
            failures,
        )
    )


def _versions() -> dict[str, str]:
    versions = {}
    for package in RECORDED_VERSIONS:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
