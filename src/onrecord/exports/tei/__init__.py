"""Each record as TEI with the time of every word, as Parla-CLARIN and ParCzech encode it.

A record that was TEI is the user's own file, with nothing changed but what is added.
"""

import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lxml import etree

from onrecord import readers
from onrecord.errors import BadInput
from onrecord.exports.export import Export
from onrecord.exports.playback import found_words
from onrecord.exports.tei.anchors import TextChanged, add_times
from onrecord.exports.tei.minimal import minimal
from onrecord.readers.document import Document
from onrecord.readers.formats import format_of
from onrecord.readers.markup import parse
from onrecord.system.escaping import file_name

NEEDED = "and the times are written into a copy of it"


def write(export: Export) -> None:
    """The user's files keep their folders, and the lists of persons that they rely on."""
    names = list(export.corpus.transcripts)
    if export.selection.recordings is not None:
        selected = (export.corpus.recordings[name] for name in export.recordings)
        names = sorted({pairing.transcript for each in selected for pairing in each.pairings})
    own = {source for name in names if (source := _own_file(export, name))}
    beside = {path.absolute() for source in own for path in readers.companions(source)} - own
    base = Path(os.path.commonpath([path.parent for path in own | beside] or [Path()]))
    for path in own | beside:
        (export.out / path.relative_to(base)).parent.mkdir(parents=True, exist_ok=True)
    for path in beside:
        shutil.copyfile(path, export.out / path.relative_to(base))
    for _ in export.stream(partial(_write, base), names):
        pass


def _own_file(export: Export, name: str) -> Path | None:
    source = export.corpus.transcript_source(name).absolute()
    if source.is_file():
        return source if format_of(Document(source)) == "parlamint.tei" else None
    is_parlamint = export.corpus.transcripts[name].meta.get("format") == "parlamint"
    if is_parlamint and source.suffix.lower() != ".txt":
        raise BadInput(source, f"it is gone, {NEEDED}; put it back")
    return None


def _write(base: Path, export: Export, name: str) -> Iterator[None]:
    corpus, source = export.corpus, _own_file(export, name)
    transcript = corpus.transcripts[name]
    root = _verbatim(Document(source)) if source else minimal(transcript, corpus.language)
    try:
        add_times(root, transcript, found_words(corpus, name, export.selection.wants), corpus)
    except TextChanged as error:
        cause = f"its speech {error} has changed since the build, {NEEDED}; build again"
        raise BadInput(source or name, cause) from error
    path = export.out / (source.relative_to(base) if source else f"{file_name(name)}.xml")
    with path.open("xb") as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write(etree.tostring(root.getroottree(), encoding="UTF-8") + b"\n")
    yield None


def _verbatim(document: Document) -> etree._Element:
    """With the comments and processing instructions that a reader drops."""
    parse(document)  # for its messages
    parser = etree.XMLParser(resolve_entities=False, strip_cdata=False, collect_ids=False)
    return etree.fromstring(document.data.lstrip(), parser)
