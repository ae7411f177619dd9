import io

import numpy as np
import pytest
import soundfile

from onrecord.errors import UsageError
from onrecord.fetchers import fetch
from onrecord.readers.sheet import read_recordings


@pytest.fixture
def wave():
    buffer = io.BytesIO()
    soundfile.write(buffer, np.sin(np.arange(40_000) / 5), 16_000, format="WAV")
    return buffer.getvalue()


def test_a_list_of_addresses(service, wave, tmp_path, tmp_path_factory):
    service.routes = {"/a/day.wav": wave, "/b/day.wav": wave, "/day.txt": "Yes.", "/x.wav": "junk"}
    service.faults["/a/day.wav"] = [None, "cut"]  # the first request only looks
    listing = tmp_path_factory.mktemp("own") / "urls.txt"
    paths = [*service.routes, "/gone.wav"]
    listing.write_text("# sittings\n" + "\n".join(service.url + path for path in paths))
    done = fetch("urls", tmp_path, urls=[listing])
    assert [path.read_bytes() for path in done.new] == [wave, wave, b"Yes."]
    assert [failure.path for failure in done.failures] == [service.url + p for p in paths[-2:]]
    resumed = service.asked("/a/day.wav")[-1].headers["Range"]  # a block in flight may be lost
    assert 0 < int(resumed.removeprefix("bytes=").removesuffix("-")) <= len(wave) // 2
    service.requests.clear()
    assert fetch("urls", tmp_path, urls=[listing]).present == done.new
    assert not service.asked("/a/day.wav")


def test_a_playlist(service, wave, tmp_path):
    items = "".join(
        f'<item><title>Day {n}</title><enclosure url="{service.url}/{n}.wav"/></item>' for n in "12"
    )
    feed = f'<?xml version="1.0"?><rss><channel><title>Days</title>{items}</channel></rss>'
    service.routes = {"/feed": feed, "/1.wav": wave, "/2.wav": wave}
    done = fetch("urls", tmp_path, urls=f"{service.url}/feed")
    rows = read_recordings(tmp_path / "recordings.csv")
    assert [rows[path.stem]["video_title"] for path in done.new] == ["Day 1", "Day 2"]
    assert fetch("urls", tmp_path, urls=f"{service.url}/feed").present == done.new


def test_wrong_calls(tmp_path):
    with pytest.raises(UsageError, match="neither an http"):
        fetch("urls", tmp_path, urls=["sittings.txt"])
    with pytest.raises(UsageError, match="The sources are"):
        fetch("riksdag", tmp_path)


@pytest.mark.parametrize("status", [500, 502])
def test_a_failing_download_is_tried_again_after_growing_pauses(
    service, wave, tmp_path, waits, status
):
    service.routes = {"/day.wav": wave}
    service.faults["/day.wav"] = [None, *[(status, {}, b"")] * 6]
    assert len(fetch("urls", tmp_path, urls=f"{service.url}/day.wav").failures) == 1
    assert waits == [1, 2, 4, 8, 16]


def test_warnings_are_shown_but_not_the_routine_ones(service, wave, tmp_path, capsys):
    service.routes = {"/day.wav": wave}
    fetch("urls", tmp_path, urls=f"{service.url}/day.wav")
    assert "warns" not in capsys.readouterr().err
    service.routes["/list.mpd"] = "<MPD><Period><AdaptationSet><Representation mimeType='x/y'/>"
    service.routes["/list.mpd"] += "</AdaptationSet></Period></MPD>"
    fetch("urls", tmp_path, urls=f"{service.url}/list.mpd")
    assert "yt-dlp warns: " in capsys.readouterr().err
