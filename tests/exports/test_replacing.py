"""An export replaces its own earlier output, whole, and nothing else."""

import os
import shutil
import subprocess
import sys

import fakes
import pytest

from onrecord.errors import OnrecordError, UsageError
from onrecord.exports.formats import FORMATS


def contents(path):
    found = [path] if path.is_file() else sorted(p for p in path.rglob("*") if p.is_file())
    return {str(each.relative_to(path)): each.read_bytes() for each in found}


@pytest.mark.parametrize("format", FORMATS)
def test_exporting_again_gives_the_same_bytes_and_leaves_no_draft(corpus, tmp_path, format):
    first = contents(corpus.export(format, tmp_path / "out"))
    assert any(first.values())
    assert contents(corpus.export(format, tmp_path / "out")) == first
    assert {p.name for p in tmp_path.iterdir()} <= {"out", ".out.onrecord-export"}


@pytest.mark.parametrize("format", ["jsonl", "flac"])
def test_workers_change_nothing(corpus, tmp_path, format):
    alone = contents(corpus.export(format, tmp_path / "out", workers=0))
    assert contents(corpus.export(format, tmp_path / "out", workers=4)) == alone


@pytest.mark.parametrize("format", ["jsonl", "csv", "rttm", "srt"])
def test_a_strangers_file_or_folder_is_left_alone(corpus, tmp_path, format):
    (tmp_path / "file").write_text('{"id": "1", "text": "Mine."}\n')
    (tmp_path / "folder/inner").mkdir(parents=True)
    (tmp_path / "folder/inner/thesis.txt").write_text("mine")
    before = contents(tmp_path)
    for name in ("file", "folder"):
        with pytest.raises(UsageError, match=name):
            corpus.export(format, tmp_path / name)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("format", ["jsonl", "srt"])
def test_an_empty_file_or_folder_is_taken(corpus, tmp_path, format):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    assert contents(corpus.export(format, tmp_path / "file"))
    assert contents(corpus.export(format, tmp_path / "folder"))


def test_work_done_in_an_earlier_export_is_not_lost(corpus, tmp_path):
    grids = corpus.export("textgrid", tmp_path / "grids")
    (grids / "notes.txt").write_text("mine")
    with pytest.raises(UsageError, match=r"notes\.txt"):
        corpus.export("textgrid", grids)
    (grids / "notes.txt").unlink()
    edited = grids / "second.TextGrid"
    edited.write_text(edited.read_text().replace("Ann Lee", "Ann Lea"))
    with pytest.raises(UsageError, match=r"second\.TextGrid"):
        corpus.export("textgrid", grids)
    assert "Ann Lea" in edited.read_text()

    sheet = corpus.export("csv", tmp_path / "clips.csv")
    sheet.write_bytes(sheet.read_bytes().replace(b"Ann Lee", b"Ann Lea"))
    with pytest.raises(UsageError, match="changed"):
        corpus.export("csv", sheet)


def test_a_copied_or_thinned_export_is_still_ours(corpus, tmp_path):
    copy = shutil.copytree(corpus.export("srt", tmp_path / "out"), tmp_path / "copy")
    (copy / "second.srt").unlink()
    (copy / ".DS_Store").touch()
    assert (corpus.export("srt", copy) / "second.srt").exists()


def test_the_corpus_and_its_inputs_are_refused(corpus):
    record = corpus.transcript_source("second-record")
    for path in (corpus.path, corpus.path / "new", corpus.path.parent, record, record.parent):
        for format in ("jsonl", "srt"):
            with pytest.raises(UsageError, match=r"corpus|input"):
                corpus.export(format, path)


def test_a_failed_export_keeps_the_earlier_one(tmp_path):
    corpus = fakes.corpus(tmp_path)
    before = contents(corpus.export("flac", tmp_path / "exports/out"))
    (tmp_path / "input/sitting-2.wav").unlink()
    with pytest.raises(OnrecordError, match=r"sitting-2\.wav: the original is gone"):
        corpus.export("flac", tmp_path / "exports/out", sample_rate=22_050)
    shutil.copy(tmp_path / "input/sitting-1.wav", tmp_path / "input/sitting-2.wav")
    with pytest.raises(OnrecordError, match=r"sitting-2\.wav: it has changed"):
        corpus.export("flac", tmp_path / "exports/out", sample_rate=22_050)
    assert contents(tmp_path / "exports/out") == before
    assert [path.name for path in (tmp_path / "exports").iterdir()] == ["out"]


@pytest.mark.parametrize(
    ("format", "options", "message"),
    [
        ("wav", {}, "Choose from jsonl"),
        ("csv", {"sample_rate": 22_050}, "These do: parquet"),
        ("flac", {"sample_rate": 22}, "from 8000"),
        ("flac", {"test_share": 10}, "from 0 to 1"),
        ("flac", {"text": "heard"}, "written, spoken"),
        ("jsonl", {"unit": "word"}, "sentence"),
    ],
)
def test_a_wrong_call_is_named_and_writes_nothing(corpus, tmp_path, format, options, message):
    with pytest.raises(UsageError, match=message):
        corpus.export(format, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_without_audio_text_formats_work_and_the_others_say_why_not(tmp_path):
    corpus = fakes.corpus(tmp_path, audio=False)
    for format in ("textgrid", "elan", "exmaralda", "parlaspeech", "knesset"):
        assert contents(corpus.export(format, tmp_path / format))
    for format in ("parquet", "kaldi", "eduskunta", "rttm"):
        with pytest.raises(UsageError, match="audio"):
            corpus.export(format, tmp_path / format)


def test_json_lines_need_no_heavy_library(corpus, tmp_path):
    script = (
        "import sys, onrecord; onrecord.Corpus(sys.argv[1]).export('jsonl', sys.argv[2]);"
        "print(*{'torch', 'pyarrow', 'numba', 'av', 'lxml', 'scipy'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, corpus.path, tmp_path / "out"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b""


def test_a_cluster_writes_the_same_files(corpus, tmp_path):
    distributed = pytest.importorskip("distributed")
    alone = contents(corpus.export("parlaspeech", tmp_path / "out"))
    options = {"processes": False, "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", n_workers=1, **options) as cluster:
        out = corpus.export("parlaspeech", tmp_path / "out", scheduler=cluster.scheduler_address)
    assert contents(out) == alone


def test_a_stream_is_refused(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    for name in ("-", "pipe"):
        with pytest.raises(UsageError, match="stream"):
            corpus.export("jsonl", name)
    assert list(tmp_path.iterdir()) == [tmp_path / "pipe"]


def test_only_an_export_of_the_same_corpus_and_format_is_replaced(corpus, tmp_path):
    other = fakes.corpus(tmp_path / "other", 1)
    before = contents(out := corpus.export("parquet", tmp_path / "out"))
    with pytest.raises(UsageError, match="exported as parquet"):
        corpus.export("srt", out)
    with pytest.raises(UsageError, match="another corpus"):
        other.export("parquet", out)
    with pytest.raises(UsageError, match="No clip passed"):
        corpus.export("parquet", out, min_duration=99, force=True)
    assert contents(out) == before
    assert list(other.export("srt", out, force=True).glob("[!.]*")) == [out / "sitting-1.srt"]
    with pytest.raises(UsageError, match="not an export"):
        corpus.export("srt", tmp_path / "other", force=True)


def test_edits_to_json_lines_survive(corpus, tmp_path):
    out = corpus.export("jsonl", tmp_path / "clips.jsonl")
    out.write_bytes(edited := out.read_bytes().replace(b"Bo Diaz", b"Bo Dias"))
    with pytest.raises(UsageError, match="--force"):
        corpus.export("jsonl", out)
    assert out.read_bytes() == edited != corpus.export("jsonl", out, force=True).read_bytes()


def test_the_users_part_of_a_card_survives(corpus, tmp_path):
    given = {"source": "The Parliament of Nowhere", "citation": "@misc{ours}", "license": "mit"}
    card = corpus.export("flac", tmp_path / "out", name="Debates", **given) / "README.md"
    text = card.read_text().replace("\n---\n", "\ntags:\n- debates\n---\nMy preface.\n", 1)
    card.write_text(text + "\n## Thanks\n\nTo the clerks.\n")
    corpus.export("flac", card.parent, where="recording=second")
    now = card.read_text()
    for own in "- debates", "My preface.", "To the clerks.", "# Debates", *given.values():
        assert own in now
    assert "1 recording " in now and now.count("## Source") == 1
    card.write_text(now.replace("## Source", "## Sources"))
    with pytest.raises(UsageError, match=r"README\.md"):
        corpus.export("flac", card.parent)


def test_a_killed_exports_draft_is_cleared_and_a_running_ones_is_not(corpus, tmp_path):
    script = (
        "import sys, onrecord\n"
        "def clips(): print(flush=True); yield sys.stdin.read()\n"
        "onrecord.export(sys.argv[1], 'flac', sys.argv[2], segments=clips())"
    )
    command = [sys.executable, "-c", script, corpus.path, tmp_path / "slow"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as slow:
        slow.stdout.readline()
        corpus.export("srt", tmp_path / "out")
        assert list(tmp_path.glob(".draft-*"))
        slow.kill()
    corpus.export("srt", tmp_path / "out")
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]
