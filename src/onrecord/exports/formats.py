"""Every export format. A writer is imported only when it is used."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Format:
    writer: str  # "module:function", called with a `Job`
    summary: str
    options: tuple[str, ...] = ()  # those of `export` that it takes
    file: bool = False  # one file, not a folder
    opening: bytes | None = None  # a pattern that its file starts with, and no other tool's
    split_by: str = "none"


_CUT = ("unit", "filters", "all")
_SPLIT = ("split_by", "test_share")
_CARD = ("name", "license")
_TRAINING = (*_CUT, *_SPLIT, *_CARD, "text", "sample_rate")

FORMATS = {
    "jsonl": Format(
        "tables:jsonl",
        "every field, a segment a line",
        _CUT,
        file=True,
        opening=rb'\{"id":"[^"]*","recording":.*,"voice_matches":\w+,"words":\[',
    ),
    "csv": Format("tables:csv", "a segment a row, for spreadsheets", _CUT, file=True),
    "parquet": Format("parquet:write", "a Hugging Face dataset with its audio", _TRAINING),
    "flac": Format("loose:flac", "a FLAC file for each clip, with a table", _TRAINING),
    "nemo": Format("loose:nemo", "NeMo manifests and clips", _TRAINING),
    "webdataset": Format("webdataset:write", "tar shards of clips", _TRAINING),
    "lhotse": Format("lhotse:write", "Lhotse recordings and supervisions", _TRAINING),
    "kaldi": Format("kaldi:write", "a Kaldi data directory", _TRAINING),
    "ctm": Format("nist:ctm", "timed words", (*_CUT, "text"), file=True),
    "rttm": Format("nist:rttm", "who speaks when", file=True),
    "textgrid": Format("textgrid:write", "Praat TextGrids", (*_CUT, "sample_rate")),
    "elan": Format("elan:write", "ELAN documents", (*_CUT, "sample_rate")),
    "exmaralda": Format("exmaralda:write", "EXMARaLDA transcriptions", (*_CUT, "sample_rate")),
    "vtt": Format("subtitles:vtt", "WebVTT subtitles with speakers and word times", _CUT),
    "srt": Format("subtitles:srt", "SubRip subtitles", _CUT),
    "whisper": Format("whisper:write", "Whisper's JSON, as stable-ts saves it", _CUT),
    "eduskunta": Format(
        "eduskunta:write",
        "a release like the Finnish Parliament ASR Dataset",
        ("unit", "filters", *_SPLIT, *_CARD),
        split_by="sitting",
    ),
    "parlaspeech": Format(
        "parlaspeech.release:write",
        "the three releases of ParlaSpeech",
        ("unit", "filters", *_CARD, "audio_url"),
    ),
    "knesset": Format(
        "knesset.release:write",
        "a release like ivrit.ai's Knesset committees",
        ("unit", *_CARD),
    ),
}
