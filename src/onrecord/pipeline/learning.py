"""What is learned from the whole corpus once, and then left alone."""

from collections.abc import Callable, Mapping
from pathlib import Path

from onrecord.data.sound import RATE
from onrecord.listen import Listener
from onrecord.listen.taught import Outcome, after_teaching
from onrecord.pipeline import tasks
from onrecord.pipeline.library import Library
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Done, Keyed, Step
from onrecord.store.ledger import File, Learned
from onrecord.system import files

TEACHING_SECONDS = 300 * 3600  # of recordings that a teacher may choose its examples from
CALIBRATION_WORDS = 20_000  # matched; half as many placed are enough to leave the result alone
NGRAM_TRANSCRIPTS = 100  # enough to leave the model alone


def listener(
    build: Build, pupil: Listener, sounds: Mapping[str, Step[tasks.Extent]], library: Library
) -> Listener:
    settings, language = build.settings.listen, library.language
    name = "listener" if language.code == build.language else f"listener-{language.code}"
    folder, topic = build.runner.store.root / name, f"{name} {language.code} {pupil.digest}"
    known = recall(build, topic)
    if not (known and known.complete):
        decoded = build.run(sounds).values()
        seconds = {done.key: done.facts.length / RATE for done in decoded}
        size = sum(seconds.values())
        # A failure may have been the transcripts' fault, so any change earns another try.
        if not (known and known.serves(size) and Outcome.load(folder).taught):
            step = tasks.teach(
                sample(seconds, TEACHING_SECONDS),
                library.index,
                library.scripts,
                language,
                Keyed(settings, (pupil.digest, settings.level_floor)),
                name,
            )
            taught = build.runner.one(step)
            remember(build, topic, Learned(taught.key, size, taught.facts))
    build.say(Outcome.load(folder).summary)
    return after_teaching(folder, settings, language)


def calibration(
    build: Build, listener: str, words: dict[str, int], examine: Callable[[str, bool], Step[None]]
) -> tuple[str, dict[str, Done[None]]]:
    """The key of a listener's calibration, and the evidence on each of its recordings."""
    scores = build.settings.listen.word_scores
    topic = f"calibration {listener} {scores} {files.source_digest('align', 'score')}"
    size = sum(words.values())
    known = recall(build, topic)
    if known and known.serves(size):
        return known.key, build.run({name: examine(name, name in known.sample) for name in words})
    chosen = sample(words, CALIBRATION_WORDS)
    evidence = build.run({name: examine(name, name in chosen) for name in words})
    done = build.runner.one(tasks.calibrate(*(evidence[n].step for n in chosen if n in evidence)))
    size = sum(words[name] for name in evidence)
    complete = done.facts >= CALIBRATION_WORDS // 2
    remember(build, topic, Learned(done.key, size, complete, tuple(chosen)))
    return done.key, evidence


def with_ngram(
    build: Build, hearings: dict[str, Done[tasks.Extent]], library: Library
) -> dict[str, Done]:
    """Decode the frame scores again, with the user's n-gram model or the transcripts' own."""
    settings, topic = build.settings.listen, f"ngram {library.language.code}"
    if isinstance(settings.ngram, str):
        model = File.look(Path(settings.ngram))
    else:
        size, known = len(library.scripts), recall(build, topic)
        if not (known and known.serves(size)):
            done = build.runner.one(tasks.train_ngram(list(library.scripts.values())))
            known = remember(build, topic, Learned(done.key, size, size >= NGRAM_TRANSCRIPTS))
        model = File.look(build.runner.store.ngram(known.key))
    search = settings.alpha, settings.beta, settings.beam
    return build.run(
        {
            n: tasks.rehear(done.step, model, *search, size=done.step.size)
            for n, done in hearings.items()
        }
    )


def sample(sizes: Mapping[str, float], enough: float) -> list[str]:
    """Some of these names, in a shuffled order that never changes, until their sizes are enough."""
    chosen: list[str] = []
    for name in sorted(sizes, key=files.digest):
        if sizes[name] and enough > 0:
            chosen.append(name)
            enough -= sizes[name]
    return chosen


def recall(build: Build, topic: str) -> Learned | None:
    known = build.ledger.learned.get(topic)
    if build.relearn or not known or not build.runner.store.receipt(known.key):
        return None
    build.runner.used.add(known.key)
    return known


def remember(build: Build, topic: str, learned: Learned) -> Learned:
    build.ledger.learned[topic] = learned
    build.ledger.save(build.runner.store.root)
    return learned
