"""Teaching a listener from the corpus itself.

Whisper transcribes a few minutes, and the record's words that match become examples for a first
head. That head hears the whole sample, and what then matches teaches the real heads. Each of
those is kept from one fold of the sample, and is the only one ever to hear that fold: a head
that has learned the record's edits by heart would approve them. At first each is also kept from
one fold of the common words, which shows the clerks' habits; the last round teaches those words
as they were said.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from safetensors.torch import save

from onrecord.data.recognition import Hypothesis, Recognition
from onrecord.data.script import Script
from onrecord.data.sound import Audio
from onrecord.listen import rescorer
from onrecord.listen.emissions import greedy_decode
from onrecord.listen.heads import Heads
from onrecord.listen.taught import HEADS, Outcome
from onrecord.listen.whisper import whisper_code
from onrecord.listen.whisper.model import whisper
from onrecord.match import Index, candidates, match
from onrecord.settings import ListenSettings
from onrecord.system.wording import count
from onrecord.teach.excerpts import FRAMES_A_MINUTE, sample
from onrecord.teach.pseudo_labels import (
    Alignments,
    Found,
    align,
    error_rate,
    minutes,
    pseudo_labels,
)
from onrecord.teach.seeds import Seeds, seed
from onrecord.teach.training import Trainer
from onrecord.teach.word_folds import deal, find_habits, relabelled, weigh
from onrecord.text import Language

ENCODER = "openai/whisper-base"
FOLDS = 4
FEWEST_MINUTES, MOST_MINUTES = 10, 180  # of speech to teach from
AFFORDABLE_MINUTES = 30  # below this, Whisper itself listens if it hears very well
FEWEST_SEED_MINUTES = 1  # of examples from Whisper
FIRST_EPOCHS, HIDING_EPOCHS, LAST_EPOCHS = 12, (3, 10), 7
MOST_FIRST_HEADS, FOUND_ENOUGH = 5, 0.7  # another is taught while less of the sample is found
BEYOND_REACH, WORST_CER = 0.08, 0.4  # what no head beats on a small corpus; what none may exceed


class Untaught(Exception):
    """Why teaching stopped."""


def self_train(
    recordings: Sequence[Audio],
    language: Language,
    settings: ListenSettings,
    index: Index,
    load_script: Callable[[str], Script],
    folder: Path,
    progress: Callable[[float], None] = lambda share: None,
) -> Outcome:
    """Write a listener into `folder`, or the reason why there is none. Progress adds up to 1."""
    excerpts = sample(recordings, MOST_MINUTES * FRAMES_A_MINUTE, settings.level_floor)
    speech = sum(map(len, excerpts)) / FRAMES_A_MINUTE
    encoder = settings.encoder or ENCODER
    folder.mkdir(parents=True, exist_ok=True)

    def find(heard: Hypothesis) -> list[Script]:
        return [load_script(name) for name in candidates(heard, index)]

    try:
        if speech < FEWEST_MINUTES:
            raise Untaught(f"it takes {FEWEST_MINUTES} minutes of speech, not {speech:.1f}")
        small = speech < AFFORDABLE_MINUTES and bool(whisper_code(language.code))
        seeds = seed(whisper(encoder), excerpts, language, find, map(load_script, index.names))
        progress(0.1)
        _check_seeds(seeds, small=small)
        trainer = Trainer(
            whisper(encoder), excerpts, seeds.scripts, language, _share(progress, 0.2)
        )
        result = _rounds(trainer, seeds, find, encoder, folder, progress)
        result = replace(result, complete=speech >= MOST_MINUTES)
    except Untaught as cause:
        instead = " Whisper listens instead." if whisper_code(language.code) else ""
        result = Outcome(False, False, f"No listener was taught: {cause}.{instead}")
    result.save(folder)
    return result


def _check_seeds(seeds: Seeds, *, small: bool) -> None:
    if (matched := minutes(seeds.alignments)) < FEWEST_SEED_MINUTES:
        raise Untaught(
            f"of {seeds.minutes:.0f} minutes that Whisper transcribed, only {matched:.1f} matched "
            "the transcripts; check the language, or try a larger --encoder"
        )
    if small and (cer := error_rate(seeds.alignments)) < BEYOND_REACH:
        raise Untaught(f"Whisper mishears only {cer:.0%} of the letters, and there is little audio")


def _rounds(
    trainer: Trainer,
    seeds: Seeds,
    find: Callable[[Hypothesis], list[Script]],
    encoder: str,
    folder: Path,
    progress: Callable[[float], None],
) -> Outcome:
    excerpts, language = trainer.excerpts, trainer.language
    speech = sum(map(len, excerpts)) / FRAMES_A_MINUTE

    def recognise(heads: Heads) -> Alignments:
        found = {}
        for number, excerpt in enumerate(excerpts):
            emissions = trainer.emissions(heads[number % len(heads)], number)
            scripts = find(heard := greedy_decode(emissions, language))
            found[number] = Found(
                Recognition(heard, emissions), match(heard, scripts), scripts, excerpt.audio
            )
        alignments = align(found, language)
        if len({n % FOLDS for n, each in alignments.items() if any(pseudo_labels(each))}) < 2:
            raise Untaught("too little of what the new listener heard matched the transcripts")
        return alignments

    alignments: Alignments = {n: each for n, each in seeds.alignments.items() if n < len(excerpts)}
    for number in range(MOST_FIRST_HEADS):
        heads, before = trainer.new_heads(1), minutes(alignments)
        trainer.train(heads, alignments, FIRST_EPOCHS, _share(progress, 0.05 * (not number)))
        alignments = {**alignments, **recognise(heads)}
        if not 1.1 * before < minutes(alignments) < FOUND_ENOUGH * speech:
            break

    heads, folds = trainer.new_heads(FOLDS), deal(alignments, FOLDS)
    each_epoch = 0.65 / (sum(HIDING_EPOCHS) + LAST_EPOCHS)
    for epochs in HIDING_EPOCHS:
        told = _share(progress, epochs * each_epoch)
        trainer.train(heads, alignments, epochs, told, lambda head, word: folds.get(word) == head)
        alignments = recognise(heads)
    weighed = weigh(
        alignments, {n: [trainer.emissions(h, n) for h in heads] for n in alignments}, folds
    )
    habits = find_habits(
        weighed, alignments, excerpts, rescorer(encoder), seeds.stand_in or language
    )
    told = _share(progress, LAST_EPOCHS * each_epoch)
    trainer.train(heads, relabelled(alignments, weighed, habits), LAST_EPOCHS, told)
    alignments = recognise(heads)

    cer, whisper_cer = error_rate(alignments), error_rate(seeds.alignments)
    measured = f"on clips held back from it, {cer:.0%} of the letters differ from the record"
    if cer > WORST_CER:
        raise Untaught(f"{measured} ({whisper_cer:.0%} for Whisper); more audio would help")
    weights = save(heads.cpu().state_dict())
    (folder / HEADS).write_bytes(weights)
    held_out: dict[str, list[tuple[int, int, int]]] = {}
    for number, excerpt in enumerate(excerpts):
        held_out.setdefault(excerpt.audio.key, []).append((*excerpt.span, number % FOLDS))
    start = f", which began by hearing it as {seeds.stand_in.code}," if seeds.stand_in else ""
    found = f" The clerks print {count(len(habits), 'word')} otherwise than said." if habits else ""
    return Outcome(
        taught=True,
        complete=False,
        summary=f"Taught a listener on {encoder}{start} from {minutes(alignments):.0f} minutes; "
        f"{measured}.{found}",
        digest=hashlib.sha256(weights).hexdigest()[:24],
        encoder=encoder,
        heads=FOLDS,
        alphabet=trainer.alphabet,
        held_out=held_out,
        whisper_is_better=whisper_cer < cer and not seeds.stand_in,
        fingerprints=[
            (piece.tobytes(), number % FOLDS)
            for number, excerpt in enumerate(excerpts)
            for piece in excerpt.fingerprints()
        ],
        habits=tuple(habits.items()),
    )


def _share(progress: Callable[[float], None], share: float) -> Callable[[float], None]:
    return lambda done: progress(share * done)
