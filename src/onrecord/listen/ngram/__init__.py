"""A word n-gram model of the transcripts, and CTC decoding with it."""

from onrecord.listen.ngram.beam_search import decode
from onrecord.listen.ngram.model import NGram, read_arpa, write_arpa
from onrecord.listen.ngram.training import train

__all__ = ["NGram", "decode", "read_arpa", "train", "write_arpa"]
