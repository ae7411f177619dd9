"""The search page: its filters, tables and downloads, and how it behaves in a browser."""

import csv
import re

import fakes
import lxml.html
import pytest
from fastapi.testclient import TestClient

from onrecord.web.app import create_app

expect = pytest.importorskip("playwright.sync_api").expect

PEOPLE = [
    ("Ann Lee", "Green", "F", "We vote for the harbour and we vote for the ferry today."),
    ("Bo Day", "Green", "M", "They vote late."),
    ("LEE, Ann", "Green", "F", "Nobody on the island expected such a long winter."),
    ("Cy Fox", "Blue", "F", "Our members voted against that amendment in the united committee."),
    ("Di Orr", "Red", "M", "The question remains unanswered after seven years."),
]
PLAN = "We open the sitting. | " + "The harbour can wait. " * 60


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    turns = [dict(zip(("speaker", "party", "gender", "text"), p, strict=True)) for p in PEOPLE]
    corpus = fakes.corpus(tmp_path_factory.mktemp("search"), {"monday": turns}, audio=False)
    return TestClient(create_app(corpus), base_url="http://localhost")


def shown(client, address, path):
    page = lxml.html.fromstring(client.get(address).raise_for_status().text)
    found = (each if isinstance(each, str) else each.text_content() for each in page.xpath(path))
    return [" ".join(each.split()) for each in found]


@pytest.mark.parametrize(
    ("filters", "speakers"),
    [
        ("party=Green", ["Ann Lee", "Ann Lee", "Bo Day"]),
        ("gender=F", ["Ann Lee", "Ann Lee", "Cy Fox"]),
        ("party=Green&gender=M", ["Bo Day"]),
        ("party=Red", []),
    ],
)
def test_party_and_gender(client, filters, speakers):
    assert shown(client, f"/search?q=vot*&{filters}", "//*[@class='who']/bdi[1]") == speakers
    rows = csv.DictReader(client.get(f"/search/hits.csv?q=vot*&{filters}").text.splitlines())
    assert [row["speaker"] for row in rows] == speakers


def test_a_person_is_one_entry_and_one_row(client):
    menu = shown(client, "/search", "//select[@name='speaker']/option")
    assert menu == ["any", "Ann Lee", "Bo Day", "Cy Fox", "Di Orr"]
    assert shown(client, "/search?q=vote&by=speaker", "//*[@id='frequencies']/tbody/tr") == [
        "Ann Lee221 95,238.1",
        "Bo Day13 333,333.3",
        "Cy Fox010 0.0",
        "Di Orr07 0.0",
    ]


def test_bars_plot_the_rate(client):
    widths = shown(client, "/search?q=vote&by=speaker", "//rect/@width")
    assert widths == ["28.57%", "100.00%", "0.00%", "0.00%"]


def test_a_two_way_table_and_its_download(client):
    address = "/search?q=vot*&by=norm&across=party"
    cells = shown(client, address, "//*[@id='frequencies']//td/text()[1]")
    assert cells == ["3", "0", "0", "0", "1", "0"]
    (link,) = shown(client, address, "//a[.='Table as CSV']/@href")
    lines = client.get(link).content.decode("utf-8-sig").splitlines()
    assert lines[:2] == ["norm,party,hits,words,per_million", "vote,Green,3,24,125000.0"]
    assert len(lines) == 7


@pytest.mark.parametrize(("limit", "file"), [("ROWS", "hits.csv"), ("CLIPS", "clips.zip")])
def test_a_download_past_its_limit_is_neither_offered_nor_given(client, monkeypatch, limit, file):
    monkeypatch.setattr(f"onrecord.web.search.MOST_{limit}", 3)
    for query, offered in [("vote", True), ("vot*", False)]:
        links = shown(client, f"/search?q={query}", "//*[@class='actions']/a/@href")
        assert any(file in link for link in links) == offered
        answer = client.get(f"/search/{file}?q={query}")
        assert answer.status_code == (200 if offered else 400)
    assert "takes 3 hits" in answer.text


def test_a_hit_without_audio_names_its_recording_and_has_nothing_to_play(client):
    assert shown(client, "/search?q=late", "//*[@class='when']/bdi | //*[@class='play']") == [
        "monday"
    ]


def test_the_examples_do_what_they_say(client):
    links = shown(client, "/search", "//*[@id='help']//a/@href")
    assert [link for link in links if client.get(link).is_error] == [links[2]]  # it needs tags
    assert shown(client, links[3], "//li//mark") == ["unanswered"]


def test_a_hint_is_shown(client):
    assert "%c" in shown(client, '/search?q="we" "Vote"', "//*[@id='hint']")[0]


def test_back_shows_the_filter_of_its_own_hits(visit):
    page, _ = visit(PLAN, "/search?q=the")
    page.select_option("[name=party]", "P0")
    expect(page.locator("#hits li")).to_have_count(1)
    page.go_back()
    expect(page.locator("#hits li")).to_have_count(50)
    expect(page.locator("[name=party]")).to_have_value("")
    page.evaluate("query.party.value = 'P0'")  # as the back-forward cache would leave it
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    expect(page.locator("[name=party]")).to_have_value("")


def test_choosing_what_to_play_keeps_the_page(visit):
    page, corpus = visit(PLAN, "/search?q=harbour&first=50")
    page.select_option("[name=unit]", "sentence")
    expect(page).to_have_url(re.compile("first=50&unit=sentence"))
    expect(page.get_by_text("Previous")).to_have_attribute("href", re.compile("unit=sentence"))
    with page.expect_request("**/clip?*") as asked:
        page.locator(".play").first.click()
    start, end = corpus.search("harbour")[50].sentence
    assert asked.value.url.endswith(f"start={start}&end={end}")


def test_the_text_is_chosen_on_the_page(visit):
    page, _ = visit("The ~very +um last bill.", "/search?q=last")
    expect(page.locator("#hits p")).to_have_text("The um last bill.")
    page.select_option("[name=text]", "record")
    expect(page.locator("#hits p")).to_have_text("The very last bill.")
    expect(page.locator("#hits .unspoken")).to_have_text("very")


def test_right_to_left_context_stands_on_the_right(visit):
    page, _ = visit("אני פותח את הישיבה היום.", "/search?q=את", language="he")
    before, hit, after = (
        page.locator(f"#hits {part}").bounding_box()["x"] for part in (".left", "mark", ".right")
    )
    assert before > hit > after
