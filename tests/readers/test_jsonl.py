import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from onrecord.data.transcript import Note, Speech, Tag, Transcript
from onrecord.errors import BadInput
from onrecord.readers import as_json, read


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text().filter(str.strip))
def test_text_is_untouched(write, text):
    assert read(write("a.jsonl", lines({"text": text}))).speeches[0].text == text


def test_missing_ids_are_numbered_and_other_keys_carried(write):
    path = write("a.jsonl", lines({"text": "One", "mood": 3}, {"id": 7, "text": "Two"}))
    assert read(path, name="day").speeches == (
        Speech("day.1", None, "One", {"mood": 3}),
        Speech("7", None, "Two"),
    )


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["x", "x-2", "a.1", "a.2", None]), min_size=1, max_size=8))
def test_ids_become_unique_and_the_first_use_keeps_its_own(write, ids):
    path = write("a.jsonl", lines(*({"id": id, "text": "Yes"} for id in ids)))
    found = [speech.id for speech in read(path).speeches]
    assert len(set(found)) == len(ids)
    assert all(found[ids.index(id)] == id for id in filter(None, ids))


def test_printed_form_reads_back(write):
    layers = (Note(3, "noise", "Bell"),), ((0, 3),), (Tag(0, 3, "yes", "INTJ"),)
    speeches = Speech("u1", "Ada", "Yes", {"party": "A"}, *layers), Speech("u2", None, "")
    transcript = Transcript("a", speeches, {"date": "2020-01-02"})
    assert read(write("a.jsonl", lines(*as_json(transcript)))) == transcript


def test_a_users_own_notes_are_metadata(write):
    speech = read(write("a.jsonl", lines({"text": "Yes", "notes": "loud"}))).speeches[0]
    assert (speech.meta, speech.notes) == ({"notes": "loud"}, ())


def test_dates_become_iso_and_what_is_no_date_is_carried(write):
    days = "13/02/2024", "01/02/2024", "2024-02-01T10:00", "spring"
    path = write("a.jsonl", lines(*({"text": "Yes", "date": day} for day in days)))
    found = [speech.meta["date"] for speech in read(path).speeches]
    assert found == ["2024-02-13", "2024-02-01", *days[2:]]


def test_an_indented_array_is_taken_too(turns):
    assert turns(json.dumps([{"Text": "Yes", "Speaker": "A"}], indent=2), "a.json") == [
        ("A", "Yes")
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ('{"text": " "}', "holds no speech"),
        ('{"text": "a"}\n{"text": "b', "line 2"),
        ('{"text": "a"}\n\n{"words": "b"}', 'line 3 has no "text"'),
        ('{"text": "\\ud800"}', "surrogate"),
        ('{"text": "a", "x": ' + "[" * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_bad_input_is_named(write, content, cause):
    with pytest.raises(BadInput, match=f"a.jsonl: .*{cause}"):
        read(write("a.jsonl", content))
