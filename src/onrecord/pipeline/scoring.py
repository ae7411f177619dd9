"""Forced alignment, the second look, and scores calibrated for each listener.

Aligning runs on the processor's workers and rescoring where the models are, so that one recording
is aligned while another is rescored.
"""

from typing import TYPE_CHECKING, NamedTuple

from onrecord.data.alignment import Alignment
from onrecord.data.passage import Match
from onrecord.data.recognition import Emissions, Hypothesis, Recognition
from onrecord.data.rescoring import Answers, Query
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Sound
from onrecord.listen.listener import model_digest
from onrecord.pipeline.matching import Matched
from onrecord.pipeline.state import Build, Heard, Scripts, sample
from onrecord.pipeline.steps import Context, Done, Ref, Step, keyed, task
from onrecord.store.folder import ALIGNMENTS, ANSWERS, CALIBRATIONS, EVIDENCE, MATCHES, QUERIES
from onrecord.store.ledger import Learned
from onrecord.system import files
from onrecord.text import Language

if TYPE_CHECKING:
    from onrecord.score import Calibration, Evidence

CODE = ("align", "score")
CALIBRATION_WORDS = 20_000  # matched


class Looks(NamedTuple):
    """The evidence on a recording's words, and the second look's answers if it had one."""

    evidence: "Ref[Evidence]"
    answers: Ref[Answers] | None

    def load(self, context: Context) -> "Evidence":
        from onrecord.score import with_second_look

        evidence = context.load(self.evidence)
        return with_second_look(evidence, context.load(self.answers)) if self.answers else evidence


def align_and_score(
    build: Build,
    heard: dict[str, Heard],
    matches: dict[str, Done[Matched]],
    scripts: Scripts,
    language: Language,
) -> dict[str, Ref[Alignment]]:
    """Gather evidence on each word, and score it by what synthetic edits show of its listener."""
    word_scores = build.settings.listen.word_scores

    def look(name: str, synthetic: bool) -> tuple[Looks, Step[None]]:
        """Also returns the last of the steps that make them."""
        own, match = heard[name], matches[name]
        aligning = align(
            own.hypothesis,
            own.emissions,
            own.sound,
            match.ref(MATCHES),
            [scripts[pair.transcript] for pair in match.facts.pairings],
            language,
            synthetic=synthetic,
            second_look=bool(own.second_look),
            whisper_scores=word_scores == "whisper",
        ).sized(own.extent.seconds)
        if not (own.second_look and own.sound):
            return Looks(aligning.ref(EVIDENCE), None), aligning
        model = keyed(own.second_look, by=model_digest(own.second_look))
        rescoring = rescore(aligning.ref(QUERIES), own.sound, model, language)
        rescoring = rescoring.sized(own.extent.seconds)
        return Looks(aligning.ref(EVIDENCE), rescoring.ref(ANSWERS)), rescoring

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
            done = build.runner.one(calibrate([looks[name] for name in chosen if name in looks]))
            size = sum(words[name] for name in looks)
            known = build.remember(topic, Learned(done.key, size, language.code, listener, chosen))
        steps |= {name: judge(each, Ref(CALIBRATIONS, known.key)) for name, each in looks.items()}
    return {name: done.ref(ALIGNMENTS) for name, done in build.run(steps).items()}


@task("aligning", code=CODE)
def align(
    context: Context,
    hypothesis: Ref[Hypothesis],
    emissions: Ref[Emissions] | None,
    sound: Ref[Sound] | None,
    match: Ref[Match],
    scripts: list[Ref[Script]],
    language: Language,
    synthetic: bool,
    second_look: bool,
    whisper_scores: bool,
) -> None:
    from onrecord.score import gather_evidence

    evidence = gather_evidence(
        Recognition(context.load(hypothesis), context.load(emissions) if emissions else None),
        context.load(match),
        list(map(context.script, scripts)),
        language,
        audio=context.audio(sound) if sound else None,
        synthetic=synthetic,
        second_look=second_look,
        whisper_scores=whisper_scores,
    )
    context.save(EVIDENCE, evidence)
    if second_look:
        context.save(QUERIES, evidence.queries)


@task("second look", code=("listen/whisper",), model=True)
def rescore(
    context: Context,
    queries: Ref[tuple[Query, ...]],
    sound: Ref[Sound],
    model: str,
    language: Language,
) -> None:
    from onrecord.listen import rescorer

    def progress(share: float) -> None:
        context.progress(share * audio.sound.length / RATE)

    audio, asked = context.audio(sound), context.load(queries)
    answers = rescorer(model).rescore(audio.flac, asked, language, progress) if asked else []
    context.save(ANSWERS, answers)


@task("calibrating", version=2, code=CODE, slow=True)
def calibrate(context: Context, recordings: list[Looks]) -> int:
    """Returns how many words it learned from."""
    from onrecord.score import calibrate

    calibration = calibrate(looks.load(context) for looks in recordings)
    context.save(CALIBRATIONS, calibration)
    return calibration.words


@task("scoring", code=CODE)
def judge(context: Context, looks: Looks, calibration: "Ref[Calibration]") -> None:
    from onrecord.score import judge

    context.save(ALIGNMENTS, judge(looks.load(context), context.load(calibration)))
