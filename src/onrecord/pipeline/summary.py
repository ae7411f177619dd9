"""The few lines that close a build."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onrecord.cut.reasons import REASONS
from onrecord.data.sound import RATE
from onrecord.errors import OnrecordError
from onrecord.pipeline.roll import speakers_found
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Context, keyed, task
from onrecord.store.catalogue import Catalogue
from onrecord.store.figures import OUTCOMES, Figures, together
from onrecord.store.reader import StoredCorpus
from onrecord.system import files
from onrecord.system.wording import count, spell

LISTED = 12  # more of a kind are only counted
LITTLE = 0.5  # of the speech

UNPAIRED = "unpaired"
# Why speech was not kept, and what may help. Any other reason is one of the user's filters.
CAUSES = {
    UNPAIRED: (
        "is in recordings that no transcript fits",
        "Add their transcripts, check --language, and see what `onrecord read FILE` finds in them.",
    ),
    "not_in_record": (
        "is in no transcript",
        "Add the missing transcripts, or see whether `onrecord read FILE` finds all of the text.",
    ),
    "edited": (
        "differs from the record",
        "Export with --unit verbatim to keep the exact parts, or with a lower --min-score.",
    ),
    "unsure": (
        "was not heard well enough to be sure of",
        "Try a better --model or more audio to teach from, or export with a lower --min-score.",
    ),
    "duplicate": ("repeats other recordings", "Nothing is lost: the first of each is kept."),
    "too_long": (
        "is in clips that are too long",
        "Export with --unit phrase, or a higher --max-duration.",
    ),
    "too_short": (
        "is in clips that are too short",
        "Export with --unit chunk, or a lower --min-duration.",
    ),
    "judged_wrong": ("was judged wrong in review", "Correct those clips in `onrecord serve`."),
}


def summarise(build: Build, ignored: Sequence[Path], shown_as: str) -> str:
    """Cut the corpus that was just published into clips, and say what became of the inputs."""

    def give_up(recording: str, cause: str) -> None:
        raise OnrecordError(
            f"the corpus is built, but {recording} cannot be cut into clips: {cause}"
        )

    corpus = StoredCorpus(build.store.root)
    steps = {name: tally(keyed(corpus, by=corpus.stamp(name)), name) for name in corpus.recordings}
    build.runner.all(steps, give_up)
    notes = build.notes | {"Ignored": [path.name for path in ignored]}
    speakers = list(speakers_found(build))
    return str(Summary(corpus, build.before, shown_as, corpus.census().all(), speakers, notes))


@task("cutting")
def tally(context: Context, corpus: StoredCorpus, recording: str) -> None:
    """Leave the recording's figures in the corpus, where reports find them too."""
    corpus.census().of(recording)


@dataclass(frozen=True, slots=True)
class Summary:
    corpus: StoredCorpus
    before: Catalogue
    shown_as: str  # the corpus's path, as the user typed it
    figures: Mapping[str, Figures]
    speakers: Sequence[str]
    notes: Mapping[str, Sequence[str]]  # by heading

    def __str__(self) -> str:
        return files.printable("\n".join([*self._totals(), *self._pairs(), *self._notes()]))

    def _totals(self) -> Iterator[str]:
        corpus, before = self.corpus, self.before
        given = sum(recording.length for recording in corpus.recordings.values()) / RATE
        rows = together(list(self.figures.values()))
        outcomes = corpus.census().outcomes(rows)[1]
        seconds = np.bincount(outcomes, rows["samples"], len(OUTCOMES)) / RATE
        clips, kept = int(np.sum(outcomes == 0)), seconds[0]
        yield f"In        {spell(given)}: {_both(len(corpus.recordings), len(corpus.transcripts))}"
        added = (
            len(corpus.recordings.keys() - before.recordings.keys()),
            len(set(corpus.transcripts) - before.transcripts.keys()),
        )
        if before.language and any(added):
            yield f"Added     {_both(*added)}"
        yield f"Kept      {spell(kept)} ({kept / (given or 1):.0%}): {count(clips, 'clip')}"
        yield from _column("Why", self._why(seconds))
        yield from _column("Speakers", self.speakers)
        yield f"Listener  {corpus.listener}"

    def _why(self, by_outcome: np.ndarray) -> list[str]:
        if by_outcome[0] >= LITTLE * (speech := by_outcome.sum()):
            return []
        lost = dict(zip(REASONS, by_outcome[1:], strict=True))
        alone = [f for name, f in self.figures.items() if not self.corpus.recordings[name].pairings]
        lost[UNPAIRED] = together(alone)["samples"].sum(dtype="i8") / RATE
        lost["not_in_record"] -= lost[UNPAIRED]
        reason, seconds = max(lost.items(), key=lambda each: each[1])
        other = f"fails the filter that gives `{reason}`", "Loosen that filter when you export."
        cause, advice = CAUSES.get(reason, other)
        return [f"{spell(seconds)}, {seconds / speech:.0%} of the speech, {cause}.", advice]

    def _pairs(self) -> Iterator[str]:
        recordings = self.corpus.recordings
        pairs = [
            f"{name} with {', '.join(pair.transcript for pair in recordings[name].pairings)}"
            for name in sorted(recordings, key=self.before.recordings.__contains__)  # new first
            if recordings[name].pairings
        ]
        yield from _column("Paired", pairs)

    def _notes(self) -> Iterator[str]:
        recordings = self.corpus.recordings.values()
        spoken = {pair.transcript for recording in recordings for pair in recording.pairings}
        yield from _column("Unpaired", [each.name for each in recordings if not each.pairings])
        yield from _column("Unspoken", [n for n in self.corpus.transcripts if n not in spoken])
        damage = [f"{each.name}: {what}" for each in recordings for what in each.damage]
        yield from _column("Damaged", damage)
        repeats = [
            f"{each.name} repeats {each.repeats[0].original}" for each in recordings if each.repeats
        ]
        yield from _column("Repeated", repeats)
        judged = filter(self.corpus.shows, self.corpus.judgements)
        lapsed = Counter(
            j.recording for j in judged if j.revision not in self.figures[j.recording].holding
        )
        yield from _column(
            "Lapsed",
            [
                f"{name}: {count(n, 'judgement')} on words that have changed since"
                for name, n in lapsed.items()
            ],
        )
        for heading, lines in self.notes.items():
            yield from _column(heading, lines, None if heading == "Changed" else LISTED)
        yield from _column("Failed", [Path(each.source).name for each in self.corpus.failures])
        path = shlex.quote(self.shown_as)
        yield f"Next      onrecord export {path} --format jsonl -o segments.jsonl"
        yield f"          onrecord report {path}"
        yield f"          onrecord serve {path}"


def _both(recordings: int, transcripts: int) -> str:
    return f"{count(recordings, 'recording')}, {count(transcripts, 'transcript')}"


def _column(heading: str, lines: Sequence[str], most: int | None = LISTED) -> Iterator[str]:
    more = [f"and {len(lines) - most:,} more"] if most and len(lines) > most else []
    for number, line in enumerate([*lines[:most], *more]):
        yield f"{'' if number else heading:<10}{line}"
