from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from onrecord.errors import BadInput
from onrecord.fetchers.web import ATTEMPTS, Client, Refused


@pytest.fixture
def get(service):
    service.routes["/a"] = {"whole": True}
    with closing(Client(print, {"GET": [(10, 60)]})) as client:
        yield lambda: client.json(f"{service.url}/a")


def test_bad_answers_are_tried_again(service, get, waits):
    service.faults["/a"] = [(200, {}, b""), "cut", (429, {"Retry-After": 30}, b""), (503, {}, b"")]
    assert get() == {"whole": True}
    assert waits == [1, 2, 30, 8]
    assert service.requests[0].headers["User-Agent"].startswith("onrecord")


def test_retry_after_may_be_a_date(service, get, waits):
    then = format_datetime(datetime.now(UTC) + timedelta(seconds=600), usegmt=True)
    service.faults["/a"] = [(429, {"Retry-After": then}, b"")]
    get()
    assert 300 < waits[0] <= 600


def test_the_rate_limit_holds(get, waits):
    for _ in range(21):
        get()
    assert waits == [60, 60]


@pytest.mark.parametrize(
    ("answer", "error", "cause", "requests"),
    [
        ((200, {}, b""), BadInput, "empty answer", ATTEMPTS),
        ((200, {}, b"<html><script>window.rbzns={}</script>"), Refused, "bot check", 1),
        ((200, {}, b"<feed/>"), BadInput, "other than JSON", 1),
        ((403, {}, b""), BadInput, "403 Forbidden", 1),
        ((429, {}, b""), Refused, "429", ATTEMPTS),
        ((429, {"Retry-After": 86400}, b""), Refused, "pause of 24.0 h", 1),
    ],
)
def test_lasting_trouble_is_named(service, get, answer, error, cause, requests):
    service.routes["/a"] = answer
    with pytest.raises(error, match=cause):
        get()
    assert len(service.requests) == requests
