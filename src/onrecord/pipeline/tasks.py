"""The work that a build hands to workers: each task loads, calls one stage, and stores.

Stages are imported where they are used, so that planning a build imports none of them.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from onrecord.data.passage import Pairing
from onrecord.data.recognition import Hypothesis, Recognition
from onrecord.data.recording import Repeat
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Audio
from onrecord.errors import BadInput
from onrecord.pipeline import room
from onrecord.pipeline.steps import Job, task
from onrecord.settings import ListenSettings
from onrecord.store import folder as shelves
from onrecord.store.folder import Store
from onrecord.store.ledger import File
from onrecord.system import files

if TYPE_CHECKING:
    from onrecord.corpus import Corpus
    from onrecord.listen import Listener
    from onrecord.text import Language


@dataclass(frozen=True, slots=True)
class Read:
    date: str
    speakers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Extent:
    length: int  # samples
    damage: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Matched:
    words: int
    pairings: tuple[Pairing, ...]


@task("reading", code=("readers", "data/transcript"))
def read(job: Job, file: File, name: str, speaker_pattern: str | None, *_companions: File) -> Read:
    from onrecord import readers

    transcript = readers.read(file.path, name=name, speaker_pattern=speaker_pattern)
    file.check()
    job.save(shelves.TRANSCRIPTS, transcript)
    speakers = sorted({speech.speaker for speech in transcript.speeches if speech.speaker})
    return Read(str(transcript.meta.get("date") or "")[:10], tuple(speakers))


@task("spelling out", code=("text",))
def script(job: Job, transcript: str, language: "Language") -> None:
    from onrecord import text

    job.save(shelves.SCRIPTS, text.script(job.load(shelves.TRANSCRIPTS, transcript), language))


@task("indexing", code=("match",), slow=True)
def index(job: Job, scripts: list[str]) -> None:
    from onrecord.match import build_index

    job.save(shelves.INDEXES, build_index(job.load(shelves.SCRIPTS, key) for key in scripts))


@task("measuring")
def measure(job: Job, file: File) -> float:
    return room.likely_seconds(file.path)


@task("decoding", version=1)
def decode(job: Job, file: File) -> Extent:
    from soundfile import LibsndfileError

    from onrecord.audio import decode

    with files.atomic(job.store.audio(job.key)) as flac:
        try:
            sound = decode.decode(file.path, flac, progress=job.progress)
        except LibsndfileError:
            with flac.open("ab") as draft:  # it does not say that the disk is full, but this will
                draft.write(bytes(1 << 20))
            raise
        file.check()
    job.written.append(job.store.audio(job.key))
    job.save(shelves.SOUNDS, sound)
    return Extent(sound.length, sound.damage)


@task("teaching", version=1, model=True)
def teach(
    job: Job,
    sounds: list[str],
    index: str,
    scripts: dict[str, str],
    language: "Language",
    settings: ListenSettings,
    folder: str,
) -> bool:
    """Returns whether there was enough to teach from."""
    from onrecord.teach.self_training import self_train

    def script(name: str) -> Script:
        return load_script(job.store, scripts[name])

    sources = [load_source(job.store, key) for key in sounds]
    with files.atomic(job.store.root / folder) as draft:
        draft.mkdir()
        lesson = self_train(
            sources, language, settings, load_index(job.store, index), script, draft, job.progress
        )
        (draft / f".{job.key}").touch()  # tells this lesson from a later one in the same place
    job.written += (job.store.root / folder).iterdir()
    return lesson.taught and lesson.complete


@task("loading", model=True, code=("listen",))
def missing_letters(
    job: Job, listener: "Listener", scripts: list[str], language: "Language"
) -> str:
    from onrecord.listen import missing_letters

    listener.warm()
    return missing_letters(listener, (job.load(shelves.SCRIPTS, key) for key in scripts), language)


@task("listening", version=1, model=True)
def listen(
    job: Job, sound: str, listener: "Listener", language: "Language", settings: ListenSettings
) -> Extent:
    source = load_source(job.store, sound)
    hearing = listener.listen(source, language, settings.level_floor, job.progress)
    job.save(shelves.HEARD, hearing.heard)
    if hearing.frames:
        job.save(shelves.FRAMES, hearing.frames)
    return Extent(source.sound.length)


@task("counting", code=("listen/ngram",), slow=True)
def train_ngram(job: Job, scripts: list[str]) -> None:
    from onrecord.listen import ngram

    with files.atomic(job.store.ngram(job.key)) as draft:
        ngram.write_arpa(ngram.train(job.load(shelves.SCRIPTS, key) for key in scripts), draft)
    job.written.append(job.store.ngram(job.key))


@task("searching", code=("listen/ngram",), slow=True)
def rehear(job: Job, hearing: str, arpa: File, alpha: float, beta: float, beam: int) -> None:
    from onrecord.listen import ngram

    frames, model = job.load(shelves.FRAMES, hearing), _load_ngram(arpa)
    job.save(shelves.HEARD, ngram.decode(frames, model, alpha=alpha, beta=beta, beam=beam))


@task("reading", code=("listen/recognised", "readers/document", "text"))
def recognised(job: Job, file: File, language: "Language", length: int | None) -> Extent:
    """Words that lie past the end of the audio, of `length` samples, are dropped."""
    from onrecord.listen.recognised import read_recognised

    heard = read_recognised(file.path, language)
    file.check()
    length = length or int(heard.ends[-1])
    n = int(((heard.starts + heard.ends) // 2 < length).sum())
    if not n:
        raise BadInput(file.path, "its words all lie past the end of its audio")
    ends = heard.ends[:n].clip(max=length)
    inside = Hypothesis(
        heard.words[:n], heard.folded[:n], heard.starts[:n], ends, heard.speakers[:n]
    )
    job.save(shelves.HEARD, inside)
    lost = f"The audio ends at {length / RATE:.0f} s, before {len(heard.words) - n} of its words."
    return Extent(length, (lost,) if n < len(heard.words) else ())


@task("pairing", code=("match",))
def candidates(job: Job, heard: str, index: str) -> list[str]:
    from onrecord.match import candidates

    return candidates(job.load(shelves.HEARD, heard), load_index(job.store, index))


@task("matching", code=("match",))
def match(job: Job, heard: str, scripts: list[str], preferred: list[str]) -> Matched:
    from onrecord.match import footprint, match

    words = job.load(shelves.HEARD, heard)
    found = match(words, [load_script(job.store, key) for key in scripts], preferred=preferred)
    job.save(shelves.MATCHES, found)
    job.save(shelves.FOOTPRINTS, footprint(found, words))
    return Matched(sum(passage.last - passage.first for passage in found.passages), found.pairings)


@task("comparing", code=("match",), slow=True)
def repeats(job: Job, matches: list[tuple[str, str]]) -> dict[str, tuple[Repeat, ...]]:
    from onrecord.match import find_repeats

    return find_repeats({name: job.load(shelves.FOOTPRINTS, key) for name, key in matches})


@task("aligning", code=("align", "score"))
def examine(
    job: Job,
    hearing: str,
    heard: str,
    match: str,
    scripts: list[str],
    sound: str | None,
    language: "Language",
    second_look: str | None,
    whisper_scores: bool,
    decoys: bool,
) -> None:
    from onrecord.listen import rescorer
    from onrecord.score import gather_evidence, with_second_look

    framed = job.store.has(shelves.FRAMES, hearing)
    evidence = gather_evidence(
        Recognition(
            job.load(shelves.HEARD, heard), job.load(shelves.FRAMES, hearing) if framed else None
        ),
        job.load(shelves.MATCHES, match),
        [load_script(job.store, key) for key in scripts],
        language,
        audio=load_source(job.store, sound) if sound else None,
        second_look=bool(second_look and sound),
        whisper_scores=whisper_scores,
        synthetic=decoys,
    )
    if second_look and sound:
        answers = rescorer(second_look).rescore(
            job.store.audio(sound), evidence.queries, language, job.progress
        )
        evidence = with_second_look(evidence, answers)
    job.save(shelves.EVIDENCE, evidence)


@task("calibrating", version=2, code=("align", "score"), slow=True)
def calibrate(job: Job, *evidences: str) -> int:
    """Returns how many words it learned from."""
    from onrecord.score import calibrate

    calibration = calibrate(job.load(shelves.EVIDENCE, key) for key in evidences)
    job.save(shelves.CALIBRATIONS, calibration)
    return calibration.words


@task("scoring", code=("align", "score"))
def judge(job: Job, evidence: str, calibration: str) -> None:
    from onrecord.score import judge

    found = job.load(shelves.EVIDENCE, evidence)
    job.save(shelves.ALIGNMENTS, judge(found, job.load(shelves.CALIBRATIONS, calibration)))


@task("cutting")
def tally(job: Job, corpus: "Corpus", recording: str) -> tuple[int, float]:
    """Returns how many clips are kept, and their seconds."""
    seconds = [(each.end or 0) - (each.start or 0) for each in corpus.segments(recording)]
    return len(seconds), sum(seconds)


def load_source(store: Store, sound: str) -> Audio:
    return Audio(store.audio(sound), store.load(shelves.SOUNDS, sound), sound)


@lru_cache(1)
def load_index(store: Store, key: str) -> Any:
    return store.load(shelves.INDEXES, key)


@lru_cache(1)
def _load_ngram(arpa: File) -> Any:
    from onrecord.listen.ngram import read_arpa

    return read_arpa(arpa.path)


@lru_cache(8)
def load_script(store: Store, key: str) -> Script:
    return store.load(shelves.SCRIPTS, key)
