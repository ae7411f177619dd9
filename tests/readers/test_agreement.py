"""`read` and `build` take the same files for the same things. The cases' words are invented."""

import json
import shutil
from pathlib import Path

import fakes
import pytest

import onrecord
from onrecord.errors import BadInput, UsageError
from onrecord.pipeline.inputs import survey

CASES = Path(__file__).with_name("cases")


def said(name):
    return [(speech.speaker, speech.text) for speech in onrecord.read(CASES / name).speeches]


def clips(corpus):
    return [segment.text for segment in corpus.segments()]


@pytest.mark.parametrize(
    ("case", "speakers"),
    [
        ("json-array-ignored", ["Ada Stone", "Ben Reed"]),
        ("textgrid-record", ["Ada", "Ben"]),
        ("other-asr-json/cpp", ["Ada Stone", "Ben Reed"]),
        ("other-asr-json/hf", ["Ada Stone", "Ben Reed"]),
        ("lab-files", [None, None]),
        ("rolling-srt", [None]),
    ],
)
def test_a_build_uses_what_read_prints(tmp_path, case, speakers):
    records = survey(CASES / case).transcripts
    speeches = [speech for path in records for speech in onrecord.read(path).speeches]
    assert [speech.speaker for speech in speeches] == speakers
    corpus = fakes.build(CASES / case, tmp_path / "corpus")
    assert " ".join(clips(corpus)) == " ".join(speech.text for speech in speeches)


def test_of_two_channels_the_one_with_the_floor_is_kept(tmp_path):
    corpus = fakes.build(CASES / "two-channel-ctm", tmp_path / "corpus")
    assert {text.split()[0] for text in clips(corpus)} >= {"The", "Fishing", "We", "A"}
    assert "channels overlap" in corpus.summary


def test_meeting_exports_hold_only_what_was_said():
    opening = ("Ada Stone", "Shall we start with the wall?")
    reply, more = "Yes, I have the drawings here.", "They came this morning."
    good = ("Ada Stone", "Good.")
    assert said("meeting-exports/teams.docx") == [opening, ("Ben Reed", f"{reply}\n{more}"), good]
    old = [opening, ("Ben Reed", reply), good, ("Ben Reed", more)]
    assert said("meeting-exports/teams-old.docx") == old
    guests = [speaker for speaker, _ in said("meeting-exports/zoom.vtt")[1::2]]
    assert guests == ["ben reed", "Cora Vale", "Dan Quill", "iPhone (3)", "Minh To"]


def test_captions_lose_their_times_and_repeats(turns):
    wall = "The harbour wall has cracked in three places since the winter storms."
    assert said("sbv-captions/captions.sbv") == [(None, wall)]
    assert said("rolling-srt/talk.en.srt")[0][1].count("harbour") == 1

    def srt(*cues):
        return "".join(f"{n}\n00:00:0{n},0 --> 00:00:0{n},9\n{c}\n\n" for n, c in enumerate(cues))

    assert turns(srt("we", "we ask", "we ask\nthe", "we ask\nthe house")) == [
        (None, "we ask the house")
    ]
    assert turns(srt("Aye.", "Aye.", "Aye.", "Carried.")) == [(None, "Aye. Aye. Aye. Carried.")]


@pytest.mark.parametrize(
    "name",
    [
        "other-json/diet.json",
        "other-json/riksdag.json",
        "other-json/segments.json",
        "xml-read-as-text/debate.xml",
    ],
)
def test_an_unknown_layout_is_pointed_to_mappings(name):
    with pytest.raises(BadInput, match="--mapping"):
        said(name)


def test_a_named_file_is_read_or_mentioned(tmp_path):
    given = fakes.inputs(tmp_path / "input", 1, audio=False)
    record = (given / "sitting-1-record.jsonl").read_text().splitlines()
    text = "\n".join("{speaker}: {text}".format(**json.loads(line)) for line in record)
    (given / "minutes.rec").write_text(text)
    (given / "README.txt").write_text("Sittings.")
    named = [given / name for name in ("sitting-1.ctm", "minutes.rec", "README.txt")]
    corpus = fakes.build([*named, CASES / "other-json/diet.json"], tmp_path / "corpus")
    assert list(corpus.transcripts) == ["minutes"]
    assert "README.txt" in corpus.summary
    assert "--mapping" in corpus.failures[0].cause


def test_what_was_ignored_is_named_when_no_transcript_is_left(tmp_path):
    for name in "other-json/diet.json", "rolling-srt/talk.ctm":
        shutil.copy(CASES / name, tmp_path)
    with pytest.raises(UsageError, match=r"Ignored: diet\.json"):
        fakes.build(tmp_path, tmp_path / "corpus")


def test_a_recognisers_other_files_are_no_records(write, tmp_path):
    lines = [" The wall has cracked.", " We ask for money."]
    times = [{"from": 0, "to": 2000}, {"from": 2000, "to": 4000}]
    entries = [{"offsets": at, "text": line} for at, line in zip(times, lines, strict=True)]
    cues = "1\n00:00:00,000 --> 00:00:02,000\n{}\n\n2\n00:00:02,000 --> 00:00:04,000\n{}\n"
    for stem, second in ("a.wav", lines[1]), ("b.wav", " We ask for funds."):
        write(stem, "sound")
        write(f"{stem}.json", json.dumps({"transcription": entries}))
        write(f"{stem}.srt", cues.format(lines[0], second))
    write("a.wav.txt", "\n".join(lines))
    write("c.opus", "sound")
    write("c.opus.words.json", json.dumps({"segments": [{"start": 0, "end": 1, "text": "Yes"}]}))
    found = survey(tmp_path)
    assert [(each.audio.name, each.words.name) for each in found.recordings] == [
        ("a.wav", "a.wav.json"),
        ("b.wav", "b.wav.json"),
        ("c.opus", "c.opus.words.json"),
    ]
    assert [path.name for path in found.transcripts] == ["b.wav.srt"]  # somebody corrected it
