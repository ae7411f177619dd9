"""Recordings with several audio tracks."""

import av
import fakes
import numpy as np
import pytest
import soundfile

from onrecord.audio.demux import track_tags
from onrecord.data.sound import RATE
from onrecord.errors import OnrecordError
from onrecord.fetchers.media import _sound
from onrecord.pipeline import given as words_given
from onrecord.pipeline import listening
from onrecord.pipeline.state import Offer, Tape
from onrecord.store.ledger import File

FLOOR, INTERPRETER = 220, 880  # Hz; the first is that of `fakes`


def pitch(path):
    samples, rate = soundfile.read(path)
    return round(np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples), -1)


def sitting(folder, *tags, floor, picture=False):
    """A Matroska file whose first track is the default, and whose track `floor` has the words."""
    fakes.inputs(folder, 1)
    said, _ = soundfile.read(folder / "sitting-1.wav", dtype="float32")
    other = np.float32(0.2 * np.sin(2 * np.pi * INTERPRETER * np.arange(len(said)) / RATE))
    (folder / "sitting-1.wav").unlink()
    with av.open(str(folder / "sitting-1.mkv"), "w") as file:
        streams = [file.add_stream("flac", RATE, layout="mono") for _ in tags]
        for stream, tag in zip(streams, tags, strict=True):
            stream.metadata["language"] = tag
        if picture:
            video = file.add_stream("mpeg2video", 25, width=32, height=32)
            image = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            file.mux([*video.encode(image), *video.encode()])
        for number, stream in enumerate(streams, 1):
            samples = said if number == floor else other
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])
    return folder


@pytest.fixture
def listened(monkeypatch, tmp_path):
    """Stands in for a listener: it hears the record's words on the floor's track alone."""
    tracks = []

    def listen(build, decodings, scripts, language):
        tapes, decoded = {}, build.run(decodings)
        for name, done in decoded.items():
            tracks.append(pitch(build.store.audio(done.key)))
            words = tmp_path / ("floor.ctm" if tracks[-1] == FLOOR else "other/x.ctm")
            tapes[name] = Tape(words=Offer(File.look(words)))
        heard = words_given.take(build, tapes, decoded, language)
        build.taken = {key: each for key, each in build.taken.items() if key[0] != "words"}
        return heard

    monkeypatch.setattr(listening, "_listen", listen)
    fakes.sitting(tmp_path, "floor", fakes.speeches(1), audio=False)
    fakes.sitting(tmp_path / "other", "x", [("A", "Dobar dan svima ovdje. " * 9)], audio=False)
    return tracks


@pytest.mark.parametrize(
    ("tags", "floor", "heard"),
    [
        (("hrv", "eng"), 2, [FLOOR]),
        (("eng", "hrv"), 1, [FLOOR]),
        (("und", "und"), 2, [INTERPRETER, FLOOR]),
        (("fre", "eng", "qaa"), 3, [INTERPRETER, FLOOR]),
    ],
)
def test_the_track_in_the_language_or_the_one_that_fits(tmp_path, listened, tags, floor, heard):
    given = sitting(tmp_path / "input", *tags, floor=floor)
    (given / "sitting-1.ctm").unlink()
    corpus = fakes.build(given, tmp_path / "corpus")
    assert (listened, corpus.failures) == (heard, ())
    assert corpus.recordings["sitting-1"].track == (floor if floor > 1 else None)
    corpus.export("flac", tmp_path / "clips", sample_rate=8000)
    assert pitch(next((tmp_path / "clips").rglob("*.flac"))) == FLOOR


def test_a_failure_names_the_tracks_and_the_table_chooses(tmp_path, listened):
    given = sitting(tmp_path / "input", "eng", "ger", floor=2)
    (given / "sitting-1.ctm").unlink()
    failure = fakes.build(given, tmp_path / "corpus").failures[0]
    assert "tracks are 1 (en), 2 (de), and a column `track`" in failure.cause
    (given / "recordings.csv").write_text("recording,track\nsitting-1,2\n")
    assert fakes.build(given, tmp_path / "corpus").recordings["sitting-1"].pairings
    (given / "recordings.csv").write_text("recording,track\nsitting-1,3\n")
    with pytest.raises(OnrecordError, match="there is no track '3'"):
        fakes.build(given, tmp_path / "another")


def test_a_fetched_video_keeps_its_tracks(tmp_path):
    sound = _sound(sitting(tmp_path, "hrv", "eng", floor=2, picture=True) / "sitting-1.mkv")
    assert (sound.suffix, track_tags(sound)) == (".mka", [(1, "hrv"), (2, "eng")])
