"""Plenary sittings of the Eduskunta: minutes from its open data, sound from its webcast."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from onrecord import readers
from onrecord.errors import BadInput, UsageError
from onrecord.fetchers import Day, media, period
from onrecord.fetchers.folder import Folder
from onrecord.fetchers.web import Client, Missing, shaped
from onrecord.readers import markup
from onrecord.readers.document import Document
from onrecord.readers.eduskunta import helsinki

API = "https://api.eduskunta.fi/api/v1"
WEBCAST = "https://verkkolahetys.eduskunta.fi"
LIMITS = {"GET": [(180, 60)], "POST": [(90, 60), (450, 3000)]}
PAGE, MAX_RESULTS = 1000, 10_000
WHOLE_SITTING = re.compile(rb"<(?:\w+:)?Poytakirja\s")  # and not one agenda item
WINDOW = timedelta(14)  # holds far fewer speeches than one search may return


class Sitting(NamedTuple):
    year: int  # the parliamentary year, which runs on into the next calendar year
    number: int

    def __str__(self) -> str:
        return f"PTK {self.number}/{self.year} vp"


def fetch(
    folder: Folder,
    *,
    since: Day = None,
    until: Day = None,
    sittings: Sequence[str] = (),
    audio: bool = True,
    api: str = API,
    webcast: str = WEBCAST,
) -> None:
    named = [sittings] if isinstance(sittings, str) else sittings
    wanted, days = {sitting for name in named for sitting in _sittings(name)}, period(since, until)
    if not wanted and not days:
        raise UsageError("Say what to fetch: --since DATE, or --sitting NUMBER/YEAR.")
    with closing(Client(folder.say, LIMITS)) as client:
        service = _Service(folder, client, api.rstrip("/"), webcast.rstrip("/"), audio)
        wanted |= service.held(*days) if days else set()
        if not wanted:
            folder.result.notices.append("No sitting was held in that period.")
        folder.each({str(each): partial(service.fetch, each) for each in sorted(wanted)})


def _sittings(name: str) -> list[Sitting]:
    found = re.fullmatch(r"(?i)(?:PTK )?(\d{1,3})(?:[-–](\d{1,3}))?/(\d{4})(?: vp)?", name.strip())
    if not found or int(found[1]) > int(found[2] or found[1]):
        raise UsageError(f"{name!r} is not a sitting: write 58/2026, or 50-58/2026.")
    numbers = range(int(found[1]), int(found[2] or found[1]) + 1)
    return [Sitting(int(found[3]), number) for number in numbers]


@dataclass
class _Service:
    folder: Folder
    client: Client
    api: str
    webcast: str
    audio: bool

    def held(self, first: date, last: date) -> set[Sitting]:
        """The sittings with a speech on these days, and those numbered between them."""
        self.folder.say(f"Listing the sittings from {first} to {last}.")
        spoken, start = set(), first - timedelta(1)  # the service counts days in UTC
        while start <= last:
            end = min(start + WINDOW, last + timedelta(1))
            days = {"property": "aloitushetki", "fromDate": str(start), "toDate": str(end)}
            with shaped(f"{self.api}/search"):
                for speech in self._search("puheenvuoro", days):
                    if str(first) <= (helsinki(speech["aloitushetki"]) or "")[:10] <= str(last):
                        spoken.add(_sitting_of(speech))
            start = end
        years = (list(group) for _, group in groupby(sorted(spoken), lambda each: each.year))
        return {
            Sitting(year[0].year, number)
            for year in years
            for number in range(year[0].number, year[-1].number + 1)
        }

    def fetch(self, sitting: Sitting) -> None:
        stem = f"ptk-{sitting.year}-{sitting.number:03}"
        minutes = self.folder.find(stem, lambda suffix: suffix in (".xml", ".json"))
        if not (minutes := minutes or self._minutes(sitting, stem)):
            raise BadInput(sitting, "has no published minutes with speech in them")
        if self.audio and not self.folder.find(stem, media.is_media):
            media.download(self.folder, self._stream(sitting), stem)
        if self.audio and stem not in self.folder.rows:
            day = readers.read(minutes).meta.get("date")
            self.folder.describe(
                stem, date=day, language="fi", transcript=minutes.name, session=sitting
            )

    def _minutes(self, sitting: Sitting, stem: str) -> Path | None:
        """The full minutes if they are published, else the members' speeches."""
        with shaped(f"{self.api}/search"):
            wanted = {"property": "eduskuntatunnus", "stringValue": str(sitting)}
            ids = [
                quote(document["edktunnus"], safe="")
                for document in self._search("asiakirja", wanted)
                if _finnish(document.get("eduskuntatunnus")) in (None, str(sitting))
            ]
        whole = []
        for url in (f"{self.api}/asiakirjat/edktunnus/{id}/xml" for id in ids):
            with suppress(Missing):
                xml = self.client.content(url)
                if WHOLE_SITTING.search(xml):
                    markup.parse(Document(Path(f"{stem}.xml")), xml)
                    whole.append(xml)
        # The table of contents has the same form as the minutes, without the speeches.
        xml = max(whole, key=len, default=b"")
        speeches = [] if b"PuheenvuoroOsa" in xml else self._speeches(sitting)
        if not speeches and (b"PuheenvuoroOsa" in xml or b"Repliikki" in xml):
            return self.folder.write(f"{stem}.xml", xml)
        if not speeches:
            return None
        results = {"results": [{"puheenvuoro": speech} for speech in speeches]}
        return self.folder.write(f"{stem}.json", json.dumps(results, ensure_ascii=False).encode())

    def _speeches(self, sitting: Sitting) -> list[dict[str, Any]]:
        fields = {"valtiopaivavuosi": sitting.year, "taysistuntonumero": sitting.number}
        wanted = {"and": [{"property": key, "match": str(value)} for key, value in fields.items()]}
        with shaped(f"{self.api}/search"):  # a match is by text, so it finds more than was asked
            return [s for s in self._search("puheenvuoro", wanted) if _sitting_of(s) == sitting]

    def _search(self, category: str, expression: dict[str, Any]) -> Iterator[dict[str, Any]]:
        url, start, total = f"{self.api}/search", 0, 1
        query: dict[str, Any] = {"category": category, "expression": expression}
        if category == "puheenvuoro":
            query["sort"] = [{"property": "aloitushetki", "ascending": True}]
        while start < total:
            size = min(PAGE, MAX_RESULTS - start)
            page = self.client.json(url, query | {"maxResults": size, "startFromIndex": start})
            total, results = page["searchMetadata"]["totalResultCount"], page["results"] or []
            if total > MAX_RESULTS or (start < total and not results):
                raise BadInput(url, f"found {total} results, and does not give them all")
            yield from (result[category] for result in results)
            start += len(results)

    def _stream(self, sitting: Sitting) -> media.Entry:
        url = f"{self.webcast}/api/events/slug/taysistunto-{sitting.number}-{sitting.year}"
        try:
            event = self.client.json(url)
        except Missing as error:
            raise BadInput(sitting, f"has no recording at {url}") from error
        with shaped(url):
            stream = next(_values(event, "hlsUrl"), None) or event["hlsUrl"].strip()
        return {"_type": "url", "url": stream, "ie_key": "Generic"}


def _sitting_of(speech: dict[str, Any]) -> Sitting:
    return Sitting(int(speech["valtiopaivavuosi"]), int(speech["taysistuntonumero"]))


def _finnish(value: Any) -> Any:
    return value.get("fi") if isinstance(value, dict) else value


def _values(value: Any, key: str) -> Iterator[str]:
    """The strings under `key` at any depth, since the webcast's nesting is not documented."""
    if isinstance(value, dict):
        if isinstance(value.get(key), str) and value[key].startswith("http"):
            yield value[key]
        for inner in value.values():
            yield from _values(inner, key)
