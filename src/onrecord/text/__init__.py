"""Words, sentences and spoken forms, always with offsets into the original text."""

from onrecord.text.language import Language, load_language
from onrecord.text.scripting import script

__all__ = ["Language", "load_language", "script"]
