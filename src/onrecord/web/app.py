"""The app and its guard. No request names a file: recordings are looked up in the catalogue."""

from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onrecord.errors import OnrecordError, UsageError
from onrecord.review import Conflict
from onrecord.store.reader import StoredCorpus
from onrecord.web import recordings, review, search
from onrecord.web.rendering import STATIC
from onrecord.web.site import Busy, Current, Site, page

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src 'self' blob:; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_app(
    corpus: StoredCorpus, names: Iterable[str] = (), *, read_only: bool = False
) -> FastAPI:
    """`names` are the host names that it answers to, besides `localhost` and bare addresses."""
    app = FastAPI(openapi_url=None)
    app.state.site = Site(corpus, read_only=read_only)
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
        case Conflict():
            status, message = 409, str(error)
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


class Guard:
    """Other web sites must not reach the corpus through the user's browser."""

    def __init__(self, app: ASGIApp, names: Iterable[str]) -> None:
        self._app, self._names = app, {"localhost", *(name.lower() for name in names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = scope["type"] == "http" and self._refusal(scope["method"], Headers(scope=scope))
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _refusal(self, method: str, headers: Headers) -> str | None:
        host = headers.get("host", "")
        if not self._is_ours(host):
            return "This server does not answer to that name. Use the address that it printed."
        foreign = headers.get("origin") not in (None, f"http://{host}", f"https://{host}")
        linked = method == "GET" and headers.get("sec-fetch-dest") == "document"
        if foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not linked):
            return "Requests from other sites are refused."
        return None

    def _is_ours(self, host: str) -> bool:
        """A stranger's name can be pointed at this machine; a bare address cannot."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or ip_address(name) is not None
        except ValueError:
            return False
