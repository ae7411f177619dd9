import pytest

from onrecord.data.transcript import Speech, Transcript
from onrecord.text import load_language, script


class Scripted:
    """The script of one speech, as slices of its text."""

    def __init__(self, code, text, *, file=None, **marked):
        speech = Speech("1", None, text, **marked)
        self.script = made = script(Transcript("record", (speech,)), load_language(code, file))
        self.sentences = [text[start:end] for _, start, end in made.sentences]
        self.words = [text[start:end] for _, start, end, _ in made.words]
        self.forms = [made.forms[form] for form in made.words["form"]]
        self.readings = dict(zip(self.words, self.forms, strict=True))


@pytest.fixture(scope="session")
def scripted():
    return Scripted
