"""Whisper as a recogniser, as a judge of given text, and as the ear of a taught listener."""
