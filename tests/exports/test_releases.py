"""The three releases, field for field, on a corpus that needs no model."""

import csv
import io
import json
import re
from statistics import median
from uuid import UUID

import av
import fakes
import numpy as np
import pytest
import soundfile
from lxml import etree

from onrecord.audio.decode import decode
from onrecord.data.recording import Recording
from onrecord.data.transcript import Note, Speech
from onrecord.exports.parlaspeech.alignments import _Commented
from onrecord.exports.parlaspeech.records import to_cyrillic
from onrecord.exports.sound import write_m4a
from onrecord.settings import load_recipe
from onrecord.system.escaping import file_name

FIRST = file_name("first sitting")


def load(path):
    return json.loads(path.read_bytes())


def cut_as(corpus, name):
    recipe = load_recipe(name)
    return list(corpus.segments(unit=recipe.unit, filters=recipe.filters))


@pytest.fixture(scope="module")
def parlaspeech(corpus, tmp_path_factory):
    path = tmp_path_factory.mktemp("parlaspeech")
    return corpus.export("parlaspeech", path, name="Test", audio_url="https://example.org/a%20b/")


@pytest.fixture(scope="module")
def sentences(parlaspeech):
    return [json.loads(line) for line in (parlaspeech / "jsonl/Test.jsonl").open("rb")]


def test_eduskunta_has_twelve_columns_and_faded_opus(corpus, tmp_path, load_dataset):
    from datasets import Audio

    folder = corpus.export("eduskunta", tmp_path / "out", split_by="none")
    data = load_dataset(folder)["train"].cast_column("audio", Audio(decode=False))
    assert " ".join(data.column_names) == (
        "audio transcription asr cer speaker party session date start_time end_time duration uuid"
    )
    clips = cut_as(corpus, "eduskunta")
    assert max(clip.text.count(".") for clip in clips) > 1  # stretches, not sentences
    for row, clip in zip(data, clips, strict=True):
        samples, rate = soundfile.read(io.BytesIO(row["audio"]["bytes"]))
        assert row["audio"]["path"] == f"{UUID(row['uuid'])}.opus"
        assert (rate, samples.shape) == (16_000, (round(row["duration"] * 16_000),))
        assert abs(samples[:16]).max() < 0.02 < abs(samples).max()
        said = [word for word in clip.words if word.start]
        assert row["start_time"] == pytest.approx(max(clip.start - 0.01, 0))
        assert row["start_time"] + 0.01 < said[0].start < said[-1].end < row["end_time"] - 0.01
        assert row["cer"] == clip.cer <= 0.3
    text = (folder / "README.md").read_text("utf-8")
    assert f"| Green | {sum(clip.meta.get('party') == 'Green' for clip in clips)} |" in text
    assert f"| 0.00 - 0.05 | {sum(clip.cer <= 0.05 for clip in clips)} |" in text
    assert "say exactly their text" in text


def test_an_edited_recipe_decides_the_release(tmp_path):
    (tmp_path / "mine.toml").write_text('unit = "phrase"\n[filters]\nmax_cer = 0.2\n')
    corpus = fakes.corpus(tmp_path, 1, recipe=tmp_path / "mine.toml")
    text = (corpus.export("eduskunta", tmp_path / "out") / "README.md").read_text("utf-8")
    assert "above 0.20 are left out" in text and '"unit": "phrase"' in text


def test_parlaspeech_lines_slice_their_speech_and_their_audio(corpus, parlaspeech, sentences):
    for line, clip in zip(sentences, cut_as(corpus, "parlaspeech"), strict=True):
        assert line["id"] == f"{clip.speech}_{clip.char_start}-{clip.words[-1].char_end}"
        name, times = file_name(clip.recording), f"{line['audio_start']}-{line['audio_end']}"
        assert line["audio"] == f"{name}/{name}_{times}.flac"
        duration = soundfile.info(parlaspeech / "jsonl" / line["audio"]).duration
        assert duration == pytest.approx(line["audio_length"], abs=1e-3)
        first, last = line["words"][0], line["words"][-1]
        assert 0 < first["time_s"] < last["time_e"] < line["audio_length"]  # no word is clipped
        said = [word.text for word in clip.words if word.text and word.start]
        assert [line["text"][w["char_s"] : w["char_e"]] for w in line["words"]] == said
        info = line["speaker_info"]
        assert len(info) == 23 and info["Speaker_name"] == clip.speaker
        assert info["Speaker_party"] == clip.meta.get("party", "-")


def test_parlaspeech_has_the_fields_of_the_published_files(shared, parlaspeech, sentences):
    def shapes(entries):
        return {(entry["match_error"], frozenset(entry)) for entry in entries}

    samples = shared / "samples/parlaspeech"
    published = load(samples / "release-records.json")[0]
    assert {key for key in published if "stress" not in key} <= sentences[0].keys()
    assert published["words"][0].keys() == sentences[0]["words"][0].keys()
    theirs = shapes(load(next(samples.glob("alignment-*.json"))))
    assert theirs <= shapes(load(parlaspeech / f"alignments/{FIRST}.json"))


def test_parlaspeech_alignments_have_three_kinds_of_entry(corpus, parlaspeech):
    missing, *timed = load(parlaspeech / f"alignments/{FIRST}.json")
    assert (missing["match_error"], missing["text"][:6]) == ("only in reference", "Zebras")
    assert [entry["start"] for entry in timed] == sorted(entry["start"] for entry in timed)
    assert [e["match_error"] for e in timed if "parrots" in e["reco"]] == ["only in reco"]
    heard = corpus.alignment("first sitting").heard.words
    assert " ".join(entry["reco"] for entry in timed) == " ".join(heard)
    ferry = next(entry for entry in timed if "25" in entry.get("text", ""))
    spans = dict(zip(ferry["norm"].split(), ferry["words"], strict=True))
    assert spans["twenty"]["char_s"] == spans["five"]["char_s"] == ferry["text"].index("25")
    errors = next(entry for entry in timed if "really" in entry.get("text", ""))["errors"]
    assert (errors["delete"], errors["num"], errors["corr"], errors["wer"]) == (1, 10, 9, 0.1)


def test_comments_are_put_back_and_offsets_follow_them():
    notes = Note(0, "speaker", "Ann"), Note(0, "note", "Bell"), Note(3, "kinesic", "Applause")
    line = _Commented(Speech("1", "Ann", "No.\nNever.", notes=notes))
    assert line.text == "[[Bell]] No. [[Applause]] Never."
    assert [line.text[slice(*line.span(*span).values())] for span in ((0, 3), (4, 9))] == [
        "No.",
        "Never",
    ]


def test_parlaspeech_dataset_and_statistics(corpus, parlaspeech, sentences, load_dataset):
    data = load_dataset(parlaspeech / "huggingface")["train"].remove_columns("audio")
    assert [(row["id"], row["words"]) for row in data] == [(s["id"], s["words"]) for s in sentences]
    assert any("twenty five" in row["text_normalised"] for row in data)
    text = (parlaspeech / "README.md").read_text("utf-8")
    assert f"| characters | {sum(len(line['text']) for line in sentences):,} |" in text
    assert f"| median sentence (s) | {median(s['audio_length'] for s in sentences):.2f} |" in text
    heard = sum(len(corpus.alignment(name).heard.words) for name in corpus.recordings)
    released = sum(len(clip.asr.split()) for clip in cut_as(corpus, "parlaspeech"))
    assert released < heard and f"yield is **{released / heard:.1%}**" in text


def test_the_vertical_file_agrees_with_its_registry(parlaspeech, sentences):
    vertical = (parlaspeech / "concordancer/Test.vert").read_text("utf-8")
    registry = (parlaspeech / "concordancer/registry").read_text("utf-8")
    assert re.findall(r"^ATTRIBUTE (\w+)", registry, re.M) == ["word", "lemma", "pos", "feats"]
    assert 'URLTEMPLATE "https://example.org/a%%20b/%s"' in registry
    assert f'VERTICAL "{parlaspeech}/concordancer/Test.vert"' in registry
    assert "\npounds\tpound\t" in vertical and "<g/>\n.\t.\tPUNCT" in vertical
    root = etree.fromstring(f"<all>{vertical}</all>")
    for element in root.iterdescendants():
        block = re.search(rf"STRUCTURE {element.tag} {{(.*?)\n}}", registry, re.S)[1]
        assert re.findall(r"ATTRIBUTE (\w+)", block) == element.keys()
    for element, line in zip(root.iter("s"), sentences, strict=True):
        tokens = [row.split("\t") for row in "".join(element.itertext()).split("\n") if row]
        assert {len(token) for token in tokens} == {4}
        assert "".join(token[0] for token in tokens) == re.sub(r"[\s\x01]", "", line["text"])
        assert (parlaspeech / element.get("audio")).is_file()
    lengths = [soundfile.info(parlaspeech / seg.get("audio")).duration for seg in root.iter("seg")]
    assert median(lengths) >= 3 and max(lengths) <= 6


def test_serbian_in_cyrillic():
    latin = "Ljudi nadživljavaju džep, NJIVU i injekciju: Windows II."
    assert to_cyrillic(latin) == "Људи надживљавају џеп, ЊИВУ и инјекцију: Windows II."


def test_a_knesset_folder_maps_its_segments_into_the_protocol(corpus, tmp_path, whisper_result):
    folder = corpus.export("knesset", tmp_path / "out") / FIRST
    original = corpus.transcript_source("first sitting-record")
    assert (folder / f"{FIRST}.jsonl").read_bytes() == original.read_bytes()
    assert "parrots" in whisper_result(folder / "prealign.transcript.json").text
    protocol = (folder / "raw.protocol.txt").read_bytes().decode()
    assert "\n" not in protocol and "Bo Diaz:\n" in (folder / "raw.full.protocol.txt").read_text()
    names = dict(line.split("\t") for line in (folder / "speakers.txt").read_text().splitlines())
    turns = np.loadtxt(folder / "speakers.segments.txt", int)
    speeches = corpus.transcripts["first sitting-record"].speeches
    assert [(names[str(who)], protocol[a:b]) for who, a, b in turns] == [
        (speech.speaker, speech.text.replace("\n", " ")) for speech in speeches
    ]
    assert turns[:, 0].min() == 10_000_000
    results = {}
    for kind in ("aligned", "refined"):
        results[kind] = whisper_result(folder / f"transcript.{kind}.json")
        places = load(folder / f"transcript.{kind}.map.json")
        for segment, place in zip(results[kind].segments, places, strict=True):
            assert protocol[place["start_char"] : place["end_char"]] == segment.text[1:]
            turn = turns[np.searchsorted(turns[:, 1], place["start_char"], "right") - 1]
            assert place["speaker_ids"] == [turn[0]]
    pairs = list(zip(*(result.all_words() for result in results.values()), strict=True))
    moves = [move for one, two in pairs for move in (one.start - two.start, two.end - one.end)]
    assert min(moves) == 0 < max(moves) <= 0.4

    about, segments = load(folder / "metadata.json"), results["aligned"].segments
    assert len(about) == 26
    assert (about["segments_count"], about["words_count"]) == (len(segments), len(pairs))
    assert about["quality_score"] == round(median(word.probability for word, _ in pairs), 4)
    assert about["avg_words_per_minute"] == round(len(pairs) / about["duration"] * 60, 4)
    assert [each["start"] for each in about["per_segment_quality_scores"]] == [
        s.start for s in segments
    ]


def test_the_knesset_manifest_leaves_skipped_sittings_unscored(tmp_path, turns):
    folder = fakes.inputs(tmp_path / "input", {"good": turns(1), "unfitting": turns(2)})
    (folder / "unfitting-record.jsonl").write_text('{"text": "Zebras juggle xylophones."}')
    (folder / "broken.mp3").write_bytes(b"no audio")
    (folder / "recordings.csv").write_text(
        "recording,session_id,session_date\ngood,../2223415,2024-11-12 13:30:00\n"
    )
    out = fakes.build(folder, tmp_path / "corpus").export("knesset", tmp_path / "out")
    rows = list(csv.DictReader((out / "manifest.csv").open()))
    assert len(rows[0]) == 17 and float(rows[0]["quality_score"]) > 0.7
    skipped = {row["session_id"] for row in rows if not row["quality_score"]}
    assert skipped == {"unfitting", "unfitting-record", "broken"}
    about = load(out / rows[0]["session_id"] / "metadata.json")
    assert (about["start_date"], about["day_of_week"]) == ("2024-11-12T13:30", "2")
    assert (out / "unfitting/audio.m4a").exists() and not (tmp_path / "2223415").exists()
    seconds = sum(each["end"] - each["start"] for each in about["per_segment_quality_scores"])
    text = (out / "README.md").read_text()
    assert f"| 1.0 | 100.0% | {seconds / 3600:.3f} |" in text and "unscored: 3" in text


@pytest.mark.parametrize(
    ("suffix", "codec", "stored"),
    [
        ("mp4", "aac", "aac"),
        ("ts", "aac", "aac"),
        ("mp3", "libmp3lame", "mp3"),
        ("opus", "libopus", "opus"),
        ("webm", "libopus", "opus"),
        ("flac", "flac", "flac"),
        ("wav", "pcm_s16le", "flac"),
    ],
)
def test_the_audio_stream_is_copied_and_keeps_the_corpus_timeline(tmp_path, suffix, codec, stored):
    source, copy, m4a = tmp_path / f"in.{suffix}", tmp_path / "copy.flac", tmp_path / "audio.m4a"
    noise = np.random.default_rng(0).normal(0, 0.1, (1, 3 * 48_000)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(noise, "flt", "mono")
    frame.sample_rate, frame.pts = 48_000, 0
    with av.open(str(source), "w") as container:
        stream = container.add_stream(codec, 48_000, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    write_m4a(Recording("x", str(source), decode(source, copy).length), copy, m4a)
    with av.open(str(m4a)) as container:
        assert container.streams.audio[0].cctx.codec.canonical_name == stored
    decode(m4a, tmp_path / "again.flac")
    (one, _), (two, _) = soundfile.read(copy), soundfile.read(tmp_path / "again.flac")
    assert np.abs(one[800:40_000] - two[800:40_000]).max() < 1e-3
