import pytest
from match.archives import record, say, sentences

from onrecord.match import Index, build_index, candidates, extend_index, index
from onrecord.system import files

FORMULA = ["I declare the sitting open and ask honourable members to take their seats."]
TEXTS = {f"day{n:02}": FORMULA + sentences(300, 100 + n) for n in range(20)}
SCRIPTS = [record(texts, name) for name, texts in TEXTS.items()]


@pytest.fixture(params=["dense", "thinned"])
def archive(request, monkeypatch):
    if request.param == "thinned":
        monkeypatch.setattr(index, "DENSE_GRAMS", 1)
    return build_index(iter(SCRIPTS))


@pytest.mark.parametrize("cer", [0, 0.2])
def test_names_the_records_that_were_spoken(archive, cer):
    heard, _ = say(TEXTS["day11"][:100] + TEXTS["day03"][200:], cer)
    assert candidates(heard, archive) == ["day03", "day11"]


def test_names_nothing_for_a_stranger_or_for_silence(archive):
    assert candidates(say(FORMULA + sentences(300, 1))[0], archive) == []
    assert candidates(say([])[0], archive) == []


def test_large_archive_is_sampled_but_keeps_its_short_transcripts(monkeypatch):
    monkeypatch.setattr(index, "DENSE_GRAMS", 1000)
    note = sentences(2, 2, 10, 10)
    archive = build_index([*SCRIPTS[:10], record(note, "note"), *SCRIPTS[10:]])
    assert len(archive.keys) < archive.edges[-1] / 15
    assert candidates(say(note, 0.15)[0], archive) == ["note"]


def test_unrelated_transcripts_change_nothing():
    heard, _ = say(TEXTS["day00"], 0.1)
    small = [record(sentences(3, n), f"note{n}") for n in range(10)]
    for scripts in SCRIPTS[:1], SCRIPTS[::-1], small + SCRIPTS:
        assert candidates(heard, build_index(scripts)) == ["day00"]


def test_survives_being_stored(tmp_path):
    files.save(tmp_path / "index", build_index(SCRIPTS[:3]))
    assert candidates(say(TEXTS["day01"])[0], files.load(tmp_path / "index", Index)) == ["day01"]


def test_empty_archive():
    heard, _ = say(FORMULA)
    assert candidates(heard, build_index([])) == []
    assert candidates(heard, build_index([record(["..."])])) == []


def test_transcript_of_two_words():
    texts = ["Good morning."]
    assert candidates(say(texts)[0], build_index([record(texts)])) == ["record"]


@pytest.mark.parametrize("dense", [4_000_000, 500])
def test_an_extended_index_is_the_one_built_at_once(monkeypatch, dense):
    monkeypatch.setattr("onrecord.match.index.DENSE_GRAMS", dense)
    scripts = [record(sentences(size, size), str(size)) for size in (300, 3, 200, 4, 50)]
    whole, grown = build_index(scripts), extend_index(build_index(scripts[:3]), scripts[3:])
    assert files.pack(whole) == files.pack(grown)
