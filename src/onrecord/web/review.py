"""Judging clips by ear."""

from typing import Annotated

from fastapi import APIRouter, Body, HTTPException
from fastapi.responses import Response

from onrecord.data.segment import Segment
from onrecord.review import Ruling, is_same_clip
from onrecord.web.sampling import measure, next_clip, tally
from onrecord.web.site import Current, Site, page

router = APIRouter()
Text = Annotated[str, Body(embed=True)]


@router.get("/review")
def review(site: Current) -> Response:
    return _show("review.html", site)


@router.post("/review/next")
def following(site: Current, skipped: Annotated[list[str], Body(embed=True)]) -> Response:
    return _show("judging.html", site, skipped=set(skipped))


@router.post("/review/judge")
def judge(
    site: Current, id: Text, ruling: Annotated[Ruling, Body()], correction: Text = ""
) -> Response:
    site.corpus.judge(_clip(site, id), ruling, correction, sampled=True)
    site.judged()
    return Response(status_code=204)


@router.post("/review/undo")
def undo(site: Current, id: Text) -> Response:
    clip = _clip(site, id)
    for judgement in site.judgements.of(clip.recording or ""):
        if is_same_clip(clip, judgement):
            site.judgements.forget(judgement)
    site.judged()
    return _show("judging.html", site, clip=clip)


def _clip(site: Site, id: str) -> Segment:
    for band in site.pool().bands:
        for clip in band.drawn:
            if clip.id == id:
                return clip
    raise HTTPException(409, "A build has changed this clip. Load the page again.")


def _show(
    template: str, site: Site, *, clip: Segment | None = None, skipped: set[str] | None = None
) -> Response:
    pool = site.pool()
    tallies = tally(pool, site.judgements)
    return page(
        template,
        site,
        clip=clip or next_clip(tallies, skipped or ()),
        pool=pool,
        tallies=tallies,
        measure=measure,
    )
