"""Who each speaker is, and which split a clip belongs to."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from onrecord.data.facts import fact
from onrecord.data.segment import Segment
from onrecord.exports.job import Job
from onrecord.speakers.names import fold, people, read_corrections
from onrecord.system.escaping import digest

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus

SPLITS = ("train", "test")


class Splitter:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._people = people_of(job.corpus, job.stream(_spellings, job.corpus.transcripts))

    def person(self, segment: Segment) -> str | None:
        """The same for every spelling of a name; None for a role or an unknown speaker."""
        return self._people.get(segment.speaker or "")

    def split(self, segment: Segment) -> str:
        """A draw from a name alone, so that a growing corpus moves no clip."""
        key = None
        if self._job.split_by == "sitting":
            key = sitting(segment)
        elif self._job.split_by == "speaker" and (person := self.person(segment)):
            # The surname, which stays when a later record shows that "Lee" is "Ann Lee".
            key = fold(person.removesuffix(" (m)").removesuffix(" (f)").rpartition(" ")[2])
        drawn = key is not None and int(digest(key), 16) / 2**64 < self._job.test_share
        return "test" if drawn else "train"


def people_of(corpus: "StoredCorpus", spellings: Iterable[str]) -> dict[str, str | None]:
    """Each spelling's person, with the user's corrections."""
    return people(spellings, corpus.language, read_corrections(corpus.store.people))


def sitting(segment: Segment) -> str | None:
    """Its date and session, since one sitting's record may be several files; else its record."""
    date, session = fact(segment.meta, "date"), fact(segment.meta, "session")
    return f"{date} {session}" if date and session else segment.transcript


def _spellings(job: Job, transcript: str) -> set[str]:
    speeches = job.corpus.transcripts[transcript].speeches
    return {speech.speaker for speech in speeches if speech.speaker}
