"""The Review and Try panels, in headless Chromium."""
# ruff: noqa: F811

import math
import re

import pytest
from desks import EVENTS, desk, distinct_posts  # noqa: F401
from playwright.sync_api import expect

from browsers import browser, visit  # noqa: F401
from serving import Site, given
from support import sample_events, until, write_lines

both = pytest.mark.parametrize("command", ["review", "run"])


class Panel:
    def __init__(self, page):
        self.page = page
        self.text, self.message = page.locator("#review-text"), page.locator("#review-message")
        expect(self.text).to_be_visible()
        page.keyboard.press("r")

    @property
    def shown(self):
        return self.text.text_content()

    def button(self, label):
        return self.page.locator("#review-choices").get_by_role("button", name=label)

    def move(self, key):
        """Presses a key that leads to another post, and returns that."""
        before = self.shown
        self.page.keyboard.press(key)
        expect(self.text).not_to_have_text(before)
        return self.shown

    def keys(self):
        labels = self.page.locator("#review-choices button").all()
        return {b.get_attribute("aria-keyshortcuts"): b.locator("bdi").inner_text() for b in labels}


@both
def test_keyboard_labels_retraces_corrects_and_undoes(desk, visit, command):
    site = desk(command, distinct_posts(4))
    panel = Panel(visit(site))
    first = panel.shown
    second, third = panel.move("1"), panel.move("ArrowRight")
    steps = ["ArrowLeft", "ArrowLeft", "ArrowRight", "ArrowRight", "ArrowLeft", "ArrowLeft"]
    assert list(map(panel.move, steps)) == [second, first, second, third, second, first]
    assert panel.move("2") == second
    assert panel.move("u") == first
    expect(panel.message).to_contain_text("Took back fine. It is bad again")
    panel.page.keyboard.press("u")
    expect(panel.page.locator("#review-undo")).to_be_disabled()
    assert site.written() == [(first, "bad"), (first, "fine"), (first, "bad"), (first, None)]
    site.settles_on(bad=10, fine=10, good=10)


def test_keys_outside_the_panel_give_no_label_on_the_live_page(desk, visit):
    site = desk("run", distinct_posts(2))
    page = visit(site)
    expect(page.locator("#review-text")).to_be_visible()
    page.keyboard.press("3")
    panel = Panel(page)
    first = panel.shown
    panel.move("1")
    assert site.written() == [(first, "bad")]


def test_one_gesture_gives_one_label(desk, visit):
    site = desk("review", distinct_posts(6))
    panel = Panel(page := visit(site))
    first = panel.shown
    panel.button("good").hover()
    for click_count in (1, 2):  # a slow double click: the next post is there before its end
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
        expect(panel.text).not_to_have_text(first)
    second = panel.shown
    page.keyboard.down("1")
    expect(panel.text).not_to_have_text(second)
    for key in ("1", "2"):  # held down, and the finger slips onto the next key
        page.keyboard.down(key)
    panel.move("ArrowRight")
    assert site.written() == [(first, "good"), (second, "bad")]


def test_two_tabs_get_different_posts_and_a_notice_when_they_meet(desk, visit):
    site = desk("review", distinct_posts(2))
    one, other = Panel(visit(site)), Panel(visit(site))
    mine, theirs = one.shown, other.shown
    assert mine != theirs
    assert one.move("1") == theirs  # the only one left
    one.page.keyboard.press("2")
    expect(one.page.locator("#review-empty")).to_contain_text("All done")
    other.page.keyboard.press("3")
    expect(other.message).to_contain_text("Not saved. This post was labelled 'fine'")
    expect(other.button("fine")).to_contain_text("✓")
    assert site.written() == [(mine, "bad"), (theirs, "fine")]


def test_number_keys_stay_when_classes_come_and_go(desk, visit):
    site = desk("review", posts := distinct_posts(4), [])
    panel = Panel(page := visit(site))
    for label in ("zebra", "tpyo", "apple"):
        page.keyboard.press("n")
        page.keyboard.type(label)
        panel.move("Enter")
    site.undo(next(post for post in posts if (post["text"], "tpyo") in site.written()))
    expect(panel.button("tpyo")).to_be_hidden()
    page.reload()
    assert Panel(page).keys() == {"1": "zebra", "3": "apple"}


@both
def test_line_says_sending_saved_or_not_confirmed_as_is_true(desk, visit, command):
    site = desk(command, distinct_posts(4))
    panel, held = Panel(page := visit(site)), []
    panel.move("1")
    page.route("**/api/labels", lambda route: held.append(route))
    for key, label, reaches_the_process in [("2", "fine", False), ("3", "good", True)]:
        page.keyboard.press(key)
        expect(panel.message).to_have_text(f"Sending {label} …")
        route = until(lambda: page.wait_for_timeout(1) or (held and held.pop()))
        if reaches_the_process:
            route.fetch()
        route.fulfill(status=502, body="Bad Gateway")
        outcome = "✓ Saved as good" if reaches_the_process else "has not arrived"
        expect(panel.message).to_contain_text(outcome)
    assert [label for _, label in site.written()] == ["bad", "good"]
    site.stop()
    expect(page.locator("#state")).to_contain_text("Disconnected")
    page.keyboard.press("1")
    expect(panel.message).to_contain_text("Not saved")
    site.start()
    expect(panel.message).to_contain_text("The process is back")


@both
def test_long_posts_open_at_their_top_and_are_learned_whole(desk, visit, command):
    texts = [" ".join(f"{start}{n}" for n in range(1100)) for start in "ab"]
    site = desk(command, [{"text": text} for text in texts])
    panel = Panel(visit(site))
    first = panel.shown
    panel.page.keyboard.press("ArrowDown")
    assert panel.text.evaluate("node => node.scrollTop") > 0
    panel.move("1")
    assert panel.text.evaluate("node => node.scrollTop") == 0
    assert first in texts
    assert site.written() == [(first, "bad")]


@both
def test_twenty_long_classes_and_an_arabic_post_on_a_phone(desk, visit, command):
    labels = [f"delivery_problem_with_the_parcel_number_{n}" for n in range(20)]
    text = "@airline <b>الرحلة</b> متأخرة مرة أخرى اليوم"
    site = desk(command, [{"text": text}], [], labels=",".join(labels))
    page = visit(site, viewport={"width": 340, "height": 700}, is_mobile=True, has_touch=True)
    expect(Panel(page).text).to_have_text(text)
    expect(page.locator("#review-text")).to_have_css("direction", "rtl")
    buttons = page.locator("#review-choices button")
    assert sorted(buttons.locator("bdi").all_inner_texts()) == sorted(labels)
    is_whole = "b => b.scrollHeight <= b.clientHeight && b.scrollWidth <= b.clientWidth"
    assert buttons.evaluate_all(f"all => all.every({is_whole})")
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_typed_text_adds_up_and_its_second_label_corrects_the_first(desk, visit):
    site = desk("review", distinct_posts(1))
    page = visit(site)
    for key, label in ("1", "bad"), ("3", "good"):
        page.reload()
        page.fill("#try-text", "okay")
        expect(page.locator("#try-words")).to_contain_text("baseline")
        odds = sorted(site.json("/api/predict", {"text": "okay"})["probabilities"].values())
        *parts, total = re.findall(r"-?[\d.]+", page.inner_text("#try-words").replace("−", "-"))
        assert sum(map(float, parts)) == pytest.approx(float(total), abs=0.15)
        assert float(total) == pytest.approx(math.log(odds[-1] / odds[-2]), abs=0.1)
        page.get_by_role("button", name="Label this text").click()
        expect(page.locator("#review-text")).to_have_text("okay")
        page.keyboard.press(key)
        expect(page.locator("#review-message")).to_contain_text(f"Saved as {label}")
        site.settles_on(**{"bad": 10, "fine": 10, "good": 10, label: 11})


def test_trainers_page_explains_and_labels_a_typed_text_behind_a_token(spawn, visit, tmp_path):
    training = write_lines(tmp_path / "training.jsonl", sample_events())
    options = ["--follow", "--model", "model", "--http", 0, "--http-token", "sesame"]
    site = Site(spawn("train", training, *options)).ready()
    page = visit(site, http_credentials={"username": "me", "password": "sesame"})
    expect(page.locator("#scope")).to_contain_text("The trainer on")
    expect(page.locator("#feed")).to_be_hidden()
    expect(page.locator("#matrix tbody th")).to_have_text(["negative", "neutral", "positive"])
    page.fill("#try-text", "rude zorbulator")
    expect(page.locator("#try-verdict")).to_contain_text("negative")
    expect(page.locator("#try-words")).to_contain_text("rude+")
    expect(page.locator("#try-note")).to_contain_text("Never seen: zorbulator.")
    page.get_by_role("button", name="Label this text").click()
    expect(page.locator("#review-text")).to_have_text("rude zorbulator")
    page.keyboard.press("2")
    expect(page.locator("#try-note")).not_to_contain_text("Never seen")
    assert given(tmp_path) == [("rude zorbulator", "neutral")]
