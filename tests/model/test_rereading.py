"""A file that was edited since it was trained on."""

import random
from contextlib import closing

import pytest

from stream_nb_consumers.model.learner import Learner
from stream_nb_consumers.model.rereading import RecountError
from stream_nb_consumers.model.rollback import roll_back
from stream_nb_consumers.model.store import FolderWriter
from stream_nb_consumers.programs.classes import change_classes
from support import digest, digest_of, read_lines, sample_events, train, write_lines

WITH_IDS = sample_events(4200)
BARE = [{"text": event["text"], "label": event["label"]} for event in WITH_IDS]


@pytest.fixture
def retrain(tmp_path):
    """Replaces the file, and trains on it."""

    def run(events, **flags):
        train(write_lines(tmp_path / "in.jsonl", events), model=tmp_path / "model", **flags)
        return digest(tmp_path / "model")

    return run


@pytest.mark.parametrize(
    "edited",
    [BARE[1000:] + BARE[:1000], BARE[1000:] + BARE[400:500], random.Random(0).sample(BARE, 4200)],
    ids=["new rows first", "a tenth is kept", "shuffled"],
)
@pytest.mark.parametrize("history", [50, 10_000])
def test_rows_without_ids_are_not_counted_twice_wherever_they_stand(
    retrain, tmp_path, edited, history
):
    retrain(BARE[:1000], history=history)
    with pytest.raises(RecountError, match="count twice"):
        retrain(edited)
    assert digest(tmp_path / "model") == digest_of(BARE[:1000])
    assert retrain(edited, accept_gaps=True) == digest_of(BARE[:1000] + edited)


def test_new_content_that_shares_some_common_texts_is_no_edit(retrain):
    def day(events):
        return [
            e if n % 4 else {"text": "thanks", "label": "positive"} for n, e in enumerate(events)
        ]

    retrain(day(BARE[:500]))
    assert retrain(day(BARE[500:2000])) == digest_of(day(BARE[:500]) + day(BARE[500:2000]))


@pytest.mark.parametrize(("history", "new"), [(190, 0), (200, 1)])
def test_an_edit_that_reaches_past_the_history_is_refused(retrain, history, new):
    retrain(WITH_IDS[:200], history=history)
    edited = [*WITH_IDS[200 : 200 + new], WITH_IDS[0] | {"label": "other"}, *WITH_IDS[1:200]]
    with pytest.raises(RecountError, match="--history"):
        retrain(edited)


def test_a_recent_file_can_be_edited_though_older_ids_have_left_the_history(retrain, tmp_path):
    train(
        write_lines(tmp_path / "old.jsonl", WITH_IDS[100:600]),
        model=tmp_path / "model",
        history=200,
    )
    retrain(WITH_IDS[:100])
    edited = [WITH_IDS[0] | {"label": "other"}, *WITH_IDS[1:100]]
    assert retrain(edited) == digest_of(edited + WITH_IDS[100:600])


def test_forgotten_rows_stay_forgotten_also_if_the_rereading_is_interrupted(retrain, tmp_path):
    retrain(WITH_IDS[:300])
    train(
        write_lines(tmp_path / "gone.jsonl", WITH_IDS[250:300]),
        model=tmp_path / "model",
        forget=True,
    )
    edited = [WITH_IDS[0] | {"label": "other"}, *WITH_IDS[1:300]]
    assert retrain(edited, snapshot_events=100) == digest_of(edited[:250])
    for path in sorted((tmp_path / "model").glob("*.zip"))[-2:]:
        path.unlink()
    assert retrain(edited) == digest_of(edited[:250])
    assert retrain([*edited, WITH_IDS[299]]) == digest_of([*edited[:250], WITH_IDS[299]])


@pytest.mark.parametrize(
    ("name", "events"),
    [
        ("in.jsonl", [{"text": "zorblat", "label": "alien"}, *BARE[:300]]),
        ("other.jsonl", [{"text": "zorblat", "label": "alien"}, *[{"said": "no text"}] * 300]),
    ],
    ids=["edited", "rejected"],
)
def test_a_labeller_learns_nothing_that_the_trainer_refuses(cli, retrain, tmp_path, name, events):
    retrain(BARE[:300])
    write_lines(tmp_path / name, events)
    cli("train", name, "--model", "model", code=1)
    done = cli("label", "-", "--model", "model", "--training", name, stdin="zorblat\n")
    (answer,) = read_lines(done.stdout)
    assert (answer["model"], "alien" in answer["probabilities"]) == ("1", False)
    assert "No more of it is applied" in done.stderr


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (BARE[:100], WITH_IDS[:100]),
        (WITH_IDS[:100], BARE[:100]),
        (WITH_IDS[1:100], [e | {"id": str(n + 1)} for n, e in enumerate(WITH_IDS[:100])]),
    ],
    ids=["added", "removed", "renumbered"],
)
def test_an_edit_that_changes_the_ids_is_refused(retrain, before, after):
    retrain(before)
    with pytest.raises(RecountError, match="its ids were"):
        retrain(after)


def test_a_file_that_grew_a_row_at_a_time_is_recognised_too(retrain):
    for count in range(1, 9):
        retrain(BARE[:count])
    with pytest.raises(RecountError):
        retrain(BARE[100:130] + BARE[:8])


def test_a_file_of_which_format_1_kept_no_sample_is_recognised_too(retrain, tmp_path):
    retrain(BARE[:100])
    with closing(FolderWriter(str(tmp_path / "model"))) as folder:
        learner = Learner.restore(folder.newest())
        learner.checkpoint.files = {}
        folder.write(learner.snapshot(2))
    with pytest.raises(RecountError):
        retrain(BARE[100:300] + BARE[:100])
    with pytest.raises(RecountError):
        retrain(WITH_IDS[:100])


def test_an_edit_elsewhere_in_a_file_undoes_no_later_correction(retrain, tmp_path):
    retrain(WITH_IDS[:100])
    corrected = [event | {"label": "other"} for event in WITH_IDS[:10]]
    train(write_lines(tmp_path / "corrections.jsonl", corrected), model=tmp_path / "model")
    assert retrain([WITH_IDS[100], *WITH_IDS[:100]]) == digest_of(corrected + WITH_IDS[10:101])


@pytest.mark.parametrize("way", ["rollback", "drop"])
def test_bad_labels_that_were_taken_out_can_be_put_right_in_the_file(retrain, tmp_path, way):
    bad = [event | {"label": "oops"} for event in WITH_IDS[100:150]]
    retrain(WITH_IDS[:100])
    retrain(WITH_IDS[:100] + bad)
    if way == "drop":
        change_classes(str(tmp_path / "model"), [], ["oops"])
    else:
        with closing(FolderWriter(str(tmp_path / "model"))) as folder:
            roll_back(folder, None)
    assert retrain(WITH_IDS[:140] + bad[40:]) == digest_of(WITH_IDS[:140])


def test_a_rotated_file_full_of_the_same_retweets_is_no_edit(retrain):
    def day(events):
        return [e | {"text": f"viral {n % 4}"} if n % 8 < 4 else e for n, e in enumerate(events)]

    retrain(day(WITH_IDS[:500]))
    assert retrain(day(WITH_IDS[500:900])) == digest_of(
        day(WITH_IDS[:500]) + day(WITH_IDS[500:900])
    )


def test_a_correction_in_the_file_can_be_edited_back(retrain):
    retrain([*WITH_IDS[:30], WITH_IDS[0] | {"label": "other"}])
    assert retrain([*WITH_IDS[:30], WITH_IDS[0]]) == digest_of(WITH_IDS[:30])
