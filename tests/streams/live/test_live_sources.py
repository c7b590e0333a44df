"""Live sources against stand-ins that drop, stall and repeat."""

import json
import logging
import re
import time
from contextlib import ExitStack, closing

import pytest

import platforms
from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.health import Health
from stream_nb_consumers.streams.bookmark import Bookmark
from stream_nb_consumers.streams.live import bluesky, mastodon, receiver, x
from stream_nb_consumers.streams.live.address import live_address
from stream_nb_consumers.streams.live.source import LiveSource

TOKEN = "s3cret-t0ken"
RESUMING = {
    "jetstream-v1": (platforms.Bluesky, "{0.address}"),
    "jetstream-v2": (platforms.Bluesky, "{0.address_v2}"),
    "mastodon-sse": (platforms.Mastodon, "{0.address}"),
    "mastodon-websocket": (platforms.Mastodon, "{0.address_ws}"),
    "mastodon-home-page": (platforms.Mastodon, "{0.home}"),
    "x-enterprise": (platforms.X, "{0.address}?backfill_minutes=5"),
}
ALL = RESUMING | {"x": (platforms.X, "{0.address}")}


class Rig(ExitStack):
    """Stand-ins and sources that share a bookmark. Back-offs are noted, and not waited for."""

    def __init__(self, folder):
        super().__init__()
        self._path, self.health, self.pauses, self.log = folder / "position", Health(), [], []

    def serve(self, kind, **options):
        server = self.enter_context(ALL[kind][0](**options))
        return server, ALL[kind][1].format(server)

    def open(self, address, token=None):
        bookmark = Bookmark(self._path)
        source = LiveSource(live_address(address), token, self.health, bookmark, self._pause)
        self.enter_context(closing(source)).seek({})
        return source

    def follow(self, kind):
        server, address = self.serve(kind)
        source = self.open(address)
        server.wait_for_client()
        return server, address, source

    @property
    def gaps(self):
        return [line for line in self.log if "There is a gap" in line]

    def _pause(self, seconds):
        self.pauses.append(seconds)
        time.sleep(0.01)


@pytest.fixture
def rig(tmp_path):
    handler, log = logging.Handler(), logging.getLogger("stream_nb")
    with Rig(tmp_path) as rig:
        handler.emit = lambda record: rig.log.append(record.getMessage())
        log.addHandler(handler)
        yield rig
    log.removeHandler(handler)


def post(server, numbers, **options):
    return [server.post(f"post {number}.", **options) for number in numbers]


def frames_until(source, ending):
    frames, deadline = [], time.monotonic() + 60
    while not any(ending.encode() in frame for frame in frames[-50:]):
        assert time.monotonic() < deadline, frames[-3:]
        frames += source.read(0.05).records
    return frames


def read_to(source, last):
    """The numbers of the posts that are read, up to post `last`."""
    frames = frames_until(source, f"post {last}.")
    return [int(number) for number in re.findall(rb"post (\d+)\.", b"".join(frames))]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("kind", RESUMING)
def test_drops_and_repeats_lose_nothing_and_double_nothing(rig, kind):
    server, _, source = rig.follow(kind)
    server.repeat = 7
    post(server, range(5))
    assert read_to(source, 4) == list(range(5))
    for start in (5, 105, 205):
        server.stall()
        post(server, range(start, start + 100))
        server.drop()
        assert read_to(source, start + 99) == list(range(start, start + 100))
    post(server, [305])
    assert read_to(source, 305) == [305]
    assert not rig.gaps
    assert not rig.health.outages


@pytest.mark.parametrize("kind", RESUMING)
def test_a_restart_goes_on_after_the_last_commit(rig, kind):
    server, address, source = rig.follow(kind)
    server.repeat = 30
    post(server, range(20))
    read_to(source, 19)
    source.commit()
    post(server, range(20, 25))
    read_to(source, 24)
    source.close()
    post(server, range(25, 120))
    source = rig.open(address)
    server.wait_for_client(2)
    post(server, [120])
    assert read_to(source, 120) == list(range(20, 121))
    assert not rig.gaps


@pytest.mark.parametrize("kind", RESUMING)
def test_a_crash_before_the_first_commit_loses_nothing(rig, kind):
    server, address, source = rig.follow(kind)
    post(server, range(50))
    read_to(source, 49)
    source.close()
    post(server, range(50, 100))
    assert read_to(rig.open(address), 99) == list(range(100))


@pytest.mark.parametrize("kind", RESUMING)
def test_a_silent_connection_is_replaced(rig, kind, monkeypatch):
    for client in (bluesky.Bluesky, mastodon.Mastodon, x.X):
        monkeypatch.setattr(client, "SILENCE", 0.3)
    server, address = rig.serve(kind)
    source = rig.open(address)
    until(lambda: post(server, [0]) and source.read(0.05).records)
    server.stall()
    post(server, [1, 2])
    assert [number for number in read_to(source, 2) if number] == [1, 2]
    assert server.connections > 1


def test_heartbeats_keep_a_quiet_connection(rig, monkeypatch):
    monkeypatch.setattr(platforms.X, "heartbeat", 0.01)
    server, _, source = rig.follow("x")
    times = set()

    def beats():
        assert not source.read(0.05).records
        times.update(cursor.time_us for cursor in source.positions().values())
        return len(times) > 3

    until(beats)
    assert server.connections == 1


def test_x_reports_the_gap_of_a_drop_and_of_a_restart(rig):
    server, address, source = rig.follow("x")
    post(server, [0])
    read_to(source, 0)
    server.drop()
    until(lambda: len(rig.gaps) == 1)
    source.commit()
    source.close()
    rig.open(address)
    until(lambda: len(rig.gaps) == 2)
    assert re.search(r"from 20\S+Z to 20\S+Z are missing, because X does not replay", rig.gaps[1])
    assert all("backfill_minutes" not in request.query for request in server.requests)


@pytest.mark.parametrize("kind", ["jetstream-v1", "jetstream-v2"])
def test_an_expired_cursor_is_a_gap_and_the_rest_is_read(rig, kind):
    server, address, source = rig.follow(kind)
    post(server, [0], at=time.time() - 50 * 3600)
    read_to(source, 0)
    source.commit()
    source.close()
    post(server, [1], at=time.time() - 40 * 3600)
    post(server, [2, 3])
    server.expired = 2
    assert read_to(rig.open(address), 3) == [2, 3]
    assert len(rig.gaps) == rig.health.gaps[address] == 1


def test_another_jetstream_server_goes_on_by_time_with_a_rewind(rig):
    first, _, source = rig.follow("jetstream-v2")
    second, address = rig.serve("jetstream-v2")
    second.first_seq, now = 5000, time.time()
    for number in range(10):
        post(second, [number], at=now + number - 1.5)  # it saw everything a little sooner
        if number < 6:
            post(first, [number], at=now + number)
    read_to(source, 5)
    source.commit()
    assert read_to(rig.open(address), 9) == [6, 7, 8, 9]


def test_events_of_the_same_microsecond_are_all_read(rig):
    server, address, source = rig.follow("jetstream-v1")
    now = time.time()
    post(server, [0, 1], at=now)
    read_to(source, 1)
    source.commit()
    post(server, [2, 3], at=now)
    assert read_to(rig.open(address), 3) == [2, 3]


@pytest.mark.parametrize(
    ("kind", "statuses", "pauses"),
    [
        ("jetstream-v2", [503] * 9, [0.25, 0.5, 1, 2, 4, 8, 16, 30, 30]),
        ("mastodon-sse", [502] * 3, [0.5, 1, 2]),
        ("x", [503] * 8, [5, 10, 20, 40, 80, 160, 320, 320]),
        ("x", [503, 429, 429], [5, 60, 120]),
    ],
)
def test_each_platform_has_its_back_off(rig, kind, statuses, pauses):
    server, address = rig.serve(kind)
    server.refuse(*statuses)
    rig.open(address)
    server.wait_for_client()
    assert rig.pauses == pauses


def test_x_reconnects_at_once_and_then_slows_while_the_server_is_down(rig):
    server, address, source = rig.follow("x")
    post(server, [0])
    read_to(source, 0)
    server.__exit__()
    until(lambda: len(rig.pauses) >= 4)
    assert rig.pauses[:4] == [0, 0.25, 0.5, 0.75]
    assert "refused" in rig.health.outages[address]


@pytest.mark.parametrize("token", ["wrong-" + TOKEN, None])
@pytest.mark.parametrize("kind", ["mastodon-sse", "mastodon-websocket", "x"])
def test_a_refused_login_ends_the_source_and_shows_no_token(rig, kind, token):
    server, address = rig.serve(kind, token=TOKEN)
    with pytest.raises(CommandError, match=r"HTTP 401.*Set STREAM_NB_\w+_TOKEN") as refusal:
        read_to(rig.open(address, token), 0)
    assert TOKEN not in str([refusal.value, rig.log, rig.health.outages])
    assert len(server.requests) == 1
    rig.open(address, f" {TOKEN}\n")
    server.wait_for_client()


def test_a_wrong_path_ends_the_source_unless_it_has_worked(rig):
    server, address, source = rig.follow("jetstream-v1")
    post(server, [0])
    read_to(source, 0)
    server.refuse(404)
    server.drop()
    post(server, [1])
    assert read_to(source, 1) == [1]
    with pytest.raises(CommandError, match=r"HTTP 404.*Check the address"):
        read_to(rig.open(address + "d"), 0)


def test_mastodon_reports_a_gap_when_its_timeline_is_closed(rig):
    server, _, source = rig.follow("mastodon-sse")
    post(server, [0])
    read_to(source, 0)
    server.refuse(None, 403)
    server.drop()
    until(lambda: rig.gaps)
    post(server, [1])
    assert read_to(source, 1) == [1]
    assert "timeline cannot be read (HTTP 403" in rig.gaps[0]


def test_mastodon_catches_up_before_it_has_any_id(rig):
    server, address = rig.serve("mastodon-sse")
    post(server, [0], at=time.time() - 60)
    source = rig.open(address)
    until(lambda: not source.read(0.05).records and source.positions())
    server.stall()
    post(server, [1, 2])
    server.drop()
    assert read_to(source, 2) == [1, 2]


@pytest.mark.parametrize(
    ("rest", "timeline", "filters"),
    [
        ("/api/v1/streaming/public/local", "public", {"local": "true"}),
        ("/api/v1/streaming/hashtag?tag=rail", "tag/rail", {}),
        ("/api/v1/streaming/user", "home", {}),
        ("?stream=hashtag:local&tag=rail", "tag/rail", {"local": "true"}),
        ("/?list=7", "list/7", {}),
    ],
)
def test_mastodon_catches_up_on_the_timeline_of_its_stream(rig, rest, timeline, filters):
    server, _ = rig.serve("mastodon-sse")
    source = rig.open(server.home + rest)
    server.wait_for_client()
    (id,) = post(server, [0])
    read_to(source, 0)
    server.drop()
    asked = (f"/api/v1/timelines/{timeline}", filters | {"min_id": id, "limit": "40"})
    until(lambda: asked in server.requests)


def test_mastodon_streams_from_the_host_that_the_site_names(rig):
    site, address = rig.serve("mastodon-sse", token=TOKEN)
    site.streaming, _ = rig.serve("mastodon-sse", token=TOKEN)
    source = rig.open(address, TOKEN)
    site.streaming.wait_for_client()
    post(site.streaming, [0])
    assert read_to(source, 0) == [0]


@pytest.mark.parametrize("kind", ALL)
def test_odd_text_and_broken_events_pass_whole(rig, kind):
    server, _, source = rig.follow(kind)
    server.post("a\u2028b\x85c 😀")
    server.send_raw("{broken")
    post(server, [0])
    first, broken, _ = frames_until(source, "post 0.")
    assert "a\u2028b\x85c 😀" in json.dumps(json.loads(first), ensure_ascii=False)
    assert b"{broken" in broken


def test_an_error_frame_is_a_reason_to_reconnect_and_no_event(rig):
    server, _, source = rig.follow("x")
    server.send_raw('{"errors": [{"title": "operational-disconnect"}]}')
    server.wait_for_client(2)
    post(server, [0])
    assert len(frames_until(source, "post 0.")) == 1
    assert "operational-disconnect" in rig.log[0]


def test_a_slow_reader_holds_the_stream_back_and_loses_nothing(rig, monkeypatch):
    monkeypatch.setattr(receiver, "_QUEUE_BYTES", 20_000)
    server, _, source = rig.follow("jetstream-v2")
    post(server, range(600))
    until(lambda: len(source._receiver.queue) > 20)
    sizes = []
    while sum(sizes) < 600:
        time.sleep(0.005)
        sizes.append(len(source.read(60).records))
    assert sum(sizes) == 600
    assert max(sizes) < 40


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("bluesky:", "wss://jetstream.us-west.bsky.network/xrpc/"),
        ("X:", "https://api.x.com/2/tweets/search/stream"),
        ("mastodon:example.org", "https://example.org"),
        ("mastodon://example.org", "https://example.org"),
    ],
)
def test_addresses_are_completed(text, url):
    assert live_address(text).url.startswith(url)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("mastodon:", "URL of a server"),
        ("x:ws://127.0.0.1:1", "URL of a server"),
        (f"bluesky:ws://127.0.0.1:{TOKEN}", "URL of a server"),
        (f"mastodon:http://127.0.0.1:1/?access_token={TOKEN}", "STREAM_NB_MASTODON_TOKEN"),
        (f"x:http://me:{TOKEN}@127.0.0.1:1", "STREAM_NB_X_TOKEN"),
    ],
)
def test_a_bad_address_is_refused_without_being_quoted(text, advice):
    with pytest.raises(CommandError, match=advice) as refusal:
        live_address(text)
    assert TOKEN not in str(refusal.value)
