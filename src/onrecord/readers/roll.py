"""Who was found in a transcript, and whether a heading seems to have been missed."""

from dataclasses import dataclass

from onrecord.data.transcript import Transcript
from onrecord.readers import candidates, labels
from onrecord.readers.document import Paragraph
from onrecord.system.wording import count

SHOWN = 3  # of the headings that seem missed
ADVICE = "give --speaker-pattern"


@dataclass(frozen=True, slots=True)
class Roll:
    speeches: int
    speakers: tuple[str, ...]
    missed: tuple[str, ...]  # labels that stayed in the text of a speech

    def __str__(self) -> str:
        speeches = "1 speech" if self.speeches == 1 else f"{self.speeches:,} speeches"
        return f"{speeches} by {count(len(self.speakers), 'speaker')}"

    @property
    def warning(self) -> str | None:
        shown = ", ".join(f'"{label}"' for label in self.missed[:SHOWN])
        if self.missed:
            more = f" and {len(self.missed) - SHOWN} more" if len(self.missed) > SHOWN else ""
            return f"a heading seems missed at {shown}{more}; if so, {ADVICE}"
        return None if self.speakers else f"no speakers were found; if it names them, {ADVICE}"


def call_roll(transcript: Transcript) -> Roll:
    speakers = {speech.speaker for speech in transcript.speeches if speech.speaker}
    paragraphs = (line for speech in transcript.speeches for line in speech.text.split("\n"))
    missed = (label for text in paragraphs if (label := _label(text, speakers)))
    return Roll(len(transcript.speeches), tuple(sorted(speakers)), tuple(dict.fromkeys(missed)))


def _label(text: str, speakers: set[str]) -> str | None:
    """A speaker's name, or a name with a title or a party, set as a heading might be."""
    for each in candidates.candidates(Paragraph(text[: 2 * candidates.MAX_HEADING_CHARS])):
        marked = each.mark.weight >= 0 or (
            each.mark is candidates.Mark.ALONE and each.label.position
        )
        if not marked or each.label.loose or "sentence" not in each.traits:
            continue
        is_name = each.shape >= labels.Shape.NAME and "words" in each.traits
        if each.name in speakers or (is_name and each.traits & {"described", "capitals"}):
            return text[: each.end].strip()
    return None
