"""What the page says of samples, faults, young models and many classes, in headless Chromium."""
# ruff: noqa: F811

import re

from playwright.sync_api import expect

from browsers import browser, visit  # noqa: F401
from serving import post, run_on_files
from support import until, write_lines

PHONE = {"viewport": {"width": 340, "height": 700}, "is_mobile": True, "has_touch": True}
CUT_OFF = """nodes => nodes.filter(node => node.scrollWidth > node.clientWidth + 1
    || node.getBoundingClientRect().right > innerWidth).map(node => node.textContent)"""


def test_twenty_long_names_can_be_read_on_a_phone_and_a_sample_says_so(spawn, visit, tmp_path):
    names = [f"delivery_problem_reported_by_the_customer_kind_{n:02}" for n in range(20)]
    events = [{"text": f"word{chr(97 + n) * 4}", "label": name} for n, name in enumerate(names)]
    site = run_on_files(spawn, tmp_path, events=events * 10)
    post(tmp_path, *[f"{event['text']} again" for event in events] * 250)
    page = visit(site, **PHONE)
    expect(page.locator("#matrix tbody th")).to_have_text(names)
    page.get_by_role("button", name="Show all 20 classes").click()
    expect(page.locator(".trend .chip")).to_have_text(names)
    expect(page.locator(".trend .note")).to_have_text(["250 posts"] * 20)
    expect(page.locator("#feed-note")).to_contain_text("A sample")
    expect(page.locator("#review-choices bdi")).to_have_count(20)
    assert page.locator(".chip, #matrix th, #review-choices bdi").evaluate_all(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    colours = "nodes => nodes.map(node => getComputedStyle(node).color)"
    assert len(set(page.locator(".trend .chip").evaluate_all(colours))) == 20

    page.get_by_label("1 day").check()
    expect(page.locator("#trends-note")).to_contain_text("Unknown")
    expect(page.locator("#period-note")).to_contain_text("--archive")


def test_a_deleted_file_shows_its_cause_and_the_last_post(spawn, visit, tmp_path):
    site = run_on_files(spawn, tmp_path)
    post(tmp_path, "awful")
    page = visit(site)
    expect(page.locator("#state")).to_contain_text("Live")
    for name in ("posts", "training"):
        (tmp_path / f"{name}.jsonl").unlink()
        expect(page.locator("#banner")).to_contain_text(
            f"The {name} file cannot be read. {name}.jsonl: the file is gone."
        )
    expect(page.locator("#banner")).to_contain_text(re.compile(r"last post came at .*\d\d:\d\d"))
    expect(page.locator("#state")).to_contain_text("Interrupted")
    unready = site.request("/readyz")
    assert unready.code == 503
    assert "jsonl" not in unready.text
    assert (site.metric("broker_up"), site.metric("outages", kind="file")) == (1, 2)


def test_a_young_model_says_what_it_needs_and_a_corrected_typo_leaves_no_row(
    spawn, visit, tmp_path
):
    def teach(label, *texts, **more):
        events = [{"id": text, "text": text, "label": label} | more for text in texts]
        write_lines(tmp_path / "training.jsonl", events, "a")

    teach("good", "fine", "lovely", "great")
    teach("bda", "awful")
    site = run_on_files(spawn, tmp_path, "--min-examples", 10)
    page = visit(site)
    rows, notice = page.locator("#matrix tbody th"), page.locator("#notice")
    expect(rows).to_have_text(["bda", "good"])
    teach("bad", "awful")
    expect(notice).to_contain_text("4 of 'bad', 2 of 'good'")
    expect(page.locator("#quality")).not_to_contain_text("bda")
    assert "bda" not in site.request("/metrics").text

    scored = site.metric("recent_examples")
    for label in ("good", "bad"):
        teach(label, *(f"{label} {n}" for n in range(20)), weak=True)
    expect(notice).to_have_text(re.compile("^Confidences are unchecked"))
    until(lambda: site.metric("model_weak_examples", label="bad") == 20)
    assert site.metric("recent_examples") == scored
