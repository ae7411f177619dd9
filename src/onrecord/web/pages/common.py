"""What every page needs."""

from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from onrecord.web.rendering import render
from onrecord.web.site import Site


def _site(request: Request) -> Site:
    return request.app.state.site


Current = Annotated[Site, Depends(_site)]


def page(template: str, site: Site, status: int = 200, /, **values: Any) -> HTMLResponse:
    return HTMLResponse(render(template, site.corpus, **values), status)
