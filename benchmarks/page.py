"""What an open page costs a labeller at full speed: python benchmarks/page.py"""

import re
import shutil
import subprocess
import sys
import time

from playwright.sync_api import Browser, expect, sync_playwright

from common import COMMAND, SCRATCH, Targets, medians, path_of, stream_nb, table

ROUNDS = 21
SECONDS = 3  # that each trial is timed for


def rate(posts: bytes, serving: bool, browser: Browser | None = None) -> list[float]:
    """Posts a second. They go down a pipe, which takes them only as fast as they are labelled."""
    command = [*COMMAND, "label", "-", "--model", str(SCRATCH / "model"), "--to", "/dev/null"]
    command += ["--http", "0"] if serving else []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as labeller:
        assert labeller.stdin
        assert labeller.stderr
        labeller.stdin.write(posts)
        if browser:
            address = next(filter(None, (re.search(rb"http://\S+", x) for x in labeller.stderr)))
            page = browser.new_page(viewport={"width": 1320, "height": 1200})
            page.goto(address[0].decode())
            newest = page.locator("#posts time").first
            before = newest.inner_text()
        started, sent = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - started) < SECONDS:
            labeller.stdin.write(posts)
            sent += 1
        if browser:  # a page that stood still would have cost nothing
            expect(newest).not_to_have_text(before)
            page.close()
        log = labeller.communicate()[1]
    if labeller.returncode:
        sys.exit(log.decode())
    return [sent * posts.count(b"\n") / elapsed]


def main() -> None:
    path = shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        sys.exit("This benchmark needs chromium or google-chrome on PATH.")
    stream_nb("train", path_of("streams/semeval"), "--model", SCRATCH / "model")
    posts = path_of("streams/semeval").read_bytes()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        results = medians(
            ROUNDS,
            {
                (plain := "without `--http`"): lambda: rate(posts, False),
                "with `--http`, page closed": lambda: rate(posts, True),
                (watched := "with `--http`, page open"): lambda: rate(posts, True, browser),
            },
        )
        browser.close()
    base = results[plain][0]
    rows = ([name, f"{round(r, -2):,.0f}", f"{r / base:.2f}"] for name, (r,) in results.items())
    table(["`stream-nb label`", "posts a second", "ratio"], rows)
    targets = Targets()
    targets.at_least("rate with an open page over rate without", results[watched][0] / base, 0.9)
    targets.finish()


if __name__ == "__main__":
    main()
