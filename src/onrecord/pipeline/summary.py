"""The few lines that close a build."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from onrecord.data.sound import RATE
from onrecord.errors import OnrecordError
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Context, keyed, task
from onrecord.store.catalogue import Catalogue
from onrecord.store.reader import StoredCorpus
from onrecord.system import files
from onrecord.system.wording import count, spell

LISTED = 12  # more of a kind are only counted


def summarise(
    build: Build, before: Catalogue, ignored: Sequence[Path], shown_as: str, device: str
) -> str:
    """Cut the corpus that was just published into clips, and say what became of the inputs."""

    def give_up(recording: str, cause: str) -> None:
        raise OnrecordError(
            f"the corpus is built, but {recording} cannot be cut into clips: {cause}"
        )

    corpus = StoredCorpus(build.store.root)
    steps = {name: tally(keyed(corpus, by=corpus.stamp(name)), name) for name in corpus.recordings}
    build.runner.all(steps, give_up)
    kept = corpus.census().kept()
    dropped = [name for name in before.recordings if name not in build.paths["recording"]]
    dropped += [name for name in before.transcripts if name not in build.paths["transcript"]]
    return str(Summary(corpus, shown_as, kept, ignored, dropped, device))


@task("cutting")
def tally(context: Context, corpus: StoredCorpus, recording: str) -> None:
    """Leave the recording's figures in the corpus, where reports find them too."""
    corpus.census().of(recording)


@dataclass(frozen=True, slots=True)
class Summary:
    corpus: StoredCorpus
    shown_as: str  # the corpus's path, as the user typed it
    kept: tuple[int, float]  # clips, and their seconds
    ignored: Sequence[Path]
    dropped: Sequence[str]  # in the corpus before, and now not among the inputs
    device: str  # where the models ran; empty if none was needed

    def __str__(self) -> str:
        return files.printable("\n".join([*self._totals(), *self._pairs(), *self._notes()]))

    def _totals(self) -> Iterator[str]:
        corpus = self.corpus
        given = sum(recording.length for recording in corpus.recordings.values()) / RATE
        clips, kept = self.kept
        sources = (
            count(len(corpus.recordings), "recording"),
            count(len(corpus.transcripts), "transcript"),
        )
        yield f"In        {spell(given)}: {', '.join(sources)}"
        yield f"Kept      {spell(kept)} ({kept / (given or 1):.0%}): {count(clips, 'clip')}"
        yield f"Listener  {corpus.listener}"
        if self.device:
            yield f"Device    {self.device}"

    def _pairs(self) -> Iterator[str]:
        pairs = [
            f"{name} with {', '.join(pair.transcript for pair in recording.pairings)}"
            for name, recording in self.corpus.recordings.items()
            if recording.pairings
        ]
        yield from _column("Paired", pairs)

    def _notes(self) -> Iterator[str]:
        recordings = self.corpus.recordings.values()
        spoken = {pair.transcript for recording in recordings for pair in recording.pairings}
        yield from _column("Unspoken", [n for n in self.corpus.transcripts if n not in spoken])
        damage = [f"{each.name}: {what}" for each in recordings for what in each.damage]
        yield from _column("Damaged", damage)
        repeats = [
            f"{each.name} repeats {each.repeats[0].original}" for each in recordings if each.repeats
        ]
        yield from _column("Repeated", repeats)
        yield from _column("Ignored", [path.name for path in self.ignored])
        yield from _column("Left out", self.dropped)
        if self.dropped:
            yield "          Not among these inputs. Give them again, and they are back at no cost."
        yield from _column("Failed", [Path(each.source).name for each in self.corpus.failures])
        path = shlex.quote(self.shown_as)
        yield f"Next      onrecord export {path} --format jsonl -o segments.jsonl"
        yield f"          onrecord report {path}"
        yield f"          onrecord serve {path}"


def _column(heading: str, lines: Sequence[str]) -> Iterator[str]:
    more = [f"and {len(lines) - LISTED:,} more"] if len(lines) > LISTED else []
    for number, line in enumerate([*lines[:LISTED], *more]):
        yield f"{'' if number else heading:<10}{line}"
