"""Teaching a listener from the corpus itself.

Whisper transcribes a few minutes, and the record's words that match become examples for a first
head. That head hears the whole sample, and what then matches teaches the real heads. Each of
those is kept from one fold of the sample, and is the only one ever to hear that fold: a head
that has learned the record's edits by heart would approve them.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from safetensors.torch import save

from onrecord.data.recognition import Recognition
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Audio
from onrecord.listen.taught import HEADS, Outcome
from onrecord.listen.whisper.mel import HOP
from onrecord.listen.whisper.model import whisper
from onrecord.match import Index
from onrecord.settings import ListenSettings
from onrecord.teach.excerpts import FRAMES_A_MINUTE, sample
from onrecord.teach.pseudo_labels import errors, pseudo_labels
from onrecord.teach.training import Alignments, Trainer
from onrecord.text import Language

ENCODER = "openai/whisper-base"
FOLDS = 4
FEWEST_MINUTES, MOST_MINUTES = 10, 180  # of speech to teach from
AFFORDABLE_MINUTES = 30  # below this, Whisper itself listens wherever it hears better
SEED_MINUTES, FEWEST_SEED_MINUTES = 5, 1  # of examples from Whisper
MOST_SEED_EXCERPTS = 24
FIRST_EPOCHS, EPOCHS = 12, (3, 15)  # for the first head, and for two rounds of the real ones
BEYOND_REACH, WORST_CER = 0.08, 0.35  # what no head beats on a small corpus; what none may exceed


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
    minutes = sum(map(len, excerpts)) / FRAMES_A_MINUTE
    encoder = settings.encoder or ENCODER
    folder.mkdir(parents=True, exist_ok=True)
    try:
        if minutes < FEWEST_MINUTES:
            raise Untaught(f"it takes {FEWEST_MINUTES} minutes of speech, not {minutes:.1f}")
        trainer = Trainer(whisper(encoder), excerpts, language, index, load_script, progress)
        result = _rounds(trainer, encoder, folder, small=minutes < AFFORDABLE_MINUTES)
        result = replace(result, complete=minutes >= MOST_MINUTES)
    except Untaught as cause:
        result = Outcome(False, False, f"No listener was taught: {cause}. Whisper listens instead.")
    result.save(folder)
    return result


def _rounds(trainer: Trainer, encoder: str, folder: Path, *, small: bool) -> Outcome:
    seeds = _seed(trainer, share=0.1)
    whisper_cer = _cer(seeds)
    if small and whisper_cer < BEYOND_REACH:
        raise Untaught(
            f"Whisper mishears only {whisper_cer:.0%} of the letters, and there is little audio"
        )
    trainer.prepare(share=0.2)

    heads = trainer.new_heads(1)
    trainer.train(heads, seeds, FIRST_EPOCHS, share=0.05)
    alignments: Alignments = {**seeds, **trainer.recognise(heads)}
    heads = trainer.new_heads(FOLDS)
    for epochs in EPOCHS:
        if (
            len({number % FOLDS for number in alignments if any(pseudo_labels(alignments[number]))})
            < 2
        ):
            raise Untaught("too little of what the new listener heard matched the transcripts")
        trainer.train(heads, alignments, epochs, share=0.65 * epochs / sum(EPOCHS))
        alignments = trainer.recognise(heads)

    cer, minutes = _cer(alignments), _minutes(alignments)
    measured = f"on clips held back from it, {cer:.0%} of the letters differ from the record"
    if cer > WORST_CER or (small and whisper_cer < cer):
        raise Untaught(f"{measured} ({whisper_cer:.0%} for Whisper); more audio would help")
    weights = save(heads.cpu().state_dict())
    (folder / HEADS).write_bytes(weights)
    held_out: dict[str, list[tuple[int, int, int]]] = {}
    for number, excerpt in enumerate(trainer.excerpts):
        first, last = excerpt.voiced.positions[[0, -1]].tolist()
        held_out.setdefault(excerpt.audio.key, []).append((first, last + HOP, number % FOLDS))
    return Outcome(
        taught=True,
        complete=False,
        summary=f"Taught a listener on {encoder} from {minutes:.0f} minutes; {measured}.",
        digest=hashlib.sha256(weights).hexdigest()[:24],
        encoder=encoder,
        heads=FOLDS,
        alphabet=trainer.alphabet,
        held_out=held_out,
        whisper_is_better=whisper_cer < cer,
    )


def _seed(trainer: Trainer, share: float) -> Alignments:
    """Have Whisper transcribe excerpts until enough of them matches the transcripts."""
    recognitions: dict[int, Recognition] = {}
    for number in range(min(len(trainer.excerpts), MOST_SEED_EXCERPTS)):
        recognitions[number] = trainer.transcribe(number)
        if _minutes(alignments := trainer.align(recognitions)) >= SEED_MINUTES:
            break
    trainer.progress(share)
    if (matched := _minutes(alignments)) < FEWEST_SEED_MINUTES:
        tried = sum(len(trainer.excerpts[number]) for number in recognitions) / FRAMES_A_MINUTE
        raise Untaught(
            f"of {tried:.0f} minutes that Whisper transcribed, only {matched:.1f} matched "
            "the transcripts; check the language, or try a larger --encoder"
        )
    return alignments


def _minutes(alignments: Alignments) -> float:
    spans = [label.span for one in alignments.values() for label in pseudo_labels(one)]
    return sum(span.end - span.start for span in spans) / RATE / 60


def _cer(alignments: Alignments) -> float:
    counts = [errors(alignment) for alignment in alignments.values()]
    length = sum(length for _, length in counts)
    return sum(distance for distance, _ in counts) / length if length else 1.0
