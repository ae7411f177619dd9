import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.data.transcript import Speech, Transcript
from onrecord.text import load_language, script
from onrecord.text.words import with_elision


def spoken(code, text):
    """Each sentence with the first reading of its words."""
    language = load_language(code)
    found = script(Transcript("record", (Speech("1", None, text),)), language)
    sentences = [[] for _ in found.sentences]
    for sentence, start, end, form in found.words.tolist():
        printed = with_elision(text, start, end)
        sentences[sentence].append(language.spoken(printed, found.forms[form][0]))
    return " | ".join(map(" ".join, sentences))


@pytest.mark.parametrize(
    ("code", "text", "expected"),
    [
        (
            "en",
            "We’re, I'll, the well-known ﬁle.",
            "we're i'll the well-known file",
        ),
        (
            "en",
            "The members' 21 'new rules' on COVID-19",
            "the members' twenty one new rules on covid nineteen",
        ),
        ("en", "In Hawaiʻi", "in hawaiʻi"),
        ("ca", "D'aguantar i col·laborar", "d'aguantar i col·laborar"),
        ("de", "Straße 30", "straße dreißig"),
        ("el", "ΟΔΟΣ οδός", "οδος οδός"),
        ("uk", "5 м’ячів", "пʼять м'ячів"),
        ("tr", "Irak ve İstanbul'da", "ırak ve istanbul'da"),
        ("sr", "Љубав 21", "ljubav dvadeset jedan"),
        ("he", "שָׁלוֹם ג׳ורג׳", "שלום ג'ורג'"),
        ("fa", "می\u200cخواهم", "می\u200cخواهم"),
        ("yo", "Ọ̀rọ̀", "ọ̀rọ̀"),
        ("haw", "ʻAʻole wa‘a ko'u", "ʻaʻole waʻa koʻu"),
    ],
)
def test_spoken_is_spelled_as_the_language_does(code, text, expected):
    assert spoken(code, text) == expected


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_tone_marks_greek_vowels_and_elisions_of_mboshi(form):
    text = unicodedata.normalize(form, "Wa m' ώkώ lέε. Ωlω s' ídí. Ékώ.")
    assert spoken("mdw", text) == "wa m' ώkώ lέε | ωlω s' ídí | ékώ"


def test_the_okina_is_a_letter_only_where_the_language_has_it(tmp_path):
    hawaiian = load_language("haw")
    assert hawaiian.fold("Koʻu") == hawaiian.fold("ko‘u") == hawaiian.fold("ko'u") == "koʻu"
    assert load_language("en").fold("Hawaiʻi") == "hawaii"
    (tmp_path / "own.toml").write_text("okina = true")
    assert load_language("gn", tmp_path / "own.toml").fold("ñe'ẽ") == "ñeʻẽ"


@given(st.sampled_from(["en", "de", "haw", "sr"]), st.text("aAßéЉ1'’‘ʻ-·.:% \u0301", max_size=12))
def test_spelling_changes_no_reading(code, text):
    language = load_language(code)
    found = script(Transcript("record", (Speech("1", None, text),)), language)
    for _, start, end, form in found.words.tolist():
        for reading in found.forms[form]:
            assert language.fold(language.spoken(text[start:end], reading)) == reading
