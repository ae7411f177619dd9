import json

import pytest

from onrecord.data.transcript import Speech, Transcript
from onrecord.errors import OnrecordError, UsageError
from onrecord.listen import choose, missing_letters
from onrecord.listen.taught import Outcome, after_teaching
from onrecord.settings import ListenSettings
from onrecord.text import load_language, script


@pytest.mark.model
def test_english_has_a_model_and_other_languages_are_taught():
    english = choose(ListenSettings(), load_language("en"))
    assert (english.name, english.second_look) == (
        "facebook/wav2vec2-base-960h",
        "openai/whisper-base",
    )
    for code in "fi", "he", "nb", "jv":
        assert choose(ListenSettings(), load_language(code)).needs_teaching


def test_a_language_that_whisper_lacks_is_taught_and_a_failure_says_why(tmp_path):
    assert choose(ListenSettings(), load_language("se")).needs_teaching
    Outcome(False, False, "No listener was taught: too little.").save(tmp_path)
    with pytest.raises(OnrecordError, match=r"too little.*--model"):
        after_teaching(tmp_path, ListenSettings(), load_language("se"))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "not a model folder"),
        ({"config.json": json.dumps({"model_type": "bert"}), "model.safetensors": ""}, "neither"),
        ({"config.json": "{", "model.safetensors": ""}, "config.json"),
    ],
)
def test_a_folder_that_is_no_listener_is_named(tmp_path, files, cause):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=cause) as refused:
        choose(ListenSettings(model=str(tmp_path)), load_language("en"))
    assert str(tmp_path) in str(refused.value)


@pytest.mark.model
def test_letters_that_the_model_lacks_are_named_but_accented_ones_are_not():
    english = load_language("en")
    record = script(Transcript("r", (Speech("1", None, "A café in Tromsø, да."),)), english)
    listener = choose(ListenSettings(), english)
    assert missing_letters(listener, [record], english) == "øад"
