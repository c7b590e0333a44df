"""The page, in headless Chromium."""
# ruff: noqa: F811

import re

from playwright.sync_api import expect

from browsers import browser, visit  # noqa: F401
from serving import Site, given, post, run_on_files
from support import SAMPLE, until


def test_post_arrives_is_corrected_and_the_next_like_it_gets_the_new_label(spawn, visit, tmp_path):
    site = run_on_files(spawn, tmp_path)
    page = visit(site)
    expect(page.get_by_text("Waiting for posts.")).to_be_visible()
    post(tmp_path, "zorbulator quibblesnatch wafflegrommet, wrong")
    first = page.locator("#posts li", has_text="zorbulator")
    expect(first.locator(".guess .chip")).to_have_text("negative")
    expect(first.locator("mark.for")).to_have_text("wrong")

    first.get_by_role("button", name="Relabel").click()
    expect(page.locator("#review-text")).to_contain_text("zorbulator")
    page.locator("#review").get_by_role("button", name="positive").click()
    expect(first).to_contain_text("Labelled here as positive")
    assert given(tmp_path) == [("zorbulator quibblesnatch wafflegrommet, wrong", "positive")]
    until(lambda: site.outcomes()["learned"] == 721)

    post(tmp_path, "another zorbulator quibblesnatch wafflegrommet, wrong")
    second = page.locator("#posts li", has_text="another")
    expect(second.locator(".guess .chip")).to_have_text("positive")


def test_markup_in_a_post_or_label_shows_as_text(spawn, visit, tmp_path):
    script, image = "<script>alert(1)</script>", "<img src=x onerror=alert(2)>"
    odd = {script: "wibble wobble", "__proto__": "frobnicate", "constructor": "snarfle"}
    events = [{"text": text, "label": label} for label, text in odd.items()] * 30
    page = visit(run_on_files(spawn, tmp_path, events=events))
    post(tmp_path, f"😀 wibble {image} {script}", "frobnicate", "snarfle")
    item = page.locator("#posts li", has_text="wibble")
    expect(item.locator(".text")).to_have_text(f"😀 wibble {image} {script}")
    expect(item.locator("mark.for")).to_have_text("wibble")
    page.fill("#try-text", f"wibble {image}")
    for panel in ("posts", "trend-rows", "matrix", "review-choices", "feed-label", "try-verdict"):
        expect(page.locator(f"#{panel}")).to_contain_text(script)
    expect(page.locator("#matrix tbody th")).to_have_text(sorted(odd))
    page.fill("#review-new", image)
    page.keyboard.press("Enter")
    expect(page.locator("#review-message")).to_contain_text(image)
    assert page.locator("main script, main img").count() == 0


def test_feed_filters_and_charts_count_on_a_phone(spawn, visit, tmp_path):
    site = run_on_files(spawn, tmp_path)
    post(tmp_path, "awful Pizza", "awful curry", "wonderful pizza", "wonderful " + "w" * 500)
    page = visit(site, viewport={"width": 340, "height": 700}, is_mobile=True, has_touch=True)
    expect(page.locator(".trend .summary")).to_have_text(
        [re.compile(r"negative.*50%.*2 posts"), re.compile(r"positive.*50%.*2 posts")]
    )
    assert page.locator(".trend .bar").count() >= 2
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.fill("#feed-word", "PIZZA")
    expect(page.locator("#posts .text")).to_have_text(["wonderful pizza", "awful Pizza"])
    page.select_option("#feed-label", label="negative")
    expect(page.locator("#posts .text")).to_have_text(["awful Pizza"])
    page.select_option("#feed-label", label="No label")
    expect(page.locator("#feed-empty")).to_have_text(re.compile("No post of this period matches."))


def test_page_says_when_it_is_disconnected_and_recovers(spawn, visit, tmp_path):
    site = run_on_files(spawn, tmp_path)
    post(tmp_path, "awful before")
    page = visit(site)
    expect(page.locator("#review-text")).to_have_text("awful before")
    site.daemon.stop()
    expect(page.locator("#state")).to_contain_text("Disconnected")
    page.locator("#review").get_by_role("button", name="neutral").click()
    expect(page.locator("#review-message")).to_contain_text("Not saved")
    run_on_files(spawn, tmp_path, http=site.port)
    post(tmp_path, "awful after")
    expect(page.locator("#posts .text")).to_have_text(["awful after"])
    expect(page.locator("#banner")).to_be_hidden()


def test_labeller_of_a_topic_says_whose_posts_it_shows_and_why_it_takes_no_labels(
    spawn, cli, visit, topic
):
    posts = topic(2)
    cli("train", SAMPLE, "--model", "model")
    cli("feed", SAMPLE, "--to", posts, "--no-labels")
    site = Site(spawn("label", posts, "--model", "model", "--http", 0))
    page = visit(site)
    whose = f"(process {site.daemon.process.pid}): partitions 0, 1 of {posts}"
    expect(page.locator("#scope")).to_contain_text(whose)
    expect(page.locator("#feed-count")).to_contain_text("720 posts")
    page.get_by_role("button", name="Relabel").first.click()
    expect(page.locator("#review-message")).to_contain_text("--training")
    expect(page.locator("#review").get_by_role("button", name="neutral")).to_be_disabled()
