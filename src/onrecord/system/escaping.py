"""Other people's words, made harmless for the place where they are put."""

import csv
import io
import re
from collections.abc import Iterable
from hashlib import blake2b

import msgspec

LONGEST_NAME = 80  # bytes

_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d+)?)?")


def file_name(name: str) -> str:
    """The name itself if it is plain; else what is plain of it, with a digest to keep it apart."""
    plain = re.sub(r"[^\w.-]+|^\.|\.$", "_", name).encode()[:LONGEST_NAME].decode(errors="ignore")
    return name if plain == name != "" else f"{plain}-{digest(name)[:8]}"


def digest(name: str) -> str:
    return blake2b(ascii(name).encode(), digest_size=8).hexdigest()


def one_line(text: str) -> str:
    """Without line breaks, tabs, or the characters that XML forbids."""
    return _CONTROL.sub("", " ".join(text.split()))


def cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets the apostrophe that prevents it."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def markdown(text: object) -> str:
    return re.sub(r"[\\`*_|<>\[\]&#$~]", r"\\\g<0>", one_line(str(text)))


def json_line(value: object) -> bytes:
    # Some readers split lines at these too.
    encoded = msgspec.json.encode(value)
    for breaking in "\x85\u2028\u2029":
        encoded = encoded.replace(breaking.encode(), b"\\u%04x" % ord(breaking))
    return encoded + b"\n"


def csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(cell, values))
    return line.getvalue()
