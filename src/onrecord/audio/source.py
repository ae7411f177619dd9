"""The audio frames of any file that FFmpeg reads, and what was lost on the way."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from onrecord.errors import BadInput


@contextmanager
def open_source(source: Path) -> Iterator[InputContainer]:
    """Open a file that has audio. FFmpeg is handed its bytes and may open nothing itself."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(source.open("rb"))
            if not file.peek(1):
                raise BadInput(source, "the file is empty")
            container = stack.enter_context(
                av.open(
                    file, "r", options={"protocol_whitelist": "none"}, metadata_errors="replace"
                )
            )
        except av.FFmpegError as error:
            raise BadInput(source, "not audio or video that can be decoded") from error
        except OSError as error:
            raise BadInput(source, error.strerror or str(error)) from error
        if not container.streams.audio:
            raise BadInput(source, "it has no audio stream")
        yield container


def frames(source: Path, damage: list[str]) -> Iterator[av.AudioFrame]:
    with open_source(source) as container:
        for packet in container.demux(container.streams.audio[0]):
            try:
                yield from packet.decode()
            except av.FFmpegError:
                damage[:] = ["Some audio could not be decoded."]
