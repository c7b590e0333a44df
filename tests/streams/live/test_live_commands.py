"""`label` and `feed` on live sources, as real processes that are killed."""

import json
from pathlib import Path

import pytest

import platforms
from stream_nb_consumers.events.shapes import Example
from stream_nb_consumers.programs.positions import live_bookmark, without_repeats
from stream_nb_consumers.streams.addresses import parse_address
from stream_nb_consumers.streams.bookmark import Bookmark
from stream_nb_consumers.streams.options import WriteOptions
from stream_nb_consumers.streams.routing import Template
from support import read_lines, until
from topics import Topic

TOKEN = "s3cret-t0ken"


def post(server, count):
    return [server.post(f"cold food number {len(server.events)}") for _ in range(count)]


def grown(path, lines):
    until(lambda: len(read_lines(path)) >= lines)


def test_feed_fills_a_file_from_two_platforms_with_each_post_once_after_a_kill(spawn, tmp_path):
    output, env = tmp_path / "posts.jsonl", {"STREAM_NB_MASTODON_TOKEN": TOKEN}
    with platforms.Bluesky() as bluesky, platforms.Mastodon(TOKEN) as mastodon:
        ids = []
        for life in (1, 2):
            feeder = spawn("feed", bluesky.address_v2, mastodon.home, "--to", output, env=env)
            for _ in range(2):  # the second round is most likely not committed
                for server in (bluesky, mastodon):
                    server.wait_for_client(life)
                    ids += post(server, 50)
                grown(output, len(ids))
                until(lambda: len(json.loads(_text(f"{output}.position"))) >= 3)
            feeder.kill()
            written = len(ids)
            ids += post(bluesky, 50) + post(mastodon, 50)
    assert sorted(event["id"] for event in read_lines(output)) == sorted(ids[:written])


def _text(name):
    return Path(name).read_text() if Path(name).exists() else "{}"


def test_feed_fills_a_topic_and_goes_on_after_a_restart(spawn, broker, tmp_path):
    topic, ids = Topic(broker, partitions=1), []
    with platforms.Bluesky() as server:
        for life in (1, 2):
            env = {"XDG_STATE_HOME": str(tmp_path)}
            feeder = spawn("feed", server.address, "--to", topic, env=env)
            server.wait_for_client(life)
            ids += post(server, 20)
            until(lambda sent=ids: sum(topic.ends()) >= len(sent))
            feeder.stop()
            ids += post(server, 20)
    assert [event["id"] for event in topic.read()] == ids[:-20]


def test_a_refused_token_ends_the_command_and_reaches_no_log(spawn, tmp_path):
    (tmp_path / "config.toml").write_text(f'x_token = "old-{TOKEN}"')
    with platforms.X(TOKEN) as server:
        feeder = spawn("feed", server.address, "--config", "config.toml", "--verbose")
        assert feeder.process.wait(60) == 1
    assert "refused the token: HTTP 401" in feeder.log
    assert TOKEN not in feeder.log


def test_a_file_is_spared_the_replay_through_two_crashes(tmp_path):
    address = parse_address(str(tmp_path / "out.jsonl"))

    def life(*batches):
        """All batches but the last are committed."""
        bookmark = Bookmark(tmp_path / "position")
        sink = without_repeats(address.sink(WriteOptions(), None), address, bookmark)
        for ids in batches:
            sink.write([Example("text", id) for id in ids])
            sink.flush()
            if ids is not batches[-1]:
                bookmark.save({})
        sink.close()

    life("ab", "cde")
    life("c", "d")
    life("de", "fa")  # the second "a" is an edit
    assert "".join(event["id"] for event in read_lines(address.identity)) == "abcdefa"


@pytest.mark.parametrize(
    ("to", "archive", "place"),
    [
        ("out.csv", "a.db", "out.csv.position"),
        ("{label}/out.jsonl", None, "{label}_out.jsonl.position"),
        ("/dev/null", "a.db", "a.db.position"),
        ("kafka://host:1/out.{label}", None, "stream-nb/host%3A1%2Fout.%7Blabel%7D.position"),
        ("-", None, None),
    ],
)
def test_the_cursor_is_kept_with_what_holds_the_posts(tmp_path, monkeypatch, to, archive, place):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", ".")
    bookmark = live_bookmark(Template(to) if "{" in to else parse_address(to), archive)
    assert (bookmark and str(bookmark.path)) == place
