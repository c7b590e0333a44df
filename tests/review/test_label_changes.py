"""Correcting and undoing over HTTP: a text ends with one label, or the answer says why not."""
# ruff: noqa: F811

import pytest
from desks import desk, distinct_posts  # noqa: F401

from support import until

POSTS = distinct_posts(3)
POST, TYPED = POSTS[0], {"text": "typed by hand"}


@pytest.mark.parametrize("post", [POST, TYPED], ids=["with an id", "without"])
def test_undo_goes_back_one_label_at_a_time(desk, post):
    site = desk("review", POSTS, [])
    for label in ("a", "b"):
        site.label(post, label)
    site.settles_on(b=1)
    assert "'b' now" in site.undo(post, 409, label="a")["error"]
    assert site.undo(post, label="B")["label"] == "a"
    site.settles_on(a=1)
    assert site.undo(post)["label"] is None
    site.settles_on()
    assert "no label to take back" in site.undo(post, 409)["error"]
    assert len(site.json("/page/review")) == 3


def test_undo_after_a_restart_removes_the_label(desk):
    site = desk("review", POSTS, [])
    site.label(POST, "a")
    assert site.restart().undo(POST)["label"] is None
    site.settles_on()


@pytest.mark.parametrize("identity", [{"id": POST["id"]}, {}], ids=["with an id", "without"])
def test_undo_brings_back_the_weak_label_that_was_replaced(desk, identity):
    site = desk("review", POSTS, [{"text": POST["text"], "label": "a", "weak": True, **identity}])
    model = site.process.model.learner.model
    site.label(POST, "b")
    until(lambda: (model.class_counts, model.weak_counts) == ({"b": 1}, {}))
    site.undo(POST)
    until(lambda: (model.class_counts, model.weak_counts) == ({}, {"a": 1}))


def test_correction_removes_every_copy_that_was_learned_without_an_id(desk):
    site = desk("review", POSTS, [{"text": POST["text"], "label": label} for label in "aab"])
    site.label(POST, "c")
    site.settles_on(c=1)
    site.undo(POST)
    site.settles_on(a=2, b=1)


def test_table_without_ids_takes_new_labels_once_and_says_how_to_correct(desk, tmp_path):
    (tmp_path / "labels.csv").write_text("text,label\nold,a\n")
    site = desk("review", POSTS, None, "labels.csv")
    for _ in range(2):
        site.label(POST, "b")
    for refusal in (
        site.label(POST, "a", 409),
        site.label({"text": "old"}, "b", 409),
        site.undo(POST, 409),
    ):
        assert "no forget column" in refusal["error"]
        assert "--to labels.jsonl" in refusal["error"]
    site.settles_on(a=1, b=1)


@pytest.mark.parametrize("header", ["text,label,forget\n", None], ids=["no ids", "created"])
def test_table_with_a_forget_column_is_corrected_and_undone(desk, tmp_path, header):
    if header:
        (tmp_path / "labels.csv").write_text(header)
    post = {"id": "1", "text": ' =two\r\nlines, "quoted"\t '}
    site = desk("review", [post], None, "labels.csv")
    site.label(post, "a")
    site.settles_on(a=1)
    assert site.restart().next() is None
    site.label(post, "b")
    site.settles_on(b=1)
    for _ in range(2):
        site.undo(post)
    site.settles_on()


def test_label_that_would_overwrite_an_unseen_one_is_refused(desk):
    site = desk("review", POSTS, [])
    site.label(POST, "a", replaces=None)
    site.label(POST, "a", replaces=None)  # sent again, as after a lost answer
    assert "labelled 'a'" in site.label(POST, "b", 409, replaces=None)["error"]
    site.label(POST, "b", replaces="a")
    assert site.written() == [(POST["text"], "a"), (POST["text"], "b")]


def test_corrected_typo_frees_its_slot(desk):
    site = desk("review", POSTS, [], max_classes="2")
    site.label(POSTS[1], "good")
    for label in ("godo", "good"):
        site.label(POST, label)
    site.settles_on(good=2)
    site.label(POSTS[2], "bad")
    site.settles_on(good=2, bad=1)
    assert "godo" not in site.request("/api/status").text
