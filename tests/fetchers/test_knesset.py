import csv
import re

import pytest

from onrecord.errors import UsageError
from onrecord.fetchers import fetch
from onrecord.fetchers.web import Refused
from onrecord.readers.sheet import read_recordings

SITTINGS = [
    {"Id": id, "CommitteeID": 7 + id % 2, "StartDate": f"2024-01-0{id - 100}T09:30:00+02:00"}
    | {"Note": "=1+1"}
    for id in range(101, 107)
]


def table(rows, linked=False):
    """An OData table that gives two rows at a time, and understands `eq` and `Id gt`."""

    def answer(request):
        wanted = request.query["$filter"]
        last = int(re.search(r"Id gt (-?\d+)", wanted)[1])
        equal = re.findall(r"(\w+) eq (\d+)", wanted)
        found = [r for r in rows if r["Id"] > last and all(r[k] == int(v) for k, v in equal)]
        page = {"value": found[:2]}
        if linked and len(found) > 2:
            rest = re.sub(r"Id gt -?\d+", f"Id gt {found[1]['Id']}", wanted)
            page["@odata.nextLink"] = f"{request.path}?$filter={rest}"
        return page

    return answer


@pytest.fixture
def run(service, tmp_path):
    documents = [
        {"Id": n, "CommitteeSessionID": id, "GroupTypeID": 23, "ApplicationDesc": kind}
        | {"FilePath": f"{service.url}\\{id}.{kind}"}
        for id in range(101, 106)
        for n, kind in enumerate(("DOC", "PDF", "PIC"), 3 * id)
    ]
    service.routes = {
        "/KNS_CommitteeSession": table(SITTINGS),
        "/KNS_DocumentCommitteeSession": table(documents, linked=True),
        "/KNS_Committee": table([{"Id": 7, "Name": " ועדת \xa0הנמל "}]),
    } | {f"/{id}.DOC": b"PK\x03\x04 and the rest" for id in range(101, 106)}
    return lambda **options: fetch("knesset", tmp_path, api=service.url, **options)


def test_protocols_by_date(run, service, tmp_path, names):
    service.faults["/103.DOC"] = ["cut", (200, {}, b"")]
    done = run(since="2024-01-02", until="2024-01-06")
    assert names() == ["102.doc", "103.doc", "104.doc", "105.doc", "recordings.csv"]
    assert (tmp_path / "103.doc").read_bytes() == service.routes["/103.DOC"]
    assert "1 of 5 sittings have no published protocol" in done.notices[0]
    assert "no open download" in done.notices[1]
    assert not run(since="2024-01-02", until="2024-01-06").new
    assert len(service.asked("/102.DOC")) == 1


def test_the_users_recordings_are_linked_and_paired(run, tmp_path, tmp_path_factory):
    own = tmp_path_factory.mktemp("own")
    (own / "102").mkdir()
    for name in "102/audio.m4a", "tape.mp3", "notes.txt":
        (own / name).write_text(name)
    done = run(committees=["ועדת הנמל"], recordings=own)
    assert (tmp_path / "102_audio.m4a").read_text() == "102/audio.m4a"
    assert [path.name for path in done.new] == ["102.doc", "104.doc", "102_audio.m4a", "tape.mp3"]
    row = read_recordings(tmp_path / "recordings.csv")["102_audio"]
    assert (row["transcript"], row["session_date"]) == ("102.doc", "2024-01-02 09:30:00")
    assert (row["committee_name"], row["comments"]) == ("ועדת הנמל", "=1+1")
    assert ",=" not in (tmp_path / "recordings.csv").read_text("utf-8")


def test_the_users_edits_to_the_table_stay(run, tmp_path):
    (tmp_path / "recordings.csv").write_text("file;date;hall\n102;31.12.2023;East\n")
    run(committees=[7])
    row = read_recordings(tmp_path / "recordings.csv")["102"]
    assert (row["date"], row["hall"], row["transcript"]) == ("2023-12-31", "East", "102.doc")


def test_a_page_is_not_saved_as_a_protocol_and_a_bot_check_stops_the_run(run, service, names):
    service.routes["/102.DOC"] = "<html>Sorry</html>"
    assert "other than a protocol" in run(committees=[7]).failures[0].cause
    service.routes["/103.DOC"] = "<html><script>window.rbzns = {}</script>"
    with pytest.raises(Refused, match="bot check"):
        run(committees=[8])
    assert names() == ["101.doc", "104.doc", "recordings.csv"]
    assert not service.asked("/105.DOC")


def test_an_unknown_committee(run):
    with pytest.raises(UsageError, match="no committee named"):
        run(committees=["Harbour"])


def test_real_rows_replayed(run, service, shared):
    text = (shared / "samples/knesset/odata/kns_committeesession.csv").read_text("utf-8")
    rows = [r | {"Id": int(r["CommitteeSessionID"])} for r in csv.DictReader(text.splitlines())]
    service.routes["/KNS_CommitteeSession"] = table(sorted(rows, key=lambda row: row["Id"]))
    held = len({row["Id"] for row in rows if row["StartDate"].startswith("2018-08")})
    assert f"{held} of {held} sittings" in run(since="2018-08-01", until="2018-08-31").notices[0]
