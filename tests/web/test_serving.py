"""The pages while the corpus changes under them, is large or damaged, or may not be changed."""

import json
import socket

import fakes
import pytest
import uvicorn
from concordance.stored import stored
from web.visiting import card, texts, visit

from onrecord.errors import BadInput
from onrecord.web import serve
from onrecord.web.recordings import LISTED
from onrecord.web.sampling import MOST_RECORDINGS

PAGES = ["/", "/recordings", "/recording?name=monday", "/review", "/review/measured", "/judgements"]


def judge(client, shown, ruling, correction=""):
    return client.post("/review/judge", json=shown | {"ruling": ruling, "correction": correction})


def test_judgements_outlast_a_build_while_serving(tmp_path):
    turns = fakes.speeches(1)
    corpus = fakes.corpus(tmp_path, {"monday": turns})
    client, (one, two, three, four, *_) = visit(corpus), corpus.segments()
    judge(client, card(client, one), "wrong")
    judge(client, card(client, two), "corrected", "Other words entirely.")
    judge(client, card(client, three), "wrong")
    stale = card(client, four)

    record = tmp_path / "input" / "monday-record.jsonl"
    edited = record.read_text()
    for clip in (three, four):
        edited = edited.replace(clip.text, clip.text[:-1] + "s.")
    record.write_text(json.dumps({"speaker": "Clerk", "text": "Prayers."}) + "\n" + edited)
    fakes.sitting(tmp_path / "input", "tuesday", fakes.speeches(2))
    rebuilt = fakes.build(tmp_path / "input", corpus.path, restore=False)

    assert texts(client.get("/recordings"), "//tbody//a") == ["monday", "tuesday"]
    first, second, third, *_ = (s for s in rebuilt.segments("monday", all=True) if s.recording)
    assert (first.reason, second.text) == ("judged_wrong", "Other words entirely.")
    assert "review" not in third.meta
    rows = texts(client.get("/judgements"), "//article")
    assert ["lapsed" in row for row in rows] == [True, False, False]
    assert card(client, two)["seen"]  # found by the id that it had
    assert judge(client, stale, "right").status_code == 409


def test_a_broken_line_stops_no_page_and_is_never_lost(tmp_path):
    corpus = stored(tmp_path, {"monday": "We open. We close."})
    one, two = corpus.segments()
    corpus.judge(one, "wrong")
    (file,) = tmp_path.glob("review/*.jsonl")
    file.write_bytes(file.read_bytes() + b'{"ruling": "wr\xff')
    client = visit(corpus)
    for address in [*PAGES, "/search?q=open"]:
        assert client.get(address).status_code == 200
    assert f"{file.name}: line 2" in texts(client.get("/"), "//*[@id='damage']")[0]
    assert judge(client, card(client, two), "right").status_code == 200
    assert len(texts(client.get("/judgements"), "//article")) == 2
    assert b'{"ruling": "wr\xff\n' in file.read_bytes()
    with pytest.raises(BadInput, match="line 1"):
        corpus.report()


def test_a_read_only_server_changes_no_judgement(tmp_path):
    corpus = stored(tmp_path, {"monday": "We open. We close."})
    one, two = corpus.segments()
    made, client = corpus.judge(one, "wrong"), visit(corpus, read_only=True)
    assert judge(client, card(client, two), "wrong").status_code == 403
    forget = {"recording": "monday", "revision": made.revision}
    assert client.post("/review/forget", json=forget).status_code == 403
    for address in PAGES:
        page = client.get(address)
        assert (page.status_code, texts(page, "//*[@data-judge or @data-forget]")) == (200, [])
    assert list(corpus.judgements) == [made]


@pytest.mark.parametrize(
    ("host", "asked", "read_only"),
    [
        ("127.0.0.1", None, False),
        ("127.0.0.1", True, True),
        ("0.0.0.0", None, True),
        ("0.0.0.0", False, False),
    ],
)
def test_only_loopback_may_judge_by_default(tmp_path, monkeypatch, host, asked, read_only):
    class Unbound(socket.socket):
        def getsockname(self):
            return host, 8000

    apps = []
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: Unbound())
    monkeypatch.setattr("onrecord.web._own_names", list)
    monkeypatch.setattr("onrecord.web.site.Site.warm", lambda _: None)
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, _: apps.append(server.config.app))
    serve(stored(tmp_path, {}), host=host, read_only=asked)
    assert apps[0].state.site.read_only is read_only


def test_the_measured_share_reaches_the_overview(tmp_path):
    client = visit(stored(tmp_path, {"monday": "Surely so. " * 30}))
    assert not texts(client.get("/"), "//*[@id='measure']")
    for ruling in ("right", "right", "right", "wrong"):
        judge(client, card(client), ruling)
    # The three heard are exact, and so are three quarters of the 26 unheard.
    assert texts(client.get("/"), "//*[@id='measure']")[0].startswith(f"Measured {22.5 / 29:.1%}")
    assert texts(client.get("/review/measured"), "//strong") == ["78%"]


def test_more_recordings_than_a_page_or_the_sample_holds(tmp_path):
    plans = {f"day-{n:03}": "We vote." for n in range(LISTED + 3)}
    plans |= {"day-150": "We vote. " * 9 + "They *agree. " * 3, "day-201": "All *agree."}
    client = visit(stored(tmp_path, plans))
    assert len(client.app.state.site.report(None)["recordings"]) == LISTED + 3

    def listed(query):
        return texts(client.get(f"/recordings?{query}"), "//tbody//a")

    assert listed(f"first={LISTED}") == ["day-200", "day-201", "day-202"]
    assert listed("sort=lost")[:2] == ["day-150", "day-201"]
    assert listed("sort=share&find=day")[:2] == ["day-201", "day-150"]
    overview = texts(client.get("/"), "//tbody//a")
    assert (len(overview), overview[0]) == (200, "day-150")
    client.app.state.site.pool(None)
    assert f"of {MOST_RECORDINGS} recordings" in client.get("/review/measured").text


def test_a_recording_without_audio_offers_nothing_to_judge(tmp_path):
    client = visit(stored(tmp_path, {"monday": "We open."}, audio=False))
    assert not texts(client.get("/recording?name=monday"), "//*[@data-judge] | //audio")
    assert "Nothing to review" in client.post("/review/next", json={}).text


def test_the_overview_follows_a_correction_of_who_is_who(tmp_path):
    client = visit(corpus := stored(tmp_path, {"monday": "We open. | We close."}))
    speakers = "//section[h2='Yield by speaker']//tbody//th"
    assert len(texts(client.get("/"), speakers)) == 2
    corpus.store.people.write_text("spelling,person,guess\nSpeaker 0,Ann,\nSpeaker 1,Ann,\n")
    assert texts(client.get("/"), speakers) == ["Ann"]
