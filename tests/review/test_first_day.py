"""docs/first-day.md, followed from its first command to its last."""
# ruff: noqa: F811

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from browsers import browser, visit  # noqa: F401
from serving import Site
from support import ROOT, environment, sample_events


def test_the_page_leads_from_a_pile_and_words_to_a_labelled_pile(spawn, visit, tmp_path):
    page = (ROOT / "docs" / "first-day.md").read_text()
    pile, seed, review, label = re.findall(r"(?s)```sh\n(.*?)```", page)
    (tmp_path / "consumers").symlink_to(ROOT / "consumers")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(script):
        options = {"cwd": tmp_path, "env": environment(path), "timeout": 120}
        done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        assert "warning" not in done.stderr
        return done.stdout

    assert re.search(r"negative +\d+ .*late \d+", run(pile + seed), re.DOTALL)

    truth = {event["text"]: event["label"] for event in sample_events()}
    site = Site(spawn(*review.split()[1:])).ready()
    tab = visit(site)
    expect(tab.locator("#progress-model")).to_contain_text("unchecked")
    text = tab.locator("#review-text").text_content()
    tab.locator("#review-choices").get_by_role("button", name=truth[text]).click()
    expect(tab.locator("#progress-count")).to_have_text(f"1 of {len(truth)} posts labelled")
    for post in site.json("/page/review"):
        body = {"id": post["id"], "text": post["text"], "label": truth[post["text"]]}
        site.json("/api/labels", body, 202)
    site.daemon.stop()
    assert "holds 41 examples" in site.daemon.log

    run(label)
    with (tmp_path / "labelled.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    right = [row["label"] == e["label"] for row, e in zip(rows, sample_events(), strict=True)]
    assert sum(right) / len(right) > 0.55  # one class for all would get a third
