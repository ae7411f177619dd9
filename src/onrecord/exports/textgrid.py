"""Praat TextGrids, each beside its recording."""

from collections.abc import Iterator

from onrecord.exports import sound
from onrecord.exports.job import Job
from onrecord.exports.tiers import utterances
from onrecord.system.escaping import file_name

Interval = tuple[int, int, str]


def write(job: Job) -> None:
    job.run(_write)


def _write(job: Job, recording: str) -> None:
    found, length = utterances(job, recording)
    words = [word for each in found for word in each.words]
    tiers = {
        "speaker": [(each.start, each.end, each.speaker) for each in found],
        "text": [(each.start, each.end, each.text) for each in found],
        "words": [(word.start, word.end, word.text) for word in words],
        "spoken": [(word.start, word.end, word.spoken) for word in words],
    }
    if job.all:
        tiers["verdict"] = [(each.start, each.end, each.verdict) for each in found]
        tiers["word verdict"] = [(word.start, word.end, word.verdict) for word in words]
    path = job.out / f"{file_name(recording)}.TextGrid"
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(grid(tiers, length))
    sound.whole(job, recording, ".flac")


def grid(tiers: dict[str, list[Interval]], length: int) -> Iterator[str]:
    """The text of a TextGrid. Times are milliseconds, as `tiers.apart` gives them."""
    yield (
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
        f"xmin = 0\nxmax = {length / 1000}\ntiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    )
    for number, (name, labelled) in enumerate(tiers.items(), 1):
        intervals = list(_filled(labelled, length))
        yield (
            f'    item [{number}]:\n        class = "IntervalTier"\n        name = "{name}"\n'
            f"        xmin = 0\n        xmax = {length / 1000}\n"
            f"        intervals: size = {len(intervals)}\n"
        )
        for index, (start, end, text) in enumerate(intervals, 1):
            quoted = text.replace("\\", r"\bs").replace('"', '""')
            yield (
                f"        intervals [{index}]:\n            xmin = {start / 1000}\n"
                f'            xmax = {end / 1000}\n            text = "{quoted}"\n'
            )


def _filled(intervals: list[Interval], length: int) -> Iterator[Interval]:
    now = 0
    for start, end, text in intervals:
        if now < start:
            yield now, start, ""
        yield start, end, text
        now = end
    if now < length:
        yield now, length, ""
