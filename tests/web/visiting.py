"""The app without a browser."""

import lxml.html
from fastapi.testclient import TestClient

from onrecord.web.app import create_app


def visit(corpus, **options):
    app = create_app(corpus, **options)
    return TestClient(app, "http://localhost:8000", headers={"Accept": "text/html"})


def texts(response, path):
    return [each.text_content() for each in lxml.html.fromstring(response.text).xpath(path)]


def card(client, clip=None):
    """What a page knows of the clip that it shows: this one, or the sample's next."""
    if clip:
        page = client.get("/review/clip", params={"recording": clip.recording, "id": clip.id})
    else:
        page = client.post("/review/next", json={})
    shown = lxml.html.fromstring(page.text)
    names = "id", "recording", "heard", "seen"
    return {name: shown.get(f"data-{name}") for name in names} | {"sampled": not clip}
