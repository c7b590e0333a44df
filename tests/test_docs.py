"""The manual's examples run, and its links lead somewhere."""

import csv
import doctest
import json
import os
import re
import subprocess
import sys
import uuid
from collections import Counter
from pathlib import Path

import pytest

from support import ROOT, digest, digest_of, environment, sample_events
from topics import Topic, ids_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def name(page):
    return page.name


@pytest.mark.parametrize("page", [p for p in PAGES if "```pycon" in p.read_text()], ids=name)
def test_python_examples_give_what_they_show(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted > failed == 0


def run_readme_block(number, folder, changes=(), warnings=()):
    """Runs one of the README's ways in, as if in the repository."""
    blocks = re.findall(r"(?s)```sh\n(.*?)```", PAGES[0].read_text())
    script = blocks[number]
    for old, new in changes:
        script = script.replace(old, new)
    (folder / "consumers").symlink_to(ROOT / "consumers")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    options = {"cwd": folder, "env": environment(path), "timeout": 120}
    done = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    assert re.findall(r"warning: ([^:\n]*)", done.stderr) == list(warnings)
    return done.stdout


def test_the_readme_leads_to_a_labelled_file(tmp_path):
    output = run_readme_block(0, tmp_path)
    assert json.loads(output.splitlines()[-1])["label"] == "positive"
    assert digest(tmp_path / "model") == digest_of(sample_events())
    assert len((tmp_path / "labelled.csv").read_text().splitlines()) == 1 + len(sample_events())


def test_the_readme_leads_to_a_labelled_topic(broker, tmp_path):
    own = f"test-{uuid.uuid4().hex[:12]}."  # the broker may be shared
    changes = (
        ("127.0.0.1:9092", broker),
        ("$K/", f"$K/{own}"),
        ("topics $K\n", f"topics $K --prefix {own}\n"),
    )
    run_readme_block(1, tmp_path, changes)
    assert digest(tmp_path / "live") == digest_of(sample_events())
    assert Topic(broker, name=f"{own}labelled").ids() == ids_of(sample_events())


def test_the_readme_leads_from_words_to_a_sorted_pile(tmp_path):
    run_readme_block(2, tmp_path, warnings=["Confidences are unchecked"])
    with (tmp_path / "sorted.csv").open(newline="") as file:
        pairs = zip(csv.DictReader(file), sample_events(), strict=True)
        found = Counter((row["label"], event["label"]) for row, event in pairs)
    assert found["happy", "positive"] > found["angry", "positive"]
    assert found["angry", "negative"] > found["happy", "negative"]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_a_file_and_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
