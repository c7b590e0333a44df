"""The HTTP API, and who may use it."""

import base64
import socket

import pytest

from serving import run_on_files
from stream_nb import TextClassifier
from support import Daemon, read_lines, sample_events, until, write_lines

TOKEN = "correct-horse"
LABEL = {"id": "new", "text": "the zorbulator hums", "label": "neutral"}
TRENDS = "/page/trends?start=0&end=60&step=60"
PRIVATE = ["/", "/static/main.js", "/api/status", "/page/feed", "/page/review", TRENDS]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Shared by the tests that change nothing."""
    folder = tmp_path_factory.mktemp("site")
    site = run_on_files(lambda *arguments: Daemon(arguments, folder), folder, "--max-classes", 3)
    yield site
    try:
        assert read_lines(folder / "training.jsonl") == sample_events()
        site.daemon.stop()
    finally:
        site.daemon.kill()


def test_predict_and_explain_agree_with_the_library(site):
    model, events = TextClassifier(), sample_events()
    model.learn_many([e["text"] for e in events], [e["label"] for e in events])
    texts = ["cold food and a rude driver", "lovely, thank you", "ჯჯჯ"]
    answers = site.json("/api/predict", [{"id": n, "text": t} for n, t in enumerate(texts)])
    assert [a["id"] for a in answers] == ["0", "1", "2"]
    assert [a["label"] for a in answers] == ["negative", "positive", None]
    assert answers[2]["reason"] == "no_known_words"
    for answer, text in zip(answers, texts, strict=True):
        assert answer["probabilities"] == pytest.approx(model.predict_proba_one(text))
    assert site.json("/api/predict", {"text": texts[0]})["label"] == "negative"
    assert site.json("/api/predict", []) == []
    words = site.json("/api/explain", {"text": texts[0]})["explanation"]["words"]
    expected = model.explain(texts[0]).words
    assert [(w["word"], w["weight"]) for w in words] == [
        (w.word, round(w.weight, 4)) for w in expected
    ]
    assert site.json("/api/status")["labelled"] == {}, "questions are not traffic"


@pytest.mark.parametrize(
    ("path", "body", "code", "words"),
    [
        ("/api/predict", b"{", 400, "not JSON"),
        ("/api/predict", b'{"text": "\xff"}', 400, "not JSON"),
        ("/api/predict", b"[" * 100_000, 400, "not JSON"),
        ("/api/predict", b'{"text": "a", "id": NaN}', 400, "not JSON"),
        ("/api/predict", {"text": 7}, 422, "text"),
        ("/api/predict", [{"text": "a"}] * 1001, 422, "1000"),
        ("/api/predict", {"text": "a" * 2**20}, 413, "1,048,576"),
        ("/api/predict", None, 405, "Method"),
        ("/api/explain", {}, 422, "text"),
        ("/api/labels", {"text": "a"}, 422, "label"),
        ("/api/labels", LABEL | {"label": " "}, 422, "empty"),
        ("/api/labels", LABEL | {"text": " "}, 422, "empty"),
        ("/api/labels", LABEL | {"label": "a" * 101}, 422, "100 characters"),
        ("/api/labels", LABEL | {"id": "a" * 513}, 422, "512 characters"),
        ("/api/labels", LABEL | {"label": "fourth"}, 422, "would be class 4"),
        ("/api/labels", LABEL | {"forget": True}, 422, "forget"),
        ("/page/trends?window=1y", None, 422, "start"),
        ("/page/trends?start=0&end=1e9&step=60", None, 422, "1,000 steps"),
        ("/page/trends?start=60&end=0&step=60", None, 422, "1,000 steps"),
        ("/page/trends?start=0&end=60&step=7", None, 422, "step"),
        ("/page/feed?start=nan", None, 422, "start"),
        ("/page/feed?before=x", None, 422, "before"),
        ("/page/feed?upto=" + "9" * 30, None, 422, "upto"),
        ("/static/../app.py", None, 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_request_is_refused_with_its_reason(site, path, body, code, words):
    assert words in site.json(path, body, code)["error"]


def test_size_limit_holds_without_a_content_length(site):
    site.json("/api/predict", iter([b" " * 2**19, b" " * 2**19, b'{"text": "a"}']), 413)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=str,
)
def test_another_site_can_neither_post_labels_nor_read_the_feed(site, headers):
    site.json("/api/labels", LABEL, 403, headers)
    site.json("/page/feed", None, 403, headers)


def test_own_page_and_links_to_it_are_let_in_but_forms_are_not(site):
    own = {"Host": f"localhost:{site.port}", "Origin": f"http://localhost:{site.port}"}
    site.json("/api/predict", {"text": "a"}, 200, own)
    page = site.request("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.code == 200
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    site.json("/api/labels", LABEL, 415, {"Content-Type": "text/plain"})


def test_bare_port_means_loopback(site):
    assert f"http://127.0.0.1:{site.port}/" in site.daemon.log


def test_beyond_loopback_without_a_token_only_health_and_metrics_answer(spawn, tmp_path):
    site = run_on_files(spawn, tmp_path, http="0.0.0.0:0")
    for path in PRIVATE:
        assert "--http-token" in site.json(path, code=403)["error"]
    site.json("/api/labels", LABEL, 403)
    for path in ("/healthz", "/readyz", "/metrics"):
        assert site.request(path, headers={"Host": "labeller.internal"}).code == 200


@pytest.mark.parametrize("address", ["0", "0.0.0.0:0"])
def test_token_opens_the_page_and_the_api(spawn, tmp_path, address):
    site = run_on_files(spawn, tmp_path, "--http-token", TOKEN, http=address)
    basic = "Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    for path in PRIVATE:
        assert site.request(path).code == 401
        for given in (f"Bearer {TOKEN}", basic):
            assert site.request(path, None, {"Authorization": given, "Host": "nb.test"}).code == 200
    for wrong in ("Bearer ", f"Bearer {TOKEN}x", "Bearer é", "Basic ?", "Basic é", TOKEN):
        site.json("/api/labels", LABEL, 401, {"Authorization": wrong})
    site.json("/api/labels", LABEL, 403, {"Authorization": basic, "Origin": "http://other.test"})
    assert site.request("/metrics").code == 200
    assert TOKEN not in site.daemon.log


def test_taken_port_or_bad_address_is_a_clear_error(cli, tmp_path):
    events = write_lines(tmp_path / "events.jsonl", sample_events(5))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli("train", events, "--model", "m", "--http", taken.getsockname()[1], code=1)
    assert "the port is taken" in done.stderr
    for address in ("localhost", "70000"):
        assert "HOST:PORT" in cli("train", events, "--model", "m", "--http", address, code=1).stderr


def test_hostile_text_stays_text(spawn, tmp_path):
    site = run_on_files(spawn, tmp_path)
    text, mended = ('<b>\0 "}\n{"text": "x", "label": "y"}\u2028 ' + end for end in "\ud83d\ufffd")
    site.json("/api/explain", {"text": text, "id": "\ud83d"})
    site.json("/api/labels", {"text": text, "label": "<i>\ud83d"}, 202)
    assert read_lines(tmp_path / "training.jsonl")[720:] == [{"text": mended, "label": "<i>\ufffd"}]
    write_lines(tmp_path / "posts.jsonl", [{"text": text}], "a")
    (post,) = until(site.feed)
    assert post["text"] == "".join(part for part, _ in post["parts"]) == mended
    site.daemon.stop()
