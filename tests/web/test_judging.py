"""Judging in a browser: nothing is judged unheard, and no judgement or typing is lost."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

PLAN = "We open the sitting. The harbour bill is next. All are here. | The *harbour can wait."


def shown(page):
    return page.locator("blockquote").inner_text()


def press(page, key):
    """Listen, press a key that leaves the clip, and wait for the next. Returns the one left."""
    text = shown(page)
    if key in "rw":
        page.keyboard.press("Space")
        page.wait_for_selector("#clip[data-listened]")
    page.keyboard.press(key)
    expect(page.get_by_text(text, exact=True).locator("visible=true")).to_have_count(0)
    return text


def correct(page, text):
    before = shown(page)
    page.keyboard.press("c")
    page.keyboard.press("Control+a")
    page.keyboard.type(text + "\n")
    expect(page.locator("#correction:visible")).to_have_count(0)
    return before


def rulings(corpus):
    return {each.text: each.correction or each.ruling for each in corpus.judgements}


def test_reviewing_by_keyboard(visit):
    page, corpus = visit("We open. We close. | The *harbour can wait.", "/review")
    right, wrong = press(page, "r"), press(page, "w")
    assert correct(page, "The ferry can wait.") == "The harbour can wait."
    expect(page.locator("#clip")).to_contain_text("No clip is waiting")
    expect(page.locator(".measure")).to_contain_text("from 3 judged")
    assert rulings(corpus)[wrong] == "wrong"
    assert [each.text for each in corpus.segments()] == [right, "The ferry can wait."]


def test_typing_goes_on_after_a_click_on_play_or_beside_the_form(visit):
    page, corpus = visit(PLAN, "/review")
    text = shown(page)
    page.keyboard.press("c")
    page.keyboard.press("Control+a")
    page.keyboard.type("Now")
    page.locator("#correction [data-action=play]").click()
    page.keyboard.type(" we are")
    page.locator("#clip h1").click()
    page.keyboard.type(" sure, war.\n")
    expect(page.locator("blockquote")).not_to_have_text(text)
    assert rulings(corpus) == {text: "Now we are sure, war."}


def test_undo_outlasts_a_reload(visit):
    page, corpus = visit(PLAN, "/review")
    judged, following = press(page, "w"), shown(page)
    page.reload()
    assert shown(page) == following
    page.keyboard.press("u")
    expect(page.locator("blockquote")).to_have_text(judged)
    assert not rulings(corpus)


def test_undo_takes_back_a_skip_before_a_correction_and_keeps_its_text(visit):
    page, corpus = visit(PLAN, "/review")
    corrected, skipped = correct(page, "Quite other words."), press(page, "s")
    page.keyboard.press("u")
    expect(page.locator("blockquote")).to_have_text(skipped)
    assert rulings(corpus) == {corrected: "Quite other words."}
    page.keyboard.press("u")
    expect(page.locator("textarea")).to_have_value("Quite other words.")
    assert not rulings(corpus)


def test_a_double_tap_judges_no_clip_unheard(visit):
    page, corpus = visit(PLAN, "/review")
    page.route("**/clip?*", lambda route: None)  # no audio arrives
    shown(page)
    page.keyboard.press("r")
    expect(page.locator("#note")).to_contain_text("Listen first")
    page.unroute("**/clip?*")
    page.keyboard.press("Space")
    page.wait_for_selector("#clip[data-listened]")
    page.route("**/clip?*", lambda route: None)
    first = shown(page)
    page.keyboard.press("r")
    expect(page.locator("blockquote")).not_to_have_text(first)
    page.keyboard.press("r")
    expect(page.locator("#note")).to_contain_text("Listen first")
    assert rulings(corpus) == {first: "right"}


def test_two_tabs_and_back_get_different_clips(visit):
    page, _ = visit(PLAN, "/review")
    first, other = shown(page), page.context.new_page()
    other.goto("/review")
    assert shown(other) != first
    page.bring_to_front()
    press(page, "r")
    page.goto("/recordings")
    page.go_back()
    assert shown(page) not in (first, shown(other))


def test_a_stale_tab_cannot_overwrite_a_correction(visit):
    page, corpus = visit("We open.", "/review")
    other = page.context.new_page()
    other.goto("/review")
    assert shown(page) == correct(other, "We all open.")
    page.bring_to_front()
    press(page, "r")
    expect(page.locator("#note")).to_contain_text("judged elsewhere")
    assert rulings(corpus) == {"We open.": "We all open."}


def test_a_sentence_is_corrected_where_it_is_read_and_stays_out_of_the_sample(visit):
    page, corpus = visit(PLAN, "/recording?name=monday")
    page.locator(".line", has_text="can wait").get_by_role("button", name="Judge").click()
    correct(page, "The ferry can just wait.")
    line = page.locator(".line", has_text="corrected")
    expect(line.locator("del")).to_have_text(["harbour"])
    expect(line.locator("ins")).to_have_text(["ferry", "just"])
    line.get_by_role("button", name="Judge").click()
    page.wait_for_selector("#clip[data-listened]")
    assert shown(page) == "The ferry can just wait."
    page.keyboard.press("r")  # confirms the correction, and does not replace it
    expect(page.locator("#clip")).to_have_count(0)
    assert list(rulings(corpus).values()) == ["The ferry can just wait."]
    page.reload()
    page.keyboard.press("e")  # the sentence at the player's position
    page.wait_for_selector("#clip[data-listened]")
    page.keyboard.press("w")
    expect(page.locator(".line").first).to_contain_text("judged wrong")
    assert [each.sampled for each in corpus.judgements] == [False, False]
    assert corpus.measured() is None


def test_the_list_changes_and_forgets_judgements(visit):
    page, corpus = visit(PLAN, "/review")
    text = press(page, "w")
    page.get_by_role("link", name="Judgements").click()
    page.get_by_role("button", name="Change").click()
    expect(page.locator("#standing")).to_contain_text("judged wrong")
    page.wait_for_selector("#clip[data-listened]")
    page.keyboard.press("r")
    expect(page.locator("article .tag")).to_have_text("right")
    assert [(each.text, each.sampled) for each in corpus.judgements] == [(text, True)]
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Forget").click()
    expect(page.locator("h1")).to_have_text("0 judgements")
    assert not rulings(corpus)
