"""The pages in headless Chromium, served on loopback."""

import re

import pytest
from pytest import approx

from onrecord.web.reading import PAGE

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

PLAN = "We open the sitting. <2> The harbour <3> bill is next. <3> | The *harbour can wait."
HEBREW = "אני פותח את הישיבה. | חוק הנמל 2024 עולה להצבעה."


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
    page.wait_for_load_state()  # the script puts the caret at the error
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


@pytest.mark.parametrize("width", [600, 1100])
def test_the_text_follows_the_audio_in_a_low_window(visit, width):
    page, _ = visit("Yes. " * 24 + "Finally.", "/recording?name=monday", width=width, height=380)
    page.keyboard.press("Space")
    page.evaluate("player.playbackRate = 8")
    expect(page.locator("#player")).to_have_js_property("ended", True)
    expect(page.locator(".spoken", has_text="Yes").last).to_be_in_viewport()


def test_the_address_follows_the_player_and_keys_outlast_a_click_on_it(visit):
    page, _ = visit(PLAN, "/recording?name=monday")
    expect(page.locator("#player")).to_have_js_property("readyState", 4)
    box = page.locator("#player").bounding_box()
    page.mouse.click(box["x"] + 25, box["y"] + box["height"] / 2)  # its own play button
    wait_for_sound(page)
    page.keyboard.press("Space")
    expect(page).to_have_url(re.compile("&t="))
    paused_at = float(page.url.rpartition("=")[2])
    assert page.evaluate("[player.paused, player.currentTime]") == [
        True,
        approx(paused_at, abs=0.1),
    ]
    page.evaluate("player.currentTime = 4.9")
    expect(page).to_have_url(re.compile(r"t=4\.9$"))
    page.keyboard.press("j")
    page.keyboard.press("h")
    expect(page.locator(".heard:visible")).to_contain_text("heard: the other can wait")
    page.get_by_text("What the tags mean").click()
    expect(page.locator(".terms")).to_contain_text("The text differs from what was said")


def test_hebrew_reads_right_to_left_and_pages_fit_a_narrow_window(visit):
    page, corpus = visit(HEBREW, "/recording?name=monday", "he", width=360)
    corpus.judge(next(corpus.segments()), "corrected", "אני פותח את הישיבה עכשיו.")
    first, second = (page.locator("#text .spoken").nth(n).bounding_box() for n in range(2))
    assert second["x"] < first["x"]
    for address in (
        "/",
        "/recordings",
        "/recording?name=monday",
        "/review",
        "/judgements",
        "/search?q=הנמל",
    ):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
    left, hit = (page.locator(f"#hits {part}").bounding_box() for part in (".left", "mark"))
    assert hit["x"] < left["x"]
