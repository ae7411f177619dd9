"""The list of recordings, each one's page, and their audio.

A recording is served as a WAV file that exists only in the ranges asked for. Browsers search a
FLAC file for a time, which takes seconds in a long one; in WAV they compute it.
"""

import re
import struct
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, HTTPException, Query
from fastapi.responses import Response, StreamingResponse

from onrecord.audio.clips import read_samples
from onrecord.concordance.downloads import wav
from onrecord.data.recording import Recording
from onrecord.data.sound import RATE
from onrecord.reporting.summary import lost
from onrecord.web.site import PATIENCE, Busy, Current, Site, page

LISTED = 200  # recordings on a page
LONGEST_CLIP = 3600  # seconds

router = APIRouter()
Seconds = Annotated[float, Query(ge=0, le=1e9)]

BLOCK = 1 << 19  # bytes in one answer to a range
_HEADER = struct.Struct("<4sI4s 4sIHHIIHH 4sI")
_UNKNOWN = 0xFFFFFFFF  # a size beyond WAV's, which players take from the file's length


@router.get("/recordings")
def recordings(
    site: Current,
    find: str = "",
    sort: Literal["name", "length", "lost", "share"] = "name",
    first: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    found = [
        each
        for each in site.corpus.recordings.values()
        if find.casefold() in " ".join(map(str, [each.name, *each.meta.values()])).casefold()
    ]
    by_loss = sort in ("lost", "share")
    try:
        rows = site.report(PATIENCE if by_loss else PATIENCE / 5)["recordings"]
    except Busy:
        if by_loss:
            raise
        rows = []  # the list need not wait until an archive has been counted
    losses = {row["name"]: _loss(row["seconds"]) for row in rows}
    if by_loss:
        found.sort(key=lambda each: -losses.get(each.name, {}).get(sort, 0))
    elif sort == "length":
        found.sort(key=lambda each: -each.length)
    values = {"find": find, "sort": sort, "first": first, "size": LISTED, "rate": RATE}
    return page("recordings.html", site, found=found, losses=losses, **values)


def _loss(seconds: dict[str, float]) -> dict[str, Any]:
    own = max(lost(seconds), 0)
    return {"kept": seconds["kept"], "lost": own, "share": own / (own + seconds["kept"] or 1)}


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


def stream_wav(flac: Path, samples: int, asked: str = "") -> Response:
    """Answer a request whose Range header is `asked`."""
    size, headers = _HEADER.size + 2 * samples, {"Accept-Ranges": "bytes"}
    if not (wanted := re.fullmatch(r"bytes=([0-9]{1,18})-([0-9]{0,18})", asked)):
        blocks = (_read(flac, samples, n, min(n + BLOCK, size)) for n in range(0, size, BLOCK))
        return StreamingResponse(blocks, 200, headers | {"Content-Length": str(size)}, "audio/wav")
    first = int(wanted[1])
    last = min(int(wanted[2] or size) + 1, first + BLOCK, size)
    if first >= last:
        return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {first}-{last - 1}/{size}"
    return Response(_read(flac, samples, first, last), 206, headers, "audio/wav")


def _read(flac: Path, samples: int, first: int, last: int) -> bytes:
    riff = b"RIFF", min(36 + 2 * samples, _UNKNOWN), b"WAVE"
    format = b"fmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16  # mono PCM of 16 bits
    header = _HEADER.pack(*riff, *format, b"data", min(2 * samples, _UNKNOWN))
    low, high = (max(offset - _HEADER.size, 0) for offset in (first, last))
    sound = (read_samples(flac, low // 2, (high + 1) // 2) * 32768).astype("<i2").tobytes()
    return header[first:last] + sound[low % 2 :][: high - low]
