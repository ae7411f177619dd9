"""What reaches an export: a reviewer's corrections do, a second copy of a sitting does not."""

import json
import shutil

import fakes
import pytest

from onrecord import Corpus, review
from onrecord.exports.formats import FORMATS
from onrecord.settings import Filters


def test_a_correction_reaches_every_format_but_those_of_the_record_itself(tmp_path):
    corpus = fakes.corpus(tmp_path, {"monday": fakes.speeches(1, count=3)}, padding=0.05)
    clip = next(corpus.segments())
    review.load(corpus.path).record(clip, "corrected", clip.text.replace(" ", ", parrot, ", 1))
    for format in FORMATS.keys() - {"srt", "vtt", "speeches", "tei", "rttm"}:
        out = Corpus(corpus.path).export(format, tmp_path / "out" / format)
        files = [out] if out.is_file() else [path for path in out.rglob("*") if path.is_file()]
        packed = format in ("parquet", "eduskunta", "lhotse")
        assert packed or any(b"parrot" in path.read_bytes() for path in files), format
    line = json.loads((tmp_path / "out/flac/metadata.jsonl").open().readline())
    assert [line["written"][w["char_start"] : w["char_end"]] for w in line["words"]] == [
        word["text"] for word in line["words"]
    ]


def test_a_clip_judged_wrong_has_no_quality_in_the_knesset_release(tmp_path):
    corpus = fakes.corpus(tmp_path, {"monday": fakes.speeches(1, count=3)})
    review.load(corpus.path).record(next(corpus.segments()), "wrong")
    out = Corpus(corpus.path).export("knesset", tmp_path / "out")
    scores = json.loads((out / "monday/metadata.json").read_bytes())["per_segment_quality_scores"]
    assert scores[0]["probability"] == 0 < scores[1]["probability"]


def test_a_clip_judged_wrong_is_not_merged_into_a_good_one_in_the_knesset_release(tmp_path):
    text = "We agree. The old bridge over the river must close before winter."
    hurried = {"text": text, "said": text.replace(".", "", 1)}
    corpus = fakes.corpus(tmp_path, {"monday": [hurried, *fakes.speeches(1, count=3)]})

    def first_refined():
        out = Corpus(corpus.path).export("knesset", tmp_path / "out")
        return json.loads((out / "monday/transcript.refined.json").read_bytes())["segments"][0]

    assert first_refined()["text"].strip() == text
    review.load(corpus.path).record(next(corpus.segments(all=True)), "wrong")
    assert [word["probability"] for word in first_refined()["words"]] == [0, 0]


def test_a_sitting_uploaded_twice_is_exported_once_even_with_all(tmp_path):
    folder = fakes.inputs(tmp_path / "input", {"monday": fakes.speeches(1, count=9)})
    shutil.copy(folder / "monday.ctm", folder / "repeat.ctm")
    shutil.copy(folder / "monday.wav", folder / "repeat.wav")
    out = fakes.build(folder, tmp_path / "corpus").export("nemo", tmp_path / "out", all=True)
    texts = [json.loads(line)["text"] for line in (out / "manifest.jsonl").open()]
    assert len(texts) == len(set(texts)) == 27


def test_the_records_of_one_sitting_share_a_split(tmp_path):
    sitting = {"date": "2020-04-22", "session": "PTK 61/2020 vp"}
    items = {
        f"item-{n}": [turn | sitting for turn in fakes.speeches(n, count=2)] for n in range(1, 7)
    }
    out = fakes.corpus(tmp_path, items).export("flac", tmp_path / "out", test_share=0.5)
    (manifest,) = out.glob("*.jsonl")
    assert len({json.loads(line)["transcript"] for line in manifest.open()}) == 6


@pytest.mark.parametrize("format", ["jsonl", "srt", "parquet"])
def test_an_empty_export_says_so_once(corpus, tmp_path, format, caplog):
    corpus.export(format, tmp_path / "full")
    assert "No clip passed" not in caplog.text
    corpus.export(format, tmp_path / "empty", filters=Filters(min_duration=99))
    assert caplog.text.count("No clip passed") == 1
