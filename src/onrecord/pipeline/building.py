"""`build`: check the call, run the stages, and publish the corpus."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from onrecord.corpus import Corpus
from onrecord.errors import OnrecordError, UsageError
from onrecord.listen import choose
from onrecord.pipeline import stages, tasks
from onrecord.pipeline.archive import Archive, gather
from onrecord.pipeline.inputs import Inputs, StrPath, survey
from onrecord.pipeline.progress import Progress
from onrecord.pipeline.pruning import note_used
from onrecord.pipeline.runner import NO_ROOM, Runner
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Keyed
from onrecord.pipeline.summary import Summary
from onrecord.readers import headings
from onrecord.settings import Settings, resolve
from onrecord.store.catalogue import FORMAT, Catalogue
from onrecord.store.folder import Store
from onrecord.store.ledger import Ledger
from onrecord.system.workers import start_workers
from onrecord.text import load_language

SAMPLE = Path(__file__).parents[1] / "sample"
RECORDED_VERSIONS = ("onrecord", "av", "numpy", "openvino", "torch", "transformers")


def build(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    language: str,
    recipe: StrPath | Settings | None = None,
    recordings_table: StrPath | None = None,
    speakers_table: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    relearn: bool = False,
    quiet: bool = False,
    **options: Any,
) -> Corpus:
    """Make the corpus of these files and folders at `output`, redoing nothing that is there.

    Any setting of a recipe can be given as an option, such as `model` or `min_score`. Files that
    fail are listed in the corpus's `failures`; only a build that yields nothing raises.
    """
    settings = resolve(recipe, options)
    store = Store(Path(output).absolute())
    found = survey(inputs, recordings_table, speakers_table)
    code = check_call(found, store, language, settings)
    if settings.listen.model and any(not take.words for take in found.takes):
        choose(settings.listen, load_language(code))  # an unknown model is refused at once
    progress = Progress(quiet=quiet)
    try:
        with start_workers(workers, scheduler) as pool, store.writing():
            progress.say(f"Found {found}.")
            runner = Runner(store, pool, progress)
            state = Build(runner, Ledger.open(store.root), settings, code, relearn)
            before = store.catalogue()
            corpus = _publish(state, gather(state, found), before)
            steps = {n: tasks.tally(Keyed(corpus, corpus.stamp(n)), n) for n in corpus.recordings}
            kept = {name: done.facts for name, done in runner.all(steps, _give_up).items()}
            note_used(store, runner.used)
    except OSError as error:
        advice = "make room and run it again: no finished work is lost"
        cause = f"{error.strerror}; {advice}" if error.errno in NO_ROOM else error
        raise OnrecordError(f"{store.root} cannot be written: {cause}") from error
    dropped = [name for name in before.recordings if name not in state.sources["recording"]]
    dropped += [name for name in before.transcripts if name not in state.sources["transcript"]]
    corpus.summary = str(Summary(corpus, str(output), kept, found.ignored, dropped))
    return corpus


def demo(output: StrPath = "demo-corpus", **options: Any) -> Corpus:
    """Build the short sitting that comes with the package. Its words and voices are synthetic."""
    return build([SAMPLE / "sitting.opus", SAMPLE / "record.txt"], output, language="en", **options)


def check_call(found: Inputs, store: Store, language: str, settings: Settings) -> str:
    """Returns the language's code. Whatever is wrong is said before anything is written."""
    file = settings.language_file
    code = load_language(language, Path(file) if file else None).code
    if settings.speaker_pattern:
        headings.compiled(settings.speaker_pattern)
    store.check_ours()
    for kind, present in ("recording", found.takes), ("transcript", found.documents):
        if not present:
            causes = "".join(f"\n{problem}" for problem in found.problems)
            raise UsageError(f"there is no {kind} among the inputs{causes}")
    return code


def _publish(state: Build, archive: Archive, before: Catalogue) -> Corpus:
    recordings, transcripts = stages.run(state, archive)
    failures = tuple(state.failures[path] for path in sorted(state.failures))
    for name, entry in before.recordings.items():
        # One that failed this time stays as it was, if its transcripts have not changed under it.
        paired = [pair.transcript for pair in entry.recording.pairings]
        failed = name in state.sources["recording"] and name not in recordings
        if failed and all(transcripts.get(each) == before.transcripts[each] for each in paired):
            recordings[name] = entry
            state.runner.used |= {entry.alignment, entry.sound or "", entry.voices or ""}
    if not recordings or not transcripts:
        raise OnrecordError("\n".join(["nothing could be built", *map(str, failures)]))
    store = state.runner.store
    names = {"recordings": archive.recording_names, "transcripts": archive.transcript_names}
    replace(state.ledger, **names).save(store.root)  # type: ignore[arg-type]
    store.publish(
        Catalogue(
            FORMAT,
            state.language,
            ", ".join(dict.fromkeys(state.listeners)),
            state.settings,
            _versions(),
            dict(sorted(recordings.items())),
            transcripts,
            archive.speakers,
            failures,
        )
    )
    return Corpus(store.root)


def _versions() -> dict[str, str]:
    versions = {}
    for package in RECORDED_VERSIONS:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def _give_up(recording: str, cause: str) -> None:
    raise OnrecordError(f"the corpus is built, but {recording} cannot be cut into clips: {cause}")
