"""The app's pages. No request names a file: recordings are looked up in the catalogue."""

from collections.abc import Iterable

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from onrecord.errors import OnrecordError, UsageError
from onrecord.store.reader import StoredCorpus
from onrecord.web.guard import Guard
from onrecord.web.overview import STATIC
from onrecord.web.pages import recordings, review, search
from onrecord.web.pages.common import Current, page
from onrecord.web.site import Busy, Site


def create_app(corpus: StoredCorpus, names: Iterable[str] = ()) -> FastAPI:
    """`names` are the host names that it answers to, besides `localhost` and bare addresses."""
    app = FastAPI(openapi_url=None)
    app.state.site = Site(corpus)
    app.get("/")(_overview)
    for module in (recordings, review, search):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_middleware(Guard, names=names)
    for kind in (Busy, OnrecordError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explain)
    return app


def _overview(site: Current) -> Response:
    return page("overview.html", site, report=site.report())


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case Busy():
            status, message = 503, error.args[0]
        case HTTPException():
            status, message = error.status_code, error.detail
        case RequestValidationError():
            first = error.errors()[0]
            status, message = 400, f"{first['loc'][-1]}: {first['msg']}"
        case _:
            status, message = 400 if isinstance(error, UsageError) else 500, str(error)
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(message, status)
    progress = error.args[1:] if isinstance(error, Busy) else None
    try:
        return page(
            "notice.html", request.app.state.site, status, message=message, progress=progress
        )
    except (OnrecordError, OSError):  # the corpus itself has gone
        return PlainTextResponse(message, status)
