"""A sentence as the JSON Lines release and the Hugging Face release give it."""

import re
import unicodedata
from typing import Any

from onrecord.data.facts import as_text, fact
from onrecord.data.segment import Segment, as_recorded, edges, located
from onrecord.exports.parquet import Columns
from onrecord.readers.parlamint.columns import COLUMNS, COMMON, LANGUAGES, UNKNOWN
from onrecord.system.escaping import file_name

SPEAKER_COLUMNS = {
    "date": "Date",
    "speaker_name": "Speaker_name",
    "speaker_gender": "Speaker_gender",
    "speaker_birth": "Speaker_birth",
    "speaker_party": "Speaker_party",
    "party_orientation": "Party_orientation",
    "party_status": "Party_status",
}
WORD = {"time_s": "float64", "time_e": "float64", "char_s": "int64", "char_e": "int64"}

_PAIRS = {"lj": "љ", "nj": "њ", "dž": "џ"}
_SINGLE = dict(zip("abvgdđežzijklmnoprstćufhcčš", "абвгдђежзијклмнопрстћуфхцчш", strict=True))
_LETTER = re.compile(r"lj|nj|dž|.", re.IGNORECASE)
# Where a prefix ends, the two letters of a pair are two sounds.
_SEAM = re.compile(
    r"(?i)(?<=^nad)(?=ž)|(?<=^pod)(?=ž)|(?<=^od)(?=živ|žal)|(?<=^in)(?=je[kc])"
    r"|(?<=^kon)(?=jug|junk)|(?<=^van)(?=jez)|(?<=^tan)(?=jug)"
)


def record(segment: Segment) -> dict[str, Any]:
    start, end = edges(segment)
    words = list(located(segment))
    recorded = as_recorded(segment)  # the two offsets point into the speech
    text_start = recorded.char_start or 0
    ends = [word.char_end for word in recorded.words if word.char_end is not None]
    text_end = max(ends, default=text_start + len(recorded.text))
    return {
        "id": f"{segment.speech}_{text_start}-{text_end}",
        "words": [
            {
                "time_s": round(edges(word)[0] - start, 3),
                "time_e": round(edges(word)[1] - start, 3),
                "char_s": char_start,
                "char_e": char_end,
            }
            for word, char_start, char_end in words
            if word.start is not None
        ],
        "audio": clip_name(segment),
        "audio_length": round(end - start, 3),
        "text": segment.text,
        "text_start": text_start,
        "text_end": text_end,
        "audio_start": round(start, 3),
        "audio_end": round(end, 3),
        "speaker_info": speaker_info(segment),
    }


def clip_name(segment: Segment) -> str:
    name, (start, end) = file_name(segment.recording or ""), edges(segment)
    return f"{name}/{name}_{round(start, 3)}-{round(end, 3)}.flac"


def speaker_info(segment: Segment) -> dict[str, str]:
    """ParlaMint's columns. A record in another format fills those that it can."""
    meta, language = segment.meta, fact(segment.meta, "language") or ""
    own = {column: fact(meta, key) for key, column in COMMON.items()} | {
        "Text_ID": segment.transcript,
        "ID": segment.speech,
        "Speaker_name": segment.speaker,
        "Speaker_birth": fact(meta, "birth", "birth_year"),
        "Lang": LANGUAGES.get(language, language),
    }
    lowered = {key.lower(): value for key, value in meta.items()}
    return {
        column: as_text(meta.get(column) or own.get(column) or lowered.get(column.lower()))
        or UNKNOWN
        for column in COLUMNS
    }


def dataset_columns(language: str) -> Columns:
    cyrillic = ("text_cyrillic", "text_cyrillic_normalised") if language == "sr" else ()
    return {
        "id": "string",
        "audio": "audio",
        **dict.fromkeys(("text", "text_normalised", *cyrillic), "string"),
        "words": WORD,
        "audio_length": "float64",
        **dict.fromkeys(SPEAKER_COLUMNS, "string"),
    }


def dataset_row(
    line: dict[str, Any], spoken: str, audio: bytes | None, language: str
) -> dict[str, Any]:
    row = {key: line[key] for key in ("id", "text", "words", "audio_length")}
    row |= {name: line["speaker_info"][column] for name, column in SPEAKER_COLUMNS.items()}
    row["audio"] = {"bytes": audio, "path": line["audio"].rpartition("/")[2]} if audio else None
    row["text_normalised"] = spoken
    if language == "sr":
        row["text_cyrillic"] = to_cyrillic(line["text"])
        row["text_cyrillic_normalised"] = to_cyrillic(spoken)
    return row


def to_cyrillic(text: str) -> str:
    """Serbian from Latin letters. Foreign words and Roman numerals stay as they are."""
    return re.sub(r"[^\W\d_]+", _word, unicodedata.normalize("NFC", text))


def _word(found: re.Match[str]) -> str:
    word = found[0]
    if not _SINGLE.keys() >= set(word.lower()) or re.fullmatch(r"V?I{2,3}|IV", word):
        return word
    return "".join(_LETTER.sub(_letter, part) for part in _SEAM.split(word))


def _letter(found: re.Match[str]) -> str:
    latin = found[0].lower()
    letter = _PAIRS.get(latin) or _SINGLE[latin]
    return letter.upper() if found[0][0].isupper() else letter
