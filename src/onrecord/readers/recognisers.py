"""Telling a recogniser's output, which stands for a recording, from a transcript."""

import json
import re
from itertools import islice
from typing import NoReturn

from onrecord.errors import BadInput
from onrecord.readers.document import Document
from onrecord.readers.mapping import ADVICE

FIRST_ENTRY = re.compile(r'\A\s*\[\s*|"(?P<key>segments|transcription|chunks|words)"\s*:\s*\[\s*')
STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
MODEL_FIELDS = {"words", "tokens", "seek", "avg_logprob", "no_speech_prob"}


def is_recognised(document: Document) -> bool:
    """Parses no more than the first entry of each list that a recogniser would write."""
    if (suffix := document.path.suffix.lower()) != ".json":
        return suffix == ".ctm"
    try:
        lists = filter(_is_outermost, islice(FIRST_ENTRY.finditer(document.text), 4))
        return any(map(_holds_words, lists))
    except (BadInput, ValueError, RecursionError):
        return False


def refuse(document: Document) -> NoReturn:
    cause = "holds recognised words, which a build takes for a recording"
    is_json = document.path.suffix.lower() == ".json"
    raise document.error(f"{cause}; if it is a record, {ADVICE}" if is_json else cause)


def _is_outermost(found: re.Match[str]) -> bool:
    before = STRING.sub("", found.string[: found.start()])
    depth = before.count("{") - before.count("}") + before.count("[") - before.count("]")
    return depth <= 1


def _holds_words(found: re.Match[str]) -> bool:
    key = found["key"]
    if found.string.startswith("]", found.end()):
        return key in ("segments", "transcription")
    first, _ = json.JSONDecoder().raw_decode(found.string, found.end())
    if not isinstance(first, dict):
        return False
    timed, modelled = {"start", "end"} <= first.keys(), bool(MODEL_FIELDS & first.keys())
    chunk = isinstance(first.get("timestamp"), list)
    return {
        None: (modelled and (timed or isinstance(first.get("words"), list)))
        or (chunk and "speaker" not in first),
        "segments": timed or modelled,
        "transcription": "offsets" in first,
        "chunks": chunk,
        "words": timed,
    }[key]
