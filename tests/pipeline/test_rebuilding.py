import json
import shutil

import fakes
import pytest

import onrecord
from onrecord.store.folder import Store
from onrecord.store.ledger import Ledger


def clips(corpus, recording=None):
    return list(corpus.segments(recording, all=True))


def edit(record):
    lines = record.read_text().splitlines()
    lines[0] = json.dumps(json.loads(lines[0]) | {"speaker": "Somebody Else"})
    record.write_text("\n".join(lines))


def test_content_decides_the_pairing(tmp_path):
    given = fakes.inputs(tmp_path / "in", audio=False)
    one, two = sorted(given.glob("*.ctm"))
    one.rename(given / "spare"), two.rename(one), (given / "spare").rename(two)
    corpus = fakes.build(given, tmp_path / "corpus")
    assert [pair.transcript for pair in corpus.recordings["sitting-1"].pairings] == [
        "sitting-2-record"
    ]
    assert "sitting-1 with sitting-2-record" in corpus.summary
    assert "36 clips" in corpus.summary


def test_a_second_build_does_nothing(built, done):
    before = (built[1] / "corpus.json").stat().st_mtime_ns
    for path in built[0].iterdir():
        path.touch()
    fakes.build(*built)
    assert not done
    assert (built[1] / "corpus.json").stat().st_mtime_ns == before


def test_an_edited_record_redoes_only_its_recording(built, done):
    edit(built[0] / "sitting-2-record.jsonl")
    corpus = fakes.build(*built)
    assert (done["read"], done["match"], done["align"], done["judge"]) == (1, 1, 1, 1)
    assert not done["recognised"] and not done["calibrate"]
    assert clips(corpus, "sitting-2")[0].speaker == "Somebody Else"


def test_one_more_sitting_changes_no_earlier_clip(built, done):
    before = onrecord.Corpus(built[1])
    earlier, stamp = clips(before), before.stamp("sitting-1")
    fakes.sitting(built[0] / "a", "sitting-1", fakes.speeches(9), audio=False)
    corpus = fakes.build(*built)
    assert list(corpus.recordings) == ["a-sitting-1", "sitting-1", "sitting-2", "sitting-3"]
    assert [clip for clip in clips(corpus) if clip.recording != "a-sitting-1"] == earlier
    assert corpus.stamp("sitting-1") == stamp
    assert (done["match"], done["align"], done["calibrate"]) == (1, 1, 0)


def test_a_new_threshold_only_cuts_again(built, done):
    corpus = fakes.build(*built, min_duration=29)
    assert set(done) == {"tally"}
    assert not list(corpus.segments())


def test_a_corpus_and_its_inputs_can_move(built, done, tmp_path_factory):
    earlier = clips(onrecord.Corpus(built[1]))
    home = tmp_path_factory.mktemp("elsewhere")
    given, output = shutil.move(built[0], home / "a"), shutil.move(built[1], home / "b")
    assert clips(onrecord.Corpus(output)) == earlier
    assert clips(fakes.build(given, output)) == earlier
    assert set(done) <= {"tally"}


def test_the_same_inputs_give_the_same_clips_in_any_order_and_with_workers(template, tmp_path):
    given = sorted((template / "input").iterdir(), reverse=True)
    corpus = fakes.build(given, tmp_path, workers=2)
    assert clips(corpus) == clips(onrecord.Corpus(template / "corpus"))


def learned(output):
    return [each.key for each in Ledger.open(Store(output)).learned.values()]


def test_scores_are_learned_again_on_request(built):
    first = learned(built[1])
    fakes.sitting(built[0], "more", fakes.speeches(7), audio=False)
    fakes.build(*built)
    assert learned(built[1]) == first
    fakes.build(*built, relearn=True)
    assert learned(built[1]) != first


def test_scores_are_learned_again_once_a_small_corpus_has_grown_tenfold(tmp_path):
    fakes.corpus(tmp_path, {"small": fakes.speeches(1, count=1)}, audio=False)
    first = learned(tmp_path / "corpus")
    fakes.corpus(tmp_path, {"large": fakes.speeches(2, count=14)}, audio=False)
    assert learned(tmp_path / "corpus") != first


@pytest.mark.parametrize("caches", [False, True])
def test_pruning_frees_space_and_costs_a_rebuild_nothing(built, done, caches):
    given, output = built
    onrecord.remove(output, "sitting-3", workers=0, quiet=True)
    earlier = clips(fakes.build(*built))
    own = [output / "review" / "notes.txt", output / "tags" / "x", output / "audio" / "mine.flac"]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    assert onrecord.prune(output, caches=caches) > 0
    assert len(list(output.glob("data/alignments/*"))) == 2
    assert bool(list(output.glob("cache/*/*"))) != caches
    assert all(path.exists() for path in own)
    done.clear()
    assert clips(fakes.build(*built)) == earlier
    assert not done
    edit(given / "sitting-1-record.jsonl")
    assert clips(fakes.build(*built))[0].speaker == "Somebody Else"


def test_a_correction_in_the_table_of_people_renames_a_voice(tmp_path):
    turns = [turn | {"speaker": "Ada Example"} for turn in fakes.speeches(1)]
    corpus = fakes.corpus(tmp_path, {"one": turns}, speakers=True)
    assert {turn.voice for turn in corpus.voices("one").turns} == {"Ada Example"}
    table = corpus.path / "people.csv"
    text = table.read_text("utf-8").replace("Example,Ada Example,", "Example,Bo Sample,")
    table.write_text(text, "utf-8")
    corpus = fakes.build(tmp_path / "input", corpus.path, speakers=True)
    assert {turn.voice for turn in corpus.voices("one").turns} == {"Bo Sample"}
    assert "Bo Sample" in table.read_text("utf-8")
    assert clips(corpus)[0].speaker == "Ada Example"
