"""Whose voice it is."""

from onrecord.speakers.attribution import attribute
from onrecord.speakers.embeddings import Names
from onrecord.speakers.mfcc import Mfcc, extract_mfcc
from onrecord.speakers.model import VoiceModel, learn_voices
from onrecord.speakers.names import people

__all__ = [
    "Mfcc",
    "Names",
    "VoiceModel",
    "attribute",
    "extract_mfcc",
    "learn_voices",
    "people",
]
