"""Subtitles keep to their limits, break where a subtitler would, and load in their readers."""

import html
import random
import re
from itertools import pairwise

import fakes
import pytest
import srt
import webvtt
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from onrecord.errors import UsageError
from onrecord.exports.subtitles.breaking import Bonds, break_cues
from onrecord.exports.subtitles.cues import _timed, text_of
from onrecord.exports.subtitles.limits import Limits
from onrecord.exports.subtitles.tokens import OPPORTUNITY, Token
from onrecord.system.escaping import file_name

FIRST = file_name("first sitting")


def cues_of(corpus, tmp_path, name=FIRST, **options):
    path = corpus.export("srt", tmp_path / "srt", **options) / f"{name}.srt"
    return list(srt.parse(path.read_text("utf-8")))


def flat(cue):
    return " ".join(cue.content.replace("\u2060", "").split())


def test_subtitles_hold_the_record_that_was_found_and_nothing_only_heard(corpus, tmp_path):
    cues = cues_of(corpus, tmp_path)
    expected, previous = [], None
    for speech in corpus.transcripts["first sitting-record"].speeches:
        if "Zebras" not in speech.text:
            expected += [f"{speech.speaker}:"] * (speech.speaker != previous) + [speech.text]
            previous = speech.speaker
    assert " ".join(map(flat, cues)).split() == " ".join(expected).replace("\x01", "").split()
    assert not any(re.search("<b>|-->", cue.content) for cue in cues)
    assert all(flat(cue).startswith("Bo Diaz:") for cue in cues if "Bo Diaz:" in cue.content)


@pytest.mark.parametrize("cue", [{}, {"line_length": 24, "lines": 1}, {"max_duration": 2.5}])
def test_the_limits_are_settings(corpus, tmp_path, cue):
    limits, cues = Limits(**cue), cues_of(corpus, tmp_path, "second", cue=cue)
    for each in cues:
        lines = each.content.split("\n")
        assert len(lines) <= limits.lines and max(map(len, lines)) <= limits.line_length
        assert 1 <= (each.end - each.start).total_seconds() <= limits.max_duration
    assert all(one.end < two.start for one, two in pairwise(cues))


@pytest.mark.parametrize("cue", [{"width": 3}, {"lines": 0}, {"lines": "two"}, {"min_duration": 9}])
def test_a_wrong_setting_is_named(corpus, tmp_path, cue):
    with pytest.raises(UsageError, match=next(iter(cue))):
        corpus.export("srt", tmp_path / "out", cue=cue)


def test_kept_clips_alone_and_no_names_on_request(corpus, kept, tmp_path):
    cues = cues_of(corpus, tmp_path, "second", kept=True, cue={"names": False})
    texts = [segment.text for segment in kept if segment.recording == "second"]
    assert " ".join(map(flat, cues)) == " ".join(texts)


def test_webvtt_has_voices_and_rising_word_times(corpus, tmp_path):
    cues = webvtt.read(str(corpus.export("vtt", tmp_path / "out") / f"{FIRST}.vtt"))
    for cue, same in zip(cues, cues_of(corpus, tmp_path), strict=True):
        assert html.unescape(cue.text).split() == flat(same).split()
        assert cue.voice and "<b>" not in cue.raw_text and "-->" not in cue.raw_text
        assert all(line.count("<00:") != 2 for line in cue.lines)
        stamps = [cue.start, *re.findall(r"<([\d:.]+)>", cue.raw_text), cue.end]
        assert all(one < two for one, two in pairwise(stamps))
    assert sum(cue.raw_text.count("<00:") for cue in cues) > 3 * len(cues)


def test_words_that_there_was_no_time_to_say_do_not_hold_up_the_rest(tmp_path):
    said = "We agree that the harbour bridge must open before winter and that the ferry should stay"
    added = "pursuant to subsection twelve of statutory instrument eleven as amended previously "
    turn = {"speaker": "A", "text": said.replace("and that", f"{added}and that"), "said": said}
    corpus = fakes.corpus(tmp_path, {"x": [*fakes.speeches(1), turn, *fakes.speeches(2)]})
    text = " ".join(map(flat, cues_of(corpus, tmp_path, "x")))
    assert "before winter … and that the ferry" in text


@pytest.mark.parametrize("suffix", ["srt", "txt"])
def test_the_records_own_lines_can_be_the_cues(tmp_path, suffix):
    rng, words = random.Random(0), fakes.VOCABULARY.split()
    lines = [" ".join(rng.sample(words, rng.randint(3, 7))) for _ in range(40)]
    fakes.sitting(tmp_path / "in", "x", [{"said": line} for line in lines])
    (tmp_path / "in/x-record.jsonl").unlink()
    stamp = "00:00:01,000 --> 00:00:02,000"
    cues = [f"{n}\n{stamp}\n{line.replace(' ', chr(10), 1)}\n" for n, line in enumerate(lines, 1)]
    (tmp_path / f"in/record.{suffix}").write_text("\n".join(cues if suffix == "srt" else lines))
    corpus = fakes.build(tmp_path / "in", tmp_path / "corpus")
    assert list(map(flat, cues_of(corpus, tmp_path, "x", unit="line"))) == lines


def test_chinese_breaks_between_characters_and_never_before_punctuation(tmp_path):
    rng = random.Random(0)
    clauses = ["".join(chr(rng.randrange(0x4E00, 0x5200)) for _ in range(n)) for n in range(5, 35)]
    texts = [f"{one}，「{two}」。" for one, two in zip(clauses[::2], clauses[1::2], strict=True)]
    turns = [{"speaker": "主席", "text": text, "said": " ".join(text)} for text in texts]
    cues = cues_of(fakes.corpus(tmp_path, {"x": turns}, language="zh"), tmp_path, "x")
    lines = [line for cue in cues for line in cue.content.split("\n")]
    assert "".join(lines).replace(" ", "") == "主席:" + "".join(texts)
    assert all(cell_len(x) <= 42 and x[0] not in "，」。" and x[-1] != "「" for x in lines)


def test_every_hebrew_line_shows_from_the_right(tmp_path):
    text = 'NATO ביקשה מח"כ לוי 25 תשובות בנושא התקציב של משרד התחבורה.'
    turns = [*fakes.speeches(1), {"speaker": "כהן", "text": text}, *fakes.speeches(2)]
    corpus = fakes.corpus(tmp_path, {"x": turns}, language="he")
    lines = [line for cue in cues_of(corpus, tmp_path, "x") for line in cue.content.split("\n")]
    assert all(line[0] + line[-1] == "\u202b\u202c" for line in lines)
    assert text in " ".join(line[1:-1] for line in lines)
    cues = webvtt.read(str(corpus.export("vtt", tmp_path / "vtt") / "x.vtt"))
    assert all(line[0] == "\u200f" for cue in cues for line in cue.text.split("\n"))


@pytest.mark.parametrize(
    "text",
    [
        "Il |dit : |« oui » – |bien ?",
        "Mr\xa0Lee |(chair) & |co",
        "今|日|は、|「ちょっ|と」|EU|へ。",
        "เรา|ไป |มา",
    ],
)
def test_where_a_line_may_break(text):
    assert "|".join(OPPORTUNITY.split(text.replace("|", ""))) == text


def test_a_line_does_not_end_in_a_word_that_the_record_never_puts_a_comma_after():
    rng, nouns = random.Random(0), fakes.VOCABULARY.split()
    record = " ".join(f"zu {rng.choice(nouns)}{rng.choice(['', '', ','])}" for _ in range(600))
    words = record.replace(",", "").split()[:200]
    tokens = [Token(word, True, 0.3 * at, 0.3 * at + 0.3) for at, word in enumerate(words)]
    cues = break_cues(tokens, 100, Bonds([record]), Limits(), whole_units=False)
    assert len(cues) > 5 and all(line[-1].text != "zu" for cue in cues for line in cue)


@settings(max_examples=60, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(1, 20), st.floats(0, 9), st.floats(0, 3), st.booleans()), min_size=1
    ),
    st.builds(Limits, line_length=st.integers(20, 50), lines=st.integers(1, 3)),
)
def test_any_speech_keeps_all_its_words_within_the_limits(words, limits):
    tokens, now = [], 0
    for letters, seconds, pause, opens in words:
        tokens.append(Token("a" * letters, True, now, now + seconds, opens_sentence=opens))
        now += seconds + pause
    cues = break_cues(tokens, now, Bonds([]), limits, whole_units=False)
    assert [token for cue in cues for line in cue for token in line] == tokens
    assert all(len(cue) <= limits.lines for cue in cues)
    assert all(len(text_of(line)) <= limits.line_length for cue in cues for line in cue)
    times = _timed(cues, now, limits)
    assert times[0].start >= 0 and all(1000 <= span.length <= 7000 for span in times)
    assert all(one.end < two.start for one, two in pairwise(times))
