import io
import re
import socket
import threading
import zipfile
from dataclasses import replace

import lxml.html
import numpy as np
import pytest
import soundfile
from concordance.stored import stored
from web.visiting import card, texts, visit

from onrecord import review
from onrecord.errors import OnrecordError, UsageError
from onrecord.web import serve, write_report
from onrecord.web.site import Background, Busy

MARKUP = "a<img/src=x><b>bold</b>"
PLAN = f"We open {MARKUP} now. ~Never ~said. The ~very *last +extra bill. | Order please."
PAGES = [
    "/",
    "/recordings",
    "/recording?name=monday",
    "/review",
    "/review/measured",
    "/judgements",
    "/search?q=open&by=speaker",
    "/search?q=open&by=party&across=speaker",
]


def marked(speech):
    return replace(speech, speaker=MARKUP, meta={"party": MARKUP, MARKUP: MARKUP})


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    plans = {"monday": PLAN, f"../{MARKUP}": "Open " + "words " * 60 + "end."}
    return visit(stored(tmp_path_factory.mktemp("corpus"), plans, speech=marked))


@pytest.mark.parametrize("address", [*PAGES, "/search?q=open", f"/search?q=[{MARKUP}"])
def test_text_stays_text_and_nothing_comes_from_elsewhere(client, address):
    page = client.get(address)
    assert page.status_code == (400 if "[" in address else 200)
    assert not texts(page, "//img | //b")
    assert "default-src 'self'" in page.headers["content-security-policy"]
    for *_, target, _ in lxml.html.fromstring(page.text).iterlinks():
        assert re.match("/(?!/)", target)


def test_the_record_is_marked(client):
    page = client.get("/recording?name=monday")
    expected = {"changed": ["last"], "unrecorded": ["extra"], "unspoken": ["Never said.", "very"]}
    for verdict, words in expected.items():
        assert texts(page, f"//article//span[@class='{verdict}']") == words
    assert texts(page, "//article//p")[0].startswith(f"We open {MARKUP} now.\n")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example:8000"},
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://localhost:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "audio"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.get("/audio?name=monday", headers=headers).status_code == 403
    assert client.post("/review/next", json={"skipped": []}, headers=headers).status_code == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "127.0.0.1:9999"},
        {"Host": "[::1]:8000", "Origin": "http://[::1]:8000"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_tunnels_and_links_are_let_in(client, headers):
    assert client.get("/recordings", headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("address", "status"),
    [
        ("/audio?name=../corpus.json", 404),
        ("/static/%2e%2e/app.py", 404),
        ("/corpus.json", 404),
        ("/docs", 404),
        ("/recording?name=monday&t=nan", 400),
        ("/clip?name=monday&start=0&end=99999", 400),
        ("/clip?name=monday&start=2&end=1", 400),
        ("/search?q=open&sort=age", 400),
        ("/search?q=open&first=-1", 400),
    ],
)
def test_a_wrong_address_is_explained(client, address, status):
    page = client.get(address)
    assert page.status_code == status
    assert texts(page, "//*[@role='status']")[0]


def test_audio(client):
    samples = soundfile.read(client.app.state.site.corpus.audio("monday"))[0]
    for address, expected in [("/audio?", samples), ("/clip?start=1&end=2&", samples[16000:32000])]:
        served = client.get(address + "name=monday").content
        assert np.array_equal(soundfile.read(io.BytesIO(served))[0], expected)


@pytest.mark.parametrize(("first", "last"), [(0, 1), (40, 50), (1001, 1004), (45, 10**9)])
def test_any_range_of_the_audio(client, first, last):
    part = client.get("/audio?name=monday", headers={"Range": f"bytes={first}-{last}"})
    assert part.status_code == 206
    assert part.content == client.get("/audio?name=monday").content[first : last + 1]


def test_paging_and_downloads_keep_the_query(client):
    page = lxml.html.fromstring(client.get("/search?q=words&clips=kept&sort=right").text)
    assert len(page.xpath("//li")) == 50
    assert len(texts(client.get(page.xpath("//a[@rel='next']/@href")[0]), "//li")) == 10
    table, clips = (client.get(link) for link in page.xpath("//*[@class='actions']/a/@href"))
    assert len(table.text.splitlines()) == 61
    names = zipfile.ZipFile(io.BytesIO(clips.content)).namelist()
    assert len(names) == 121
    assert not any("/" in name for name in names)


def test_the_server_follows_builds_and_judgements(tmp_path):
    client = visit(stored(tmp_path, {"monday": "We vote."}))
    assert len(texts(client.get("/search?q=vote&clips=kept"), "//li")) == 1
    corpus = stored(tmp_path, {"monday": "We vote.", "tuesday": "They vote. All vote."})
    assert len(texts(client.get("/search?q=vote&clips=kept"), "//li")) == 3
    verdict = card(client, next(corpus.segments())) | {"ruling": "wrong"}
    client.post("/review/judge", json=verdict)
    assert len(texts(client.get("/search?q=vote&clips=kept"), "//li")) == 2
    assert client.post("/review/judge", json=verdict | {"id": "gone"}).status_code == 409
    assert len(list(review.load(tmp_path))) == 1


@pytest.mark.parametrize("plan", ["", "+only +heard", "We open."])
def test_every_page_opens_without_audio_or_words(tmp_path, plan):
    client = visit(stored(tmp_path, {"monday": plan}, audio=False))
    assert [client.get(address).status_code for address in PAGES] == [200] * len(PAGES)


def test_slow_work_shows_its_progress_and_is_done_once():
    begun, go, calls = threading.Event(), threading.Event(), []

    def make(_, progress):
        calls.append(progress(1, 4))
        begun.set()
        return go.wait()

    background = Background("Counting", make)
    with pytest.raises(Busy):
        background.result(None, "key", 0)
    begun.wait()
    with pytest.raises(Busy) as busy:
        background.result(None, "key", 0)
    go.set()
    assert busy.value.args == ("Counting", 1, 4)
    assert (background.result(None, "key", None), len(calls)) == (True, 1)


def test_a_page_that_is_not_ready_loads_itself_again(client, monkeypatch):
    def report(*_):
        raise Busy("Counting", 1, 4)

    monkeypatch.setattr(client.app.state.site, "report", report)
    page = lxml.html.fromstring(client.get("/").text)
    assert page.xpath("//progress/@value | //meta[@http-equiv]/@http-equiv") == ["refresh", "1"]


def test_a_port_in_use_is_explained(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as own, pytest.raises(OnrecordError, match="port"):
        serve(stored(tmp_path, {}), port=own.getsockname()[1])


def test_the_report_is_one_file_with_the_overview_in_it(tmp_path):
    corpus = stored(tmp_path / "corpus", {"monday": PLAN}, speech=marked)
    write_report(corpus, tmp_path / "report.html")
    page = lxml.html.parse(write_report(corpus, tmp_path / "report.html")).getroot()
    assert not [*page.iterlinks(), *page.xpath("//script | //img")]
    tables = [table.text_content() for table in page.xpath("//table")]
    assert tables == texts(visit(corpus).get("/"), "//table")
    with pytest.raises(UsageError, match="left alone"):
        write_report(corpus, corpus.path / "corpus.json")
