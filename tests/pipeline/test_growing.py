"""A build adds. Nothing that a corpus holds, or that people did to it, is lost on the way."""

import json
import shutil

import fakes
import numpy as np
import pytest
import soundfile

import onrecord
from onrecord.system import files

QUIETLY = {"workers": 0, "quiet": True}


def clips(corpus, recording=None):
    return list(corpus.segments(recording, all=True))


def month(folder, name, seed, audio=False):
    return fakes.inputs(folder, {name: fakes.speeches(seed, count=3)}, audio=audio)


def new_release(monkeypatch):
    real = files.source_digest
    monkeypatch.setattr(files, "source_digest", lambda *code: code and real(*code) + "later")


def test_what_is_not_named_again_stays_although_its_inputs_are_gone(tmp_path, monkeypatch, done):
    output = tmp_path / "corpus"
    earlier = clips(fakes.build(month(tmp_path / "january", "one", 1, audio=True), output))
    shutil.rmtree(tmp_path / "january")
    corpus = onrecord.build(month(tmp_path / "february", "two", 2), output, **QUIETLY)
    assert "Added     1 recording, 1 transcript" in corpus.summary
    onrecord.prune(output, caches=True)
    assert clips(corpus, "one") == earlier and corpus.audio("one").exists()

    new_release(monkeypatch)
    done.clear()
    corpus = onrecord.build(tmp_path / "february", output, **QUIETLY)
    assert done["align"] == 2 and not corpus.failures
    assert [(c.id, c.start) for c in clips(corpus, "one")] == [(c.id, c.start) for c in earlier]


@pytest.mark.parametrize("order", [(".ctm", "-record.jsonl"), ("-record.jsonl", ".ctm")])
def test_recordings_and_transcripts_may_come_apart(built, tmp_path, order):
    month(tmp_path / "new", "new", 9)
    for suffix in order:
        corpus = fakes.build(tmp_path / "new" / f"new{suffix}", built[1])
    assert not corpus.failures
    assert len(list(corpus.segments("new"))) == 9 and len(corpus.recordings) == 4


def test_a_later_transcript_finds_the_part_of_a_recording_that_was_left_over(built, done):
    later = fakes.speeches(8, count=1)
    fakes.sitting(built[0], "long", [*fakes.speeches(9), {"said": later[0]["text"]}], audio=False)
    assert len(list(fakes.build(*built).segments("long"))) == 18
    (built[0] / "rest.jsonl").write_text(json.dumps(later[0]) + "\n")
    done.clear()
    assert len(list(fakes.build(*built).segments("long"))) == 21
    assert done["candidates"] == done["tally"] == 1


@pytest.mark.parametrize("first, second", [("ctm", "wav"), ("wav", "ctm")])
def test_words_and_audio_may_come_apart(tmp_path, first, second):
    given = month(tmp_path / "in", "one", 1, audio=True)
    inputs = [given / "one.ctm", given / "one-record.jsonl", given / f"one.{first}"]
    fakes.build(inputs, tmp_path / "corpus")
    corpus = fakes.build(given / f"one.{second}", tmp_path / "corpus")
    assert list(corpus.recordings) == ["one"] and corpus.audio("one")


def test_other_content_in_an_old_place_replaces_nothing(tmp_path):
    given, output = month(tmp_path / "in", "tape", 1, audio=True), tmp_path / "corpus"
    earlier = clips(fakes.build(given, output))
    for _ in range(2):
        corpus = fakes.build(month(given, "tape", 2, audio=True), output)
        assert list(corpus.recordings) == ["in-tape", "tape"] and len(corpus.transcripts) == 2
        assert clips(corpus, "tape") == earlier


def test_a_folder_that_is_offline_keeps_its_names(tmp_path):
    earlier = clips(fakes.build(month(tmp_path / "2023" / "a", "day", 1), tmp_path / "corpus"))
    shutil.rmtree(tmp_path / "2023")
    corpus = fakes.build(month(tmp_path / "2024" / "a", "day", 2), tmp_path / "corpus")
    assert len(corpus.recordings) == 2 and clips(corpus, "day") == earlier


def test_converted_audio_is_the_same_recording(tmp_path):
    corpus = fakes.corpus(tmp_path, 1)
    wav = tmp_path / "input" / "sitting-1.wav"
    samples, rate = soundfile.read(wav)
    soundfile.write(wav.with_suffix(".flac"), samples[:-999] / 2, rate)
    wav.unlink()
    (recording,) = fakes.build(wav.parent, corpus.path).recordings.values()
    assert recording.name == "sitting-1" and recording.source.endswith(".flac")


def test_judgements_survive_renaming_and_copies_and_are_counted_when_they_lapse(built):
    given, output = built
    corpus = onrecord.Corpus(output)
    wrong = clips(corpus, "sitting-1")[0]
    corpus.judge(wrong, "wrong")
    kept = list(corpus.segments())
    for path in sorted(given.glob("sitting-1*")):
        shutil.copy(path, given / f"Copy of {path.name}")
        path.rename(given / f"renamed-{path.name}")
        corpus = fakes.build(given, output)
        assert list(corpus.segments()) == kept and "Lapsed" not in corpus.summary
    for path in given.glob("*sitting-1-record.jsonl"):
        path.write_text(path.read_text().replace(wrong.text, "Quite different wording here."))
    assert "Lapsed    sitting-1: 1 judgement" in fakes.build(given, output).summary


def test_one_sitting_with_two_records_is_kept_once(tmp_path):
    turns = fakes.speeches(1)
    given = fakes.inputs(tmp_path / "a", {"monday": turns}, audio=False)
    first = list(fakes.build(given, tmp_path / "corpus").segments())
    again = fakes.inputs(tmp_path / "b", {"again": [{"said": "la la."}, *turns]}, audio=False)
    (again / "again-record.jsonl").unlink()
    (again / "again.txt").write_text("".join(f"{t['speaker']}: {t['text']}\n\n" for t in turns))
    corpus = fakes.build(again, tmp_path / "corpus")
    assert corpus.recordings["again"].pairings[0].transcript == "again"
    assert list(corpus.segments()) == first


def test_the_same_words_at_another_pace_are_no_copy(tmp_path):
    given = fakes.inputs(tmp_path / "in", dict.fromkeys("ab", fakes.speeches(1)), audio=False)
    rows = [line.split() for line in (given / "b.ctm").read_text().splitlines()]
    lines = (f"x 1 {1.07 * float(row[2]):.2f} {row[3]} {row[4]}\n" for row in rows)
    (given / "b.ctm").write_text("".join(lines))
    for name in "ab":
        (given / f"{name}-record.jsonl").rename(given / f"{name}.jsonl")
    assert len(list(fakes.build(given, tmp_path / "corpus").segments())) == 36


def test_settings_are_remembered_and_changes_named(built):
    corpus = fakes.build(*built, unit="turn", min_score=0.5)
    assert "unit from sentence to turn" in corpus.summary
    corpus = onrecord.build(*built, **QUIETLY)
    assert (corpus.settings.unit, corpus.settings.filters.min_score) == ("turn", 0.5)
    assert "Changed" not in corpus.summary
    assert "min_score from 0.5 to" in fakes.build(*built, recipe="default").summary
    assert "language from en to de" in fakes.build(*built, language="de", yes=True).summary


def test_a_plan_counts_what_another_language_or_recipe_redoes(built):
    assert not onrecord.plan(*built).new and not onrecord.plan(*built, unit="turn").again
    assert len(onrecord.plan(*built, language="de").new) == 3
    assert len(onrecord.plan(*built, restore=False).again) == 3


def test_tables_stay_and_rows_that_match_nothing_are_named(built):
    given = built[0]
    (given / "recordings.csv").write_text("file,title\nsitting-1.ctm,Opening\ntypo.ctm,Lost\n")
    (given / "speakers.csv").write_text("name,born\nSpeaker A,1970\nNobody Here,1\n")
    summary = fakes.build(*built).summary
    assert "recordings.csv: typo.ctm" in summary and "speakers.csv: Nobody Here" in summary
    (given / "recordings.csv").write_text("file,title\n")
    (given / "speakers.csv").write_text("")
    corpus = fakes.build(*built)
    assert "recordings.csv has no rows" in corpus.summary
    assert {"title": "Opening", "born": "1970"}.items() <= clips(corpus)[0].meta.items()


def test_a_row_means_the_recording_beside_its_table(tmp_path):
    for seed, name in enumerate("ab"):
        (month(tmp_path / "in" / name, "day", seed) / "recordings.csv").write_text(
            f"file,title\nday,{name}\n"
        )
    corpus = fakes.build(tmp_path / "in", tmp_path / "corpus")
    assert [each.meta["title"] for each in corpus.recordings.values()] == ["b", "a"]


def test_the_table_of_people_keeps_the_users_columns(tmp_path):
    corpus = fakes.corpus(tmp_path, {"one": fakes.speeches(1, count=2)}, speakers=True)
    table = corpus.path / "people.csv"
    header, first, second = table.read_text("utf-8-sig").splitlines()
    table.write_text(f"{header},Day\n{first},3 May\n{second}\nGone,,,=1+1\n")
    fakes.build(tmp_path / "input", corpus.path, speakers=True)
    expected = {f"{header},Day", f"{first},3 May", f"{second},", "Gone,,,=1+1"}
    assert set(table.read_text("utf-8-sig").splitlines()) == expected


def test_an_inserted_speech_shifts_no_stored_voice(tmp_path, monkeypatch):
    from onrecord import speakers

    def learn_voices(sittings):
        ((_, _, names),) = sittings
        return speakers.VoiceModel(
            None, np.zeros(1), tuple(names), tuple(names.values()), np.zeros(1)
        )

    monkeypatch.setattr(speakers, "learn_voices", learn_voices)
    names = ["Ada Example", "Bo Sample", "Cy Instance"] * 2
    turns = [turn | {"speaker": n} for turn, n in zip(fakes.speeches(1), names, strict=True)]
    corpus = fakes.corpus(tmp_path, {"one": turns}, speakers=True)
    record = tmp_path / "input" / "one-record.jsonl"
    record.write_text('{"speaker": "Di Model", "text": "Only written."}\n' + record.read_text())
    seen, real = [], speakers.attribute

    def attribute(mfcc, alignment, names, model, **options):
        seen.extend(zip(map(names.get, model.speeches), model.names, strict=True))
        return real(mfcc, alignment, names, model, **options)

    monkeypatch.setattr(speakers, "attribute", attribute)
    fakes.build(record.parent, corpus.path, speakers=True)
    assert len(seen) == 6 and all(now == then for now, then in seen)


def test_when_little_is_kept_the_summary_says_why(built):
    assert "Why" not in fakes.build(*built).summary
    assert "too short.\n          Export with" in fakes.build(*built, min_duration=20).summary
