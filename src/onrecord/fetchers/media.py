"""Recordings, downloaded by yt-dlp and reduced to their sound."""

from collections.abc import Callable, Iterator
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
    "retries": web.ATTEMPTS - 1,
    "fragment_retries": web.ATTEMPTS - 1,
    "socket_timeout": web.TIMEOUT_SECONDS,
    "fixup": "never",
    "cachedir": False,
    "noprogress": True,
    "color": "never",
}
ROUTINE = ("generic information extractor", "a direct video link")  # said of any plain file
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
    """The file's sound, every track of it, copied without recoding if it has a picture too."""
    with av.open(str(whole)) as source:
        audio = source.streams.audio[0]
        if not source.streams.video and source.format.name != "mpegts":
            return whole
        tracks = [audio, *(track for track in source.streams.audio[1:] if track.cctx)]
        is_aac = all(track.cctx.name == "aac" for track in tracks)
        sound = whole.with_name("sound.m4a" if is_aac else "sound.mka")
        try:
            with av.open(str(sound), "w") as target:
                copies = {track.index: target.add_stream_from_template(track) for track in tracks}
                for track in tracks:
                    copies[track.index].metadata["language"] = track.language or "und"
                for packet in source.demux(*tracks):
                    if packet.size:
                        packet.stream = copies[packet.stream_index]
                        target.mux(packet)
        except (av.FFmpegError, ValueError):
            return whole  # its timestamps jump, which decoding mends and copying cannot
    return sound


class _Logger:
    """Passes on each of yt-dlp's warnings once. Its errors arrive as exceptions."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say, self._said = say, set[str]()

    def debug(self, message: str) -> None:
        pass

    error = debug

    def warning(self, message: str) -> None:
        if message not in self._said and not any(routine in message for routine in ROUTINE):
            self._said.add(message)
            self._say(f"yt-dlp warns: {' '.join(message.split())}")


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

    def pause(n: int) -> None:
        web.back_off(folder.say, url, "could not be read", n + 1, None)

    options["retry_sleep_functions"] = dict.fromkeys(("http", "fragment", "extractor"), pause)
    try:
        with _Downloader(OPTIONS | options | {"logger": _Logger(folder.say)}) as downloader:
            downloader.folder = folder
            yield downloader
    except YoutubeDLError as error:
        if isinstance(cause := (getattr(error, "exc_info", None) or [None, None])[1], web.Refused):
            raise cause from None
        reason = " ".join(str(error).removeprefix("ERROR:").split())
        raise BadInput(url, f"could not be downloaded ({reason})") from error
