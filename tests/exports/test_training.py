"""Training formats, each loaded by the library that it is meant for."""

import io
import json
from pathlib import Path

import fakes
import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile
import yaml

from onrecord.audio.clips import read_samples
from onrecord.exports import parquet, shards


def samples_of(corpus, segment):
    edges = round(segment.start * 16_000), round(segment.end * 16_000)
    return read_samples(corpus.audio(segment.recording), *edges)


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def card(folder):
    _, front, text = (folder / "README.md").read_text("utf-8").split("---\n", 2)
    return yaml.safe_load(front), text


def test_datasets_loads_the_parquet_export(corpus, kept, tmp_path, load_dataset):
    from datasets import Audio

    data = load_dataset(corpus.export("parquet", tmp_path / "out"))["train"]
    assert data.features["audio"] == Audio(sampling_rate=16_000)
    rows = list(data.cast_column("audio", Audio(decode=False)))
    assert [row["id"] for row in rows] == [segment.id for segment in kept]
    for row, segment in zip(rows, kept, strict=True):
        samples, _ = soundfile.read(io.BytesIO(row["audio"]["bytes"]), dtype="float32")
        assert np.array_equal(samples, samples_of(corpus, segment))
        assert (row["written"], row["spoken"]) == (segment.text, segment.spoken)
        assert row["party"] == segment.meta.get("party")
        for word in row["words"]:
            assert row["written"][word["char_start"] : word["char_end"]] == word["text"]
            assert word["start"] is None or 0 <= word["start"] < word["end"] <= row["duration"]


def test_large_sets_are_divided_into_groups_and_shards(corpus, kept, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "GROUP_ROWS", 5)
    monkeypatch.setattr(shards, "SHARD_SAMPLES", 500_000)
    files = sorted((corpus.export("parquet", tmp_path / "out") / "data").iterdir())
    assert files[1].name == "train-00001.parquet"
    assert pq.read_table(files, columns=["id"])["id"].to_pylist() == [s.id for s in kept]
    group = pq.read_metadata(files[0]).row_group(0)
    assert (group.num_rows, group.column(1).compression) == (5, "UNCOMPRESSED")


def test_the_card_counts_what_was_written_and_guesses_no_licence(corpus, kept, tmp_path):
    front, text = card(corpus.export("parquet", tmp_path / "out", name="<Debates> | 1"))
    assert "license" not in front and "Not stated" in text
    assert front["pretty_name"] == "<Debates> | 1" and r"# \<Debates\> \| 1" in text
    assert front["dataset_info"]["splits"][0]["num_examples"] == len(kept)
    assert f"| train | {len(kept)} |" in text
    total = corpus.report()["total"]
    assert f"**{total['estimated_exact']:.1%}**" in text
    assert f"| {total['speakers']} | 2 |" in text and total["speakers"] >= 2
    assert corpus.versions["onrecord"] in text and '"min_score"' in text

    assert (
        card(corpus.export("flac", tmp_path / "cc", license="CC0-1.0"))[0]["license"] == "cc0-1.0"
    )
    front, _ = card(corpus.export("flac", tmp_path / "cc", license="Our Own Licence"))
    assert (front["license"], front["license_name"]) == ("other", "our-own-licence")


def test_nemo_lines_point_at_clips_of_their_duration(corpus, kept, tmp_path):
    folder = corpus.export("nemo", tmp_path / "out", text="spoken")
    manifest = lines(folder / "manifest.jsonl")
    assert [line["text"] for line in manifest] == [segment.spoken for segment in kept]
    assert any("twenty five pounds" in line["text"] for line in manifest)
    for line in manifest:
        path = (folder / line["audio_filepath"]).resolve()
        assert path.is_relative_to(folder / "clips")
        assert soundfile.info(path).duration == pytest.approx(line["duration"])


def test_all_adds_the_rejected_clips_that_have_text(corpus, tmp_path):
    found = lines(corpus.export("flac", tmp_path / "out", all=True) / "metadata.jsonl")
    assert all(line["text"] for line in found)
    assert [line["reason"] for line in found if "should really" in line["text"]] == ["edited"]


def test_webdataset_reads_the_shards(corpus, kept, tmp_path, monkeypatch):
    reader = pytest.importorskip("webdataset")
    monkeypatch.setattr(shards, "SHARD_SAMPLES", 500_000)
    paths = sorted(map(str, corpus.export("webdataset", tmp_path / "out").glob("*.tar")))
    found = list(reader.WebDataset(paths, shardshuffle=False))
    assert len(paths) > 1
    for sample, segment in zip(found, kept, strict=True):
        assert sample["__key__"] == segment.id
        assert sample["txt"].decode().split() == segment.text.split()
        assert json.loads(sample["json"])["speaker"] == segment.speaker
        samples, _ = soundfile.read(io.BytesIO(sample["flac"]), dtype="float32")
        assert np.array_equal(samples, samples_of(corpus, segment))


def test_lhotse_validates_and_cuts_the_manifests(corpus, kept, tmp_path):
    lhotse = pytest.importorskip("lhotse")
    folder = corpus.export("lhotse", tmp_path / "out")
    recordings = lhotse.load_manifest(folder / "recordings.jsonl.gz")
    supervisions = lhotse.load_manifest(folder / "supervisions.jsonl.gz")
    lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
    cuts = lhotse.CutSet.from_manifests(recordings, supervisions).trim_to_supervisions(False)
    for cut, segment in zip(cuts, kept, strict=True):
        assert np.array_equal(cut.load_audio()[0], samples_of(corpus, segment))
    word = supervisions[kept[0].id].alignment["word"][0]
    assert word.symbol == kept[0].words[0].text
    assert word.start == pytest.approx(kept[0].words[0].start, abs=1e-4)


def test_the_kaldi_directory_is_sorted_and_lhotse_imports_it(corpus, kept, tmp_path):
    kaldi = pytest.importorskip("lhotse.kaldi")
    folder = corpus.export("kaldi", tmp_path / "out")
    recordings, supervisions, _ = kaldi.load_kaldi_data_dir(folder, 16_000)
    assert sorted(s.id.split("-", 1)[1] for s in supervisions) == sorted(s.id for s in kept)
    assert all(recording.load_audio().any() for recording in recordings)
    for name in ("text", "segments", "utt2spk", "spk2utt", "wav.scp", "utt2dur", "reco2dur"):
        rows = (folder / name).read_bytes().splitlines()
        assert rows == sorted(set(rows))
    speakers = {row.split()[0]: row.split()[1:] for row in (folder / "spk2utt").open()}
    assert all(utt.startswith(f"{spk}-") for spk, own in speakers.items() for utt in own)
    names = [row.split(" ", 1)[1].strip() for row in (folder / "spk2name").open()]
    assert names.count("Bo Diaz") == 1
    assert names.count("The Chair") == sum(s.speaker == "The Chair" for s in kept) > 1


@pytest.mark.parametrize("format", ["flac", "lhotse"])
def test_another_sample_rate_is_cut_from_the_original(tmp_path, format):
    folder = fakes.inputs(tmp_path / "input", 1)
    low, _ = soundfile.read(folder / "sitting-1.wav")
    times = np.arange(len(low) * 3) / 48_000
    original = np.repeat(low, 3) + 0.1 * np.sin(2 * np.pi * 11_000 * times)  # lost at 16 kHz
    soundfile.write(folder / "sitting-1.wav", original, 48_000)
    corpus = fakes.build(folder, tmp_path / "corpus")
    out = corpus.export(format, tmp_path / "out", sample_rate=48_000)
    last = list(corpus.segments())[-1]
    if format == "flac":
        path, original = next(out.rglob(f"{last.id}.flac")), original[round(last.start * 48_000) :]
    else:
        path = out / "audio/sitting-1.flac"
    samples, rate = soundfile.read(path)
    assert rate == 48_000 and len(samples) >= round((last.end - last.start) * rate)
    assert np.abs(samples - original[: len(samples)]).max() < 1e-3


def splits(corpus, path, **options):
    folder = corpus.export("flac", path, test_share=0.5, **options)
    manifests = {each.name.split("_")[0]: lines(each) for each in folder.glob("*.jsonl")}
    return {line["id"]: (split, line) for split, own in manifests.items() for line in own}


def test_one_more_sitting_moves_no_clip_and_changes_no_id(tmp_path):
    people = ["Ann Lee", "Bo Diaz", "Cy Novak", "Di Okoye", "Ed Virtanen", "Flo Levi"]

    def sitting(seed, names):
        turns = fakes.speeches(seed, count=3, sentences=2)
        return [turn | {"speaker": names[(seed + n) % 6]} for n, turn in enumerate(turns)]

    corpus = fakes.corpus(tmp_path, {f"day-{n}": sitting(n, people) for n in range(1, 7)})
    before = {by: splits(corpus, tmp_path / by, split_by=by) for by in ("sitting", "speaker")}
    fakes.sitting(tmp_path / "input", "a-day", sitting(9, [f"Dr {p.upper()}" for p in people]))
    corpus = fakes.build(tmp_path / "input", corpus.path)

    for by, key in (("sitting", "transcript"), ("speaker", "speaker")):
        after = splits(corpus, tmp_path / by, split_by=by)
        assert len(after) > len(before[by])
        assert all(after[id][0] == split for id, (split, _) in before[by].items())
        sides = {(line[key].split()[-1].lower(), split) for split, line in after.values()}
        assert len(sides) == len(dict(sides)) and set(dict(sides).values()) == {"train", "test"}


def test_the_columns_of_the_users_tables_reach_the_exports(tmp_path):
    folder = fakes.inputs(tmp_path / "input", 1)
    (folder / "recordings.csv").write_text("recording,room,score\nsitting-1,Hall 2,high\n")
    (folder / "speakers.csv").write_text("speaker,gender\nSpeaker A,F\n")
    corpus = fakes.build(folder, tmp_path / "corpus")
    path = next((corpus.export("parquet", tmp_path / "out") / "data").iterdir())
    row = pq.read_table(path).to_pylist()[0]
    assert (row["room"], row["meta_score"], row["gender"]) == ("Hall 2", "high", "F")
    assert "Hall 2" in Path(corpus.export("csv", tmp_path / "out.csv")).read_text("utf-8")
