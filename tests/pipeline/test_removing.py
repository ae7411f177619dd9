import io
import shutil
import sys

import fakes
import numpy as np
import pytest
import soundfile
from fastapi.testclient import TestClient

import onrecord
from onrecord.cli import main
from onrecord.exports.formats import FORMATS
from onrecord.web.app import create_app

SECRETS = ("zelda", "quixote", "xylophone", "marzipan")


def remove(corpus, *names, **options):
    return onrecord.remove(corpus, names, workers=0, quiet=True, **options)


def sitting(seed, spelling):
    own = "The xylophone is made of marzipan today. Nobody plays the marzipan xylophone any more."
    call = {"speaker": "Ada Example", "text": "The bill is agreed to. I now call Ms Quixote."}
    said = {"said": "well marzipan"}
    return [*fakes.speeches(seed, 2), call, (spelling, own), said, *fakes.speeches(seed + 50, 2)]


@pytest.fixture(scope="module")
def removed(tmp_path_factory):
    """A corpus before and after somebody is removed."""
    folder = tmp_path_factory.mktemp("removed")
    sittings = {"one": sitting(1, "Zelda Quixote"), "other": fakes.speeches(3, count=2)}
    before = fakes.corpus(folder, sittings, speakers=True)
    assert before.search("marzipan")
    shutil.copytree(before.path, folder / "after")
    before.judge(next(c for c in before.segments() if "marzipan" in c.text), "wrong")
    shutil.copytree(before.path / "review", folder / "after" / "review")
    return before, remove(folder / "after", speakers="zelda quixote")


def leaks(content):
    return [secret for secret in SECRETS if secret.encode() in content.lower()]


def test_only_their_clips_and_those_that_name_them_go(removed):
    before, after = removed
    others = [c for c in before.segments(all=True) if not leaks(repr(c).encode())]
    assert list(after.segments(all=True)) == others
    assert "The bill is agreed to." in [clip.text for clip in others]
    assert not after.search("marzipan") and not leaks(repr(after.report()).encode())
    parts = after.alignment("one"), after.script("one-record"), after.voices("one")
    assert not leaks(repr([parts, dict(after.transcripts)]).encode())


def test_their_voice_is_silenced_and_the_originals_are_withheld(removed):
    before, after = removed
    whole, silenced = (soundfile.read(each.audio("one"))[0] for each in removed)
    original = np.concatenate(list(after.original("one", 32_000)))[::2]
    for clip in before.segments("one", all=True):
        for word in (word for word in clip.words if word.start is not None):
            at = slice(int(word.start * fakes.RATE), int(word.end * fakes.RATE))
            if leaks(repr(clip).encode()):
                assert not silenced[at].any() and not original[at].any()
            else:
                assert (silenced[at] == whole[at]).all()
    assert after.recordings["other"].source == before.recordings["other"].source
    assert after.recordings["one"].source != before.recordings["one"].source
    assert after.transcript_source("other-record").exists()
    assert not after.transcript_source("one-record").exists()


@pytest.mark.parametrize("format", FORMATS)
def test_no_export_holds_them(removed, tmp_path, format):
    import pyarrow.parquet

    removed[1].export(format, tmp_path / "out", workers=0)
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert written
    for path in written:
        table = path.suffix == ".parquet" and pyarrow.parquet.read_table(path).to_pylist()
        assert not leaks(repr(table).encode() if table else path.read_bytes()), path.name


def test_no_page_holds_them(removed):
    pages = ["", "recordings", "recording?name=one", "search?q=the", "review", "judgements"]
    with TestClient(create_app(removed[1]), base_url="http://localhost") as client:
        for page in pages:
            answer = client.get(f"/{page}")
            assert answer.status_code < 300 and not leaks(answer.content), page


def test_nor_does_a_correction_or_a_recogniser_give_their_name_away(tmp_path):
    text = "The bill before the house is agreed to by every member."
    aside = {"speaker": "Ada Example", "text": text, "said": text.replace("is", "quixote is")}
    thanks = ("Ada Example", "I thank the member for the long answer.")
    turns = [aside, *fakes.speeches(9, 2), thanks, *sitting(1, "Zelda Quixote")]
    corpus = fakes.corpus(tmp_path, {"one": turns})
    clip = next(each for each in corpus.segments(reviewed=False) if "I thank" in each.text)
    corpus.judge(clip, "corrected", "I thank Ms Quixote for the long answer.", sampled=True)
    app = create_app(corpus)
    with TestClient(app, base_url="http://localhost") as client:
        assert leaks(client.get("/search?q=thank").content)
        after = remove(corpus, speakers="Zelda Quixote")
        pages = [
            *("", "recordings", "recording?name=one", "judgements", "review/measured"),
            *("search/hits.csv?q=[]", "search/hits.csv?q=[]&text=record", "search?q=thank"),
            *("search?q=[]&by=spelling", f"review/clip?recording=one&id={clip.id}"),
        ]
        for page in pages:
            answer = client.get(f"/{page}")
            assert answer.status_code in (200, 409) and not leaks(answer.content), page
    indexed = [file for file in after.store.search.rglob("*") if file.is_file()]
    assert indexed and not [file for file in indexed if leaks(file.read_bytes())]


def test_they_stay_removed_in_any_later_spelling_until_that_is_undone(tmp_path):
    corpus = fakes.corpus(tmp_path, {"one": sitting(1, "Zelda Quixote")}, audio=False)
    remove(corpus, speakers=["Quixote, Zelda"])
    corpus = fakes.corpus(tmp_path, {"two": sitting(2, "QUIXOTE, Zelda")}, audio=False)
    assert not leaks(repr(list(corpus.segments(all=True))).encode())
    corpus = remove(corpus, speakers="Zelda Quixote", undo=True)
    assert sum("xylophone" in clip.text for clip in corpus.segments()) == 4


def test_a_silenced_sentence_of_another_does_not_come_back_as_never_spoken(tmp_path):
    text = "The bill before the house is agreed to by every member."
    aside = {"speaker": "Ada Example", "text": text, "said": text.replace("is", "Zelda Quixote is")}
    corpus = fakes.corpus(tmp_path, {"one": [aside, *sitting(1, "Zelda Quixote")]}, audio=False)
    clips = list(remove(corpus, speakers="Zelda Quixote").segments(all=True))
    assert clips and not [clip for clip in clips if "bill before" in clip.text]


def test_a_removed_recording_stays_out_until_it_is_named(tmp_path):
    corpus, given = fakes.corpus(tmp_path), tmp_path / "input"
    earlier, audio, listed = list(corpus.segments()), corpus.audio("sitting-1"), []
    assert list(remove(corpus, "sitting-1.wav").recordings) == ["sitting-2"]
    assert "sitting-1.wav was removed" in fakes.build(given, corpus.path).summary
    size = onrecord.prune(corpus, dry_run=True, tell=listed.append)
    assert f"  sitting-1 ({audio.name})" in listed and audio.exists()
    assert onrecord.prune(corpus) == size and not audio.exists()
    assert list(fakes.build(given.glob("sitting-1.*"), corpus.path).segments()) == earlier


def test_a_copy_takes_over_when_its_original_is_removed(built):
    shutil.copy(built[0] / "sitting-1.ctm", built[0] / "a-copy.ctm")
    assert not list(fakes.build(*built).segments("a-copy"))
    assert len(list(remove(built[1], "sitting-1").segments("a-copy"))) == 18


def test_everything_can_be_removed_and_added_again(built):
    corpus = onrecord.Corpus(built[1])
    earlier = list(corpus.segments())
    corpus = remove(corpus, *corpus.transcripts)
    assert len(corpus.recordings) == 3 and not list(corpus.segments())
    assert "no transcript fits" in corpus.summary
    assert not remove(corpus, *corpus.recordings).recordings
    assert list(fakes.build(built[0].iterdir(), built[1]).segments()) == earlier


def test_the_command_asks_first_and_names_what_it_cannot_find(built, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    for arguments, status, said in [
        (["sitting-1"], 2, "the recording sitting-1"),
        (["siting-1", "--yes"], 2, "is it 'sitting-1'"),
        (["sitting-2", "--speaker", "Nobody Known", "--yes"], 2, "no speaker"),
        ([], 2, "name a recording"),
        (["sitting-1", "--speaker", "Speaker A", "--yes", "--workers", "0"], 0, "Removed"),
    ]:
        with pytest.raises(SystemExit) as ended:
            main(["remove", str(built[1]), *arguments])
        assert ended.value.code == status and said in "".join(capsys.readouterr())
    corpus = onrecord.Corpus(built[1])
    assert list(corpus.recordings) == ["sitting-2", "sitting-3"]
    assert {clip.speaker for clip in corpus.segments()} == {"Speaker B", "Speaker C"}
