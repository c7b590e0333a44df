"""The page on an archive: periods, spikes, search and paging, in headless Chromium."""
# ruff: noqa: F811

import random
import re
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from browsers import browser, visit  # noqa: F401
from serving import post, run_on_files
from support import Daemon, sample_events, until, write_lines

ZONE = "Asia/Kolkata"  # its midnight is no whole hour of UTC
DAY = datetime.now(ZoneInfo(ZONE)).date() - timedelta(days=4)
NOON = datetime.combine(DAY, time(12), ZoneInfo(ZONE)).timestamp()
LONG = "awful " + "soup and more soup " * 310 + "zeppelin"
ARABIC = "@forkful الطلب وصل متأخرا والطعام بارد"


def past_posts():
    """One a minute from 06:00 to 18:00, and 70 complaints from 12:00 to 12:10."""
    chance, usual = random.Random(1), [event["text"] for event in sample_events(500)]
    complaints = [e["text"] for e in sample_events(500) if e["label"] == "negative"]
    posts = [(NOON + 60 * minute, chance.choice(usual)) for minute in range(-360, 360)]
    posts += [(NOON + n * 600 / 70, f"{complaints[n]} salmonella") for n in range(70)]
    return [{"id": f"p{n}", "ts": ts, "text": text} for n, (ts, text) in enumerate(sorted(posts))]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A process that was killed and restarted, so all that it shows of the past is from disk."""
    folder, daemons = tmp_path_factory.mktemp("history"), []

    def spawn(*arguments):
        daemons.append(Daemon(arguments, folder))
        return daemons[-1]

    try:
        write_lines(folder / "posts.jsonl", past_posts())
        first = run_on_files(spawn, folder, "--archive", "posts.db")
        until(lambda: first.json("/page/feed")["total"] == 790)
        first.daemon.kill()
        site = run_on_files(spawn, folder, "--archive", "posts.db")
        site.folder = folder
        yield site
    finally:
        for daemon in daemons:
            daemon.kill()


def test_a_past_day_shows_its_posts_its_unknown_hours_and_a_spike_that_opens(site, visit):
    page = visit(site, timezone_id=ZONE)
    count = page.locator("#feed-count")
    page.click("#period-name")
    page.locator("#days").get_by_role("button", name=f"{DAY:%A}").click()
    expect(count).to_contain_text(f"790 posts · {DAY:%a} {DAY.day} ")
    negative = page.locator(".trend", has_text="negative")
    expect(negative.locator(".unknown")).to_have_count(2)  # before 06:00 and after 18:00
    expect(page.locator("#trends-note")).to_contain_text("Unknown")
    expect(page.locator(".spike-item strong")).to_have_text([re.compile("^salmonella")])

    negative.locator(".bar.spike").first.click()
    expect(page.locator("#feed-spike")).to_contain_text("Spike in negative")
    page.locator("#feed-spike").get_by_role("button", name="salmonella").click()
    expect(count).to_have_text(re.compile(r"(6[5-9]|70) posts with “salmonella”"))
    page.reload()
    expect(page.locator("#feed-spike")).to_contain_text("Spike in negative")

    page.click("#period-name")
    page.fill("#from", f"{DAY}T06:07")
    page.fill("#to", f"{DAY}T09:30")  # no whole number of bars
    page.fill("#feed-word", "")
    page.locator("#picker").get_by_role("button", name="Show").click()
    expect(count).to_contain_text("203 posts ·")
    in_charts = re.findall(
        r"(\d+) posts?", " ".join(page.locator(".summary .note").all_inner_texts())
    )
    assert sum(map(int, in_charts)) == 203
    page.click("#earlier")
    page.click("#earlier")
    expect(page.locator("#trends-empty")).to_contain_text("nobody was watching")
    page.go_back()
    expect(count).to_contain_text("7 posts ·")


def test_search_finds_whole_words_and_every_match_can_be_reached(site, visit):
    matches = [f"the ZÄPP's number {n}" for n in range(90)]
    post(site.folder, *matches, *["zappy days"] * 50)
    page = visit(site)
    page.get_by_label("1 hour").check()
    page.fill("#feed-word", "zapp")
    expect(page.locator("#feed-count")).to_have_text("90 posts with “zapp” · the last hour")
    seen = page.locator("#posts .text").all_inner_texts()
    for shown in ("41–80 of 90", "81–90 of 90"):
        page.click("#feed-older")
        expect(page.locator("#feed-range")).to_have_text(shown)
        seen += page.locator("#posts .text").all_inner_texts()
        post(site.folder, "a later zapp")
    assert seen == matches[::-1]
    expect(page.locator("#feed-older")).to_be_disabled()
    page.fill("#feed-word", "salmonella")
    page.get_by_role("button", name="Search all time").click()
    expect(page.locator("#feed-count")).to_contain_text("70 posts")


def test_pause_holds_through_changes_of_the_filter(site, visit):
    post(site.folder, "awful quokka")
    page = visit(site)
    texts = page.locator("#posts .text")
    expect(texts.first).to_have_text("awful quokka")
    with page.expect_response(re.compile(r"/page/feed\?$")):
        page.click("#feed-pause")
    before = texts.all_inner_texts()
    post(site.folder, "terrible quokka")
    until(lambda: site.feed()[0]["text"] == "terrible quokka")
    page.fill("#feed-word", "quokka")
    expect(page.locator("#feed-count")).to_contain_text("1 post with")
    expect(texts).to_have_text(["awful quokka"])
    page.fill("#feed-word", "")
    expect(texts).to_have_text(before)
    expect(page.locator("#feed-note")).to_have_text("Paused")
    page.click("#feed-pause")
    expect(texts.first).to_have_text("terrible quokka")


def test_a_long_post_is_whole_and_arabic_after_a_mention_runs_right_to_left(site, visit):
    post(site.folder, LONG, ARABIC, "مرحبا is how one says hello")
    page = visit(site)
    expect(page.locator("#posts .text", has_text="الطلب")).to_have_css("direction", "rtl")
    expect(page.locator("#posts .text", has_text="says hello")).to_have_css("direction", "ltr")
    page.fill("#feed-word", "zeppelin")
    text = page.locator("#posts .text")
    expect(text).to_have_text([LONG])
    page.get_by_role("button", name="Show the whole post").click()
    assert text.evaluate("node => node.scrollHeight <= node.clientHeight")
