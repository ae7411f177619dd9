import json

import av
import pytest
from typer.testing import CliRunner

from onrecord.cli.fetch import app
from onrecord.errors import BadInput, UsageError
from onrecord.fetchers import eduskunta, fetch
from onrecord.pipeline.inputs import survey
from onrecord.readers import read
from onrecord.readers.sheet import read_recordings

MINUTES = """<Siirto><Poytakirja kokousAloitusHetki="2026-05-04T13:00:00"><PuheenvuoroToimenpide>
<PuheenvuoroOsa><KappaleKooste>Kiitos.</KappaleKooste></PuheenvuoroOsa>
</PuheenvuoroToimenpide></Poytakirja></Siirto>"""
SPEECHES = [
    {
        "id": f"PUH {number}/{n}",
        "valtiopaivavuosi": "2026",
        "taysistuntonumero": str(number),
        "aloitushetki": f"2026-05-{day:02}T1{n}:00:00+00:00",
        "puhuja": {"etunimi": "Aino", "sukunimi": "Kivi"},
        "puheenvuoro": "Arvoisa puhemies!",
    }
    for number, day in ((4, 3), (5, 4), (6, 5), (56, 29))
    for n in range(3)
]


def search(request):
    query, wanted = request.body, request.body["expression"]
    if query["category"] == "asiakirja":
        found = [{"edktunnus": "EDK-5"}] if wanted["stringValue"] == "PTK 5/2026 vp" else []
    elif "and" in wanted:
        found = [s for s in SPEECHES if all(w["match"] in s[w["property"]] for w in wanted["and"])]
    else:
        found = [s for s in SPEECHES if wanted["fromDate"] <= s["aloitushetki"] < wanted["toDate"]]
    page = found[query["startFromIndex"] :][: query["maxResults"]]
    results = [{query["category"]: each} for each in page]
    return {"searchMetadata": {"totalResultCount": len(found)}, "results": results}


@pytest.fixture
def run(service, broadcast, tmp_path, monkeypatch):
    monkeypatch.setattr(eduskunta, "PAGE", 2)
    half = len(broadcast) // 376 * 188
    service.routes = {
        "/search": search,
        "/asiakirjat/edktunnus/EDK-5/xml": (302, {"Location": "/5.xml"}, b""),
        "/5.xml": MINUTES,
        "/all.m3u8": "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=9000\none.m3u8\n",
        "/one.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n1.ts\n#EXTINF:1,\n2.ts\n"
        "#EXT-X-ENDLIST\n",
        "/1.ts": broadcast[:half],
        "/2.ts": broadcast[half:],
    }
    for number in 5, 6:
        event = {"event": {"hlsUrl": f"{service.url}/all.m3u8"}}
        service.routes[f"/api/events/slug/taysistunto-{number}-2026"] = event
    addresses = {"api": service.url, "webcast": service.url}
    return lambda **options: fetch("eduskunta", tmp_path, **addresses, **options)


def test_dates_give_a_folder_that_build_takes(run, service, tmp_path, names):
    assert not run(since="2026-05-04", until="2026-05-28").failures
    stems = "ptk-2026-005", "ptk-2026-006"
    minutes = [tmp_path / f"{stems[0]}.xml", tmp_path / f"{stems[1]}.json"]
    inputs = survey([tmp_path])
    assert (inputs.transcripts, inputs.ignored) == (minutes, [])
    assert [source.audio.name for source in inputs.recordings] == [f"{stem}.m4a" for stem in stems]
    assert [s.id for s in read(minutes[1]).speeches] == ["PUH 6/0", "PUH 6/1", "PUH 6/2"]
    assert read_recordings(inputs.recording_tables[0])[stems[1]] == {
        "date": "2026-05-05",
        "language": "fi",
        "transcript": minutes[1].name,
        "session": "PTK 6/2026 vp",
    }
    with av.open(str(inputs.recordings[0].audio)) as file:
        assert not file.streams.video
        assert sum(frame.samples for frame in file.decode(audio=0)) >= 32_000

    service.requests.clear()
    again = run(sittings=["5-6/2026"])
    assert (again.new, len(again.present), service.requests) == ([], 4, [])


def test_a_broken_stream_leaves_no_recording_and_resumes(run, service, names, waits):
    second = service.routes.pop("/2.ts")
    (failure,) = run(sittings=["5/2026"]).failures
    assert "could not be downloaded" in failure.cause
    assert names() == ["ptk-2026-005.xml"]
    assert waits == [1, 2, 4, 8, 16]
    service.routes["/2.ts"] = second
    service.faults["/2.ts"] = [(429, {"Retry-After": 17}, b""), "cut"]
    assert not run(sittings=["5/2026"]).failures
    assert "ptk-2026-005.m4a" in names()
    assert (len(service.asked("/1.ts")), waits[5:]) == (1, [17, 1])


def test_one_agenda_item_is_not_taken_for_the_minutes(run, service, names):
    service.routes["/5.xml"] = MINUTES.replace("Poytakirja", "PoytakirjaAsiakohta")
    run(sittings=["5/2026"], audio=False)
    assert names() == ["ptk-2026-005.json"]


def test_an_unexpected_shape_is_named(run, service):
    service.routes["/api/events/slug/taysistunto-5-2026"] = {"video": 1}
    assert "unexpected shape (it has no 'hlsUrl')" in run(sittings=["5/2026"]).failures[0].cause
    service.routes["/search"] = {"hits": []}
    with pytest.raises(BadInput, match="unexpected shape"):
        run(since="2026-05-04", until="2026-05-04")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sittings": ["2026"]},
        {"since": "4.5.2026"},
        {"since": "2026-05-04", "until": "2026-01-01"},
    ],
)
def test_wrong_calls(run, options):
    with pytest.raises(UsageError):
        run(**options)


def test_the_command_reports_a_failure_and_fetches_the_rest(run, service, tmp_path, names):
    addresses = ["--api", service.url, "--webcast", service.url, "-o", str(tmp_path)]
    done = CliRunner().invoke(app, ["eduskunta", "--sitting", "6-7/2026", "--no-audio", *addresses])
    assert (done.exit_code, names()) == (1, ["ptk-2026-006.json"])
    assert "PTK 7/2026 vp: has no published minutes" in done.stderr


def test_real_answers_replayed(run, service, shared, tmp_path):
    samples = shared / "samples/eduskunta"
    event = json.loads((samples / "webcast-2026/event-sample.json").read_bytes())
    event["hlsUrl"] = f"{service.url}/all.m3u8"
    service.routes["/api/events/slug/taysistunto-5-2026"] = event
    service.routes["/5.xml"] = (samples / "ptk-xml/session-007-2020.xml").read_bytes()
    assert not run(sittings=["5/2026"]).failures
    assert read_recordings(tmp_path / "recordings.csv")["ptk-2026-005"]["date"] == "2020-02-14"
    answer = json.loads((samples / "api-2026/search-puheenvuoro.json").read_bytes())
    answer["searchMetadata"]["totalResultCount"] = 2
    service.routes["/search"] = lambda r: answer if "and" in r.body["expression"] else search(r)
    (file,) = run(sittings=["99/2024"], audio=False).new
    assert read(file).speeches[0].id == "PUH 99/2024/4/1/58"
