"""A client for a `stream-nb` that was started with `--http`."""

import http.client
import json
import re
from types import SimpleNamespace

from prometheus_client.parser import text_string_to_metric_families

from support import read_lines, sample_events, until, write_lines


class Site:
    def __init__(self, daemon):
        daemon.says(" at http://")
        self.daemon, self.port = daemon, int(re.search(r" at http://\S+:(\d+)/", daemon.log)[1])
        self.url = f"http://127.0.0.1:{self.port}/"

    def request(self, path, body=None, headers=None):
        """A GET; or with a body a POST, in JSON unless it is bytes or yields them."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        if isinstance(body, dict | list):
            body = json.dumps(body).encode()
        if body is not None:
            headers = {"Content-Type": "application/json"} | (headers or {})
        try:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            response = connection.getresponse()
            text = response.read().decode()
        finally:
            connection.close()
        return SimpleNamespace(code=response.status, headers=response.headers, text=text)

    def json(self, path, body=None, code=200, headers=None):
        response = self.request(path, body, headers)
        assert response.code == code, response.text
        return json.loads(response.text)

    def ready(self):
        until(lambda: self.request("/readyz").code == 200)
        return self

    def metric(self, name, **labels):
        """A sample's value, or None if there is none."""
        for family in text_string_to_metric_families(self.request("/metrics").text):
            for sample in family.samples:
                if (sample.name, sample.labels) == (f"stream_nb_{name}", labels):
                    return sample.value
        return None

    def feed(self):
        """The newest posts."""
        return self.json("/page/feed")["posts"]

    def outcomes(self):
        return self.json("/api/status")["training_events"]


def run_on_files(
    spawn, folder, *arguments, events=None, training="training.jsonl", http="0", model="model"
):
    """`stream-nb run`, following a training file and posts.jsonl."""
    if not (folder / training).exists():
        write_lines(folder / training, sample_events() if events is None else events)
    (folder / "posts.jsonl").touch()
    options = ["--training", training, "--follow", "--model", model, "--to", "out.jsonl"]
    return Site(spawn("run", "posts.jsonl", *options, "--http", http, *arguments)).ready()


def post(folder, *texts):
    """Posts arrive at a site of `run_on_files`."""
    write_lines(folder / "posts.jsonl", [{"text": text} for text in texts], "a")


def given(folder):
    """The labels that were given on such a site."""
    return [(e["text"], e["label"]) for e in read_lines(folder / "training.jsonl")[720:]]
