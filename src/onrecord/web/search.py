"""The concordancer. A page's address holds its whole query."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import Response, StreamingResponse
from pydantic import BaseModel, Field

from onrecord.concordance import QueryError, write_clips, write_frequencies, write_hits
from onrecord.concordance.hits import Hits
from onrecord.concordance.index import Index
from onrecord.concordance.parts import Text
from onrecord.web.rendering import link
from onrecord.web.site import Current, Site, page

PAGE = 50  # hits
MOST_FREQUENCIES, MOST_COLUMNS = 500, 20
FEW_WORDS = 1_000  # a rate in fewer is greyed, and does not set the scale of the bars
MOST_ROWS, MOST_CLIPS = 200_000, 2_000  # in one download; the command line has no limit
MOST_CHOICES = 2_000  # values of a filter that are offered
_FILTERS = ("speaker", "party", "gender", "recording")

router = APIRouter()


class Asked(BaseModel):
    q: str = ""
    text: Literal["", "said", "record"] = ""
    clips: Literal["", "kept", "rejected", "record"] = ""  # bookmarks have the text here
    speaker: str = ""
    party: str = ""
    gender: str = ""
    recording: str = ""
    sort: str = ""
    by: str = ""  # shows frequencies in place of lines
    across: str = ""  # and makes them a two-way table
    unit: Literal["", "phrase", "sentence"] = ""
    first: int = Field(0, ge=0)

    def link(self, path: str = "/search", **changes: Any) -> str:
        return link(path, **self.model_dump(exclude={"first"}) | changes)

    @property
    def searched(self) -> Text:
        return "record" if "record" in (self.text, self.clips) else "said"

    def hits(self, site: Site) -> Hits:
        return site.hits(
            self.q,
            self.sort or "corpus",
            self.searched,
            kept={"kept": True, "rejected": False}.get(self.clips),
            where=tuple((name, value) for name in _FILTERS if (value := getattr(self, name))),
        )


Asking = Annotated[Asked, Query()]


@router.get("/search")
def search(site: Current, asked: Asking) -> Response:
    index, hits, error = site.index(text=asked.searched), None, None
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
        frequencies=_frequencies(hits, asked) if hits and asked.by else None,
        choices=_choices(index),
        size=PAGE,
        most={"rows": MOST_ROWS, "clips": MOST_CLIPS},
        few=FEW_WORDS,
    )


@router.get("/search/hits.csv")
def table(site: Current, asked: Asking) -> Response:
    hits = _at_most(MOST_ROWS, asked.hits(site))
    return _csv("hits.csv", partial(write_hits, hits))


@router.get("/search/frequencies.csv")
def frequencies(site: Current, asked: Asking) -> Response:
    by = [asked.by or "norm", *filter(None, [asked.across])]
    counts = asked.hits(site).frequencies(by[0], across=asked.across)
    return _csv("frequencies.csv", partial(write_frequencies, counts, by=by))


@router.get("/search/clips.zip")
def clips(site: Current, asked: Asking) -> Response:
    hits, file = _at_most(MOST_CLIPS, asked.hits(site)), TemporaryFile()  # noqa: SIM115
    write_clips(site.corpus, hits, file, asked.unit or "phrase")
    return _download(file, "clips.zip", "application/zip")


def _frequencies(hits: Hits, asked: Asked) -> dict[str, Any]:
    """The rows of the table, whether it is cut short, and the rate that fills a bar."""
    cells = hits.frequencies(asked.by, MOST_FREQUENCIES, across=asked.across, width=MOST_COLUMNS)
    width = len(hits.frequencies(asked.across, MOST_COLUMNS)) if asked.across else 1
    sound = [cell for cell in cells if cell.words >= FEW_WORDS and cell.hits] or cells
    return {
        "rows": [cells[at : at + width] for at in range(0, len(cells), width)],
        "cut": len(cells) == MOST_FREQUENCIES * width or width == MOST_COLUMNS,
        "top": max(cell.per_million for cell in sound) or 1,
    }


def _csv(name: str, write: Callable[[IO[str], str], None]) -> Response:
    text = io.TextIOWrapper(TemporaryFile(), "utf-8-sig", newline="")  # noqa: SIM115
    write(text, "csv")  # the mark tells Excel the encoding
    return _download(text.detach(), name, "text/csv")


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
