"""JSON Lines: every field of every segment."""

import msgspec

from onrecord.exports.job import Job


def write(job: Job) -> None:
    encoder = msgspec.json.Encoder()
    with job.out.open("wb") as file:
        for segment in job.corpus.segments(unit=job.unit, filters=job.filters, all=job.all):
            file.write(encoder.encode(segment) + b"\n")
