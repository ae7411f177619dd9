"""Every export format. A writer is imported only when it is used.

Another package adds a format with an entry point in `onrecord.exports` that names a `Format`.
"""

from dataclasses import dataclass

from onrecord.errors import UsageError
from onrecord.system import plugins


@dataclass(frozen=True, slots=True)
class Format:
    writer: str  # "onrecord.exports.module:function", called with an `Export`
    summary: str
    options: tuple[str, ...] = ()  # those of `export` that it takes
    file: bool = False  # one file, not a folder
    split_by: str = "none"
    units: tuple[str, ...] = ()  # besides those of clips; the first is its default
    longest: float | None = None  # seconds that a clip may last


TEXTS = ("written", "spoken", "record")

_CUT = ("unit", "filters", "all")
_WHOLE = (*_CUT, "kept")  # the whole sitting by default
_TIERS = (*_WHOLE, "sample_rate")
_SPLIT = (
    *("split_by", "test", "test_hours", "test_share"),
    *("validation", "validation_hours", "validation_share", "resplit"),
)
_CARD = ("name", "license", "source", "citation", "limitations")
_TRAINING = (*_CUT, *_SPLIT, *_CARD, "text", "sample_rate")

FORMATS = {
    "jsonl": Format(
        "onrecord.exports.tables:jsonl",
        "every field, a segment a line",
        _CUT,
        file=True,
    ),
    "csv": Format(
        "onrecord.exports.tables:csv", "a segment a row, for spreadsheets", _CUT, file=True
    ),
    "parquet": Format(
        "onrecord.exports.parquet:write", "a Hugging Face dataset with its audio", _TRAINING
    ),
    "whisper-training": Format(
        "onrecord.exports.whisper_training:write",
        "30 s windows with timestamps, for fine-tuning Whisper",
        ("unit", "filters", *_SPLIT, *_CARD, "text"),
        longest=30,
    ),
    "flac": Format(
        "onrecord.exports.clips:flac", "a FLAC file for each clip, with a table", _TRAINING
    ),
    "nemo": Format("onrecord.exports.clips:nemo", "NeMo manifests and clips", _TRAINING),
    "webdataset": Format("onrecord.exports.webdataset:write", "tar shards of clips", _TRAINING),
    "lhotse": Format(
        "onrecord.exports.lhotse:write", "Lhotse recordings and supervisions", _TRAINING
    ),
    "kaldi": Format("onrecord.exports.kaldi:write", "a Kaldi data directory", _TRAINING),
    "ctm": Format("onrecord.exports.nist:ctm", "timed words", (*_CUT, "text"), file=True),
    "rttm": Format("onrecord.exports.nist:rttm", "who speaks when", file=True),
    "textgrid": Format("onrecord.exports.textgrid:write", "Praat TextGrids", _TIERS),
    "elan": Format("onrecord.exports.elan:write", "ELAN documents", _TIERS),
    "exmaralda": Format("onrecord.exports.exmaralda:write", "EXMARaLDA transcriptions", _TIERS),
    "vtt": Format(
        "onrecord.exports.subtitles:vtt",
        "WebVTT subtitles with speakers and word times",
        (*_WHOLE, "cue"),
        units=("cue", "line"),
    ),
    "srt": Format(
        "onrecord.exports.subtitles:srt",
        "SubRip subtitles",
        (*_WHOLE, "cue"),
        units=("cue", "line"),
    ),
    "speeches": Format(
        "onrecord.exports.speeches:write", "a speech a row, with its times", file=True
    ),
    "tei": Format("onrecord.exports.tei:write", "the records as TEI, with the time of each word"),
    "whisper": Format(
        "onrecord.exports.whisper:write", "Whisper's JSON, as stable-ts saves it", _CUT
    ),
    "eduskunta": Format(
        "onrecord.exports.eduskunta:write",
        "a release like the Finnish Parliament ASR Dataset",
        ("unit", "filters", *_SPLIT, *_CARD),
        split_by="sitting",
    ),
    "parlaspeech": Format(
        "onrecord.exports.parlaspeech:write",
        "the three releases of ParlaSpeech",
        ("unit", "filters", *_CARD, "audio_url"),
    ),
    "knesset": Format(
        "onrecord.exports.knesset:write",
        "a release like ivrit.ai's Knesset committees",
        ("unit", *_CARD),
    ),
}


def load_format(name: str) -> Format:
    if name in FORMATS:
        return FORMATS[name]
    added = plugins.table("exports", {})
    if name not in added:
        raise UsageError(f"There is no format {name!r}. Choose from {', '.join(FORMATS | added)}.")
    if not isinstance(found := plugins.load(added[name]), Format):
        raise UsageError(f"{added[name]}, installed as the format {name!r}, is not a Format.")
    return found
