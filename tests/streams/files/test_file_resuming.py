"""A file is read on from the longest stored position that fits it, under any name."""

import gzip
import json
import os
import subprocess
import zlib

import pandas as pd
import pytest
from file_sources import drain, opened, records

from stream_nb_consumers.errors import CommandError
from stream_nb_consumers.health import Health
from stream_nb_consumers.streams.bookmark import Bookmark
from stream_nb_consumers.streams.files.position import FilePosition
from support import COMMAND, SAMPLE, environment, sample_events, write_lines


def frame(count, word="row"):
    return pd.DataFrame({"text": [f"{word} {n}" for n in range(count)], "label": "a"})


def save(path, table):
    table.to_csv(path, index=False)
    return path


@pytest.fixture
def read():
    """Reads a file as a trainer would. Returns the new records' count, and whether rewritten."""
    positions = {}

    def read(path):
        with opened(path) as source:
            source.seek(positions)
            batches = drain(source)
            positions.update(source.positions())
        return sum(len(batch.records) for batch in batches), any(b.rewritten for b in batches)

    read.positions = positions
    return read


WRITERS = {
    "a.parquet": lambda table, path: table.to_parquet(path, row_group_size=len(table) // 3),
    "a.xlsx": lambda table, path: table.to_excel(path, index=False),
    "a.csv.xz": lambda table, path: table.to_csv(path),
    "array.json": lambda table, path: table.to_json(path, orient="records"),
    "columns.json": lambda table, path: table.to_json(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_counts_once_and_adds_only_new_rows(tmp_path, read, name):
    path = tmp_path / name
    WRITERS[name](frame(30), path)
    assert [read(path), read(path)] == [(30, False), (0, False)]
    WRITERS[name](frame(45), path)
    assert read(path) == (15, False)
    path = path.rename(tmp_path / f"moved-{name}")
    assert read(path) == (0, False)
    WRITERS[name](frame(45, "edited"), path)
    assert read(path) == (45, True)


def test_a_longer_copy_may_replace_its_original(tmp_path, read):
    a, b = save(tmp_path / "a.csv", frame(50)), save(tmp_path / "b.csv", frame(150))
    assert [read(a), read(b), read(a)] == [(50, False), (100, False), (0, False)]
    assert read(b.replace(a)) == (0, False)
    assert read(save(a, frame(160))) == (10, False)


@pytest.mark.parametrize("name", ["a.csv", "b.csv", "c.csv"])
def test_an_edit_past_a_stale_position_is_a_rewrite(tmp_path, read, name):
    read(a := save(tmp_path / "a.csv", frame(25)))
    read(b := save(a.rename(tmp_path / "b.csv"), frame(40)))
    b.write_text(b.read_text().replace("row 30", "changed"))
    assert read(b.rename(tmp_path / name)) == (40, True)


def test_a_file_and_its_copy_may_each_grow(tmp_path, read):
    a, b = save(tmp_path / "a.csv", frame(25)), save(tmp_path / "b.csv", frame(60))
    assert [read(a), read(b)] == [(25, False), (35, False)]
    assert read(save(a, pd.concat([frame(25), frame(5, "other")]))) == (5, False)


def test_seeking_no_position_starts_again(tmp_path, read):
    read(path := save(tmp_path / "a.csv", frame(25)))
    with opened(path) as source:
        assert source.seek(read.positions)
        assert records(source) == []
        assert not source.seek({})
        assert len(records(source)) == 25


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("text,label\na\rb,c\r\r\nd,e\r\n", ["text,label", "a", "b,c", "", "d,e"]),
        ('[{"text":"é"},\r\n {"text":\r\n"b"}]', ['{"text":"é"}', '{"text":\n"b"}']),
        ('[{"text":"\\u00e9"},{"text":NaN}]', ['{"text": "é"}', '{"text": NaN}']),
        ('{"schema":{},"data":[{"text":"a"}]}', ['{"schema":{},"data":[{"text":"a"}]}']),
    ],
)
def test_positions_that_version_1_stored_still_fit(tmp_path, read, content, lines):
    (path := tmp_path / "a").write_bytes(content.encode())
    checksum = zlib.crc32("".join(f"{line}\n" for line in lines).encode())
    read.positions[str(path)] = FilePosition(len(lines), checksum, checksum, path.stat().st_ino)
    assert [read(path), read(path)] == [(0, False)] * 2


def test_an_inode_that_passed_to_another_file_is_no_rotation(tmp_path, read):
    read(path := save(tmp_path / "a.csv", frame(25)))
    (other := path.rename(tmp_path / "other")).write_bytes(gzip.compress(b"\1\2" * 99))
    assert other.stat().st_ino == read.positions[str(path)].inode
    assert read(save(path, frame(30))) == (5, False)


def test_a_followed_file_that_stays_away_is_an_outage(tmp_path):
    now, path = [0.0], save(tmp_path / "a.csv", frame(3))
    health = Health(clock=lambda: now[0])
    with opened(path, follow=True, health=health) as source:
        records(source)
        path.unlink()
        for now[0], outages in ((1, {}), (2, {}), (4, {str(path): "the file is gone"})):
            assert (records(source), health.outages) == ([], outages)
        save(path, frame(2, "new"))
        assert (len(records(source)), health.outages) == (2, {})


def test_files_that_share_a_bookmark_and_their_first_lines_are_both_read(tmp_path):
    bookmark = Bookmark(tmp_path / "out.position")
    for name, count in (("a.csv", 30), ("b.csv", 30), ("a.csv", 0)):
        with opened(save(tmp_path / name, frame(30)), bookmark=bookmark) as source:
            source.seek({})
            assert len(records(source)) == count
            source.commit()


@pytest.mark.parametrize("content", ["", "\0\0\0", '{"KEY": {"li', "[]", '{"KEY": {"lines": "x"}}'])
def test_a_damaged_bookmark_is_named(tmp_path, content):
    path, bookmark = save(tmp_path / "a.csv", frame(3)), tmp_path / "out.position"
    bookmark.write_text(content.replace("KEY", str(path)))
    with (
        opened(path, bookmark=Bookmark(bookmark)) as source,
        pytest.raises(CommandError, match=r"out\.position is empty or damaged.*Delete it"),
    ):
        source.seek({})


def test_a_bookmark_is_on_the_disk_before_it_replaces_the_old_one(tmp_path, monkeypatch):
    path, synced = tmp_path / "out.position", []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append((os.fstat(fd), path.exists())))
    Bookmark(path).save({"a": FilePosition(1, 2, 3, 4)})
    assert [(details.st_ino, exists) for details, exists in synced] == [
        (path.stat().st_ino, False),
        (tmp_path.stat().st_ino, True),
    ]
    assert synced[0][0].st_size == path.stat().st_size
    assert json.loads(path.read_text())["a"]["lines"] == 1


def test_a_closed_standard_output_is_an_error_and_a_reader_that_stops_is_not(cli, tmp_path):
    cli("train", SAMPLE, "--model", "model")
    write_lines(tmp_path / "posts.jsonl", sample_events(3000))  # more than a pipe holds
    for ending, code, said in ((">&-", 1, "closed"), ("| head -1", 0, "")):
        script = f'set -o pipefail; "$@" label posts.jsonl --model model {ending}'
        done = subprocess.run(
            ["bash", "-c", script, "-", *COMMAND],
            cwd=tmp_path,
            env=environment(),
            capture_output=True,
            text=True,
        )
        assert (done.returncode, said in done.stderr) == (code, True), done.stderr
