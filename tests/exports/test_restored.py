"""Every format, on a corpus whose labels were really restored."""

import json

import fakes
import pytest

from onrecord.exports.formats import FORMATS

WRITTEN = "Every council should really decide about the library budget today."
SAID = "Perhaps every council should decide about the library budget budget today."


@pytest.fixture(scope="module")
def restored(tmp_path_factory):
    turn = {"speaker": "Bo Diaz", "text": WRITTEN, "said": SAID}
    turns = [*fakes.speeches(1), turn, *fakes.speeches(2)]
    return fakes.corpus(
        tmp_path_factory.mktemp("restored"), {"day": turns}, speakers=True, min_score=0
    )


def test_jsonl_has_both_texts(restored, tmp_path):
    for text, expected in (None, SAID), ("record", WRITTEN):
        path = restored.export("jsonl", tmp_path / f"{text}.jsonl", text=text)
        assert expected in [json.loads(line)["text"] for line in path.read_text().splitlines()]


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_written(restored, format, tmp_path):
    path = restored.export(format, tmp_path / "out")
    assert any(each.stat().st_size for each in [path, *path.glob("**/*")] if each.is_file())


@pytest.mark.parametrize(("format", "word"), [("srt", "really"), ("nemo", "Perhaps")])
def test_subtitles_have_the_records_words_and_training_those_said(restored, format, word, tmp_path):
    files = [
        each for each in restored.export(format, tmp_path / "out").glob("**/*") if each.is_file()
    ]
    assert any(word.encode() in each.read_bytes() for each in files)
