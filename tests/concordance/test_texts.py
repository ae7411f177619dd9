"""What was said, and the record's version of it."""

import fakes
import pytest

from onrecord.concordance import search

RECORD = "I am sure that the harbour bill, as drafted, will pass the house today."
SAID = "And I'm sure the the harbour bill, as drafted, will really pass the house today."


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    turns = [*fakes.speeches(1, 2), ("Ann Lee", RECORD), *fakes.speeches(2, 2)]
    corpus = fakes.corpus(tmp_path_factory.mktemp("texts"), {"monday": turns}, audio=False)
    clip = next(each for each in corpus.segments(reviewed=False) if each.text == RECORD)
    corpus.judge(clip, "corrected", SAID)
    return corpus


def found(corpus, query, **options):
    return [hit.text for hit in search(corpus, query, where={"speaker": "Ann Lee"}, **options)]


def test_lines_read_as_either_text(corpus):
    for unrecorded, text in [(True, SAID), (False, RECORD)]:
        (hit,) = search(corpus, "as drafted", unrecorded=unrecorded)
        assert "".join(hit.texts) == text


@pytest.mark.parametrize(
    ("query", "said", "recorded"),
    [
        ("I'm sure", ["I'm sure"], []),
        ("I am sure", [], ["I am sure"]),
        ("will pass", [], ["will pass"]),
        ("will really pass", ["will really pass"], []),
        ('<s> [word="And|I"]', ["And"], ["I"]),
        ('[verdict="unrecorded" & written=""]', ["really"], []),
    ],
)
def test_each_text_has_its_own_words(corpus, query, said, recorded):
    assert (found(corpus, query), found(corpus, query, unrecorded=False)) == (said, recorded)


def test_rates_count_the_words_of_the_text_that_was_searched(corpus):
    for unrecorded, text in [(True, SAID), (False, RECORD)]:
        hits = search(corpus, "drafted", unrecorded=unrecorded)
        assert hits.frequencies("speaker")[0].words == len(text.split())


def test_a_restored_word_has_its_kind_and_the_records_form(tmp_path):
    corpus = fakes.corpus(tmp_path, {"monday": [("Ann Lee", RECORD)]}, audio=False)
    said = RECORD.replace("I am", "I'm").replace("will", "will will")
    corpus.judge(next(corpus.segments(reviewed=False)), "corrected", said)
    assert [(hit.text, hit.written) for hit in search(corpus, '[written="I am"]')] == [
        ("I'm", "I am")
    ]
    assert found(corpus, '[kind="repetition"]') == ["will"]
    (unsaid,) = search(corpus, "am", unrecorded=False)
    assert unsaid.start == unsaid.end and unsaid.phrase[0] < unsaid.start < unsaid.phrase[1]


def test_a_word_that_only_the_record_has_is_pointed_out(corpus):
    assert "record has" in search(corpus, "am").hint


def test_a_sentence_that_a_build_restored_and_cut_in_parts_is_one_sentence(tmp_path):
    text = (
        "The ferry is very late again, and nobody in the island council knows the reason"
        " for the delay this winter."
    )
    said = text.replace("very ", "").replace("island", "island zebra").replace("again,", "again.")
    said = said.replace("reason", "reason.")
    turn = {"speaker": "Ann Lee", "text": text, "said": said}
    corpus = fakes.corpus(
        tmp_path, {"a": [*fakes.speeches(1), turn, *fakes.speeches(2)]}, filters={"max_duration": 5}
    )
    clips = [clip for clip in corpus.segments(all=True) if clip.speaker == "Ann Lee"]
    assert len(clips) > 1 and any("record_text" in clip.meta for clip in clips)
    heard = text.replace("very ", "").replace("island", "island [zebra]")
    for unrecorded, line in [(True, heard), (False, text)]:
        assert found(corpus, "<s> []+ </s> within <s/>", unrecorded=unrecorded) == [line[:-1]]
    assert search(corpus, "zebra")[0].sentence == pytest.approx(
        (clips[0].start, clips[-1].end), abs=1e-3
    )
