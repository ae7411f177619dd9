import csv
import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from concordance.stored import stored

from onrecord.concordance import search, write_clips, write_hits
from onrecord.errors import UsageError

PLANS = {
    "monday": "Zebras vote early. | Ants (always) vote late. Moles voted. | Bees vote again.",
    "long": "One " + "two three <0.4> " * 15 + "needle " + "four five <0.4> " * 15 + "six.",
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return stored(tmp_path_factory.mktemp("corpus"), PLANS)


def test_a_line_has_its_context_and_its_speaker(corpus):
    hit = search(corpus, "always")[0]
    assert hit.texts == ("Ants (", "always", ") vote late. Moles voted.")
    assert (hit.recording, hit.speaker, hit.kept, hit.score) == ("monday", "Speaker 1", True, 1)
    assert hit.meta.items() >= {"party": "P1", "date": "2024-01-01", "speech": "s1"}.items()


@pytest.mark.parametrize(
    ("sort", "speakers"), [("corpus", "012"), ("left", "120"), ("right", "201"), ("party", "012")]
)
def test_sorting(corpus, sort, speakers):
    assert "".join(hit.speaker[-1] for hit in search(corpus, "vote", sort=sort)) == speakers


def test_paging_a_shuffle_that_is_the_same_each_time(corpus):
    hits, again = (search(corpus, "[]", sort="random") for _ in range(2))
    assert [h.first for h in hits[:5]] + [h.first for h in hits[5:]] == [h.first for h in again]
    assert hits[-1].first == list(hits)[-1].first


def test_frequencies(corpus):
    hits, words = search(corpus, '[lemma="vote"] []?'), len(search(corpus, "[]"))
    assert [(f.value, f.hits) for f in hits.frequencies("verdict")] == [
        ("spoken spoken", 3),
        ("spoken", 1),
    ]
    assert hits.frequencies("word")[0].per_million == pytest.approx(1e6 / words)
    top = hits.frequencies("speaker")[0]
    assert (top.value, top.hits, top.per_million) == ("Speaker 1", 2, pytest.approx(2e6 / 6))
    assert search(corpus, "absent").frequencies() == []
    with pytest.raises(UsageError, match=r"choose from .*party"):
        hits.frequencies("age")


def test_speakers_without_a_hit_are_counted_too(corpus):
    rows = search(corpus, "early", where={"recording": "monday"}).frequencies("party")
    assert [(f.value, f.hits, f.words) for f in rows] == [("P0", 1, 3), ("P1", 0, 6), ("P2", 0, 3)]


def test_a_two_way_table(corpus):
    hits = search(corpus, "vot*", where={"recording": "monday"})
    cells = [(f.value, f.across, f.hits, f.words) for f in hits.frequencies(across="party")]
    assert cells == [
        *[("vote", "P1", 1, 6), ("vote", "P0", 1, 3), ("vote", "P2", 1, 3)],
        *[("voted", "P1", 1, 6), ("voted", "P0", 0, 3), ("voted", "P2", 0, 3)],
    ]
    turned = hits.frequencies("party", across="norm")
    assert {(f.across, f.value, f.hits, f.words) for f in turned} == set(cells)
    (corner,) = hits.frequencies("party", 1, across="speaker", width=1)
    assert (corner.value, corner.across, corner.hits, corner.words) == ("P1", "Speaker 1", 2, 6)
    assert search(corpus, "absent").frequencies(across="party") == []


def test_every_phrase_lasts_three_to_six_seconds_and_cuts_no_word(corpus):
    hits = search(corpus, "[]", where={"recording": "long"})
    for hit in hits:
        start, end = hit.phrase
        assert start <= hit.start < hit.end <= end
        assert 3 <= round(end - start, 3) <= 6
        assert not any(word.start < edge < word.end for word in hits for edge in (start, end))


def test_a_sentence_is_the_exported_clip(corpus):
    clip = next(each for each in corpus.segments() if each.text == "Moles voted.")
    assert search(corpus, "moles")[0].sentence == pytest.approx((clip.start, clip.end), abs=1e-3)


def written(hits, format):
    write_hits(hits, stream := io.StringIO(newline=""), format)
    return stream.getvalue()


def test_formats(corpus):
    hits = search(corpus, "early")
    fields = [field.strip() for field in written(hits, "text").split("\t")]
    assert fields == ["Zebras vote", "early", ".", "monday", "1.60", "Speaker 0"]
    assert json.loads(written(hits, "jsonl"))["meta"]["party"] == "P0"
    assert written(search(corpus, "absent"), "csv") == ""


def test_a_name_is_no_formula_and_steers_no_terminal(tmp_path):
    name = '=HYPERLINK("x")\x1b[2J\n'
    corpus = stored(tmp_path, {"a": "Order."}, speech=lambda each: replace(each, speaker=name))
    hits = search(corpus, "order")
    (row,) = csv.DictReader(io.StringIO(written(hits, "csv")))
    assert (row["spelling"], row["party"]) == ("'" + name, "P0")
    assert not row["speaker"].startswith("=")
    assert written(hits, "text")[:-1].replace("\t", "").isprintable()


def test_clips_are_exact_slices_with_textgrids(corpus, tmp_path):
    parselmouth = pytest.importorskip("parselmouth")
    hits = search(corpus, "needle four")
    write_clips(corpus, hits, tmp_path / "hits.zip")
    with zipfile.ZipFile(tmp_path / "hits.zip") as archive:
        archive.extractall(tmp_path)
    (row,) = csv.DictReader((tmp_path / "hits.csv").read_text("utf-8-sig").splitlines())
    start, end = hits[0].phrase
    whole = soundfile.read(corpus.audio("long"))[0]
    clip = soundfile.read(tmp_path / row["file"])[0]
    assert np.array_equal(clip, whole[round(start * 16000) : round(end * 16000)])
    grid = parselmouth.read(str((tmp_path / row["file"]).with_suffix(".TextGrid")))
    labels = []
    for tier in (3, 4):
        at = parselmouth.praat.call(grid, "Get interval at time", tier, hits[0].start - start + 0.1)
        labels.append(parselmouth.praat.call(grid, "Get label of interval", tier, at))
    assert labels == ["needle", "needle four"]


def test_clips_replace_only_their_own_file(corpus, tmp_path):
    hits = search(corpus, "early")
    write_clips(corpus, hits, tmp_path / "hits.zip")
    write_clips(corpus, hits, tmp_path / "hits.zip", "sentence")
    (tmp_path / "mine.zip").write_text("mine")
    with pytest.raises(UsageError, match="left alone"):
        write_clips(corpus, hits, tmp_path / "mine.zip")
    assert (tmp_path / "mine.zip").read_text() == "mine"
