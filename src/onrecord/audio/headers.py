"""Faults in WAV and Ogg files that FFmpeg passes over in silence."""

from pathlib import Path

OGG_PAGE = 65_307  # bytes, at most
UNKNOWN = 0x7FFF_0000  # from here on, a size is what recorders write while they do not know it
CHUNKS = 100  # looked through for a WAV file's samples
SLACK = 4096  # bytes of padding or tags that may trail a WAV file


def is_cut_short(source: Path) -> bool:
    size = source.stat().st_size
    if samples := _wav_samples(source):
        start, declared = samples
        return size - start < declared < UNKNOWN
    with source.open("rb") as file:
        if file.read(4) != b"OggS":
            return False
        file.seek(max(size - OGG_PAGE, 0))
        tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return True
    closes_stream, table_end = page[5] & 4, 27 + page[26]
    return not closes_stream or len(page) < table_end + sum(page[27:table_end])


def outruns_header(source: Path) -> bool:
    """Whether a WAV file's samples go on past their stated end, as after a recorder's crash."""
    if not (samples := _wav_samples(source)):
        return False
    start, declared = samples
    end = start + declared + declared % 2
    rest = source.stat().st_size - end
    with source.open("rb") as file:
        file.seek(end)
        name, size = file.read(4), int.from_bytes(file.read(4), "little")
    is_chunk = name.replace(b" ", b"").replace(b"_", b"").isalnum() and size <= rest
    return rest > SLACK and (name == b"RIFF" or not (is_chunk or name.startswith(b"ID3")))


def _wav_samples(source: Path) -> tuple[int, int] | None:
    """Where the samples start and how many bytes the header gives them."""
    with source.open("rb") as file:
        head = file.read(12)
        if head[:4] + head[8:] != b"RIFFWAVE":
            return None
        for _ in range(CHUNKS):
            name, size = file.read(4), int.from_bytes(file.read(4), "little")
            if name == b"data":
                return file.tell(), size
            file.seek(size + size % 2, 1)
    return None
