"""The local web app, and its overview as a file."""

import socket
import sys
import webbrowser
from contextlib import suppress
from ipaddress import ip_address

from onrecord.errors import OnrecordError
from onrecord.store.reader import StoredCorpus
from onrecord.web.rendering import write_report

__all__ = ["serve", "write_report"]


def serve(
    corpus: StoredCorpus,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    open_browser: bool = False,
    read_only: bool | None = None,
) -> None:
    """Serve the corpus until interrupted. Port 0 takes any free one.

    No clip can be judged if `read_only`, which is the default on any address but loopback.
    """
    import uvicorn

    from onrecord.web.app import create_app

    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise OnrecordError(f"cannot listen on {host}, port {port}: {error}") from error
    with listener, suppress(KeyboardInterrupt):
        bound, port = listener.getsockname()[:2]
        name = "localhost" if ip_address(bound).is_unspecified else host
        address = f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"
        local = ip_address(bound).is_loopback
        read_only = not local if read_only is None else read_only
        app = create_app(corpus, [host] if local else [host, *_own_names()], read_only=read_only)
        print(f"Serving {corpus.path} at {address} (Ctrl+C stops it)", file=sys.stderr, flush=True)
        if not local:
            rights = "read it; --writable lets them judge" if read_only else "read and judge it"
            print(f"Anyone who can reach this port can {rights}.", file=sys.stderr)
        if open_browser:
            webbrowser.open(address)
        app.state.site.warm()
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)
        uvicorn.Server(config).run([listener])


def _own_names() -> list[str]:
    return [socket.gethostname(), socket.getfqdn()]
