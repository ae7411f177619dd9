"""Stored corpora of every format must open for ever. Run this file to store today's format."""

import json
import shutil
import tempfile
from pathlib import Path

import fakes
import pytest
import soundfile

import onrecord
from onrecord.store.catalogue import FORMAT

STORED = Path(__file__).with_name("stored")
READ_FROM = ("transcripts", "scripts", "sounds", "alignments", "voices")


def essence(corpus):
    """What is stored, as against how clips are cut from it, which may improve."""
    words = (word for clip in corpus.segments(all=True) for word in clip.words)
    return [[word.text, word.start, word.end, word.verdict] for word in words]


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_a_stored_corpus_opens(format, tmp_path):
    corpus = onrecord.Corpus(shutil.copytree(STORED / f"format-{format}", tmp_path / "corpus"))
    assert essence(corpus) == json.loads((corpus.path / "expected.json").read_text())
    assert soundfile.info(corpus.audio("day")).frames == corpus.recordings["day"].length
    assert corpus.voices("day").turns
    assert corpus.report()["total"]["clips"] > 0


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_a_stored_corpus_stays_whole_when_it_is_added_to(format, tmp_path):
    """Even without its ledger and receipts, which are not stored here."""
    shutil.copytree(STORED / f"format-{format}", tmp_path / "corpus")
    earlier = list(onrecord.Corpus(tmp_path / "corpus").segments("day", all=True))
    corpus = fakes.corpus(tmp_path, {"new": fakes.speeches(5)}, audio=False)
    assert list(corpus.segments("day", all=True)) == earlier and list(corpus.segments("new"))


def test_a_later_format_is_refused(tmp_path, template):
    catalogue = {"format": FORMAT + 1, "versions": {}, "recordings": "unheard of"}
    (tmp_path / "corpus.json").write_text(json.dumps(catalogue))
    with pytest.raises(onrecord.UsageError, match="upgrade onrecord"):
        onrecord.Corpus(tmp_path)
    with pytest.raises(onrecord.UsageError, match="upgrade onrecord"):
        fakes.build(template / "input", tmp_path)


def store_this_format():
    with tempfile.TemporaryDirectory() as scratch:
        turns = [*fakes.speeches(1, count=2, sentences=2), {"text": "Never said.", "said": ""}]
        corpus = fakes.corpus(Path(scratch), {"day": turns}, speakers=True)
        target = STORED / f"format-{FORMAT}"
        for folder in "audio", *(f"data/{name}" for name in READ_FROM):
            shutil.copytree(corpus.path / folder, target / folder)
        (flac,) = target.glob("audio/*")
        soundfile.write(flac, soundfile.read(flac)[0] * 0, fakes.RATE)  # silence takes no room
        catalogue = (corpus.path / "corpus.json").read_text().replace(f"{scratch}/", "")
        (target / "corpus.json").write_text(catalogue)
        (target / "expected.json").write_text(json.dumps(essence(corpus)))


if __name__ == "__main__":
    store_this_format()
