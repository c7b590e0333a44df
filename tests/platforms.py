"""Stand-ins for Bluesky's Jetstream, Mastodon and X on loopback, built from their specifications.

    with Bluesky() as server:
        start("label", server.address, ...)
        server.wait_for_client()
        id = server.post("my flight is late")

Like the real ones, they send a new client only what is posted after it connects. `drop`, `stall`,
`refuse` and `repeat` make them misbehave. By hand, one serves the texts of a JSON Lines file:

    python tests/platforms.py bluesky consumers/sample.jsonl --port 6008 --rate 20
"""

import argparse
import contextlib
import html
import itertools
import json
import select
import threading
import time
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from websockets.server import ServerProtocol

POSTS = "app.bsky.feed.post"
JETSTREAM_V2 = "/xrpc/network.bsky.jetstream.subscribeEvents"


class Event(NamedTuple):
    number: int  # from 1
    time_us: int
    post: int  # the number of the event that made the post
    text: str | None  # None for a deletion
    lang: str = "en"
    raw: str | None = None  # sent as it is, in place of a well-formed event

    @property
    def iso(self):
        second = datetime.fromtimestamp(self.time_us // 10**6, UTC)
        return f"{second:%Y-%m-%dT%H:%M:%S}.{self.time_us % 10**6:06}Z"


class Request(NamedTuple):
    path: str
    query: dict


class StandIn:
    """`token`, if given, is the only one accepted."""

    heartbeat = 15.0  # seconds
    repeat = 0  # how many earlier events each new connection is sent again

    def __init__(self, token=None, port=0):
        self.token, self.events, self.requests = token, [], []
        self.connections = 0  # streams opened so far
        self._clients, self._refusals = set(), []
        self._changed = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), Client)
        self._server.stand_in = self
        self.host = f"127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self.drop()

    def post(self, text, at=None, lang="en"):
        """Publish a post, made now or at the Unix time `at`. Returns its id on the platform."""
        return self.id_of(self._add(None, text, at, lang).post)

    def delete(self, id):
        self._add(next(e.post for e in self.events if self.id_of(e.post) == id), None)

    def send_raw(self, text):
        self._add(None, "", raw=text)

    def drop(self):
        """Cut every open stream, with no goodbye."""
        self._set_clients("dropped")

    def stall(self):
        """Send nothing more on the open streams, but keep them open."""
        self._set_clients("stalled")

    def refuse(self, *statuses):
        """Answer the next requests with these HTTP statuses. None lets one through."""
        self._refusals += statuses

    def wait_for_client(self, connections=1, timeout=60):
        """Wait until so many streams have been opened in all."""
        with self._changed:
            arrived = self._changed.wait_for(lambda: self.connections >= connections, timeout)
        assert arrived, f"{self.connections} connections, not {connections}"

    def _add(self, post, text, at=None, lang="en", raw=None):
        with self._changed:
            number, time_us = len(self.events) + 1, round((at or time.time()) * 10**6)
            if self.events and not at:
                time_us = max(time_us, self.events[-1].time_us + 1)
            self.events.append(Event(number, time_us, post or number, text, lang, raw))
            self._changed.notify_all()
            return self.events[-1]

    def _set_clients(self, state):
        with self._changed:
            for client in self._clients:
                client.state = state
            self._changed.notify_all()

    def _answer(self, client, request):
        self.requests.append(request)
        sent = client.headers.get("Authorization", "")
        if self._refusals and (status := self._refusals.pop(0)):
            client.reply(status, {"error": "Refused by the stand-in"})
        elif self.token and sent != f"Bearer {self.token}" and "instance" not in request.path:
            client.reply(401, {"error": f"Invalid access token: {sent}"})  # the worst case: an echo
        else:
            self.route(client, request)

    def _stream(self, client, render, start=None, beat=None, first=()):
        """Send the events from index `start`, or from now, until the client is dropped."""
        with self._changed:
            sent = max((len(self.events) if start is None else start) - self.repeat, 0)
            client.open_stream()
            self._clients.add(client)
            self.connections += 1
            self._changed.notify_all()
        due = time.monotonic() + self.heartbeat
        try:
            client.send(first)
            while True:
                with self._changed:
                    if sent == len(self.events) or client.state == "stalled":
                        self._changed.wait(0.05)
                    state, events = client.state, self.events[sent : sent + 500]
                if state == "dropped" or (state == "open" and not client.listen()):
                    return
                if state == "open":
                    client.send(filter(None, map(render, events)))
                    sent += len(events)
                    if beat and time.monotonic() > due:
                        client.send([beat])
                        due = time.monotonic() + self.heartbeat
        finally:
            with self._changed:
                self._clients.discard(client)


class Client(BaseHTTPRequestHandler):
    """One connection to a stand-in: plain HTTP, an endless HTTP answer, or a WebSocket."""

    protocol_version = "HTTP/1.1"
    state, websocket = "open", None

    def do_GET(self):
        url, self.close_connection = urlsplit(self.path), True
        with contextlib.suppress(OSError):
            self.server.stand_in._answer(self, Request(url.path, dict(parse_qsl(url.query))))

    def log_message(self, *_):
        pass

    def reply(self, status, document, **headers):
        body = json.dumps(document).encode()
        self._head(
            status, {"Content-Type": "application/json", "Content-Length": len(body)} | headers
        )
        self.wfile.write(body)

    def open_stream(self):
        if "Upgrade" not in self.headers:
            self._head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
            return
        self.websocket = ServerProtocol()
        fields = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        self.websocket.receive_data(f"{self.requestline}\r\n{fields}\r\n".encode())
        self.websocket.send_response(self.websocket.accept(*self.websocket.events_received()))
        self.send([])

    def send(self, messages):
        if self.websocket:
            for message in messages:
                self.websocket.send_text(message.encode())
            self.wfile.write(b"".join(self.websocket.data_to_send()))
        elif data := "".join(messages).encode():
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def listen(self):
        """Answer pings. False once the client has gone."""
        if not select.select([self.connection], [], [], 0)[0]:
            return True
        data = self.connection.recv(65536)
        if not (data and self.websocket):
            return False
        self.websocket.receive_data(data)
        self.send([])
        return self.websocket.close_rcvd is None

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, str(value))
        self.end_headers()


def as_json(document):
    return json.dumps(document, ensure_ascii=False)


class Bluesky(StandIn):
    """Jetstream: v1 at `address`, and v2 at `address_v2`."""

    DID = "did:plc:standin"
    expired = 0  # how many of the oldest events can no longer be replayed
    first_seq = 1

    @property
    def address(self):
        return f"bluesky:ws://{self.host}/subscribe"

    @property
    def address_v2(self):
        return f"bluesky:ws://{self.host}{JETSTREAM_V2}"

    def id_of(self, number):
        return f"at://{self.DID}/{POSTS}/3k{number}"

    def route(self, client, request):
        v2 = request.path == JETSTREAM_V2
        if not v2 and request.path != "/subscribe":
            return client.reply(404, {"error": "NotFound"})
        if v2 and any(name.startswith("wanted") for name in request.query):
            return client.reply(400, {"error": "InvalidRequest", "message": "a v1 parameter"})
        start, first = None, []
        if "cursor" in request.query:
            cursor = int(request.query["cursor"])
            by_seq = cursor < 10**15
            start = sum((self._seq(e) if by_seq else e.time_us) < cursor for e in self.events)
            if v2 and start < self.expired:
                if by_seq:
                    return client.reply(400, {"error": "CursorTooOld"})
                first = [self._message("info", {"name": "OutdatedCursor"})]
            start = max(start, self.expired)
        return self._stream(client, self._v2 if v2 else self._v1, start, first=first)

    def _seq(self, event):
        return event.number - 1 + self.first_seq

    def _commit(self, event):
        commit = {"rev": f"3r{event.number}", "collection": POSTS, "rkey": f"3k{event.post}"}
        if event.text is None:
            return commit | {"operation": "delete"}
        record = {"$type": POSTS, "createdAt": event.iso, "langs": [event.lang], "text": event.text}
        return commit | {"operation": "create", "record": record, "cid": f"bafy{event.number}"}

    def _v1(self, event):
        head = {"did": self.DID, "time_us": event.time_us, "kind": "commit"}
        return event.raw or as_json(head | {"commit": self._commit(event)})

    def _v2(self, event):
        head = {"seq": self._seq(event), "did": self.DID, "time": event.iso}
        return event.raw or self._message("commit", head | self._commit(event))

    def _message(self, kind, fields):
        payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}"} | fields
        return as_json({"$type": "message", "payload": payload})


class Mastodon(StandIn):
    """Server-sent events at `address`, a WebSocket at `address_ws`, and the site at `home`."""

    streaming = None  # another stand-in, if the site streams from another host

    @property
    def address(self):
        return f"mastodon:http://{self.host}/api/v1/streaming/public"

    @property
    def address_ws(self):
        return f"mastodon:ws://{self.host}/api/v1/streaming?stream=public"

    @property
    def home(self):
        return f"mastodon:http://{self.host}"

    def id_of(self, number):
        return str(990 + number)  # they soon grow by a digit, which tests their order

    def route(self, client, request):
        host = (self.streaming or self).host
        if request.path == "/api/v2/instance":
            client.reply(200, {"configuration": {"urls": {"streaming": f"ws://{host}"}}})
        elif request.path.startswith("/api/v1/timelines/"):
            client.reply(200, self._timeline(request.query))
        elif not request.path.startswith("/api/v1/streaming"):
            client.reply(404, {"error": "Not found"})
        elif self.streaming:
            client.reply(301, {}, Location=f"http://{host}{client.path}")
        elif "Upgrade" in client.headers:
            self._stream(client, self._frame)
        else:
            self._stream(client, self._lines, beat=":thump\n", first=[":)\n"])

    def _timeline(self, query):
        deleted = {event.post for event in self.events if event.text is None}
        posts = [e for e in self.events if e.post not in deleted and not e.raw]
        limit = min(int(query.get("limit", 20)), 40)
        if "max_id" in query:
            posts = [e for e in posts if int(self.id_of(e.post)) < int(query["max_id"])]
        if "min_id" in query:
            posts = [e for e in posts if int(self.id_of(e.post)) > int(query["min_id"])][:limit]
        return [self._status(event) for event in reversed(posts[-limit:])]

    def _status(self, event):
        id = self.id_of(event.post)
        return {
            "id": id,
            "uri": f"https://example.org/statuses/{id}",
            "created_at": event.iso,
            "language": event.lang,
            "spoiler_text": "",
            "content": f"<p>{html.escape(event.text)}</p>",
            "account": {"id": "1", "acct": "standin"},
            "reblog": None,
        }

    def _event(self, event):
        if event.text is None:
            return "delete", self.id_of(event.post)
        return "update", event.raw or as_json(self._status(event))

    def _frame(self, event):
        name, payload = self._event(event)
        return event.raw or as_json({"stream": ["public"], "event": name, "payload": payload})

    def _lines(self, event):
        return "event: {}\ndata: {}\n\n".format(*self._event(event))


class X(StandIn):
    """The filtered stream, with the replay that Enterprise accounts have."""

    heartbeat = 20.0

    @property
    def address(self):
        return f"x:http://{self.host}/2/tweets/search/stream"

    def id_of(self, number):
        return str(1_900_000_000_000_000_000 + number)

    def route(self, client, request):
        if request.path != "/2/tweets/search/stream":
            return client.reply(404, {"title": "Not Found"})
        start = None
        if minutes := int(request.query.get("backfill_minutes", 0)):
            start = sum(e.time_us < (time.time() - 60 * minutes) * 10**6 for e in self.events)
        return self._stream(client, self._line, start, beat="\r\n")

    def _line(self, event):
        if event.text is None:  # this stream tells of no deletions
            return None
        post = {"id": self.id_of(event.post), "text": event.text, "lang": event.lang}
        message = {"data": post | {"created_at": event.iso}, "matching_rules": [{"id": "1"}]}
        return f"{event.raw or as_json(message)}\r\n"


def main():
    kinds = {"bluesky": Bluesky, "mastodon": Mastodon, "x": X}
    parser = argparse.ArgumentParser(description="Serve posts as a platform would, on loopback.")
    parser.add_argument("platform", choices=kinds)
    parser.add_argument("posts", help="JSON Lines with a `text` field, served round and round")
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--rate", type=float, default=20, help="posts a second")
    parser.add_argument("--token", help="the only token to accept")
    parser.add_argument("--drop-every", type=int, metavar="N", help="hang up after every N posts")
    options = parser.parse_args()
    with open(options.posts, encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    server = kinds[options.platform](options.token, options.port)
    with server, contextlib.suppress(KeyboardInterrupt):
        print(server.address, flush=True)
        for count, text in enumerate(itertools.cycle(texts), 1):
            server.post(text)
            if options.drop_every and count % options.drop_every == 0:
                server.drop()
            time.sleep(1 / options.rate)


if __name__ == "__main__":
    main()
