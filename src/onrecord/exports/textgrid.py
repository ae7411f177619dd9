"""Praat TextGrids, each beside its recording."""

from onrecord.data.textgrid import grid
from onrecord.exports import sound
from onrecord.exports.export import Export
from onrecord.exports.tiers import utterances
from onrecord.system.escaping import file_name


def write(export: Export) -> None:
    export.run(_write)


def _write(export: Export, recording: str) -> None:
    found, length = utterances(export, recording)
    words = [word for each in found for word in each.words]
    tiers = {
        "speaker": [(each.start, each.end, each.speaker) for each in found],
        "text": [(each.start, each.end, each.text) for each in found],
        "words": [(word.start, word.end, word.text) for word in words],
        "spoken": [(word.start, word.end, word.spoken) for word in words],
    }
    if export.all:
        tiers["verdict"] = [(each.start, each.end, each.verdict) for each in found]
        tiers["word verdict"] = [(word.start, word.end, word.verdict) for word in words]
    path = export.out / f"{file_name(recording)}.TextGrid"
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(grid(tiers, length))
    sound.whole(export, recording, ".flac")
