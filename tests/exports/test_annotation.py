"""Formats that time words and speakers, each loaded by a reader of its own."""

import csv
import io
import json
import re
from dataclasses import asdict, replace

import fakes
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from onrecord.data.segment import Word
from onrecord.data.textgrid import apart, grid
from onrecord.store.reader import StoredCorpus
from onrecord.system.escaping import cell, file_name, one_line

FIRST = file_name("first sitting")
HEBREW = 'NATO ביקשה מח"כ לוי\u200f 25 תשובות בנושא התקציב.'
# The structure that EXMARaLDA requires of the elements that we write.
EXB = """
<!ELEMENT basic-transcription (head, basic-body)> <!ELEMENT head (meta-information, speakertable)>
<!ELEMENT meta-information (project-name, transcription-name, referenced-file+,
    ud-meta-information, comment, transcription-convention)>
<!ELEMENT speakertable (speaker*)> <!ATTLIST speaker id ID #REQUIRED>
<!ELEMENT speaker (abbreviation, sex, languages-used, l1, l2, ud-speaker-information, comment)>
<!ELEMENT basic-body (common-timeline, tier*)> <!ELEMENT common-timeline (tli*)>
<!ELEMENT tier (event*)> <!ATTLIST event start IDREF #REQUIRED end IDREF #REQUIRED>
<!ATTLIST tier id ID #REQUIRED speaker IDREF #IMPLIED category CDATA #REQUIRED
    display-name CDATA #IMPLIED type (t|d|a|l|u) #REQUIRED>
<!ATTLIST tli id ID #REQUIRED time CDATA #IMPLIED> <!ATTLIST sex value (m|f|u) #REQUIRED>
<!ATTLIST referenced-file url CDATA #REQUIRED> <!ATTLIST language lang NMTOKEN #REQUIRED>
<!ATTLIST ud-information attribute-name CDATA #REQUIRED>
""" + "".join(
    f"<!ELEMENT {name} ANY>"
    for name in re.findall(
        r"\S+",
        """project-name transcription-name referenced-file ud-meta-information comment event tli
        transcription-convention abbreviation sex languages-used l1 l2 language ud-information
        ud-speaker-information""",
    )
)


@pytest.fixture(scope="module")
def first(kept):
    return [segment for segment in kept if segment.recording == "first sitting"]


def praat_tiers(path):
    parselmouth = pytest.importorskip("parselmouth")
    call, read = parselmouth.praat.call, parselmouth.read(str(path))
    return {
        call(read, "Get tier name", tier): [
            (call(read, "Get start time of interval", tier, index), label)
            for index in range(1, call(read, "Get number of intervals", tier) + 1)
            if (label := call(read, "Get label of interval", tier, index))
        ]
        for tier in range(1, call(read, "Get number of tiers") + 1)
    }


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_json_lines_hold_every_field_of_every_segment(corpus, tmp_path):
    text = corpus.export("jsonl", tmp_path / "out", all=True).read_text("utf-8")
    found = [json.loads(line) for line in text.splitlines()]
    rates = [(line.pop("speech_rate"), line.pop("articulation_rate")) for line in found]
    segments = list(corpus.segments(all=True))
    assert [line.pop("person") for line in found] == [each.person for each in segments]
    assert found == [json.loads(json.dumps(asdict(each))) for each in segments]
    assert rates == [(each.speech_rate, each.articulation_rate) for each in segments]
    assert {line["reason"] for line in found} >= {None, "never_spoken", "not_in_record"}


def test_csv_keeps_text_and_disarms_formulas(corpus, kept, tmp_path):
    rows = rows_of(corpus.export("csv", tmp_path / "out.csv"))
    assert [row["text"].removeprefix("'") for row in rows] == [segment.text for segment in kept]
    assert "'=HYPERLINK(1)" in {row["speaker"] for row in rows}
    assert not any(value.startswith("=") for row in rows for value in row.values())
    assert [cell(value) for value in ("-3,5", "-", "-a", " @x", -1)] == [
        "-3,5",
        "-",
        "'-a",
        "' @x",
        -1,
    ]


def test_praat_opens_the_textgrid(corpus, first, tmp_path):
    folder = corpus.export("textgrid", tmp_path / "out", kept=True)
    tiers = praat_tiers(folder / f"{FIRST}.TextGrid")
    shown = [one_line(segment.text).replace("\\", r"\bs") for segment in first]
    assert [label for _, label in tiers["text"]] == shown
    words = [word for segment in first for word in segment.words if word.start is not None]
    assert [start for start, _ in tiers["words"]] == pytest.approx(
        [w.start for w in words], abs=1e-3
    )
    assert "twenty five" in {label for _, label in tiers["spoken"]}
    assert (
        soundfile.info(folder / f"{FIRST}.flac").frames == corpus.recordings["first sitting"].length
    )

    tiers = praat_tiers(corpus.export("textgrid", folder) / f"{FIRST}.TextGrid")
    assert "[parrots]" in {label for _, label in tiers["words"]}
    assert {label for _, label in tiers["verdict"]} >= {"kept", "not_in_record"}


def test_praat_gets_every_word_even_a_quoted_one_of_no_length(tmp_path):
    spans = apart([(0.5, 0.5), (0.5, 0.5), (0.5, 1.0), (1.0, 1.0)], [1] * 4, 0, 1000)
    labels = ['"', 'a "b"', "c", '""']
    words = [(*span, label) for span, label in zip(spans, labels, strict=True)]
    (tmp_path / "x.TextGrid").write_text("".join(grid({"words": words}, 1000)))
    assert [label for _, label in praat_tiers(tmp_path / "x.TextGrid")["words"]] == labels


@given(st.lists(st.tuples(st.floats(-1, 2), st.floats(-1, 2), st.integers(1, 5)), max_size=20))
def test_intervals_always_fit_in_order_with_their_lengths(wanted):
    spans = apart([each[:2] for each in wanted], [each[2] for each in wanted], 100, 1000)
    points = [100, *(edge for span in spans for edge in span), 1000]
    assert points == sorted(points)
    assert all(end - start >= each[2] for (start, end), each in zip(spans, wanted, strict=True))


@given(st.text(), st.text())
def test_a_name_is_one_harmless_part_of_a_path_and_stays_distinct(one, two):
    assert re.fullmatch(r"[\w-][\w.-]*", file_name(one)) and len(file_name(one).encode()) < 100
    assert (file_name(one) == file_name(two)) == (one == two)


def test_pympi_opens_the_elan_document(corpus, first, tmp_path):
    pympi = pytest.importorskip("pympi")
    folder = corpus.export("elan", tmp_path / "out")
    document = pympi.Elan.Eaf(str(folder / f"{FIRST}.eaf"))
    for segment in first:
        start, end = round(segment.start * 1000), round(segment.end * 1000)
        texts = document.get_annotation_data_for_tier(f"text@{segment.speaker}")
        assert (start, end, one_line(segment.text)) in texts
        words = document.get_annotation_data_for_tier(f"words@{segment.speaker}")
        inside = [text for low, high, text in words if start <= low < high <= end]
        assert inside == [word.text for word in segment.words if word.start is not None]
    spoken = document.get_ref_annotation_data_for_tier("spoken@Ann Lee")
    assert "the ferry costs twenty five pounds in winter" in {each[2] for each in spoken}
    assert (folder / document.media_descriptors[0]["RELATIVE_MEDIA_URL"]).is_file()


def test_the_exmaralda_transcription_is_valid(corpus, first, tmp_path):
    folder = corpus.export("exmaralda", tmp_path / "out", kept=True)
    document = etree.parse(folder / f"{FIRST}.exb")
    etree.DTD(io.StringIO(EXB)).assertValid(document)
    times = {each.get("id"): float(each.get("time")) for each in document.iter("tli")}
    assert list(times.values()) == sorted(set(times.values()))
    texts = document.xpath("//tier[@category='text']/event")
    assert {each.text for each in texts} == {one_line(segment.text) for segment in first}
    for text in texts:  # an annotation spans an unbroken chain of its speaker's events
        own = document.xpath("//tier[@type='t'][@speaker=$s]/*", s=text.getparent().get("speaker"))
        following, at = {event.get("start"): event.get("end") for event in own}, text.get("start")
        while at != text.get("end"):
            assert times[following[at]] > times[at]
            at = following[at]
    assert (folder / document.find(".//referenced-file").get("url")).is_file()


def test_stable_ts_loads_the_whisper_json(corpus, first, tmp_path, whisper_result):
    result = whisper_result(corpus.export("whisper", tmp_path / "out") / f"{FIRST}.json")
    assert result.language == "en"
    assert [each.text.split() for each in result.segments] == [s.text.split() for s in first]
    assert result.all_words()[0].start == pytest.approx(first[0].words[0].start, abs=1e-3)

    result = whisper_result(corpus.export("whisper", tmp_path / "out", all=True) / f"{FIRST}.json")
    assert "parrots" in result.text
    assert [word.duration for word in result.all_words() if word.word == " really"] == [0]


def test_lhotse_reads_the_ctm_and_the_rttm(corpus, kept, tmp_path):
    lhotse = pytest.importorskip("lhotse")
    clips = lhotse.load_manifest(
        corpus.export("lhotse", tmp_path / "out") / "supervisions.jsonl.gz"
    )
    for text in ("written", "spoken"):
        aligned = clips.with_alignment_from_ctm(corpus.export("ctm", tmp_path / "x.ctm", text=text))
        for segment in kept:
            said = [w.text if text == "written" else w.spoken for w in segment.words if w.start]
            found = [word.symbol for word in aligned[segment.id].alignment["word"]]
            assert found == " ".join(said).split()

    turns = lhotse.SupervisionSet.from_rttm(corpus.export("rttm", tmp_path / "x.rttm"))
    known = [turn for name in corpus.recordings for turn in corpus.voices(name).turns]
    assert known and [t.speaker.replace("_", " ") for t in turns if t.recording_id == "second"] == [
        turn.voice for turn in corpus.voices("second").turns
    ]
    assert [t.end for t in turns] == pytest.approx([turn.end / 16_000 for turn in known], abs=1e-3)


def test_hebrew_stays_in_logical_order_and_shows_from_the_right(tmp_path):
    turns = [*fakes.speeches(1), {"speaker": 'היו"ר כהן', "text": HEBREW}, *fakes.speeches(2)]
    corpus = fakes.corpus(tmp_path, {"ישיבה": turns}, language="he", min_score=0)
    assert HEBREW in {row["text"] for row in rows_of(corpus.export("csv", tmp_path / "x.csv"))}
    tiers = praat_tiers(corpus.export("textgrid", tmp_path / "grid") / "ישיבה.TextGrid")
    assert HEBREW in {label for _, label in tiers["text"]}
    assert 'מח"כ' in {label for _, label in tiers["words"]}


@pytest.fixture
def restored(corpus, monkeypatch):
    """The corpus, cut into one clip: "uh" and a repeated word were said, and "really" was not."""
    plain = next(each for each in corpus.segments() if "25 pounds" in each.text)
    words = (
        Word("The", "the", 0, 3, 1.0, 1.2, 1, "spoken"),
        Word("the", "the", None, None, 1.2, 1.4, 1, "unrecorded", "repetition", ""),
        Word("", "uh", None, None, 1.4, 1.9, 1, "unrecorded", "hesitation"),
        Word("", "ferry", 4, 9, None, None, 0, "unspoken", None, "ferry"),
        Word("costs", "costs", 10, 15, 2.4, 3.0, 1, "spoken"),
    )
    meta = {"record_text": "The ferry costs", "record_span": [0, 15]}
    changes = {"text": "The the costs", "char_start": None, "char_end": None, "meta": meta}
    clip = replace(plain, start=0.9, end=3.1, words=words, **changes)
    own = {clip.recording: [clip], None: [clip]}
    monkeypatch.setattr(
        StoredCorpus, "segments", lambda _, name=None, **__: iter(own.get(name, []))
    )
    return clip


def test_rates_count_letters_with_and_without_pauses(restored):
    assert restored.speech_rate == 11 / 2.0
    assert restored.articulation_rate == 11 / 1.0
    assert replace(restored, words=()).speech_rate is None


def test_tiers_show_both_texts_of_a_restored_clip(corpus, restored, tmp_path):
    tiers = praat_tiers(corpus.export("textgrid", tmp_path / "grid") / f"{FIRST}.TextGrid")
    assert (tiers["text"], tiers["record"]) == ([(0.9, restored.text)], [(0.9, "The ferry costs")])
    assert tiers["disfluencies"] == [(1.2, "repetition"), (1.4, "hesitation")]
    assert tiers["pauses"] == [(1.9, "within")]
    assert tiers["articulation rate"] == [(0.9, "11.0")]
    assert tiers["letters"] == []  # these words are not those that were aligned
    elan = etree.parse(corpus.export("elan", tmp_path / "elan") / f"{FIRST}.eaf")
    assert elan.xpath("//*[@TIER_ID='record@Ann Lee']//ANNOTATION_VALUE/text()") == [
        "The ferry costs"
    ]
    exb = etree.parse(corpus.export("exmaralda", tmp_path / "exb") / f"{FIRST}.exb")
    assert exb.xpath("//tier[@category='record']/event/text()") == ["The ferry costs"]


def test_subtitles_of_a_restored_clip_keep_the_records_words(corpus, restored, tmp_path):
    text = (corpus.export("srt", tmp_path / "out") / f"{FIRST}.srt").read_text("utf-8")
    assert text == "1\n00:00:01,000 --> 00:00:03,500\nAnn Lee: The ferry costs\n\n"


def test_subtitles_give_another_voice_no_name(corpus, restored, tmp_path, monkeypatch):
    clips = [replace(restored, voice_matches=False)]
    own = {restored.recording: clips}
    monkeypatch.setattr(StoredCorpus, "segments", lambda _, name, **__: iter(own.get(name, [])))
    text = (corpus.export("vtt", tmp_path / "out") / f"{FIRST}.vtt").read_text("utf-8")
    assert "costs" in text and "Ann Lee" not in text


def test_parlaspeech_3_has_the_pauses_and_tokens_of_a_restored_clip(corpus, restored, tmp_path):
    folder = corpus.export("parlaspeech", tmp_path / "out", name="x")
    line = json.loads((folder / "jsonl/x.jsonl").read_text("utf-8"))
    assert (line["text_start"], line["text_end"]) == (0, 15)
    assert line["filled_pauses"] == [{"time_s": 0.5, "time_e": 1.0, "words_idx": 1}]
    tokens = [(each["words_idx"], each["text"]) for each in line["linguistic_annotation"]]
    assert tokens == [(0, "The"), (1, "the"), (2, "costs")]


def test_letters_spell_and_fill_their_words(corpus, tmp_path):
    tiers = praat_tiers(corpus.export("textgrid", tmp_path / "grid") / "second.TextGrid")
    assert "".join(t for _, t in tiers["letters"]) == "".join(t for _, t in tiers["spoken"])
    assert {start for start, _ in tiers["words"]} < {start for start, _ in tiers["letters"]}
    assert {label for _, label in tiers["pauses"]} == {"between", "turn"}

    folder = corpus.export("parlaspeech", tmp_path / "release", name="x")
    lines = [json.loads(line) for line in (folder / "jsonl/x.jsonl").open("rb")]
    [line] = [each for each in lines if "25 pounds" in each["text"]]
    for word, letters in zip(line["words_align"], line["chars_align"], strict=True):
        assert (letters[0]["time_s"], letters[-1]["time_e"]) == (word["time_s"], word["time_e"])
        written = [line["text"][each["char_s"] : each["char_e"]].lower() for each in letters]
        assert written == (["25"] * 10 if word["text"] == "twenty five" else list(word["text"]))


def test_elan_gets_the_name_of_its_audio_as_it_is(tmp_path):
    corpus = fakes.corpus(tmp_path, {"täysistunto": fakes.speeches(1)})
    folder = corpus.export("elan", tmp_path / "äänet 1")
    media = etree.parse(folder / "täysistunto.eaf").find(".//MEDIA_DESCRIPTOR")
    assert media.get("RELATIVE_MEDIA_URL") == "./täysistunto.wav"
    assert media.get("MEDIA_URL") == f"file://{folder}/täysistunto.wav"
