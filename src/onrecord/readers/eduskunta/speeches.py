"""Speeches as the search of the open data API returns them."""

import re
from collections.abc import Iterator
from typing import Any

from onrecord.data.transcript import Transcript
from onrecord.readers import jsonl
from onrecord.readers.draft import Draft, finish, tidy
from onrecord.readers.eduskunta import turns
from onrecord.readers.source import Source


def read(source: Source) -> Transcript:
    try:
        records = [record for _, value in jsonl.values(source) for record in _records(value)]
        drafts = [draft for record in records for draft in _drafts(record)]
    except (AttributeError, TypeError) as error:
        raise source.error(f"is not shaped like Eduskunta's speeches ({error})") from error
    return Transcript(source.name, finish(drafts), {"format": "eduskunta", "language": "fi"})


def _records(value: Any) -> Iterator[dict[str, Any]]:
    """The speeches in a response, a list of responses or a list of results."""
    if isinstance(value, list):
        for item in value:
            yield from _records(item)
    elif isinstance(value, dict) and "puhuja" in value:
        yield value
    elif isinstance(value, dict):
        yield from _records(value.get("results") or value.get("puheenvuoro"))


def _drafts(record: dict[str, Any]) -> Iterator[Draft]:
    """The speech, and the remark of the chair that follows it."""
    person = record["puhuja"] or {}
    item = (record.get("poytakirjanasiankohta") or {}).get("fi") or {}
    start, code = turns.helsinki(record.get("aloitushetki")), record.get("puheenvuorotyyppikoodi")
    shared = {
        "date": start and start[:10],
        "session": (record.get("tunnus") or {}).get("fi"),
        "agenda_item": item.get("kohtanumero"),
        "agenda_title": tidy(item.get("nimeketeksti")),
    }
    speech = turns.member(
        *map(person.get, ("etunimi", "sukunimi", "henkilonro", "lisatieto", "asema"))
    )
    speech.id = str(record.get("id") or "")
    speech.meta |= shared | {
        "speech_type": turns.SPEECH_TYPES.get(code or "", code),
        "start_time": start,
        "end_time": turns.helsinki(record.get("lopetushetki")),
    }
    for paragraph in re.split(r"[\r\n]+", record.get("puheenvuoro") or ""):
        turns.say(speech, paragraph)
    yield speech
    remark = record.get("puheenjohtajanRepliikki") or {}
    if remark.get("repliikki"):
        chair = turns.chair(remark.get("puheenjohtaja"))
        chair.id = speech.id and f"{speech.id}.chair"
        chair.meta |= shared | {"inside": speech.id}
        turns.say(chair, remark["repliikki"])
        yield chair
