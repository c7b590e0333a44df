"""Event times, as platforms, databases and people write them."""

import re
from datetime import UTC, datetime
from typing import Any

from ..errors import Rejection

_COMPACT_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d")
_TWITTER_DATE = re.compile(r"(\w{3}) (\w{3}) (\d\d) (\d\d:\d\d:\d\d) ([+-]\d{4}) (\d{4})")
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905


def time_or_none(value: object) -> float | None:
    try:
        return read_time(value)
    except Rejection:
        return None


def read_time(value: Any) -> float | None:
    """Seconds since 1970, from a number in any usual unit or a date. No zone means UTC."""
    if type(value) in (int, float) and 1e8 <= value < 1e11:
        return float(value)
    if value is None or not (spelled := str(value).strip()):
        return None
    try:
        if ":" in spelled or _COMPACT_DATE.fullmatch(spelled):
            return _parse_date(spelled)
        try:
            number = float(spelled)
        except ValueError:
            return _parse_date(spelled)
        if not abs(number) < 1e20:
            raise ValueError("it is out of range")
        if isinstance(value, str) and abs(number) < 1e6:
            raise ValueError("it may be a spreadsheet's day number; format the column as dates")
        while abs(number) >= 1e11:  # milli-, micro- or nanoseconds
            number /= 1000
        return number
    except (ValueError, OverflowError) as error:
        raise Rejection("bad_time", f"cannot read the time {spelled[:40]!r}: {error}") from None


def _parse_date(spelled: str) -> float:
    if (tweet := _TWITTER_DATE.fullmatch(spelled)) and tweet[2] in _MONTHS:
        _, month, day, clock, zone, year = tweet.groups()  # dateutil would take 100 times as long
        spelled = f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{zone}"
    try:
        moment = datetime.fromisoformat(spelled)
    except ValueError:
        from dateutil import parser

        if len(spelled) > 100:
            raise ValueError("it is too long") from None
        zones = {"PST": -8, "PDT": -7, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}
        offsets = {zone: hours * 3600 for zone, hours in zones.items()}
        # Two defaults, so that a missing year or day shows as a difference too.
        moment, other = (
            parser.parse(spelled, default=default, dayfirst=dayfirst, tzinfos=offsets)
            for default, dayfirst in (
                (datetime(2000, 1, 1), False),
                (datetime(2004, 3, 3), not spelled[:4].isdigit()),
            )
        )
        if moment != other:
            raise ValueError("its day, month or year is ambiguous") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
