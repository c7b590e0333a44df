"""`stream-nb demo`, with and without `--watch`."""

import re
import signal

from serving import Site
from support import digest, digest_of, read_lines, sample_events, until, write_lines


def test_demo_labels_each_post_before_it_learns_it(cli, tmp_path):
    output, folder, events = cli("demo").stdout, tmp_path / "demo-model", sample_events()
    assert digest(folder) == digest_of(events)
    assert "model-written and model-labelled" in output
    answers = read_lines(folder / "demo-labelled.jsonl")
    assert [answer["id"] for answer in answers] == [event["id"] for event in events]
    right = [a["label"] == e["label"] for a, e in zip(answers, events, strict=True)]
    shown = re.findall(r"^ *\d+ +(\d+)%", output, re.M)
    assert shown == [f"{100 * sum(right[at : at + 60]) / 60:.0f}" for at in range(0, 720, 60)]
    assert int(shown[0]) == 0
    assert int(shown[-1]) > 75


def test_second_demo_starts_afresh_on_the_users_file(cli, tmp_path):
    cli("demo")
    (tmp_path / "mine.csv").write_text("said;mood\n" + "[b]yay\x1b[2J;up\nboo;down\n" * 20)
    output = cli("demo", "mine.csv", "--text-field", "said", "--label-field", "mood").stdout
    events = [{"text": "[b]yay\x1b[2J", "label": "up"}, {"text": "boo", "label": "down"}] * 20
    assert digest(tmp_path / "demo-model") == digest_of(events)
    assert "\x1b" not in output


def test_demo_leaves_a_folder_of_other_files_alone(cli, tmp_path):
    cli("train", write_lines(tmp_path / "events.jsonl", sample_events(30)), "--model", "real")
    before = sorted((tmp_path / "real").iterdir())
    assert "not the demo's" in cli("demo", "--model", "real", code=1).stderr
    assert sorted((tmp_path / "real").iterdir()) == before


def test_demo_of_a_file_without_posts_says_so(cli, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    assert "no labelled posts" in cli("demo", "empty.jsonl", code=1).stderr


def test_watch_has_a_made_up_past_keeps_its_pace_and_takes_labels_meanwhile(spawn):
    site = Site(spawn("demo", "--watch", "--rate", 0.01)).ready()
    process = site.json("/api/status")["process"]
    assert "model-labelled" in process["replay"]
    began = int(process["made_up_until"])
    week = site.json(f"/page/trends?start={began - 7 * 86400}&end={began}&step=3600")
    # The usual traffic is random and follows the time of day, so chance may add a spike.
    subjects = {(spike["label"], word) for spike in week["spikes"] for word in spike["words"][:3]}
    assert {("negative", "down"), ("positive", "driver"), ("negative", "cold")} <= subjects
    assert not all(week["known"])

    def replayed():
        return [post for post in site.feed() if post["truth"]]

    (post,) = until(replayed)
    recent = until(lambda: site.json("/api/status")["recent"])
    assert (recent["examples"], recent["accuracy"]) == (1, post["label"] == post["truth"])
    site.json("/api/labels", {"id": post["id"], "text": post["text"], "label": "other"}, 202)
    until(lambda: site.outcomes()["corrected"] == 1)
    assert len(replayed()) == 1
    site.daemon.stop(signal.SIGINT)


def test_watch_replays_the_users_file_and_then_stays_up(spawn, tmp_path):
    events = sample_events(40)
    mine = write_lines(tmp_path / "mine.jsonl", events)
    site = Site(spawn("demo", mine, "--watch", "--rate", 100))
    site.daemon.says("The replay is over")
    until(lambda: [post["text"] for post in site.feed()] == [e["text"] for e in events[:5:-1]])
    unready, status = site.request("/readyz"), site.json("/api/status")
    assert (unready.code, unready.text) == (503, "The replay is over.\n")
    assert status["ended"]
    assert status["last_post_at"] <= status["now"]
    assert status["recent"]["examples"] == 34, "only what the feed shows is scored"
    extra = {"text": "one more", "label": "neutral"}
    site.json("/api/labels", extra, 202)
    until(lambda: site.outcomes()["learned"] == 41)
    site.daemon.stop()
    assert digest(tmp_path / "demo-model") == digest_of([*events, extra])
