"""When messages were sent, in seconds, however the file writes that."""

import contextlib
import functools
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import accumulate, pairwise

import dateutil.parser

from stylejax.data.formats.options import Account, excerpt

DAY = r"(\d{1,4})[./-] ?(\d{1,2})[./-] ?(\d{1,4})"
CLOCK = r"(\d{1,2})(?:[:.]|\s?h\s?)(\d\d)(?:[:.](\d\d))?"

_DAY, _CLOCK = re.compile(DAY), re.compile(CLOCK)
_MORNING = re.compile(r"(?i)(?<![a-z])a\.?\s?m\b|vorm|上午|凌晨|早上|午前|오전|ص|ÖÖ")
_AFTERNOON = re.compile(r"(?i)(?<![a-z])p\.?\s?m\b|nachm|abends|[下中]午|晚|午後|오후|م|ÖS")
_NUMBER = re.compile(r"\d{1,20}(?:[.,]\d+)?(?:[Ee]\+?\d\d?)?")
_THOUSANDS = re.compile(r"\d{1,3}([\s,.'’])\d{3}(?:\1\d{3})+(?:[.,]\d+)?")
_SECONDS_A_DAY = 86400


def read_times(stamps: Sequence[str], account: Account, in_order: bool = False) -> list[float]:
    """Returns each stamp's time. An empty stamp takes the time of the one before it.

    With `in_order`, or with no dates, a clock that goes back does not change the order.
    """
    parts = [_split(stamp.strip()) for stamp in stamps if stamp.strip()]
    if not parts:
        return [0.0] * len(stamps)
    days = {day for day, _ in parts if day}
    readings = []
    for order in ("dmy", "mdy", "ymd")[: 3 if days else 1]:
        with contextlib.suppress(ValueError, OverflowError):
            starts = {day: _start(day, order) for day in days}
            readings.append([starts.get(day or "", 0) + seconds for day, seconds in parts])
    if not readings:
        first = excerpt(next(filter(str.strip, stamps)))
        account.warn(f"times such as {first} are not understood, so none is used.")
        return [0.0] * len(stamps)
    # Where 1/3 may be in March or in January, the reading that jumps about least is the right one.
    times = min(readings, key=lambda some: sum(map(abs, _steps(some))))
    if in_order or all(day == "" for day, _ in parts):
        onward = sum((step > 0) - (step < 0) for step in _steps(times)) >= 0
        steps = (max(step, 0) if onward else min(step, 0) for step in _steps(times))
        times = list(accumulate(steps, initial=times[0]))
    filled = accumulate(bool(stamp.strip()) for stamp in stamps)
    return [times[max(0, count - 1)] for count in filled]


def _steps(times: list[float]) -> Iterable[float]:
    return (after - time for time, after in pairwise(times))


def _split(stamp: str) -> tuple[str | None, float]:
    """Returns the day as written and the seconds since it began, or None and those since 1970."""
    if grouped := _THOUSANDS.fullmatch(stamp):
        stamp = stamp.replace(grouped[1], "")
    if _NUMBER.fullmatch(stamp):
        number = float(stamp.replace(",", "."))
        while number > 1e11:  # in milliseconds or less
            number /= 1000
        # A spreadsheet counts days, and these are the years from 1995 to 2064.
        return None, number * _SECONDS_A_DAY if 35_000 < number < 60_000 else number
    with contextlib.suppress(ValueError):
        return None, _seconds(datetime.fromisoformat(stamp))
    day = _DAY.search(stamp)
    rest = stamp.replace(day[0], " ", 1) if day else stamp
    if not (clock := _CLOCK.search(rest)):
        return day[0] if day else stamp, 0
    hour, minute, second = (int(part or 0) for part in clock.groups())
    rest = rest.replace(clock[0], " ", 1)
    if (late := _AFTERNOON.search(rest)) or _MORNING.search(rest):
        hour = hour % 12 + 12 * bool(late)
    words = "" if day else _MORNING.sub("", _AFTERNOON.sub("", rest))
    dated = re.search(r"[^\W\d]{3}", words)
    return day[0] if day else words if dated else "", 3600 * hour + 60 * minute + second


@functools.lru_cache(maxsize=2**14)
def _start(day: str, order: str) -> float:
    if not (numbers := _DAY.fullmatch(day)):
        words = re.sub(r"[+-]\d\d:?\d\d\b(?<=[03]0|45)|\b[A-Z]{1,3}T\b", " ", day)
        return _seconds(dateutil.parser.parse(words, default=datetime(2000, 1, 1), ignoretz=True))
    year, month, date = (int(numbers[1 + order.index(part)]) for part in "ymd")
    return _seconds(datetime(year + 2000 * (year < 100), month, date))


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
