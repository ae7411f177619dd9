"""The concordancer. A page's address holds its whole query."""

import io
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import Response, StreamingResponse
from pydantic import BaseModel, Field

from onrecord.concordance import QueryError, write_clips, write_hits
from onrecord.concordance.hits import Hits
from onrecord.concordance.index import Index
from onrecord.web.rendering import link
from onrecord.web.site import Current, Site, page

PAGE = 50  # hits
MOST_FREQUENCIES = 500
MOST_ROWS, MOST_CLIPS = 200_000, 2_000  # in one download; the command line has no limit
MOST_CHOICES = 2_000  # values of a filter that are offered
_FILTERS = ("speaker", "party", "gender", "recording")

router = APIRouter()


class Asked(BaseModel):
    q: str = ""
    clips: Literal["", "kept", "rejected", "record"] = ""
    speaker: str = ""
    party: str = ""
    gender: str = ""
    recording: str = ""
    sort: str = ""
    by: str = ""  # shows frequencies in place of lines
    unit: Literal["", "phrase", "sentence"] = ""
    first: int = Field(0, ge=0)

    def link(self, path: str = "/search", **changes: Any) -> str:
        return link(path, **self.model_dump(exclude={"first"}) | changes)

    def hits(self, site: Site) -> Hits:
        return site.hits(
            self.q,
            self.sort or "corpus",
            kept={"kept": True, "rejected": False}.get(self.clips),
            unrecorded=self.clips != "record",
            where=tuple((name, value) for name in _FILTERS if (value := getattr(self, name))),
        )


Asking = Annotated[Asked, Query()]


@router.get("/search")
def search(site: Current, asked: Asking) -> Response:
    index, hits, error = site.index(), None, None
    try:
        hits = asked.hits(site) if asked.q.strip() else None
    except QueryError as mistake:
        error = mistake
    return page(
        "search.html",
        site,
        400 if error else 200,
        asked=asked,
        index=index,
        hits=hits,
        error=error,
        frequencies=hits.frequencies(asked.by, MOST_FREQUENCIES) if hits and asked.by else None,
        choices=_choices(index),
        size=PAGE,
        most={"rows": MOST_ROWS, "clips": MOST_CLIPS, "frequencies": MOST_FREQUENCIES},
    )


@router.get("/search/hits.csv")
def table(site: Current, asked: Asking) -> Response:
    hits, file = _at_most(MOST_ROWS, asked.hits(site)), TemporaryFile()  # noqa: SIM115
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")  # the mark tells Excel the encoding
    write_hits(hits, text, "csv")
    return _download(text.detach(), "hits.csv", "text/csv")


@router.get("/search/clips.zip")
def clips(site: Current, asked: Asking) -> Response:
    hits, file = _at_most(MOST_CLIPS, asked.hits(site)), TemporaryFile()  # noqa: SIM115
    write_clips(site.corpus, hits, file, asked.unit or "phrase")
    return _download(file, "clips.zip", "application/zip")


def _choices(index: Index) -> dict[str, list[str]]:
    """The filters that this corpus has values for."""
    columns = ((name, index.speeches[name].values) for name in _FILTERS if name in index.speeches)
    return {name: sorted(filter(None, own))[:MOST_CHOICES] for name, own in columns if any(own)}


def _at_most(limit: int, hits: Hits) -> Hits:
    if len(hits) > limit:
        raise HTTPException(400, f"This download takes {limit:,} hits; use `onrecord search`.")
    return hits


def _download(file: IO[bytes], name: str, kind: str) -> Response:
    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            yield from iter(lambda: file.read(1 << 20), b"")

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chunks(), media_type=kind, headers=headers)
