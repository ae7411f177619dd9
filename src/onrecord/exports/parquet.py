"""A Hugging Face dataset: Parquet files that hold the audio, and a card."""

from onrecord.data.facts import as_text
from onrecord.data.sound import RATE
from onrecord.exports.cards import Tally, write_card
from onrecord.exports.clips import clips, fields
from onrecord.exports.job import Job
from onrecord.exports.shards import Columns, Dataset
from onrecord.exports.tables import meta_columns

COLUMNS: Columns = {
    "id": "string",
    "audio": "audio",
    **dict.fromkeys(("text", "written", "spoken", "speaker"), "string"),
    **dict.fromkeys(("recording", "transcript", "speech"), "string"),
    **dict.fromkeys(("start", "end", "duration"), "float64"),
    "asr": "string",
    "cer": "float64",
    "score": "float64",
    "kept": "bool",
    "reason": "string",
    "voice_matches": "bool",
    "words": {
        **dict.fromkeys(("text", "spoken"), "string"),
        **dict.fromkeys(("char_start", "char_end"), "int32"),
        **dict.fromkeys(("start", "end", "score"), "float64"),
        "verdict": "string",
    },
}

LOADING = """\
## Loading

```python
import io

import soundfile
from datasets import Audio, load_dataset

data = load_dataset("PATH_TO_THIS_FOLDER", split="train")
data = data.cast_column("audio", Audio(decode=False))  # decoding would need torchcodec
samples, rate = soundfile.read(io.BytesIO(data[0]["audio"]["bytes"]))
```"""

FIELDS = """\
## Columns

`text` is the label. `written` is the record's own text, and `spoken` the same as it was said, with
numbers and abbreviations in words. `start` and `end` are seconds into the recording; a word's are
seconds into the clip, and its characters count in `written`. `score` is the probability that the
clip says exactly its text. The columns after `words` are the records' metadata."""


def write(job: Job) -> None:
    tally, rows = Tally(job), clips(job)
    extra = meta_columns(job, COLUMNS)
    columns = {**COLUMNS, **dict.fromkeys(extra, "string")}
    with Dataset(job.out, columns, job.sample_rate or RATE) as dataset:
        for segment, audio in rows:
            row = fields(job, segment)
            row["audio"] = {"bytes": audio, "path": f"{segment.id}.flac"}
            row |= {name: as_text(segment.meta.get(key)) for name, key in extra.items()}
            dataset.add(tally.add(segment), row)
    write_card(tally, FIELDS, LOADING, header=dataset.header())
