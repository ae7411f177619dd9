import pytest

from onrecord.data.transcript import Speech, Transcript
from onrecord.text import load_language, script


@pytest.fixture(scope="session")
def scripted():
    def make(text, code="en"):
        return script(Transcript("record", (Speech("1", None, text),)), load_language(code))

    return make
