"""Reads off what a build offers, from the outside. `stored/surface.json` holds the release's."""

import inspect
import json
import re
import urllib.error
import urllib.request

import stream_nb


def flags_in(help_text):
    """The flags that a `--help` page declares, leaving out those that a description mentions."""
    rows = re.findall(r"(?m)^[│ *]{1,5}((?:--?[a-z][a-z-]*[ ,/]+)+)", help_text)
    return sorted({flag for row in rows for flag in re.findall(r"--?[a-z][a-z-]*", row)})


def key_paths(value, prefix=""):
    """Every key of a JSON value, as dotted paths. `[]` stands for the items of a list."""
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, f"{prefix}[].")}
    if not isinstance(value, dict):
        return set()
    below = (key_paths(item, f"{prefix}{key}.") for key, item in value.items())
    return {prefix + key for key in value}.union(*below)


def parameters(function):
    """Each as its name, its kind, and the repr of its default or None."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def library():
    """For each export, its public members: a method's parameters, or None for an attribute."""
    exports = {}
    for name in stream_nb.__all__:
        export, members = getattr(stream_nb, name), {}
        ours = [kind for kind in getattr(export, "__mro__", ()) if "stream_nb" in kind.__module__]
        for member in {member for kind in ours for member in vars(kind)}:
            if member == "__init__" or not member.startswith("_"):
                value = getattr(export, member, None)
                is_method = inspect.isfunction(value) or inspect.ismethod(value)
                members[member] = parameters(value) if is_method else None
        exports[name] = members
    return exports


def ask(url, body=None):
    """The status and text of a GET, or of a POST if there is a body."""
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": "application/json"})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


REQUESTS = {
    "predict": ("api/predict", {"id": "1", "text": "late again"}),
    "predict a list": ("api/predict", [{"text": "late again"}]),
    "predict without text": ("api/predict", {"id": "1"}),
    "explain": ("api/explain", {"id": "1", "text": "great coffee, xyzzy"}),
    "labels": ("api/labels", {"id": "new", "text": "great coffee", "label": "positive"}),
    "status": ("api/status", None),
}


def routes(url):
    """The status of each request, and the keys of its answer."""
    answers = {name: ask(url + path, body) for name, (path, body) in REQUESTS.items()}
    found = {name: [code, key_paths(json.loads(text))] for name, (code, text) in answers.items()}
    return found | {f"/{path}": [ask(url + path)[0], set()] for path in ("", "healthz", "readyz")}


def metrics(url):
    """The type of each of our metrics, and the names of its samples' labels."""
    text = ask(url + "metrics")[1]
    return {
        name: [kind, sorted(set(re.findall(r'(\w+)="', " ".join(samples))))]
        for name, kind in re.findall(r"(?m)^# TYPE (stream_nb_\w+) (\w+)", text)
        for samples in [re.findall(rf"(?m)^{name}(?:_bucket)?{{(.*)}}", text)]
    }
