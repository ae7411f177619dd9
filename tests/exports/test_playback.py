"""Speeches, TEI and subtitles are played against the original file, so they follow its clock."""

import csv
import shutil
from dataclasses import replace

import av
import fakes
import pytest
import soundfile
import srt
from lxml import etree

from onrecord import readers
from onrecord.audio.damage import Damage
from onrecord.data.segment import as_recorded
from onrecord.errors import BadInput
from onrecord.exports.playback import link, player_clock
from onrecord.store.reader import StoredCorpus
from onrecord.system.escaping import one_line

ID = "{http://www.w3.org/XML/1998/namespace}id"
GAP_AT, GAP = 30, 12  # seconds
OWN = """<?xml version="1.0" encoding="UTF-8"?>
<?xml-model href="ParlaMint-TEI.rng"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0" xml:id="ParlaMint-XX_1" xml:lang="en">
<teiHeader><fileDesc><sourceDesc><bibl>Minutes</bibl></sourceDesc></fileDesc></teiHeader>
<text><body><div type="debateSection"><!-- checked --><head>Budget</head>
{}
</div></body></text></TEI>"""
PERSONS = """<listPerson xmlns="http://www.tei-c.org/ns/1.0">
<person xml:id="A"><persName><surname>Lee</surname><forename>Ann</forename></persName></person>
</listPerson>"""


def rows_of(corpus, tmp_path, **options):
    path = corpus.export("speeches", tmp_path / "speeches.csv", **options)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def anchored(path):
    """Each text between two anchors, with their times."""
    tree = etree.parse(path)
    times = {f"#{when.get(ID)}": int(when.get("interval", 0)) for when in tree.iter("{*}when")}
    anchors = list(tree.iter("{*}anchor"))
    return [
        ((a.tail or a.getnext().text).strip(), times[a.get("synch")], times[b.get("synch")])
        for a, b in zip(anchors[::2], anchors[1::2], strict=True)
    ]


def timed_words(corpus, recording):
    words = (w for each in corpus.segments(recording, all=True) for w in as_recorded(each).words)
    return [(w.text, round(w.start * 1000), round(w.end * 1000)) for w in words if w.text and w.end]


def without_times(path):
    tree = etree.parse(path)
    etree.strip_elements(tree, "{*}anchor", "{*}timeline", "{*}recordingStmt", with_tail=False)
    return etree.tostring(tree, method="c14n")


def test_every_speech_has_one_row(corpus, tmp_path):
    rows = rows_of(corpus, tmp_path)
    speeches = [speech for each in corpus.transcripts.values() for speech in each.speeches]
    assert [row["speech"] for row in rows] == [speech.id for speech in speeches]
    by_opening = {row["opening"].split()[0]: row for row in rows}
    unsaid, edited = by_opening["Zebras"], by_opening["Every"]
    assert (unsaid["recording"], unsaid["start"], unsaid["found"]) == ("", "", "0.0")
    assert (edited["speaker"], edited["words"], edited["found"]) == ("Bo Diaz", "10", "0.9")
    assert float(rows[0]["start"]) == pytest.approx(
        next(corpus.segments()).words[0].start, abs=1e-3
    )
    assert (rows[0]["recording"], rows[0]["party"], rows[0]["link"]) == (
        "first sitting",
        "Blue",
        "",
    )


def test_conditions_choose_the_rows_and_the_speeches_that_get_times(corpus, tmp_path):
    rows = rows_of(corpus, tmp_path, where="speaker=Ann Lee")
    assert rows == [row for row in rows_of(corpus, tmp_path) if row["speaker"] == "Ann Lee"]
    folder = corpus.export("tei", tmp_path / "tei", where="speaker=Ann Lee")
    speeches = etree.parse(folder / "second-record.xml").findall(".//{*}u")
    assert [u.find(".//{*}anchor") is not None for u in speeches] == [True, False, False] * 2


def test_a_speech_that_two_recordings_share_is_placed_in_the_one_with_most_of_it(tmp_path):
    turns = fakes.speeches(1, count=5, sentences=6)
    head, tail = turns[2]["text"].split(". ", 2)[:2], turns[2]["text"].split(". ", 2)[2]
    parts = {"a": [*turns[:2], {"text": ". ".join(head)}], "b": [{"text": tail}, *turns[3:]]}
    folder = fakes.inputs(tmp_path / "in", parts | {"whole": turns}, audio=False)
    for name in ("a-record.jsonl", "b-record.jsonl", "whole.ctm"):
        (folder / name).unlink()
    corpus = fakes.build(folder, tmp_path / "corpus")
    row = rows_of(corpus, tmp_path)[2]
    assert (row["recording"], row["also_in"], row["found"]) == ("b", "a", "1.0")
    tree = etree.parse(corpus.export("tei", tmp_path / "tei") / "whole-record.xml")
    assert len(tree.findall(".//{*}timeline")) == len(tree.findall(".//{*}media")) == 2


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://www.youtube.com/watch?v=a&t=3s", "https://www.youtube.com/watch?v=a&t=61"),
        ("https://youtu.be/a", "https://youtu.be/a?t=61"),
        ("https://example.org/a.mp4?key=1#top", "https://example.org/a.mp4?key=1#t=61"),
    ],
)
def test_a_link_plays_from_the_time(url, expected):
    assert link(url, 61.8) == expected


@pytest.fixture
def gappy(tmp_path):
    """A corpus of one stream whose timestamps jump."""
    folder = fakes.inputs(tmp_path / "in", {"x": fakes.speeches(1)})
    samples, rate = soundfile.read(folder / "x.wav", dtype="int16")
    (folder / "x.wav").unlink()
    with av.open(str(folder / "x.mka"), "w") as container:
        stream = container.add_stream("flac", rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.sample_rate, frame.pts = rate, 0
        for packet in [*stream.encode(frame), *stream.encode(None)]:
            if packet.pts is not None and packet.pts * packet.time_base >= GAP_AT:
                packet.pts = packet.dts = packet.pts + round(GAP / packet.time_base)
            container.mux(packet)
    (folder / "recordings.csv").write_text("recording,url\nx,https://example.org/x.mka\n")
    return fakes.build(folder, tmp_path / "corpus")


def test_times_count_the_gaps_of_a_stream(gappy, tmp_path):
    words, row = timed_words(gappy, "x"), rows_of(gappy, tmp_path)[-1]
    assert float(row["end"]) == pytest.approx(words[-1][2] / 1000 + GAP, abs=0.01)
    assert row["link"] == f"https://example.org/x.mka#t={int(float(row['start']))}"
    found = anchored(gappy.export("tei", tmp_path / "tei") / "x-record.xml")
    assert found[0] == words[0] and found[-1][1] == pytest.approx(words[-1][1] + GAP * 1000, abs=5)
    cues = list(srt.parse((gappy.export("srt", tmp_path / "srt") / "x.srt").read_text()))
    assert 0.5 <= cues[-1].end.total_seconds() - float(row["end"]) < 1
    middle = GAP_AT + GAP / 2
    assert not any(cue.start.total_seconds() < middle < cue.end.total_seconds() for cue in cues)


def test_an_older_corpus_gets_its_clock_from_the_original(gappy, tmp_path, monkeypatch):
    sound = gappy.sound("x")
    monkeypatch.setattr(StoredCorpus, "sound", lambda *_: replace(sound, clock=None))
    assert player_clock(StoredCorpus(gappy.path), "x") == sound.clock
    (tmp_path / "in/x.mka").unlink()
    with pytest.raises(BadInput, match=r"x\.mka.*gaps"):
        gappy.export("srt", tmp_path / "out")


def test_a_late_start_and_small_losses_count_but_a_joined_file_does_not():
    damage = Damage()
    for step in [2.0, 0, -500, *[0.02] * 50]:
        damage.note_step(step)
        damage.length += 1
    assert damage.clock().played(2.5) == 4.5
    assert damage.clock().played(53) == pytest.approx(56, abs=0.1)
    assert damage.sentences() == ()


def test_another_record_becomes_tei_that_reads_back(corpus, tmp_path):
    [path] = corpus.export("tei", tmp_path / "out").glob("first*.xml")
    speeches = corpus.transcripts["first sitting-record"].speeches
    assert [(s.speaker, s.text.split()) for s in readers.read(path).speeches] == [
        (s.speaker, one_line(s.text).split()) for s in speeches
    ]
    assert anchored(path) == timed_words(corpus, "first sitting")


def plain(text):
    first, rest = text.split(" ", 1)
    return f"<seg>{first} <vocal type='noise'><desc>Bell</desc></vocal> {rest}</seg>"


def in_sentences(text):
    return "<seg>" + " ".join(f"<s>{each}.</s>" for each in text[:-1].split(". ")) + "</seg>"


def annotated(text):
    def sentence(words):
        first, *rest, last = words
        middle = "\n".join(f"<w>{word}</w>" for word in rest)
        return f"<s><name><w>{first}</w></name>{middle}<w join='right'>{last}</w><pc>.</pc></s>"

    return "<seg>" + "".join(sentence(each.split()) for each in text[:-1].split(". ")) + "</seg>"


@pytest.mark.parametrize("markup", [plain, in_sentences, annotated])
def test_the_users_own_tei_gains_times_and_nothing_else(tmp_path, markup):
    turns = fakes.speeches(1)
    folder = fakes.inputs(tmp_path / "in", {"x": turns})
    (folder / "x-record.jsonl").unlink()
    (folder / "ParlaMint-XX-listPerson.xml").write_text(PERSONS)
    (source := folder / "2020/ParlaMint-XX_1.xml").parent.mkdir()
    us = (f"<u xml:id='u{n}' who='#A'>{markup(turn['text'])}</u>" for n, turn in enumerate(turns))
    source.write_text(OWN.format("\n".join(us)))
    corpus = fakes.build(folder, tmp_path / "corpus")
    path = corpus.export("tei", tmp_path / "out") / "2020/ParlaMint-XX_1.xml"
    assert without_times(path) == without_times(source)
    assert readers.read(path) == readers.read(source)
    assert readers.read(path).speeches[0].speaker == "Lee, Ann"
    assert anchored(path) == timed_words(corpus, "x")
    tree = etree.parse(path)
    media = tree.find(".//{*}sourceDesc/{*}recordingStmt/{*}recording[@type='audio']/{*}media")
    assert media.get("url") == "x.wav"
    assert tree.find(".//{*}body/{*}timeline").get("corresp") == f"#{media.get(ID)}"

    source.write_text(source.read_text().replace(turns[2]["text"].split()[0], "Other"))
    with pytest.raises(BadInput, match="has changed since the build"):
        corpus.export("tei", tmp_path / "out")
    shutil.rmtree(source.parent)
    with pytest.raises(BadInput, match="is gone"):
        corpus.export("tei", tmp_path / "out")
