"""The list of recordings, each one's page, and their audio."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query
from fastapi.responses import Response

from onrecord.concordance.downloads import wav
from onrecord.data.recording import Recording
from onrecord.data.sound import RATE
from onrecord.web.pages.common import Current, page
from onrecord.web.reading import pieces
from onrecord.web.site import Site
from onrecord.web.streaming import stream_wav

LISTED = 200  # recordings on a page
LONGEST_CLIP = 3600  # seconds

router = APIRouter()
Seconds = Annotated[float, Query(ge=0, le=1e9)]


@router.get("/recordings")
def recordings(site: Current, find: str = "", first: Annotated[int, Query(ge=0)] = 0) -> Response:
    found = [
        each
        for each in site.corpus.recordings.values()
        if find.casefold() in " ".join(map(str, [each.name, *each.meta.values()])).casefold()
    ]
    values = {"find": find, "first": first, "size": LISTED, "rate": RATE}
    return page("recordings.html", site, found=found, **values)


@router.get("/recording")
def recording(site: Current, name: str, t: Seconds = 0, text_only: bool = False) -> Response:
    """The page of text that holds the time `t`."""
    seconds, reading = _recording(site, name).length / RATE, site.reading(name)
    return page(
        "text.html" if text_only else "recording.html",
        site,
        recording=_recording(site, name),
        seconds=seconds,
        reading=reading,
        number=reading.page_at(t),
        pieces=pieces,
    )


@router.get("/audio")
def audio(site: Current, name: str, range: Annotated[str, Header()] = "") -> Response:
    return stream_wav(_audio(site, name), _recording(site, name).length, range)


@router.get("/clip")
def clip(site: Current, name: str, start: Seconds, end: Seconds) -> Response:
    if not 0 < end - start <= LONGEST_CLIP:
        raise HTTPException(400, f"A clip lasts more than 0 s and at most {LONGEST_CLIP} s.")
    return Response(wav(_audio(site, name), start, end), media_type="audio/wav")


def _recording(site: Site, name: str) -> Recording:
    if name not in site.corpus.recordings:
        raise HTTPException(404, f"This corpus has no recording named {name}.")
    return site.corpus.recordings[name]


def _audio(site: Site, name: str) -> Path:
    file = site.corpus.audio(_recording(site, name).name)
    if file is None or not file.is_file():
        raise HTTPException(404, f"The corpus has no audio for {name}.")
    return file
