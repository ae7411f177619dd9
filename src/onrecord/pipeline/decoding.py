"""Each recording's 16 kHz FLAC copy, and whether the disk has room for it."""

import shutil
from pathlib import Path

from onrecord.errors import OnrecordError
from onrecord.pipeline.state import Build, Extent, Offer
from onrecord.pipeline.steps import Context, Step, task
from onrecord.store.folder import SOUNDS
from onrecord.store.ledger import File
from onrecord.system import files
from onrecord.system.wording import spell_bytes

BYTES_A_SECOND = 24_000  # of new audio: its FLAC copy, emissions and words
USUAL_BYTE_RATE, LOWEST_BYTE_RATE = 8000, 100  # of an input file


def describe(build: Build, audio: dict[str, Offer]) -> dict[str, Step[Extent]]:
    """The steps that decode these files, which wait so that a model can work beside them.

    A build that cannot fit is refused here, before hours are spent on it.
    """
    receipts = {name: build.store.receipt(step(offer).key) for name, offer in audio.items()}
    new = {n: measure(o.file) for n, o in audio.items() if o.is_at_hand and not receipts[n]}
    seconds = {name: done.facts for name, done in build.runner.all(new, lambda *_: None).items()}
    total, root = sum(seconds.values()), build.store.root
    if total and (needed := total * BYTES_A_SECOND) > (left := free(root)):
        raise OnrecordError(
            f"{total / 3600:,.1f} hours of new audio need about {spell_bytes(needed)} in {root}, "
            f"where {spell_bytes(left)} is free; make room, or build in another place"
        )
    seconds |= {name: found.read(Extent).seconds for name, found in receipts.items() if found}
    return build.intake("audio", audio, lambda n, offer: step(offer).sized(seconds.get(n, 0.1)))


def step(audio: Offer) -> Step[Extent]:
    return decode_track(audio.file, audio.track) if audio.track else decode(audio.file)


def free(path: Path) -> int:
    return shutil.disk_usage(next(p for p in (path, *path.parents) if p.exists())).free


def likely_seconds(audio: Path) -> float:
    """The length that the header claims, if the file's size allows it, or else a guess."""
    from onrecord.audio.decode import probe

    size = audio.stat().st_size if audio.exists() else 0
    return min(probe(audio) or size / USUAL_BYTE_RATE, size / LOWEST_BYTE_RATE)


@task("measuring")
def measure(context: Context, file: File) -> float:
    return likely_seconds(file.path)


@task("decoding", version=1)
def decode(context: Context, file: File) -> Extent:
    return _decode(context, file, None)


@task("decoding", version=1)
def decode_track(context: Context, file: File, track: int) -> Extent:
    return _decode(context, file, track)


def _decode(context: Context, file: File, track: int | None) -> Extent:
    from soundfile import LibsndfileError

    from onrecord.audio import decode

    with files.atomic(flac := context.store.audio(context.key)) as draft:
        try:
            sound = decode.decode(file.path, draft, track=track, progress=context.progress)
        except LibsndfileError:
            with draft.open("ab") as full:  # it does not say that the disk is full, but this will
                full.write(bytes(1 << 20))
            raise
        file.check()
    context.written.append(flac)
    context.save(SOUNDS, sound)
    return Extent(sound.length, sound.damage)
