"""Judging clips by ear: those of the random sample, any other, and the list of judgements."""

from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, HTTPException, Query
from fastapi.responses import Response
from pydantic import BaseModel

from onrecord.data.segment import Segment
from onrecord.review import Conflict, Ruling, is_same_clip
from onrecord.review.recalibration import FEWEST
from onrecord.store.splits import stored_splits
from onrecord.system import files
from onrecord.web.sampling import tally
from onrecord.web.site import Current, Site, page

LISTED = 100  # judgements on a page
_CHANGED = "A build has changed this clip, so nothing was stored."


def _writable(site: Current) -> None:
    if site.read_only:
        raise HTTPException(403, "This server is read-only, so clips cannot be judged.")


router = APIRouter()
WRITING = [Depends(_writable)]
Text = Annotated[str, Body(embed=True)]


class Turn(BaseModel):
    tab: str = ""
    split: str = ""  # to go through, in place of the sample
    skipped: set[str] = set()
    wanted: str = ""  # the clip that was shown before a reload or an undo


class Verdict(BaseModel):
    recording: str
    id: str
    heard: str  # the `_signature` of the clip that was shown
    seen: str  # the revision of the judgement shown with it
    ruling: Ruling
    correction: str = ""
    sampled: bool = False


@router.get("/review")
def review(site: Current, split: str = "") -> Response:
    site.split(split) if split else site.pool()  # shows its progress, if it takes long
    held_out = [name for name, (_, own) in stored_splits(site.corpus).items() if own != "train"]
    return page("review.html", site, split=split, held_out=held_out)


@router.post("/review/next", dependencies=WRITING)
def following(site: Current, turn: Turn) -> Response:
    tallies = tally(site.split(turn.split) if turn.split else site.pool(), site.judgements)
    clip = site.leases.deal(turn.tab, tallies, turn.skipped, turn.wanted)
    left = f"{len(tallies[0].waiting):,} left in the {turn.split} split" if turn.split else ""
    return _card(site, clip, sampled=True, left=left)


@router.get("/review/measured")
def measured(site: Current) -> Response:
    """Apart from the clip, which need not wait for it."""
    pool = site.pool()
    tallies = tally(pool, site.judgements)
    return page(
        "measured.html", site, pool=pool, tallies=tallies, report=site.report(), fewest=FEWEST
    )


@router.get("/review/clip")
def picked(site: Current, recording: str, id: str) -> Response:
    """A clip by its own id, or by that of a judgement made before it was renumbered."""
    clips = site.clips(recording)
    earlier = [each for each in site.judgements.of(recording) if each.id == id]
    same = (clip for clip in clips.values() for each in earlier if is_same_clip(clip, each))
    if not (clip := clips.get(id) or next(same, None)):
        raise Conflict("A build has changed this clip. Find it on its recording's page.")
    return _card(site, clip, sampled=False)


@router.post("/review/judge", dependencies=WRITING)
def judge(site: Current, verdict: Verdict) -> dict[str, str]:
    clip = (
        site.pool().find(verdict.id)
        if verdict.sampled
        else site.clips(verdict.recording).get(verdict.id)
    )
    if clip is None or _signature(clip) != verdict.heard:
        raise Conflict(_CHANGED)
    judgement = site.corpus.judge(
        clip, verdict.ruling, verdict.correction, sampled=verdict.sampled, seen=verdict.seen
    )
    site.judged()
    return {"revision": judgement.revision}


@router.post("/review/forget", dependencies=WRITING)
def forget(site: Current, recording: Text, revision: Text) -> Response:
    own = [each for each in site.judgements.of(recording) if each.revision == revision]
    if not own:
        raise Conflict("That judgement was changed elsewhere meanwhile, so it was left alone.")
    site.judgements.forget(own[0])
    site.judged()
    return Response(status_code=204)


@router.get("/judgements")
def judgements(
    site: Current,
    ruling: Literal["", "right", "wrong", "corrected"] = "",
    first: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    """The latest first."""
    shown = filter(site.corpus.shows, site.judgements)
    found = [each for each in shown if ruling in ("", each.ruling)]
    found = sorted(found, key=lambda each: each.made)[::-1]
    values = {"ruling": ruling, "first": first, "size": LISTED}
    return page("judgements.html", site, found=found, holding=site.holding(), **values)


def _card(site: Site, clip: Segment | None, *, sampled: bool, left: str = "") -> Response:
    return page(
        "clip.html",
        site,
        clip=clip,
        sampled=sampled,
        left=left,
        signature=clip and _signature(clip),
        judgement=clip and site.judgements.on(clip),
        anything=bool(clip or site.pool().bands),
    )


def _signature(clip: Segment) -> str:
    return files.digest(clip.recording, clip.text, clip.start, clip.end)
