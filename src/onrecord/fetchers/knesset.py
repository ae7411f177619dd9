"""Committee sittings of the Knesset: protocols and facts from its OData service."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode, urljoin

from onrecord.data.recording import MEDIA
from onrecord.errors import BadInput, UsageError
from onrecord.fetchers import Day, period
from onrecord.fetchers.folder import Folder
from onrecord.fetchers.web import Client, Missing, shaped
from onrecord.readers.draft import tidy

Row = dict[str, Any]

API = "https://knesset.gov.il/OdataV4/ParliamentInfo"
LIMITS = {"GET": [(2, 1)]}  # none is published
PAGE = 100
PROTOCOL = 23  # its GroupTypeID
SUFFIXES = {b"PK\x03\x04": ".doc", b"\xd0\xcf\x11\xe0": ".doc", b"{\\rt": ".doc", b"%PDF": ".pdf"}
NO_RECORDINGS = (
    "The Knesset offers no open download of recordings. Give yours with --recordings: a file "
    "whose name or folder holds a sitting's id is paired with it, and others by their content."
)


def fetch(
    folder: Folder,
    *,
    since: Day = None,
    until: Day = None,
    committees: Sequence[int | str] = (),
    recordings: str | os.PathLike[str] | None = None,
    api: str = API,
) -> None:
    days = period(since, until)
    if not days and not committees:
        raise UsageError("Say what to fetch: --since DATE, or --committee ID or NAME.")
    if recordings is not None and not Path(recordings).is_dir():
        raise UsageError(f"{recordings}: no such folder")
    with closing(Client(folder.say, LIMITS)) as client:
        service = _Service(folder, client, api.rstrip("/"))
        named = [committees] if isinstance(committees, int | str) else committees
        ids = [id for committee in named for id in service.committee_ids(str(committee))]
        sittings = service.sittings(days, ids)
        folder.each({f"Sitting {id}": partial(service.protocol, id) for id in sittings})
        facts = {id: service.facts(sittings[id]) for id in service.protocols}
    if unpublished := len(service.unpublished):
        folder.result.notices.append(
            f"{unpublished} of {len(sittings)} sittings have no published protocol."
        )
    if not sittings:
        folder.result.notices.append("No sitting was found.")
    for id, row in facts.items():
        folder.describe(id, **row)
    if recordings is None:
        folder.result.notices.append(NO_RECORDINGS)
    else:
        _link(folder, Path(recordings), facts)


@dataclass
class _Service:
    folder: Folder
    client: Client
    api: str

    def __post_init__(self) -> None:
        self.protocols: dict[str, Path] = {}
        self.unpublished: list[str] = []

    @cached_property
    def committees(self) -> dict[int, Row]:
        with suppress(Missing):
            rows = self._rows("KNS_Committee")  # some names have stray spaces
            return {row["Id"]: row | {"Name": tidy(row.get("Name")) or None} for row in rows}
        return {}

    def committee_ids(self, name: str) -> list[int]:
        """A committee gets a new id in each Knesset, so a name stands for several."""
        if name.isdecimal():
            return [int(name)]
        if ids := [id for id, row in self.committees.items() if row.get("Name") == tidy(name)]:
            return ids
        raise UsageError(f"The Knesset lists no committee named {name!r}.")

    def sittings(self, days: tuple[date, date] | None, committees: list[int]) -> dict[str, Row]:
        self.folder.say("Listing the sittings.")
        first, last = days or (date.min, date.max)
        filters = []
        if days:  # a day wider, because the service's time zone is not documented
            filters.append(f"StartDate ge {first - timedelta(1)}T00:00:00Z")
            filters.append(f"StartDate lt {last + timedelta(2)}T00:00:00Z")
        if committees:
            filters.append(f"({' or '.join(f'CommitteeID eq {id}' for id in committees)})")
        with shaped(f"{self.api}/KNS_CommitteeSession"):
            return {
                str(int(row["Id"])): row
                for row in self._rows("KNS_CommitteeSession", *filters)
                if row["StartDate"] and first <= _start(row).date() <= last
            }

    def protocol(self, id: str) -> None:
        if file := self.folder.find(id, lambda suffix: suffix in (".doc", ".pdf")):
            self.protocols[id] = file
            return
        table = "KNS_DocumentCommitteeSession"
        with shaped(f"{self.api}/{table}"):
            rows = self._rows(table, f"CommitteeSessionID eq {id}", f"GroupTypeID eq {PROTOCOL}")
            versions = [
                (row["ApplicationDesc"] == "DOC", row["Id"], row["FilePath"].replace("\\", "/"))
                for row in rows
                if row["FilePath"] and row["ApplicationDesc"] in ("DOC", "PDF")
            ]
        if not versions:
            self.unpublished.append(id)
            return
        url = max(versions)[2]
        content = self.client.content(url)
        if content[:4] not in SUFFIXES:
            raise BadInput(url, "answered with something other than a protocol")
        self.protocols[id] = self.folder.write(id + SUFFIXES[content[:4]], content)

    def facts(self, sitting: Row) -> Row:
        start, committee = _start(sitting), self.committees.get(sitting.get("CommitteeID", 0), {})
        return {
            "date": start.date(),
            "language": "he",
            "transcript": self.protocols[str(sitting["Id"])].name,
            "session_id": sitting["Id"],
            "session_date": f"{start:%Y-%m-%d %H:%M:%S}",
            "session_number": sitting.get("Number"),
            "session_type": sitting.get("TypeDesc"),
            "knesset_num": sitting.get("KnessetNum"),
            "committee_id": sitting.get("CommitteeID"),
            "committee_name": committee.get("Name"),
            "committee_type": committee.get("CommitteeTypeDesc"),
            "category": committee.get("CategoryDesc"),
            "comments": sitting.get("Note"),
            "broadcast_url": sitting.get("BroadcastUrl"),
        }

    def _rows(self, table: str, *filters: str) -> Iterator[Row]:
        """Every row. Paging goes on until a page is empty, since the server may cap its size."""
        last, link = -1, None
        while True:
            query = {"$filter": " and ".join([*filters, f"Id gt {last}"]), "$orderby": "Id"}
            encoded = urlencode(query | {"$top": PAGE}, quote_via=quote, safe="$")
            url = urljoin(f"{self.api}/", link or f"{table}?{encoded}")
            page = self.client.json(url)
            with shaped(f"{self.api}/{table}"):
                rows, link = page["value"], page.get("@odata.nextLink")
                if not rows:
                    return
                if rows[-1]["Id"] <= last:
                    raise ValueError("a page repeats the one before it")
                last = rows[-1]["Id"]
            yield from rows
            if table == "KNS_DocumentCommitteeSession" and not link:
                return  # a sitting has a few protocols at most


def _start(sitting: Row) -> datetime:
    return datetime.fromisoformat(sitting["StartDate"])


def _link(folder: Folder, recordings: Path, facts: dict[str, Row]) -> None:
    """Link the user's recordings into the folder, each with its sitting's row if it names one."""
    unpaired = 0
    for file in sorted(recordings.rglob("*")):
        parts = file.relative_to(recordings).with_suffix("").parts
        hidden = any(part.startswith(".") for part in parts)
        if file.suffix.lower() not in MEDIA or hidden or not file.is_file():
            continue
        link = folder.path / f"{'_'.join(parts)}{file.suffix}"
        if not file.absolute().is_relative_to(folder.path.absolute()):
            if not link.is_symlink() and not link.exists():
                link.symlink_to(file.resolve())
                folder.add(link)
            elif link.resolve() != file.resolve():
                folder.result.failures.append(BadInput(file, f"cannot be linked: {link} is taken"))
                continue
        else:
            link = file
        ids = set(re.findall(r"\d+", "/".join(parts))) & facts.keys()
        if len(ids) == 1:
            folder.describe(link.stem, **facts[ids.pop()])
        else:
            unpaired += 1
    if unpaired:
        folder.result.notices.append(
            f"{unpaired} recordings name no fetched sitting; the build pairs them by content."
        )
