"""Plain text."""

import re

from onrecord.data.transcript import Transcript
from onrecord.readers.draft import Draft, finish
from onrecord.readers.source import Source

HEADING = re.compile(
    r"((?:La |The )?[^\W\d][^\s:]*(?: (?:[A-ZÀ-Ž][^\s:]*|i|de|presidenta)){0,4}):(?:\s+(?![a-z])|$)"
)


def read(source: Source) -> Transcript:
    drafts: list[Draft] = []
    for block in re.split(r"\n\s*\n|\n(?=[^:\n]{1,40}:\s)", source.text):
        block = block.strip()
        if found := HEADING.match(block):
            drafts.append(Draft(found[1]))
            block = block[found.end() :]
        elif not drafts or drafts[-1].speaker is None:
            drafts.append(Draft())
        drafts[-1].say(block)
        drafts[-1].paragraph()
    return Transcript(source.name, finish(drafts))
