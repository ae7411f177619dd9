import os
import pickle
import shutil
from pathlib import Path

import fakes
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onrecord
from onrecord.pipeline.inputs import Source, survey
from onrecord.pipeline.naming import follow, give_names
from onrecord.store.ledger import File


def names(register, *paths):
    found = [File(Path(path), path, "") for path in paths]
    return dict(zip(paths, give_names(found, register, {}), strict=True))


def test_a_taken_stem_is_qualified_by_its_folder():
    assert names({}, "/a/x.wav", "/b/x.wav", "/b/X.mp3", "/b/x.ogg") == {
        "/a/x.wav": "x",
        "/b/x.wav": "b-x",
        "/b/X.mp3": "X-2",
        "/b/x.ogg": "x-3",
    }


def test_content_is_followed_and_a_place_only_suggests():
    held = {"x": File(Path("/2023/x.wav"), "one", "")}
    for path, digest, expected in [
        ("/2024/x.wav", "two", (False, False)),
        ("/moved/renamed.wav", "one", (True, False)),
        ("/2023/x.flac", "two", (False, True)),
        ("/2023/x.wav", "two", (False, True)),
    ]:
        assert tuple(map(bool, follow([File(Path(path), digest, "now")], held))) == expected


PATHS = st.builds(
    "/{}/{}.wav".format, st.sampled_from(["a", "b", "A"]), st.text("xX-a", min_size=1, max_size=3)
)


@given(st.lists(st.lists(PATHS, unique=True), max_size=6))
def test_names_are_distinct_and_never_change(builds):
    register, first = {}, {}
    for paths in builds:
        named = names(register, *paths)
        assert len({name.casefold() for name in named.values()}) == len(paths)
        assert all(first.setdefault(path, name) == name for path, name in named.items())


def test_stray_files_are_ignored(built):
    given, output = built
    stray = ["README.md", "photo.jpg", ".DS_Store", "._sitting-1.ctm", "a.mp4.part", "run.py", "x"]
    for name in stray:
        (given / name).write_text("stray")
    (given / "loop").symlink_to(given)
    corpus = fakes.build(given, output)
    assert not corpus.failures
    assert len(corpus.recordings) == len(corpus.transcripts) == 3
    assert "photo.jpg" in corpus.summary


def test_our_own_output_among_the_inputs_is_no_input(tmp_path):
    fakes.inputs(tmp_path, 1)
    corpus = fakes.build(tmp_path, tmp_path / "corpus")
    corpus.export("jsonl", tmp_path / "segments.jsonl", workers=0)
    again = fakes.build(tmp_path, tmp_path / "corpus")
    assert (again.recordings, list(again.transcripts)) == (corpus.recordings, ["sitting-1-record"])


def test_whispers_own_text_is_no_record_and_its_broken_json_is_no_stray(tmp_path):
    heard = '{"segments": [{"start": 0, "end": 1, "text": "Hello"}]}'
    for name in "a.json", "a.txt", "a.srt", "a.vtt", "a.tsv", "b.json", "b.txt":
        (tmp_path / name).write_text(heard if name.endswith("json") else "Hello")
    (tmp_path / "cut.json").write_text('{"text": "Hel')
    (tmp_path / "info.json").write_text('{"views": 3}')
    found = survey([tmp_path])
    assert [source.path.name for source in found.recordings] == ["a.json", "b.json", "cut.json"]
    assert found.transcripts == [tmp_path / "b.txt"]


def test_recognised_words_find_their_audio(tmp_path):
    for name in "a/x.wav b/x.wav b/x.ctm sound/y.mp3 asr/y.ctm z.mp4 z.mp4.ctm w.ctm".split():  # noqa: SIM905
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert survey([tmp_path, tmp_path / "b", tmp_path / "w.ctm"]).recordings == [
        Source(tmp_path / "a/x.wav"),
        Source(tmp_path / "b/x.wav", tmp_path / "b/x.ctm"),
        Source(tmp_path / "sound/y.mp3", tmp_path / "asr/y.ctm"),
        Source(None, tmp_path / "w.ctm"),
        Source(tmp_path / "z.mp4", tmp_path / "z.mp4.ctm"),
    ]


def test_audio_is_known_by_its_content_too(tmp_path):
    fakes.sitting(tmp_path, "x", [("A", "Hello there.")])
    (tmp_path / "x.wav").rename(tmp_path / "x.dump")
    assert survey([tmp_path]).recordings == [Source(tmp_path / "x.dump", tmp_path / "x.ctm")]


def test_names_in_no_encoding_are_built(built):
    given, output = built[0], built[1].with_name("new")
    for path in list(given.glob("sitting-1*")):
        try:
            path.rename(given / os.fsdecode(b"k\xe4" + os.fsencode(path.name)))
        except OSError:
            pytest.skip("this file system takes only UTF-8 names")
    for _ in range(2):
        corpus = fakes.build(given, output)
        assert not corpus.failures
        assert len(list(corpus.segments("k\ufffdsitting-1"))) == 18


def test_tables_reach_the_clips(built):
    given, output = built
    (given / "recordings.csv").write_text("file,title,language\nsitting-1.ctm,Opening,sv\n")
    (given / "members.csv").write_text("name,born\nSpeaker A,1970\n")
    corpus = fakes.build(given, output, speakers_table=given / "members.csv")
    corpus = pickle.loads(pickle.dumps(corpus))
    assert not corpus.failures
    one, two = (next(corpus.segments(name)).meta for name in ("sitting-1", "sitting-2"))
    assert (one["title"], one["language"], str(one["born"])) == ("Opening", "sv", "1970")
    assert two["language"] == "en" and "title" not in two


def test_a_plan_writes_nothing_and_counts_only_what_is_new(built, tmp_path):
    given, output = built
    fakes.sitting(given, "new", fakes.speeches(5))
    plan = onrecord.plan(given, output, language="en")
    assert [(source.path.name, round(n, -1)) for source, n in plan.new.items()] == [("new.wav", 80)]
    shutil.rmtree(output)
    assert "4 recordings and 4 transcripts" in str(onrecord.plan(given, output, language="en"))
    assert not output.exists()
