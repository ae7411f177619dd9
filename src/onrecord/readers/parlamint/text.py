"""The text form: a speech id, a tab and the speech, with its metadata in a TSV beside it."""

import re

from onrecord.data.transcript import Transcript
from onrecord.readers import asides
from onrecord.readers.document import Document
from onrecord.readers.draft import Draft, finish
from onrecord.readers.parlamint import columns, layout


def read(document: Document) -> Transcript:
    published = columns.published(document.path)
    drafts, rows = [], []
    for number, line in enumerate(re.split(r"\r\n?|\n", document.text), 1):
        if not line.strip():
            continue
        id, tab, text = line.partition("\t")
        id = id.strip()
        if not tab and " " in id:
            raise document.error(f"line {number} is not a speech id, a tab and a text")
        row = columns.complete(
            published.get(id, {}), {"ID": id, "Text_ID": layout.text_id(document.path)}
        )
        draft = Draft(columns.speaker(row), id=id)
        draft.meta = columns.speech_meta(row)
        asides.say(draft, text, _comment)
        drafts.append(draft)
        rows.append(row)
    return Transcript(
        document.name, finish(drafts), columns.transcript_meta(rows[0] if rows else {})
    )


def _comment(bracket: str) -> str | None:
    return asides.kind_of(bracket) if bracket.startswith("[[") else None
