"""Pages in headless Chromium, served on loopback."""

import shutil
import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn
from concordance.stored import stored

from onrecord.web.app import create_app


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium is on PATH")
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Serve a corpus of one recording and open a page of it, which must raise no error."""
    troubles = []

    def open_page(plan, address, language="en", width=1100, height=700):
        corpus = stored(tmp_path, {"monday": plan}, language)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        config = uvicorn.Config(create_app(corpus), log_level="error", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        base = f"http://127.0.0.1:{listener.getsockname()[1]}"
        context = browser.new_context(base_url=base, viewport={"width": width, "height": height})
        stack.callback(context.close)
        page = context.new_page()
        page.on("pageerror", troubles.append)
        page.on("console", lambda said: "Policy" in said.text and troubles.append(said.text))
        page.goto(address)
        return page, corpus

    with ExitStack() as stack:
        yield open_page
    assert not troubles
