"""`report`: its periods, its table and its refusals."""

import json
from datetime import UTC, datetime

import pytest
from archives import Traffic, labelled

from stream_nb_consumers.archive import Archive
from stream_nb_consumers.cli.app import main


@pytest.fixture
def report(tmp_path, capsys):
    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as ended:
            main(["report", "--archive", str(tmp_path / "posts.db"), *map(str, arguments)])
        out, err = capsys.readouterr()
        assert (ended.value.code or 0) == code, err
        return json.loads(out) if "--json" in arguments else out + err

    return run


def fill(tmp_path, *times, labels="negative"):
    seconds = [datetime.fromisoformat(time).replace(tzinfo=UTC).timestamp() for time in times]
    archive = Archive.open(tmp_path / "posts.db")
    archive.add(labelled(list(times), seconds, labels))
    archive.close()


def starts_and_totals(result):
    return [(period["start"], period["total"]) for period in result["periods"]]


def test_counts_and_shares_by_hour_day_and_week(tmp_path, report):
    times = "2015-02-22T21:10", "2015-02-22T21:20", "2015-02-22T21:30", "2015-02-23T00:00"
    fill(tmp_path, *times, labels=["negative", "positive", None, "negative"])
    first, second, *_ = hours = report("--by", "hour", "--json")["periods"]
    assert [period["total"] for period in hours] == [3, 0, 0, 1]
    assert (first["counts"], first["abstained"]) == ({"negative": 1, "positive": 1}, 1)
    assert first["shares"] == {"negative": 0.5, "positive": 0.5}
    assert first["examples"]["positive"]["text"] == times[1]
    assert (first["watched"], second["watched"]) == (True, False)
    weeks = [("2015-02-16T00:00:00Z", 3), ("2015-02-23T00:00:00Z", 1)]
    assert starts_and_totals(report("--by", "week", "--json")) == weeks
    monday = report("--by", "day", "--since", "2015-02-23", "--json")
    assert starts_and_totals(monday) == weeks[1:]
    assert report("--until", "2015-02-23", "--json")["counts"] == {"negative": 1, "positive": 1}


def test_days_and_hours_follow_a_zone_whose_clocks_change(tmp_path, report):
    fill(tmp_path, "2024-10-26T22:00", "2024-10-27T00:30", "2024-10-27T01:30", "2024-10-27T22:59")
    days = report("--by", "day", "--zone", "Europe/Paris", "--json")
    assert starts_and_totals(days) == [("2024-10-27T00:00:00+02:00", 4)]
    hours = starts_and_totals(report("--by", "hour", "--zone", "Europe/Paris", "--json"))
    assert hours[2:4] == [("2024-10-27T02:00:00+02:00", 1), ("2024-10-27T02:00:00+01:00", 1)]
    days = report("--by", "day", "--zone", "Asia/Kathmandu", "--json")
    assert [total for _, total in starts_and_totals(days)] == [3, 1]


def test_one_post_of_long_ago_adds_one_period(tmp_path, report):
    fill(tmp_path, "1971-01-01T00:00", "2024-01-01T00:00")
    assert len(report("--by", "hour", "--json")["periods"]) == 2
    assert "no posts between" in report("--by", "hour")


def test_spikes_that_nobody_searched_for_are_shown_and_drawn(tmp_path, report):
    traffic = Traffic(tmp_path / "posts.db")
    traffic.upkeep.find_spikes = lambda: None
    traffic.arrive(traffic.ordinary(300), seconds=3600)
    traffic.arrive(traffic.complaints(70, "mouldy \x1b[H[b]"), seconds=300)
    traffic.arrive([("a", "$\\x$")])
    [spike] = report("--json")["spikes"]
    assert (spike["label"], len(spike["examples"])) == ("negative", 3)
    assert "mouldy" in spike["words"][:3]
    table = report("--plot", tmp_path / "plot.svg")
    assert "\\x1b[H[b]" in table
    assert "mouldy" in (tmp_path / "plot.svg").read_text()


def test_mistakes_are_named(tmp_path, report):
    assert "There is no archive" in report(code=1)
    assert not list(tmp_path.iterdir())
    Archive.open(tmp_path / "posts.db").close()
    assert "no posts yet" in report()
    assert report("--json")["periods"] == []
    assert "no time zone" in report("--zone", "Mars/Olympus", code=1)
    assert "Cannot read --since" in report("--since", "01/02/2024", code=1)
