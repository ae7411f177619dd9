"""The transcripts, ready to be searched in one language."""

from dataclasses import dataclass
from pathlib import PurePath

from onrecord.pipeline.archive import Tape
from onrecord.pipeline.steps import Step
from onrecord.text import Language


@dataclass(frozen=True, slots=True)
class Library:
    language: Language
    scripts: dict[str, str]  # the key of each transcript's script
    dates: dict[str, str]
    index: Step[None]

    def hinted(self, tape: Tape, candidates: list[str]) -> tuple[list[str], list[str]]:
        """The transcripts to search, and those that a name, a date or the user's table prefers."""
        known = str(tape.meta.get("transcript", ""))
        named = {known, PurePath(known).stem, tape.source.stem} & self.scripts.keys()
        dated = {name for name in candidates if tape.date and self.dates[name] == tape.date}
        return sorted(named.union(candidates)), sorted(named | dated)
