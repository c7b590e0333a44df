"""The Review and Try panels, in headless Chromium."""
# ruff: noqa: F811

from playwright.sync_api import expect

from browsers import browser, visit  # noqa: F401
from serving import Site, given, post, run_on_files
from support import sample_events, until, write_lines


def test_review_works_by_keyboard_from_the_least_certain(spawn, visit, tmp_path):
    site = run_on_files(spawn, tmp_path)
    post(tmp_path, "awful, rude and late", "a thing", "good but late")
    answers = until(lambda: len(feed := site.json("/page/feed")) == 3 and feed)
    first, second, third = (a["text"] for a in sorted(answers, key=lambda a: a["confidence"]))
    page = visit(site)
    shown = page.locator("#review-text")
    expect(shown).to_have_text(first)
    page.keyboard.press("3")  # outside the panel, so it must do nothing
    for key, then in [
        ("r", first),
        ("1", second),
        ("ArrowLeft", first),
        ("2", second),
        ("ArrowRight", third),
    ]:
        page.keyboard.press(key)
        expect(shown).to_have_text(then)
    page.keyboard.press("3")
    expect(page.locator("#review-empty")).to_be_visible()
    assert given(tmp_path) == [(first, "negative"), (first, "neutral"), (third, "positive")]
    until(lambda: site.outcomes()["corrected"] == 1)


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
    page.keyboard.press("2")
    expect(page.locator("#try-note")).not_to_contain_text("Never seen")
    assert given(tmp_path) == [("rude zorbulator", "neutral")]
