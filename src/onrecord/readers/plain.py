"""Plain text."""

from onrecord.data.transcript import Transcript
from onrecord.readers import lines, prose
from onrecord.readers.source import Source


def read(source: Source) -> Transcript:
    text = source.printable.replace("\r\r\n", "\n")
    return prose.transcript(source, lines.unwrap(text.splitlines(), source.speaker_pattern))
