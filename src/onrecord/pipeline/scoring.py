"""Forced alignment, the second look, and restoration and scores calibrated for each listener.

Aligning runs on the processor's workers and rescoring where the models are, so that one recording
is aligned while another is rescored.
"""

from typing import TYPE_CHECKING, NamedTuple

from onrecord import review
from onrecord.data.alignment import Alignment
from onrecord.data.passage import Match
from onrecord.data.recognition import Emissions, Hypothesis, Recognition
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Audio, Sound
from onrecord.listen.listener import model_digest
from onrecord.pipeline.matching import Matched
from onrecord.pipeline.state import Build, Heard, Scripts, sample
from onrecord.pipeline.steps import Context, Done, Ref, Step, keyed, task
from onrecord.store.folder import ALIGNMENTS, CALIBRATIONS, EVIDENCE, LATTICES, MATCHES
from onrecord.store.ledger import Learned
from onrecord.system import files
from onrecord.text import Language

if TYPE_CHECKING:
    from onrecord.score import Calibration, Evidence, Lattices

CODE = ("align", "score")
CALIBRATION_WORDS = 20_000  # matched


Wordings = tuple[tuple[tuple[str, ...], tuple[str, ...]], ...]  # folded words: written, and said


class Recognised(NamedTuple):
    """What a listener made of a recording, with the audio that it heard."""

    hypothesis: Ref[Hypothesis]
    emissions: Ref[Emissions] | None
    sound: Ref[Sound] | None

    def load(self, context: Context) -> tuple[Recognition, Audio | None]:
        emissions = context.load(self.emissions) if self.emissions else None
        audio = context.audio(self.sound) if self.sound else None
        return Recognition(context.load(self.hypothesis), emissions), audio


class Candidates(NamedTuple):
    """A recording's aligned record, and what else may have been said there."""

    evidence: "Ref[Evidence | None]"
    lattices: "Ref[Lattices]"


def align_and_score(
    build: Build,
    heard: dict[str, Heard],
    matches: dict[str, Done[Matched]],
    scripts: Scripts,
    language: Language,
) -> dict[str, Ref[Alignment]]:
    """Find what else may have been said, and choose by what the corpus shows of its clerks."""
    word_scores = build.settings.listen.word_scores
    recognised = {
        n: Recognised(own.hypothesis, own.emissions, own.sound) for n, own in heard.items()
    }

    def look(name: str, synthetic: bool) -> tuple[Candidates, Step[None]]:
        """Also returns the last of the steps that make them."""
        own, match = heard[name], matches[name]
        paired = [scripts[pair.transcript] for pair in match.facts.pairings]
        aligning = align(
            recognised[name], match.ref(MATCHES), paired, language, own.habits, synthetic
        )
        evidence = aligning.sized(own.extent.seconds).ref(EVIDENCE)
        if own.second_look and own.sound:
            model = keyed(own.second_look, by=model_digest(own.second_look))
            step = rescore(evidence, recognised[name], language, model, word_scores == "whisper")
        else:
            step = propose(evidence, recognised[name], language)
        step = step.sized(own.extent.seconds)
        return Candidates(evidence, step.ref(LATTICES)), step

    steps: dict[str, Step[None]] = {}
    for listener in sorted({heard[name].listener for name in matches}):
        words = {
            n: done.facts.words for n, done in matches.items() if heard[n].listener == listener
        }
        topic = f"calibration {listener} {word_scores} {files.source_digest(*CODE)}"
        known = build.recall(topic, words)
        chosen = known.sources if known else tuple(sample(words, CALIBRATION_WORDS))

        planned = {name: look(name, synthetic=name in chosen) for name in words}
        finished = build.run({name: step for name, (_, step) in planned.items()})
        looks = {name: planned[name][0] for name in finished}

        if not known:
            examples = [looks[name] for name in chosen if name in looks]
            done = build.runner.one(calibrate(examples, _corrections(build, language)))
            size = sum(words[name] for name in looks)
            known = build.remember(topic, Learned(done.key, size, language.code, listener, chosen))
        calibration, restore = Ref(CALIBRATIONS, known.key), build.settings.restore
        for name, each in looks.items():
            steps[name] = judge(each, recognised[name], calibration, language, restore).sized(
                heard[name].extent.seconds
            )
    return {name: done.ref(ALIGNMENTS) for name, done in build.run(steps).items()}


def _corrections(build: Build, language: Language) -> Wordings:
    def folded(words: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(language.fold(" ".join(words)).split())

    corrections = review.load(build.store.root).corrections()
    return tuple((folded(written), folded(said)) for written, said in corrections)


@task("aligning", code=CODE)
def align(
    context: Context,
    recognised: Recognised,
    match: Ref[Match],
    scripts: list[Ref[Script]],
    language: Language,
    habits: tuple[tuple[str, str], ...],
    synthetic: bool,
) -> None:
    from onrecord.score import gather_evidence

    (recognition, audio), paired = recognised.load(context), list(map(context.script, scripts))
    evidence = gather_evidence(
        recognition,
        context.load(match),
        paired,
        language,
        audio=audio,
        habits=habits,
        synthetic=synthetic,
    )
    context.save(EVIDENCE, evidence)


@task("proposing", code=CODE)
def propose(
    context: Context,
    evidence: "Ref[Evidence | None]",
    recognised: Recognised,
    language: Language,
) -> None:
    from onrecord.score import lattices_of

    found, (recognition, _) = context.load(evidence), recognised.load(context)
    lattices = lattices_of(found, recognition, language) if found else ()
    context.save(LATTICES, list(lattices))


@task("second look", code=(*CODE, "listen/whisper"), model=True)
def rescore(
    context: Context,
    evidence: "Ref[Evidence | None]",
    recognised: Recognised,
    language: Language,
    model: str,
    probabilities: bool,
) -> None:
    from onrecord.listen import rescorer
    from onrecord.score import lattices_of

    found, (recognition, audio) = context.load(evidence), recognised.load(context)
    assert audio
    lattices = found and lattices_of(
        found,
        recognition,
        language,
        rescorer=rescorer(model),
        flac=audio.flac,
        probabilities=probabilities,
        progress=lambda share: context.progress(share * audio.sound.length / RATE),
    )
    context.save(LATTICES, list(lattices or ()))


@task("calibrating", code=CODE, slow=True)
def calibrate(context: Context, recordings: list[Candidates], corrections: Wordings) -> None:
    from onrecord.score import calibrate

    loaded = ((context.load(each.evidence), context.load(each.lattices)) for each in recordings)
    found = ((evidence, lattices) for evidence, lattices in loaded if evidence)
    context.save(CALIBRATIONS, calibrate(found, corrections))


@task("restoring", code=CODE)
def judge(
    context: Context,
    candidates: Candidates,
    recognised: Recognised,
    calibration: "Ref[Calibration]",
    language: Language,
    restore: bool,
) -> None:
    from onrecord.score import judge

    evidence, lattices = context.load(candidates.evidence), context.load(candidates.lattices)
    (recognition, audio), learned = recognised.load(context), context.load(calibration)
    alignment = judge(
        evidence, lattices, learned, recognition, language, audio=audio, restore=restore
    )
    context.save(ALIGNMENTS, alignment)
