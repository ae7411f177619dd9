"""Whose voice it is."""

from onrecord.speakers.attribution import attribute
from onrecord.speakers.model import VoiceModel, learn_voices
from onrecord.speakers.names import people
from onrecord.speakers.pieces import Names
from onrecord.speakers.prints import Voiceprints, voiceprints

__all__ = [
    "Names",
    "VoiceModel",
    "Voiceprints",
    "attribute",
    "learn_voices",
    "people",
    "voiceprints",
]
