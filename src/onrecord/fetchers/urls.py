"""Any addresses: videos, playlists and whatever else yt-dlp knows, and documents."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from onrecord.errors import BadInput, UsageError
from onrecord.fetchers import media
from onrecord.fetchers.folder import Folder
from onrecord.fetchers.web import Client
from onrecord.readers.document import Document
from onrecord.readers.inventory import SUFFIXES

ADDRESS = re.compile(r"(?i)https?://[^\s/\[\]]+\S*|https?://\[[\da-f:]+\]\S*")
DOCUMENTS = SUFFIXES - {".html", ".htm", ".xhtml", ".xml"}  # those may be players and feeds


def fetch(folder: Folder, *, urls: Sequence[str | os.PathLike[str]] = ()) -> None:
    """Each of `urls` is an address, or a file that has one on each line."""
    given = [urls] if isinstance(urls, str | os.PathLike) else urls
    addresses = dict.fromkeys(url for each in given for url in _addresses(os.fspath(each)))
    if not addresses:
        raise UsageError("Say what to fetch: addresses, or a file that lists them.")
    with closing(Client(folder.say, {})) as client:
        known = {row["url"]: stem for stem, row in folder.rows.items() if "url" in row}
        folder.each({url: partial(_fetch, folder, client, url, known) for url in addresses})


def _addresses(given: str) -> Iterator[str]:
    if ADDRESS.fullmatch(given):
        yield given
    elif not Path(given).is_file():
        raise UsageError(f"{given!r} is neither an http or https address nor a file.")
    else:
        for number, line in enumerate(map(str.strip, Document(Path(given)).text.splitlines()), 1):
            if ADDRESS.fullmatch(line):
                yield line
            elif line and not line.startswith("#"):
                raise UsageError(f"{given}: line {number} is not an http or https address.")


def _fetch(folder: Folder, client: Client, url: str, known: dict[str, str]) -> None:
    suffix = PurePosixPath(urlsplit(url).path).suffix.lower()
    if suffix in DOCUMENTS:
        _document(folder, client, url, suffix)
    elif url not in known or not folder.find(known[url], media.is_media):
        entries = list(media.entries(folder, url))
        if not entries:
            raise BadInput(url, "lists no recordings")
        if (
            len(entries) == 1
            and "playlist_index" in entries[0]
            and not entries[0]["playlist_index"]
        ):
            _recording(folder, entries[0], url)
        else:
            jobs: dict[str, Callable[[], None]] = {
                _stem(entry): partial(_recording, folder, entry, media.address(entry))
                for entry in entries
            }
            folder.each(jobs)


def _document(folder: Folder, client: Client, url: str, suffix: str) -> None:
    if not folder.find(stem := _named_after(url), suffix.__eq__):
        content = client.content(url)
        if re.match(rb"(?i)\s*<(?:!doctype html|html)", content):
            raise BadInput(url, f"answered with a web page in place of a {suffix} file")
        folder.write(stem + suffix, content)


def _recording(folder: Folder, entry: media.Entry, url: str) -> None:
    stem = _stem(entry)
    if not folder.find(stem, media.is_media):
        entry = media.download(folder, entry, stem)
    # The day of upload is not the day of the sitting, so it does not become the date.
    day = re.sub(r"(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", entry.get("upload_date") or "")
    folder.describe(stem, video_title=entry.get("title"), url=url, upload_date=day)


def _stem(entry: media.Entry) -> str:
    """A YouTube video is named by its id, as in ParlaSpeech, and others after their address."""
    id = str(entry.get("id"))
    if (entry.get("extractor_key") or entry.get("ie_key")) == "Youtube" and re.fullmatch(
        r"[\w-]+", id
    ):
        return id
    part = entry.get("playlist_index") if "formats" in entry else None  # one of several on a page
    return _named_after(media.address(entry)) + (f"-{part}" if part else "")


def _named_after(url: str) -> str:
    name = re.sub(r"\W+", "-", PurePosixPath(unquote(urlsplit(url).path)).stem).strip("-")[:50]
    return f"{name or 'recording'}-{hashlib.sha256(url.encode()).hexdigest()[:8]}"
