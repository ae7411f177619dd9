"""Which words a query counts, in corpora that are really built."""

import csv
import io
import json
import pickle
import zipfile

import fakes
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.concordance import search, write_clips
from onrecord.concordance.folding import fold
from onrecord.text import load_language

TURNS = [
    ("The Engineer", "We're sure they were well. It's not its fault, and we'll say we’re sorry."),
    (
        "Engineer",
        "The President didn't come. About one-third of the $12.5 trillion went to Mr. Fox.",
    ),
    ("Ada O’Brien", "One third of them left the U.S. at 10 a.m. and a third stayed."),
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return fakes.corpus(tmp_path_factory.mktemp("words"), {"monday": TURNS}, audio=False)


def found(corpus, query, **options):
    return [hit.text for hit in search(corpus, query, **options)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("were", ["were"]),
        ("its", ["its"]),
        ("well", ["well"]),
        ("we're", ["We're", "we’re"]),
        ("WE’RE", ["We're", "we’re"]),
        ("*n't", ["didn't"]),
        ('"we\'re"', ["we’re"]),
        ('"we’re"%c', ["We're", "we’re"]),
        ('[word=="We’re"]', ["We're"]),
        ('"didn\'t come. About"', ["didn't come. About"]),
        ('"to Mr. Fox."', ["to Mr. Fox"]),
        ('"they were well?"', ["they were well"]),
        ("third", ["one-third", "third", "third"]),
        ("third of", ["one-third of", "third of"]),
        ("one third of", ["one-third of", "One third of"]),
        ("about one-third", ["About one-third"]),
        ("about third", []),
        ("about * of", ["About one-third of"]),
        ("trillion", ["$12.5 trillion"]),
        ('"the $12.5 trillion went"', ["the $12.5 trillion went"]),
        ("5", []),
        ("a", ["a"]),
        ('"left" within <speech speaker="Ada O\'Brien"/>', ["left"]),
    ],
)
def test_query(corpus, query, expected):
    assert found(corpus, query) == expected


def test_one_form_is_one_row_however_it_is_hyphenated(corpus):
    assert [(f.value, f.hits) for f in search(corpus, "one third").frequencies()] == [
        ("one third", 2)
    ]


@given(st.data())
def test_any_run_of_words_is_found_as_it_is_printed(corpus, data):
    hits = search(corpus, f"[]{{{data.draw(st.integers(1, 6))}}}")
    hit = hits[data.draw(st.integers(0, len(hits) - 1))]
    if "[" not in hit.text:
        assert hit.first in [each.first for each in search(corpus, hit.text)]


@pytest.mark.parametrize(
    ("code", "word", "folded"),
    [
        ("en", "45 000", "45000"),
        ("en", "U.S.", "u.s"),
        ("en", "%", "%"),
        ("fi", "EU:n", "eu n"),
        ("he", "ח״כ", 'ח"כ'),
        ("sr", "Нове", "nove"),
    ],
)
def test_folding(code, word, folded):
    assert fold(word, load_language(code)) == folded


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ('"president"', "%c"),
        ('"Presi*"', '"Presi.*"'),
        ('[word="$12.5 trillion"]', "=="),
        ('"come" "\\."', "Punctuation"),
        ('"sorry."', "Punctuation"),
        ('[word="they were"]', "one word"),
        ('"trillion"', "plain query trillion"),
        ('[verdict="said"]', "spoken"),
        ("well|sure", "no operator"),
        ("well OR sure", "no operator"),
        ("lemma=be", "no operator"),
        ('[] within <speech speaker="Nobody"/>', "No speech has"),
    ],
)
def test_a_query_that_finds_nothing_for_its_syntax_says_so(corpus, query, hint):
    hits = search(corpus, query)
    assert not hits and hint in hits.hint


@pytest.mark.parametrize("query", ["zebra", '"zebra"', '"they" "sure"', "they were", "well?"])
def test_a_sound_query_gets_no_hint(corpus, query):
    assert not search(corpus, query).hint


def test_a_person_is_one_speaker_in_any_spelling(tmp_path):
    turns = fakes.speeches(count=4, sentences=1)
    for turn, name in zip(turns, ["Ann Lee", "LEE, Ann", "The Chair", "Bo Day"], strict=True):
        turn["speaker"] = name
    corpus = fakes.corpus(tmp_path, {"monday": turns}, audio=False)
    words = [len(turn["text"].split()) for turn in turns]
    counted = {each.value: each.words for each in search(corpus, "[]").frequencies("speaker")}
    assert counted == {"Ann Lee": words[0] + words[1], "The Chair": words[2], "Bo Day": words[3]}
    for name in ("Ann Lee", "LEE, Ann"):
        hits = search(corpus, "[]", where={"speaker": name})
        assert {hit.meta["spelling"] for hit in hits} == {"Ann Lee", "LEE, Ann"}
    for format in ("jsonl", "csv"):
        corpus.export(format, out := tmp_path / f"clips.{format}", workers=0)
        lines = out.read_text("utf-8-sig").splitlines()
        rows = csv.DictReader(lines) if format == "csv" else map(json.loads, lines)
        assert [row["person"] or None for row in rows] == ["Ann Lee", "Ann Lee", None, "Bo Day"]
    assert pickle.loads(pickle.dumps(list(corpus.segments())))[1].person == "Ann Lee"
    corpus.store.people.write_text("spelling,person,guess\nThe Chair,Bo Day,\n")
    assert len(search(corpus, "[]", where={"person": "Bo Day"})) == words[2] + words[3]


def test_hebrew(tmp_path):
    turns = [("דנה לוי", 'אני פותחת את הישיבה. ח"כ כהן מבקש להצביע על חוק הַנָּמֵל היום.')]
    corpus = fakes.corpus(tmp_path, {"שני": turns}, audio=False, language="he")
    assert found(corpus, "ח״כ כהן") == found(corpus, '"ח"כ כהן"') == ['ח"כ כהן']
    assert found(corpus, "חוק הנמל") == ["חוק הַנָּמֵל"]


def test_hits_without_audio_are_listed_beside_no_clips(corpus):
    write_clips(corpus, search(corpus, "third"), file := io.BytesIO())
    with zipfile.ZipFile(file) as archive:
        assert archive.namelist() == ["hits.csv"]
        rows = csv.DictReader(archive.read("hits.csv").decode("utf-8-sig").splitlines())
    assert [row["file"] for row in rows] == [""] * 3
