"""A word n-gram model of the transcripts, and CTC decoding with it."""

from onrecord.ngram.arpa import read_arpa, write_arpa
from onrecord.ngram.decoding import decode
from onrecord.ngram.model import NGram
from onrecord.ngram.training import train

__all__ = ["NGram", "decode", "read_arpa", "train", "write_arpa"]
