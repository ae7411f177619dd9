"""The pages in headless Chromium, served on loopback."""

import shutil
import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn
from concordance.stored import stored

from onrecord import review
from onrecord.web.app import create_app
from onrecord.web.reading import PAGE

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

PLAN = "We open the sitting. <2> The harbour <3> bill is next. <3> | The *harbour can wait."
HEBREW = "אני פותח את הישיבה. | חוק הנמל 2024 עולה להצבעה."


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium is on PATH")
    expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def visit(browser, tmp_path):
    """Serve a corpus of one recording and open a page of it, which must raise no error."""
    troubles = []

    def open_page(plan, address, language="en", width=1100):
        corpus = stored(tmp_path, {"monday": plan}, language)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        config = uvicorn.Config(create_app(corpus), log_level="error", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        base = f"http://127.0.0.1:{listener.getsockname()[1]}"
        page = browser.new_page(base_url=base, viewport={"width": width, "height": 700})
        stack.callback(page.close)
        page.on("pageerror", troubles.append)
        page.on("console", lambda said: "Policy" in said.text and troubles.append(said.text))
        page.goto(address)
        return page, corpus

    with ExitStack() as stack:
        yield open_page
    assert not troubles


def wait_for_sound(page):
    page.evaluate("""() => new Promise((done) => setInterval(() => {
        const { played } = document.querySelector("audio");
        if (played.length && played.end(0) > played.start(0)) done();
    }, 20))""")


def test_a_click_plays_from_that_word(visit):
    page, corpus = visit(PLAN, "/recording?name=monday")
    word = next(w for each in corpus.segments() for w in each.words if w.text == "harbour")
    page.locator(".spoken", has_text="harbour").click()
    wait_for_sound(page)
    assert page.evaluate("player.played.start(0)") == pytest.approx(word.start, abs=0.01)
    # A word is lit too briefly for `expect`, which looks only once a second.
    assert page.evaluate("""() => new Promise((done) => {
        const lit = () => document.querySelector(".current")?.textContent;
        setInterval(() => lit() === "bill" && done(true), 20);
        setTimeout(done, 20000, false);
    })""")
    page.keyboard.press("Space")
    assert page.evaluate("player.paused")
    page.keyboard.press("j")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".current.changed")).to_have_text("harbour")


def test_the_text_follows_a_click_on_the_map(visit):
    page, _ = visit("Yes. " * PAGE + "No. " * PAGE, "/recording?name=monday")
    expect(page.locator("#text")).not_to_contain_text("No")
    box = page.locator("#map .paper").bounding_box()
    page.mouse.click(box["x"] + 0.8 * box["width"], box["y"] + 50)
    expect(page.locator(".current")).to_have_text("No")
    expect(page.locator(".current")).to_be_in_viewport()
    page.evaluate("player.playbackRate = 16")  # on through several ranges of the audio
    expect(page.locator("#player")).to_have_js_property("ended", True)
    assert page.evaluate("player.currentTime / player.duration") == 1


def test_searching_and_playing_a_hit_by_keyboard(visit):
    page, _ = visit(PLAN, "/search")
    page.locator("[name=q]").fill('"The" [lemma="harbour"')
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("expected ]")
    page.locator("[name=q]").press("]")
    page.keyboard.press("Enter")
    expect(page.locator("#hits mark")).to_have_text(["The harbour "] * 2)
    page.select_option("[name=party]", "P1")
    expect(page.locator(".who")).to_have_text(["Speaker 1 P1"])
    assert page.url.endswith("%5D&party=P1")
    page.wait_for_load_state()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    wait_for_sound(page)


def test_reviewing_by_keyboard(visit):
    page, corpus = visit(PLAN, "/review")
    shown, seen = page.locator("blockquote"), []
    for key in "rw":
        seen.append(shown.inner_text())
        page.keyboard.press(key)
        expect(shown).not_to_have_text(seen[-1])
    wait_for_sound(page)
    page.keyboard.press("u")
    expect(shown).to_have_text(seen[1])
    page.keyboard.press("w")
    expect(shown).to_have_text("The harbour can wait.")
    page.keyboard.press("c")
    page.keyboard.press("Control+a")
    page.keyboard.type("The ferry can wait.\n")
    expect(page.locator("#clip")).to_contain_text("No clip is waiting")
    expect(page.locator(".measure")).to_contain_text("50% 95% interval 9%–91%, from 2 judged")
    assert len(list(review.load(corpus.path))) == 3
    assert [each.text for each in corpus.segments()] == [seen[0], "The ferry can wait."]


def test_hebrew_reads_right_to_left_and_pages_fit_a_narrow_window(visit):
    page, _ = visit(HEBREW, "/recording?name=monday", "he", width=360)
    first, second = (page.locator("#text .spoken").nth(n).bounding_box() for n in range(2))
    assert second["x"] < first["x"]
    for address in ("/", "/recordings", "/recording?name=monday", "/review", "/search?q=הנמל"):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    left, hit = (page.locator(f"#hits {part}").bounding_box() for part in (".left", "mark"))
    assert hit["x"] < left["x"]
