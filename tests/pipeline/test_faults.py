import errno
import os
import random
import resource
import subprocess
import sys
import time

import fakes
import psutil
import pytest
import soundfile

import onrecord
from onrecord import match
from onrecord.pipeline import decoding
from onrecord.store.folder import Store
from onrecord.system import files


def clips(path):
    return list(onrecord.Corpus(path).segments(all=True))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def causes(corpus):
    return {os.path.basename(each.source): each.cause for each in corpus.failures}  # noqa: PTH119


def test_bad_files_are_named_and_the_rest_is_built(built):
    given, output = built
    (given / "empty.mp3").touch()
    (given / "noise.ctm").write_text("not a CTM")
    (given / "blank.txt").touch()
    (given / "lost.ctm").symlink_to(given / "nowhere")
    (given / "empty.ctm").write_text((given / "sitting-1.ctm").read_text())
    os.mkfifo(given / "pipe.wav")
    before = snapshot(given)
    corpus = fakes.build(given, output)
    assert set(causes(corpus)) == {"empty.mp3", "noise.ctm", "blank.txt", "lost.ctm", "pipe.wav"}
    assert "empty" in causes(corpus)["empty.mp3"]
    assert len(list(corpus.segments())) == 54
    assert snapshot(given) == before


def test_a_recording_that_nothing_fits_fails_but_an_unspoken_transcript_does_not(built):
    given, output = built[0], built[1].with_name("new")
    (given / "sitting-1.ctm").unlink()
    (given / "sitting-2-record.jsonl").unlink()
    corpus = fakes.build(given, output)
    assert causes(corpus) == {"sitting-2.ctm": "no transcript fits this recording"}
    assert {clip.reason for clip in corpus.segments("sitting-2", all=True)} == {"not_in_record"}


@pytest.mark.parametrize("name", ["sitting-1.ctm", "sitting-1-record.jsonl"])
def test_a_file_that_breaks_keeps_its_earlier_version(built, name):
    earlier, content = clips(built[1]), (built[0] / name).read_bytes()
    (built[0] / name).write_bytes(b"")
    for _ in range(2):
        assert "keeps its earlier version" in causes(fakes.build(*built))[name]
        onrecord.prune(built[1])
        assert clips(built[1]) == earlier
    (built[0] / name).write_bytes(content)
    assert not fakes.build(*built).failures


def test_a_wrong_call_leaves_the_corpus_as_it_was(built, tmp_path):
    given, output = built
    before = snapshot(output)
    (tmp_path / "unmounted").mkdir()
    for inputs, options, message in [
        ([given, tmp_path / "typo"], {}, "typo: no such file"),
        (tmp_path / "unmounted", {}, "no recording"),
        (given, {"language": "he"}, "language from en to he"),
        (given, {"language": "no such"}, "language"),
        (given, {"min_scor": 0.3}, "no setting min_scor"),
        (given, {"unit": "verse"}, "no unit"),
        (given, {"recipe": "nothing"}, "neither a file nor a recipe"),
    ]:
        with pytest.raises(onrecord.UsageError, match=message):
            fakes.build(inputs, output, **options)
    assert snapshot(output) == before


def test_a_build_that_yields_nothing_does_not_replace_the_corpus(built, tmp_path):
    earlier = clips(built[1])
    (tmp_path / "bad.ctm").write_text("?")
    inputs = [tmp_path / "bad.ctm", built[0] / "sitting-1-record.jsonl"]
    with pytest.raises(onrecord.OnrecordError, match=r"bad\.ctm: line 1"):
        fakes.build(inputs, tmp_path / "new")
    assert "line 1" in causes(fakes.build(inputs, built[1]))["bad.ctm"]
    assert clips(built[1]) == earlier


@pytest.mark.parametrize("name", ["thesis.tex", "corpus.json", ".git"])
def test_a_folder_that_is_not_ours_is_left_alone(template, tmp_path, name):
    (tmp_path / name).write_text('{"format": 1}')
    for output in tmp_path, tmp_path / name:
        with pytest.raises(onrecord.UsageError, match="not a corpus"):
            fakes.build(template / "input", output)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_one_build_at_a_time(built):
    with Store(built[1]).writing():
        for job in lambda: fakes.build(*built), lambda: onrecord.prune(built[1]):
            with pytest.raises(onrecord.OnrecordError, match="in use by another build"):
                job()
        assert clips(built[1])


@pytest.mark.parametrize("writes", [1, 8, 20, 33, 45])
def test_a_full_disk_loses_only_the_work_in_flight(template, tmp_path, monkeypatch, done, writes):
    write, left = files.write, iter(range(writes))

    def scarce(path, content, **options):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content, **options)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write", scarce)
        with pytest.raises(onrecord.OnrecordError, match="No space left"):
            fakes.build(template / "input", tmp_path)
    with pytest.raises(onrecord.UsageError, match="no finished build"):
        onrecord.Corpus(tmp_path)
    finished = len(list(tmp_path.glob("data/receipts/*")))
    done.clear()
    fakes.build(template / "input", tmp_path)
    assert clips(tmp_path) == clips(template / "corpus")
    assert finished + done.total() == len(list(tmp_path.glob("data/receipts/*")))


def test_running_out_of_room_while_decoding_stops_the_build(tmp_path):
    given = fakes.inputs(tmp_path / "input", 1)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        with pytest.raises(onrecord.OnrecordError, match="make room"):
            fakes.build(given, tmp_path / "corpus")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list((tmp_path / "corpus" / "audio").iterdir())


def test_a_build_that_cannot_fit_says_so_before_decoding(tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "free", lambda _: 100_000)
    with pytest.raises(onrecord.OnrecordError, match=r"need about .* 0\.1 MB is free"):
        fakes.corpus(tmp_path, 1)
    assert not (tmp_path / "corpus" / "audio").exists()


def test_results_that_were_lost_or_cut_short_are_made_again(built):
    earlier, rng = clips(built[1]), random.Random(0)
    for _ in range(4):
        for path in rng.sample(sorted(built[1].glob("*/*/*")), 12):
            path.unlink() if rng.random() < 0.5 else os.truncate(path, 3)
        fakes.build(*built)
        assert clips(built[1]) == earlier


def test_a_damaged_catalogue_strands_no_work(built, done):
    earlier = clips(built[1])
    os.truncate(built[1] / "corpus.json", 40)
    with pytest.raises(onrecord.OnrecordError, match="damaged; delete it"):
        fakes.build(*built)
    (built[1] / "corpus.json").unlink()
    fakes.build(*built)
    assert clips(built[1]) == earlier and not done


def test_a_bug_on_one_recording_fails_it_alone(template, tmp_path, monkeypatch):
    real = match.match

    def faulty(heard, scripts, **options):
        return real(heard, scripts, **options) if "2" not in scripts[0].name else [][0]

    monkeypatch.setattr(match, "match", faulty)
    corpus = fakes.build(template / "input", tmp_path)
    assert list(corpus.recordings) == ["sitting-1", "sitting-3"]
    assert "unexpected IndexError" in causes(corpus)["sitting-2.ctm"]
    assert "faulty" in (tmp_path / "errors.log").read_text()


def test_a_recording_that_fails_in_a_rebuild_stays_as_it_was(built, monkeypatch):
    earlier = clips(built[1])
    with (built[0] / "sitting-2.ctm").open("a") as file:
        file.write("x 1 900 1 more\n")
    monkeypatch.setattr(match, "match", None)
    assert list(causes(fakes.build(*built))) == ["sitting-2.ctm"]
    onrecord.prune(built[1], caches=True)
    assert clips(built[1]) == earlier


def test_words_past_the_end_of_their_audio_are_in_no_clip(tmp_path):
    given = fakes.inputs(tmp_path / "input", 1)
    samples, rate = soundfile.read(given / "sitting-1.wav")
    soundfile.write(given / "sitting-1.wav", samples[: 40 * rate], rate)
    corpus = fakes.build(given, tmp_path / "corpus")
    assert 30 < max(clip.end for clip in corpus.segments()) <= 40
    assert "The audio ends at 40 s" in corpus.summary


def test_a_killed_build_leaves_no_worker_and_resumes(template, tmp_path):
    command = ["build", template / "input", "-o", tmp_path, "-l", "en", "--no-speakers", "-q"]
    process = subprocess.Popen([sys.executable, "-m", "onrecord", *command])
    while not list(tmp_path.glob("data/heard/*")) and process.poll() is None:
        time.sleep(0.01)
    workers = psutil.Process(process.pid).children()
    process.kill()
    assert process.wait() == -9 and workers
    while any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers):
        time.sleep(0.01)
    finished = snapshot(tmp_path / "data" / "transcripts")
    fakes.build(template / "input", tmp_path)
    assert clips(tmp_path) == clips(template / "corpus")
    assert snapshot(tmp_path / "data" / "transcripts") == finished
    assert not list(tmp_path.rglob(f"{files.DRAFT}*"))
