"""Recordings, downloaded by yt-dlp and reduced to their sound."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
from yt_dlp import YoutubeDL
from yt_dlp.networking.exceptions import HTTPError
from yt_dlp.utils import YoutubeDLError

from onrecord.errors import BadInput
from onrecord.fetchers import web
from onrecord.fetchers.folder import Folder
from onrecord.readers.inventory import SUFFIXES
from onrecord.system.files import remove

Entry = dict[str, Any]  # yt-dlp's description of a video

OPTIONS = {
    "format": "bestaudio/best[height<=480]/worst",
    "extract_flat": "in_playlist",
    "noplaylist": True,  # a link to a video within a playlist means the video
    "skip_unavailable_fragments": False,  # a hole would shift every later time
    "retries": web.ATTEMPTS,
    "fragment_retries": web.ATTEMPTS,
    "socket_timeout": web.TIMEOUT_SECONDS,
    "fixup": "never",
    "cachedir": False,
    "noprogress": True,
    "color": "never",
}
MAX_NESTING = 3  # a channel holds playlists, which hold videos


def is_media(suffix: str) -> bool:
    return suffix not in SUFFIXES and suffix != ".json"


def entries(folder: Folder, url: str, depth: int = 0) -> Iterator[Entry]:
    """The video at `url`, or those of the playlist there."""
    with _downloader(folder, url) as downloader:
        found = downloader.extract_info(url, download=False)
    yield from _videos(folder, found, depth)


def download(folder: Folder, entry: Entry, stem: str) -> Entry:
    """Put the entry's sound into the folder, and return its full description."""
    work, url = folder.work / stem, address(entry)

    def hook(state: dict[str, Any]) -> None:
        total = state.get("total_bytes") or state.get("total_bytes_estimate")
        folder.reach(state.get("downloaded_bytes") or 0, total)

    def not_live(video: Entry, *, incomplete: bool = False) -> None:
        if video.get("is_live"):
            raise BadInput(url, "is still being broadcast: fetch it when it has ended")

    options = {"paths": {"home": str(work)}, "outtmpl": "whole.%(ext)s", "match_filter": not_live}
    with _downloader(folder, url, progress_hooks=[hook], **options) as downloader:
        video: Entry = downloader.process_ie_result(entry, download=True)
    if not video or len(video.get("requested_downloads", ())) != 1:
        raise BadInput(url, "is not a single recording")
    whole = Path(video["requested_downloads"][0]["filepath"])
    try:
        sound = _sound(whole)
    except (av.FFmpegError, IndexError) as error:
        remove(work)
        raise BadInput(url, "gave a file with no sound in it") from error
    folder.add(sound.replace(folder.path / f"{stem}{sound.suffix}"))
    remove(work)
    return video


def address(entry: Entry) -> str:
    flat = entry.get("_type", "").startswith("url")
    return str(entry["url"] if flat else entry.get("webpage_url") or entry["url"]).split("#__")[0]


def _videos(folder: Folder, found: Entry, depth: int) -> Iterator[Entry]:
    if "entries" in found:
        for entry in filter(None, found["entries"]):
            yield from _videos(folder, entry, depth)
    elif found.get("ie_key", "").endswith(("Tab", "Playlist")) and depth < MAX_NESTING:
        yield from entries(folder, found["url"], depth + 1)
    else:
        yield found


def _sound(whole: Path) -> Path:
    """The file's sound, copied without recoding into a file of its own if it has a picture."""
    with av.open(str(whole)) as source:
        audio = source.streams.audio[0]
        if not source.streams.video and source.format.name != "mpegts":
            return whole
        sound = whole.with_name("sound.m4a" if audio.cctx.name == "aac" else "sound.mka")
        try:
            with av.open(str(sound), "w") as target:
                stream = target.add_stream_from_template(audio)
                for packet in source.demux(audio):
                    if packet.size:
                        packet.stream = stream
                        target.mux(packet)
        except (av.FFmpegError, ValueError):
            return whole  # its timestamps jump, which decoding mends and copying cannot
    return sound


class _Silent:
    """yt-dlp's logger. Its errors arrive as exceptions."""

    def debug(self, message: str) -> None:
        pass

    warning = error = debug


class _Downloader(YoutubeDL):
    """yt-dlp by itself does not heed Retry-After."""

    folder: Folder

    def urlopen(self, request: Any) -> Any:
        for attempt in range(1, web.ATTEMPTS):
            try:
                return super().urlopen(request)
            except HTTPError as error:
                if error.status not in (429, 503):
                    raise
                asked, url = error.response.headers.get("Retry-After"), error.response.url
                error.close()
                web.back_off(self.folder.say, url, f"answered {error.status}", attempt, asked)
        return super().urlopen(request)


@contextmanager
def _downloader(folder: Folder, url: str, **options: Any) -> Iterator[YoutubeDL]:
    if not url.lower().startswith(("http://", "https://")):
        raise BadInput(url, "is not an http or https address")
    try:
        with _Downloader(OPTIONS | options | {"logger": _Silent()}) as downloader:
            downloader.folder = folder
            yield downloader
    except YoutubeDLError as error:
        if isinstance(cause := (getattr(error, "exc_info", None) or [None, None])[1], web.Refused):
            raise cause from None
        reason = " ".join(str(error).removeprefix("ERROR:").split())
        raise BadInput(url, f"could not be downloaded ({reason})") from error
