import io
import json
import re
from dataclasses import replace

import fakes
import pytest
from concordance.stored import stored
from rich.console import Console

from onrecord import Corpus
from onrecord.data.passage import Pairing
from onrecord.data.recording import Repeat
from onrecord.data.voices import NameCheck, Voices
from onrecord.reporting import report, show
from onrecord.settings import UNITS, Filters
from onrecord.store.folder import VOICES

PLAN = (
    "I agree. I *disagree now. ~Never ~said ~here. +order +order <1> | "
    "Quite@0.6 so. ~(Applause) It is@0.9 done."
)


@pytest.fixture
def shelf(tmp_path_factory):
    def planted(plan=PLAN, checks=(), **recordings):
        """A corpus of one record, with a recording of it for each set of changes."""
        store = stored(tmp_path_factory.mktemp("corpus"), {"monday": plan}, audio=False).store
        store.save(VOICES, "voices", Voices(checks=checks))
        catalogue = store.catalogue()
        entry = replace(catalogue.recordings["monday"], voices="voices")
        one = replace(entry.recording, pairings=(Pairing("monday-record", 0.5, {"seeds": 7}),))
        entries = {
            name: replace(entry, recording=replace(one, name=name, **changes))
            for name, changes in (recordings or {"monday": {}}).items()
        }
        store.publish(replace(catalogue, recordings=entries))
        return Corpus(store.root)

    return planted


def reported(corpus, unit="sentence", **filters):
    return report(corpus, unit=unit, filters=Filters(**{"min_score": 0.8, **filters}))


def printed(result):
    console = Console(file=io.StringIO(), width=120)
    show(result, console)
    return console.file.getvalue()


def nonzero(counts):
    return {name: count for name, count in counts.items() if count}


def test_seconds_and_words_fall_in_their_classes(shelf):
    total = reported(shelf())["total"]
    assert nonzero(total["words"]) == {"kept": 5, "edited": 3, "unsure": 2, "never_spoken": 4}
    assert nonzero(total["seconds"]) == pytest.approx(
        {"kept": 1.9, "edited": 1.1, "unsure": 0.8, "not_in_record": 0.8, "silence": 4.0}
    )
    assert (total["clips"], total["estimated_exact"]) == (2, round((0.8 + 1.1 * 0.9) / 1.9, 4))


@pytest.mark.parametrize("unit", UNITS)
def test_the_classes_add_up_in_every_unit(shelf, unit):
    result = reported(shelf(), unit)
    assert sum(result["total"]["words"].values()) == 14
    for part in (result["total"], *result["recordings"]):
        assert sum(part["seconds"].values()) == pytest.approx(part["duration"])
        assert min(part["seconds"].values()) >= 0
    assert json.loads(json.dumps(result, allow_nan=False)) == result


def test_a_word_recorded_twice_counts_once(shelf):
    result = reported(shelf(again={"repeats": (Repeat(0, 10**9, "monday"),)}, monday={}))
    assert result["total"]["words"] == reported(shelf())["total"]["words"]
    assert result["recordings"][0]["words"]["duplicate"] == 10
    assert result["total"]["seconds"]["duplicate"] == pytest.approx(4.6)


@pytest.mark.parametrize("others", [{}, {"min_duration": 1}, {"max_cer": 0.1}])
def test_each_threshold_promises_what_it_would_keep(shelf, others):
    for row in reported(shelf(), **others)["thresholds"]:
        total = reported(shelf(), min_score=row["min_score"], **others)["total"]
        assert (row["clips"], row["estimated_exact"]) == (total["clips"], total["estimated_exact"])
        assert row["hours"] == round(total["seconds"]["kept"] / 3600, 4)


def test_scores_are_counted_in_bands(shelf):
    bands = reported(shelf())["scores"]
    assert nonzero({band["from"]: band["clips"] for band in bands}) == {0.0: 1, 0.6: 1, 0.9: 2}


def test_yield_shows_who_loses_most(shelf):
    yields = reported(shelf())["yield"]
    assert [(row["name"], row["words"], row["share"]) for row in yields["party"]] == [
        ("P0", 8, 0.25),
        ("P1", 6, 0.5),
    ]
    assert [row["kept_seconds"] for row in yields["speaker"]] == [0.8, 1.1]
    assert [row["name"] for row in yields["gender"]] == [None]


def test_a_doubted_speech_is_listed_once_with_the_likelier_name(shelf):
    checks = NameCheck("monday-record", 0, True), NameCheck("monday-record", 1, False, "Speaker 0")
    [row] = reported(shelf(checks=checks))["doubted"]
    assert (row["speech"], row["speaker"], row["likelier"]) == ("s1", "Speaker 1", "Speaker 0")
    assert row["start"] == pytest.approx(5.1)


def test_names_are_printed_as_they_are(shelf):
    corpus = shelf(**{"[/red]:smile:": {"damage": ("[bold]cut\x1b[2J short",)}})
    text = printed(reported(corpus))
    assert "[/red]:smile:" in text and "[bold]cut" in text and "\x1b" not in text
    assert "seeds 7" in text and "Yield by party" in text and "Yield by gender" not in text


def test_a_recording_that_no_transcript_fits(shelf):
    result = reported(shelf("+hello +there", monday={"pairings": ()}))
    assert result["total"]["estimated_exact"] is None
    assert "no transcript fits" in printed(result)


def test_a_reviewers_verdicts_are_counted(shelf):
    corpus = shelf()
    first, second, *_ = corpus.segments(all=True)
    corpus.judge(first, "wrong")
    corpus.judge(second, "corrected", "I agree now.")
    words = reported(corpus)["total"]["words"]
    assert (words["kept"], words["edited"]) == (6, 2)


def test_yield_is_by_person_whatever_the_spelling(tmp_path):
    names = ["Ann Lee", "Dr ANN LEE", "The Chair", " "]
    metas = [{"Speaker_party": "Blue", "sex": "F"}, {"party": "Blue"}, {"party": "-"}, {}]
    turns = [
        {"text": speech["text"], "speaker": name} | meta
        for speech, name, meta in zip(fakes.speeches(1, count=4), names, metas, strict=True)
    ]
    yields = fakes.corpus(tmp_path, {"monday": turns}, audio=False).report()["yield"]
    assert {grouping: {row["name"] for row in rows} for grouping, rows in yields.items()} == {
        "speaker": {"Ann Lee", "The Chair", None},
        "party": {"Blue", None},
        "gender": {"F", None},
    }
    assert yields["speaker"][0]["words"] == sum(len(turn["text"].split()) for turn in turns[:2])


def test_judging_a_rejected_clip_right_raises_the_estimate_in_both_places(shelf):
    corpus = shelf()
    before = corpus.report()["total"]["estimated_exact"]
    corpus.judge(
        next(each for each in corpus.segments(all=True) if "disagree" in each.text), "right"
    )
    result = corpus.report()
    [in_use] = [r for r in result["thresholds"] if r["min_score"] == result["filters"]["min_score"]]
    assert result["total"]["estimated_exact"] == in_use["estimated_exact"] > before
    assert result["total"]["clips"] == in_use["clips"]


def test_only_a_recording_that_changed_is_counted_again(tmp_path, monkeypatch):
    corpus = fakes.corpus(tmp_path, 3, audio=False)
    clips, cut, counted = list(corpus.segments("sitting-1")), Corpus._cut, []

    def noted(corpus, name, *options):
        counted.append(name)
        return cut(corpus, name, *options)

    monkeypatch.setattr("onrecord.store.reader.StoredCorpus._cut", noted)
    monkeypatch.setattr("onrecord.review.recalibration.FEWEST", 2)
    monkeypatch.setattr("onrecord.store.reader.FEWEST", 2)
    before = Corpus(corpus.path).report()
    assert counted == []
    for clip in clips[:10]:
        corpus.judge(clip, "wrong", sampled=True)
    after = Corpus(corpus.path).report()
    assert counted == ["sitting-1"]
    assert after["recordings"][2]["clips"] < before["recordings"][2]["clips"]
    fakes.sitting(tmp_path / "input", "sitting-4", fakes.speeches(4), audio=False)
    fakes.build(tmp_path / "input", corpus.path).report()
    assert counted == ["sitting-1", "sitting-4"]


def test_damaged_figures_are_counted_again(shelf):
    before = (corpus := shelf()).report()
    for file in corpus.store.figures.iterdir():
        file.write_bytes(file.read_bytes()[:-9])
    assert Corpus(corpus.path).report() == before


def test_a_long_report_prints_the_worst_few(tmp_path):
    plans = {f"day-{n:02}": "We vote." + " ~No." * n for n in range(40)}
    text = printed(result := stored(tmp_path, plans, audio=False).report())
    table = text.partition("Words by transcript (of 40, the 15 that lost most)")[2].split(
        "Pairings"
    )[0]
    assert re.findall(r"day-(\d+)", table) == [str(n) for n in range(39, 24, -1)]
    assert len(result["transcripts"]) == 40
