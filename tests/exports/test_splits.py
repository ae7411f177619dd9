"""Splits are stored and never move, and a later export rewrites only what changed."""

import json

import fakes
import pytest
from web.visiting import card, visit

from onrecord import Corpus
from onrecord.errors import UsageError

PEOPLE = ["Ann Lee", "Bo Diaz", "Cy Novak", "Di Okoye", "Ed Virtanen", "Flo Levi"]


def sitting(seed, names=PEOPLE):
    turns = fakes.speeches(seed, count=3, sentences=2)
    return [turn | {"speaker": names[(seed + n) % len(names)]} for n, turn in enumerate(turns)]


@pytest.fixture
def days(tmp_path):
    return fakes.corpus(tmp_path, {f"day-{n}": sitting(n) for n in range(1, 7)})


def grown(corpus, name, turns):
    fakes.sitting(corpus.path.parent / "input", name, turns)
    return fakes.build(corpus.path.parent / "input", corpus.path)


def split(corpus, key="recording", **options):
    out = corpus.export("nemo", corpus.path.parent / "out", **options)
    return {
        path.name.split("_")[0]: {json.loads(line)[key] for line in path.open()}
        for path in out.glob("*.jsonl")
    }


def test_splits_by_name_are_remembered_and_cannot_be_moved(days):
    before = split(days, test=["day-2", "day-3-record"], validation="day-5")
    assert (before["test"], before["validation"]) == ({"day-2", "day-3"}, {"day-5"})
    corpus = grown(days, "day-0", sitting(9))
    assert split(corpus, split_by="sitting") == before | {"train": before["train"] | {"day-0"}}
    assert {clip.recording for clip in corpus.segments(where="split=test")} == before["test"]
    with pytest.raises(UsageError, match="in the train split already"):
        split(corpus, test="day-1")
    with pytest.raises(UsageError, match="No sitting"):
        split(corpus, test="day-77")
    assert split(corpus, test="day-1", resplit=True)["test"] == {"day-1"}


def test_hours_are_filled_once(days):
    wanted = sum(clip.duration for clip in days.segments()) / 3
    before = split(days, test_hours=wanted / 3600, validation_hours=wanted / 7200)
    assert [len(before[name]) for name in ("train", "validation", "test")] == [3, 1, 2]
    after = split(grown(days, "day-0", sitting(9)), split_by="sitting")
    assert all(before[name] <= after[name] for name in before) and "day-0" in after["train"]


def test_a_name_printed_surname_first_moves_nobody(days):
    before = split(days, "id", split_by="speaker", test_share=0.5)
    backwards = [" ".join(name.split()[::-1]) for name in PEOPLE]
    corpus = grown(grown(days, "a", sitting(12, backwards)), "b", sitting(15, backwards))
    after = split(corpus, "id", split_by="speaker", test_share=0.5)
    assert len(before) == 2 and all(before[name] < after[name] for name in before)
    people = [
        {corpus.person(c) for c in corpus.segments() if c.id in ids} for ids in after.values()
    ]
    assert sum(map(len, people)) == len(PEOPLE)


def test_two_who_turn_out_to_be_one_are_never_on_both_sides(days, caplog):
    assert "Bo Diaz" in split(days, "speaker", test="ann lee")["train"]
    days.store.people.write_text("spelling,person,guess\nBo Diaz,Ann Lee,Bo Diaz\n")
    after = split(Corpus(days.path), "speaker", split_by="speaker")
    assert after == {"test": {"Ann Lee"}, "train": set(PEOPLE[2:])}
    assert "two splits" in caplog.text


def test_a_corpus_split_both_ways_asks_which_is_meant(days):
    split(days, test="Ann Lee"), split(days, test="day-1")
    with pytest.raises(UsageError, match="speaker/test"):
        days.segments(where="split=test")
    assert {clip.speaker for clip in days.segments(where="split=speaker/test")} == {"Ann Lee"}


def test_review_goes_through_a_split(days):
    split(days, test="day-2")
    client, judged = visit(days), []
    assert "/review?split=test" in client.get("/review").text
    while "left in the test split" in client.post("/review/next", json={"split": "test"}).text:
        clip = next(c for c in days.segments("day-2") if c.id not in judged)
        assert clip.id in client.post("/review/next", json={"split": "test"}).text
        client.post("/review/judge", json=card(client, clip) | {"ruling": "right"})
        judged.append(clip.id)
    assert len(judged) == 6 and not days.sampled()
    assert client.get("/review?split=nothing").status_code == 400


@pytest.mark.parametrize("format", ["parquet", "whisper-training", "webdataset", "eduskunta"])
def test_only_shards_that_changed_are_written_again(days, tmp_path, format):
    def export(corpus, **options):
        out = corpus.export(format, tmp_path / "out", test="day-2", **options)
        shards = (path for path in out.rglob("*") if path.suffix in (".parquet", ".tar"))
        return {path.stem: (path.stat().st_mtime_ns, path.read_bytes()) for path in shards}

    first = export(days)
    corpus = grown(days, "day-0", sitting(9))
    second = export(corpus)
    assert first.items() < second.items() and second.keys() - first.keys() == {"train-00001"}
    corpus.judge(next(corpus.segments("day-3", reviewed=False)), "wrong")
    third = export(Corpus(corpus.path))
    assert [name for name in second if second[name] != third[name]] == ["train-00000"]
    assert third["train-00000"][1] != second["train-00000"][1]
    assert export(corpus, where="recording!=day-0").keys() == first.keys()
