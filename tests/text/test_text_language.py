import pickle
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.errors import BadInput, UsageError
from onrecord.text import load_language


@pytest.mark.parametrize(
    ("given", "code"),
    [
        *[("en", "en"), ("ENG", "en"), ("en_GB", "en"), ("hrv", "hr"), ("sr-Cyrl-RS", "sr")],
        *[("iw", "he"), ("ger", "de"), ("jw", "jv"), ("haw", "haw"), ("cmn", "zh")],
    ],
)
def test_codes(given, code):
    assert load_language(given).code == code


@pytest.mark.parametrize("code", ["", "xx", "english", "und", "../en", "common", "12"])
def test_a_code_that_is_no_language(code):
    with pytest.raises(UsageError, match="not a language code"):
        load_language(code)


def test_traits():
    assert [load_language(code).spaced for code in ("en", "ja", "th")] == [True, False, False]
    assert [load_language(code).right_to_left for code in ("en", "he", "ar")] == [False, True, True]
    assert "uh" in load_language("en").fillers


@pytest.mark.parametrize(
    ("code", "text", "folded"),
    [
        ("en", "Don’t  RE-ENTER, 4.9%!", "dont re enter 4 9"),
        ("en", "\ufeffco\xadop\u200f 👍🏽❤️ ﬁne\r\n", "coop fine"),
        ("hr", "C\u030cLANAK ǅ", "članak dž"),
        ("de", "Straße", "strasse"),
        ("tr", "İSTANBUL", "istanbul"),
        ("sr", "ЉУБАВ и Џеп", "ljubav i džep"),
        ("sr", "њ", "nj"),
        ("ru", "Да", "да"),
        ("he", 'שָׁלוֹם ח"כ בית־ספר "כן"', "שלום חכ בית ספר כן"),
        ("ar", "كَتَبَ ٣", "كتب 3"),
        ("hi", "हिंदी।", "हिंदी"),
        ("ca", "Col·legi l'any", "collegi lany"),
        ("ja", "日本語、ＡＢ", "日本語 ab"),
        ("en", "'", ""),
    ],
)
def test_fold(code, text, folded):
    assert load_language(code).fold(text) == folded


@given(st.sampled_from(["en", "sr", "he"]), st.text())
def test_folding_is_final_and_ignores_composition(code, text):
    fold = load_language(code).fold
    assert fold(fold(text)) == fold(text) == fold(unicodedata.normalize("NFD", text))


@pytest.mark.parametrize(
    ("code", "heard", "said"),
    [
        ("en", "19", "nineteen"),
        ("en", "45 000", "forty five thousand"),
        ("en", "12 5", "twelve point five"),
        ("en", "$12.5", "twelve point five dollars"),
        ("en", "21st", "twenty first"),
        ("hr", "2019", "dvije tisuće devetnaeste"),
        ("hr", "npr", "na primjer"),
        ("en", "word", "word"),
    ],
)
def test_say(code, heard, said):
    language = load_language(code)
    assert {said, language.fold(heard)} <= set(language.say(heard))


def test_a_file_adds_to_the_built_in_rules(scripted, tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text('[titles]\n"cllr." = "councillor"\n[rules.word]\n"24/7" = "all the time"\n')
    made = scripted("en", "Cllr. Green works 24/7 for 2 wards.", file=file)
    assert len(made.sentences) == 1
    assert " ".join(form[0] for form in made.forms) == (
        "councillor green works all the time for two wards"
    )
    language = load_language("en", file)
    assert language.digest != load_language("en").digest

    packed = pickle.dumps(language)
    file.unlink()
    assert pickle.loads(packed).say("24/7") == language.say("24/7")


def test_an_edited_file_is_read_again(tmp_path):
    file = tmp_path / "mine.toml"
    for filler in ("well", "like"):
        file.write_text(f'fillers = ["{filler}"]')
        assert load_language("en", file).fillers == {filler}


def test_a_file_for_a_new_language(scripted, tmp_path):
    (file := tmp_path / "cnr.toml").write_text('extends = "sr"', encoding="utf-8-sig")
    assert scripted("cnr", "5 %", file=file).forms[0][0] == "pet posto"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ("[rules", "not a language file"),
        ("filers = []", "filers"),
        ('extends = "zz"', "zz"),
        ("[rules.word]\n'(' = 'a'", "unterminated"),
        ("[rules.word]\nx = '[a|b'", "do not pair"),
        ("[rules.word]\nx = '{nope x}'", "nope"),
        ("[rules.word]\nx = '$2'", "lacks"),
        ("[letters]\nab = 'c'", "length 1"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    file = tmp_path / "mine.toml"
    if content:
        file.write_text(content)
    with pytest.raises(BadInput, match=f"mine.toml.*{cause}"):
        load_language("en", file)


def test_rules_that_never_end(scripted, tmp_path):
    (file := tmp_path / "mine.toml").write_text("[rules.word]\n7 = '{word 7}'")
    with pytest.raises(UsageError, match="circle"):
        scripted("en", "7", file=file)


def test_abbreviations_that_a_recogniser_may_print():
    language = load_language("sr")
    assert language.shortened(("kilometara",)) == ("km",)
    assert set(language.shortened(("godine",))) == {"g", "god"}
    assert language.shortened(("zakon",)) == ()
