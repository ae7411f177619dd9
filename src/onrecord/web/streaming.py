"""A recording served as a WAV file that exists only in the ranges asked for.

Browsers search a FLAC file for a time, which takes seconds in a long one. In WAV they compute it.
"""

import re
import struct
from pathlib import Path

from fastapi.responses import Response, StreamingResponse

from onrecord.audio.clips import read_samples
from onrecord.data.sound import RATE

BLOCK = 1 << 19  # bytes in one answer to a range
_HEADER = struct.Struct("<4sI4s 4sIHHIIHH 4sI")
_UNKNOWN = 0xFFFFFFFF  # a size beyond WAV's, which players take from the file's length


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
