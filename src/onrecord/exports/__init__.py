"""A corpus, written in the formats that other tools read."""

from onrecord.exports.formats import FORMATS, Format
from onrecord.exports.running import export

__all__ = ["FORMATS", "Format", "export"]
