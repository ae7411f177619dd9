from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.data.transcript import Speech, Transcript
from onrecord.text import load_language, script


@pytest.mark.parametrize(
    ("code", "parted"),
    [
        ("en", "Thank you. |Is it? |Yes!"),
        ("en", '"Stop," he said. |"Why?" she asked. |"Because." |Fine.'),
        ("en", "Well... maybe not… |Then again."),
        (
            "en",
            "Mr. J. F. Green of the U.S. Senate spoke. |So did I. |He left the U.S. |We stayed.",
        ),
        ("en", "It was 1990. |300 came. |See No. 5 at 3.5 percent. |No. |Never."),
        ("en", "Thank you. |(Applause) |The bill (second reading) is next. |[laughter] |Good."),
        ("en", "(a) The first. |(Hear, hear.) |Right."),
        ("en", "A heading\r\n|and a line\n\n|1. First item"),
        ("en", "no capitals here. |none at all, mr. smith."),
        ("en", "That was wrong.|Why?|Because of example.org and more."),
        ("hr", "Prema čl. 5. Zakona od 17. rujna 2019. glasujemo."),
        ("hr", "Bilo je to 2019. |Vlada je pala 2020. g. |Hvala g. Peri, tzv. Velikom."),
        ("hr", "Od 17. 9. 2019. vrijedi članak 3. Kaznenog zakona itd. |Hvala."),
        ("sr", "По члану 92. Пословника, нпр. Ана. |Хвала."),
        ("pl", "Był tam m.in. Jan w 2019 r. |Zob. art. 5 ust. 2. |Na 45. Posiedzeniu."),
        ("fi", "Esim. Oulussa 3. päivänä. |Kiitos."),
        ("he", "א. כהן דיבר. |תודה רבה?"),
        ("de", "Am 17. September kam er. |Gut."),
        ("fr", "Il dit : « Non. » |Voilà !"),
        ("ja", "開会します。|「はい。」|終わり！"),
    ],
)
def test_sentences(scripted, code, parted):
    made = scripted(code, parted.replace("|", ""))
    assert made.sentences == [sentence.strip() for sentence in parted.split("|")]


@pytest.mark.parametrize(
    ("code", "text", "words"),
    [
        ("en", '"Well—don\'t (re-read) it," & go.', "Well|don't|re-read|it|&|go"),
        ("en", "$12.5 trillion, or 4%, in 1914–18.", "$12.5 trillion|or|4%|in|1914–18"),
        ("hr", "1 500 000 € i 4,9\xa0%.", "1 500 000 €|i|4,9\xa0%"),
        ("hr", "§ 12 a iz 2014.", "§|12|a|iz|2014"),
        ("hr", "2019 300 ljudi", "2019|300|ljudi"),
        ("fi", "7 a §:n ja 25:lle", "7 a §:n|ja|25:lle"),
        ("he", '\u200fח"כ אמר "כן" ב-3', 'ח"כ|אמר|כן|ב-3'),
        ("tr", "\ufeffİyi 😀 c\u030caj Stra\xadße\r\n", "İyi|c\u030caj|Stra\xadße"),
        ("zh", "我有3个GPU。", "我|有|3|个|GPU"),
        ("th", "ที่นี่", "ที่|นี่"),
    ],
)
def test_words_are_slices_of_the_text(scripted, code, text, words):
    assert scripted(code, text).words == words.split("|")


def test_the_records_own_sentences_stand(scripted):
    made = scripted("en", "One. Two. three four", sentences=((0, 10), (10, 15)))
    assert made.sentences == ["One. Two.", "three", "four"]


def test_speeches_without_words_have_no_sentences():
    texts = ("", "* * *", "Yes.\n—\nNo.")
    speeches = tuple(Speech(str(n), None, text) for n, text in enumerate(texts))
    made = script(Transcript("record", speeches), load_language("en"))
    assert made.sentences.tolist() == [(2, 0, 4), (2, 7, 10)]
    assert made.words["sentence"].tolist() == [0, 1]
    assert made.texts == texts
    assert len(script(Transcript("none", ()), load_language("en")).words) == 0


def test_huge_numbers_and_words(scripted):
    assert scripted("hr", "9" * 5000).forms == [("9" * 5000,)]
    assert len(scripted("en", "1-" * 18 + "1").forms[0]) <= 24


PIECES = [*"0123456789 .,:-/%€$§()\"'?…\n\xadI", "000", "a", "EU", "čl", "Mr", "ב", "語", "½", "²"]


@settings(max_examples=300)
@given(
    st.sampled_from(["en", "fi", "he", "hr", "sr", "pl", "de", "ja", "haw"]),
    st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=25).map("".join)),
)
def test_any_text_gives_a_sound_script(scripted, code, text):
    made, fold = scripted(code, text), load_language(code).fold
    sentences, words = made.script.sentences, made.script.words
    assert set(words["sentence"]) == set(range(len(sentences)))
    assert (sentences["char_start"][words["sentence"]] <= words["char_start"]).all()
    assert (sentences["char_end"][words["sentence"]] >= words["char_end"]).all()
    for spans in (sentences, words):
        assert all(a["char_end"] <= b["char_start"] for a, b in pairwise(spans))
    assert all(piece and piece == piece.strip() for piece in made.sentences + made.words)
    for form in made.script.forms:
        assert 0 < len(form) == len(set(form)) <= 24
        assert all(reading and reading == fold(reading) for reading in form)
        with_digits = [any(map(str.isdecimal, reading)) for reading in form]
        assert with_digits == sorted(with_digits)
