"""Who each speaker is, and which split a clip belongs to."""

from onrecord.data.facts import fact
from onrecord.data.segment import Segment
from onrecord.exports.export import Export
from onrecord.speakers.names import fold
from onrecord.system.escaping import digest

SPLITS = ("train", "test")


class Splitter:
    def __init__(self, export: Export) -> None:
        self._export = export
        self._people = export.corpus.people(export.stream(_spellings, export.corpus.transcripts))

    def person(self, segment: Segment) -> str | None:
        """The same for every spelling of a name; None for a role or an unknown speaker."""
        return self._people.get(segment.speaker or "")

    def split(self, segment: Segment) -> str:
        """A draw from a name alone, so that a growing corpus moves no clip."""
        key = None
        if self._export.split_by == "sitting":
            key = sitting(segment)
        elif self._export.split_by == "speaker" and (person := self.person(segment)):
            # The surname, which stays when a later record shows that "Lee" is "Ann Lee".
            key = fold(person.removesuffix(" (m)").removesuffix(" (f)").rpartition(" ")[2])
        drawn = key is not None and int(digest(key), 16) / 2**64 < self._export.test_share
        return "test" if drawn else "train"


def sitting(segment: Segment) -> str | None:
    """Its date and session, since one sitting's record may be several files; else its record."""
    date, session = fact(segment.meta, "date"), fact(segment.meta, "session")
    return f"{date} {session}" if date and session else segment.transcript


def _spellings(export: Export, transcript: str) -> set[str]:
    speeches = export.corpus.transcripts[transcript].speeches
    return {speech.speaker for speech in speeches if speech.speaker}
