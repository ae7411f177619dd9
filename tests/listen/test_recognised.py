import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.data.sound import RATE
from onrecord.errors import BadInput
from onrecord.listen.recognised import heard_from, read_recognised
from onrecord.readers import Document, recognisers
from onrecord.text import load_language

ENGLISH = load_language("en")
CTM = ";; comment\ntape 1 0.5 0.25 Good 0.9\n\ntape 1 1.0 0.5 čaj\n"
WORDS = [{"word": " Good", "start": 0.5, "end": 0.75}, {"word": " čaj", "start": 1, "end": 1.5}]
SEGMENT = {"start": 0.5, "end": 1.5, "text": " Good čaj", "words": WORDS}
CLEAN = [("Good", 0.5, 0.75), ("čaj", 1.0, 1.5)]


def is_recognised(path):
    return recognisers.is_recognised(Document(path))


@pytest.fixture
def save(tmp_path):
    def save(content, name=None, encoding="utf-8"):
        ctm = isinstance(content, str)
        path = tmp_path / (name or ("tape.ctm" if ctm else "tape.json"))
        path.write_bytes((content if ctm else json.dumps(content)).encode(encoding))
        return path

    return save


def timed(path, language=ENGLISH):
    heard = read_recognised(path, language)
    return list(zip(heard.words, heard.starts / RATE, heard.ends / RATE, strict=True))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "content",
    [
        CTM,
        CTM.replace(" ", "\t").replace("\n", "\r\n").replace(".", ","),
        "tape A 1.0 0.5 čaj\ntape A 0.75 0.25 <sil>\ntape B 0.5 0.25 Good\ntape A 2 1 [noise]",
        {"text": 'He said "segments": [', "segments": [SEGMENT], "language": "en"},
        {"segments": [SEGMENT | {"speaker": "SPEAKER_00"}], "word_segments": WORDS},
        {"ori_dict": {"segments": []}, "segments": [SEGMENT]},
        [SEGMENT],
    ],
)
def test_every_dialect_gives_the_same_words(save, content, encoding):
    path = save(content, encoding=encoding)
    assert is_recognised(path)
    assert timed(path) == CLEAN


@pytest.mark.parametrize(
    "content",
    [
        [{"speaker": "Chair", "text": "Order."}],
        [{"speaker": "Chair", "text": "Order.", "start": 1, "end": 2}],
        [{"speaker": "Chair", "text": "Order.", "words": 1}],
        {"segments": [{"speaker": "Chair", "text": "Order."}]},
        {"speeches": [{"text": "Order.", "segments": [{"start": 0, "end": 6}]}]},
        {"speeches": []},
        [],
    ],
)
def test_transcripts_are_not_recognised_recordings(save, content):
    assert not is_recognised(save(content))


@pytest.mark.parametrize(("code", "word", "parts"), [("en", "tea", 1), ("zh", "国会", 2)])
def test_speaker_labels_follow_their_words(save, code, word, parts):
    words = [
        {"word": "...", "start": 0, "end": 1, "speaker": "C"},
        {"word": word, "start": 1, "end": 2, "speaker": "B"},
        {"word": "12"},
    ]
    labelled = {"start": 0, "end": 3, "speaker": "A", "words": words}
    path = save({"segments": [{"start": 4, "end": 5, "text": "yes"}, labelled]})
    assert read_recognised(path, load_language(code)).speakers == (*"B" * parts, "A", "")
    assert read_recognised(save(CTM), ENGLISH).speakers == ()


def test_legacy_encoding(save):
    text = "Poštovane kolegice čitamo izvješće o državnom proračunu za sljedeću godinu"
    words = text.split()
    ctm = "".join(f"tape 1 {n} 0.5 {word}\n" for n, word in enumerate(words * 5))
    assert read_recognised(save(ctm, encoding="cp1250"), ENGLISH).words == (*words * 5,)


def test_suffix_decides_in_any_case(save):
    assert is_recognised(save(CTM, "TAPE.CTM"))
    assert not is_recognised(save(CTM, "tape.txt"))
    assert not is_recognised(save("{broken", "tape.json"))


def test_segment_without_word_times_is_shared_out(save):
    path = save({"segments": [{"start": 2, "end": 4, "text": " We agreed"}]})
    assert timed(path) == [("We", 2, 2.6), ("agreed", 2.6, 4)]


def test_untimed_numbers_lie_between_their_neighbours(save):
    words = [WORDS[0], {"word": " 2014"}, WORDS[1], {"word": " 7", "start": float("nan")}]
    path = save({"segments": [SEGMENT | {"words": words, "end": 2}]})
    assert timed(path) == [CLEAN[0], ("2014", 0.75, 1), CLEAN[1], ("7", 1.5, 2)]


def test_number_cut_at_its_comma_is_one_word(save):
    words = [WORDS[0] | {"word": " 1"}, WORDS[1] | {"word": ",500"}]
    assert timed(save({"segments": [SEGMENT | {"words": words}]})) == [("1,500", 0.5, 1.5)]


def test_unspaced_words_become_characters(save):
    found = timed(save("tape 1 0 1 国会\ntape 1 1 1 EU"), load_language("zh"))
    assert found == [("国", 0, 0.5), ("会", 0.5, 1), ("EU", 1, 2)]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (CTM + "tape 1 2.0 word", "tape.ctm", "line 5: expected a recording"),
        (CTM + "tape 1 soon 1 word", "tape.ctm", "line 5: 'soon' is not a time"),
        (CTM + "tape 1 nan 1 word", "tape.ctm", "line 5: 'nan' is not a time"),
        (CTM + "other 1 2 1 word", "tape.ctm", "line 5: names the recording 'other'"),
        ("", "tape.ctm", "holds no recognised words"),
        ({"segments": []}, "tape.json", "holds no recognised words"),
        ('{"segments": [\n{"start": 1', "tape.json", "line 2: not valid JSON"),
        ({"segments": [SEGMENT, {"text": "Order."}]}, "tape.json", "segment 2: has no times"),
        ({"segments": [SEGMENT, 7]}, "tape.json", "segment 2: expected an object"),
        ({"segments": [SEGMENT | {"words": [{}]}]}, "tape.json", "segment 1: has no word"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(save, content, name, cause):
    with pytest.raises(BadInput) as raised:
        read_recognised(save(content, name), ENGLISH)
    assert f"{name}: {cause}" in str(raised.value)


def test_one_stray_time_does_not_move_the_words_after_it():
    starts = np.array([0, 1, 900, 3, 4, 5]) * RATE
    heard = heard_from(["a", "b", "c", "d", "e", "f"], starts, starts + RATE // 2, ENGLISH)
    assert (heard.starts[[0, 1, 3, 4, 5]] / RATE).tolist() == [0, 1, 3, 4, 5]


TIMES = st.integers(-100, 5000)


@given(st.lists(st.tuples(st.sampled_from(["Yes,", "no", "...", "", "É"]), TIMES, TIMES)))
def test_heard_words_have_length_and_never_overlap(rows):
    words, starts, ends = ([row[n] for row in rows] for n in range(3))
    heard = heard_from(words, starts, ends, ENGLISH)
    assert heard.words == tuple(word for word in words if word.strip("."))
    assert heard.folded == tuple(map(ENGLISH.fold, heard.words))
    assert (heard.starts >= 0).all()
    assert (heard.starts < heard.ends).all()
    assert (heard.ends[:-1] <= heard.starts[1:]).all()


def cpp(text, start, end, **more):
    return {"text": text, "offsets": {"from": start, "to": end}} | more


TOKENS = [cpp(" Go", 500, 600), cpp("od", 600, 750), cpp(" čaj", 1000, 1500)]
CHUNKS = [{"text": word["word"], "timestamp": [word["start"], word["end"]]} for word in WORDS]
BARE = [word | {"word": word["word"].strip()} for word in WORDS]


@pytest.mark.parametrize(
    "content",
    [
        {"transcription": [cpp(" Good čaj", 0, 2000, tokens=[cpp("[_BEG_]", 0, 0), *TOKENS])]},
        {"transcription": [cpp("", 0, 500), *TOKENS, cpp(" [BLANK_AUDIO]", 1500, 9000)]},
        {"text": " Good čaj", "chunks": CHUNKS},
        CHUNKS,
        {"task": "transcribe", "text": "Good čaj", "words": BARE, "segments": None},
        {"segments": [{"start": 0, "end": 2, "text": " Good čaj"}], "words": BARE},
        {"segments": [SEGMENT | {"words": [{"text": w.pop("word")} | w for w in map(dict, BARE)]}]},
    ],
)
def test_other_recognisers_keep_their_word_times(save, content):
    assert is_recognised(path := save(content))
    assert timed(path) == CLEAN


def test_chunks_whose_clock_starts_again_or_never_ends(save):
    times = [0, 20], [20, 28], [0, 5], [5, None]
    chunks = [{"text": f" {n} b", "timestamp": at} for n, at in zip("wxyz", times, strict=True)]
    assert [start for _, start, _ in timed(save({"chunks": chunks}))[::2]] == [0, 20, 28, 33]


@pytest.mark.parametrize("stray", ["9000000 0.2", "0.75 9000000"])
def test_a_stray_time_does_not_lengthen_the_recording(save, stray):
    path, warnings = save(f"t 1 0.5 0.25 a\nt 1 {stray} b\nt 1 1 0.5 c\n"), []
    heard = read_recognised(path, ENGLISH, warnings.append)
    assert (heard.words, heard.ends[-1] / RATE) == (("a", "b", "c"), 1.5)
    assert "'b'" in warnings[0]


def test_times_in_another_unit_are_refused(save):
    with pytest.raises(BadInput, match="in seconds"):
        timed(save("".join(f"t 1 {n * 500} 400 a\n" for n in range(1000))))


def test_channels_are_not_interleaved(save):
    words = [("A", 0, "one"), ("A", 1, "two"), ("B", 1.1, "yes"), ("A", 2, "three"), ("B", 4, "no")]
    path, warnings = save("".join(f"t {c} {at} 0.9 {word}\n" for c, at, word in words)), []
    heard = read_recognised(path, ENGLISH, warnings.append)
    assert (heard.words, heard.speakers) == (("one", "two", "three", "no"), tuple("AAAB"))
    assert "1 of 5 words" in warnings[0]
