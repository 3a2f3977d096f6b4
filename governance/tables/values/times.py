"""Dates and times in their usual spellings."""

import re
from contextlib import suppress
from datetime import timedelta

import polars as pl

TIME = pl.Datetime("us")
EPOCHS = {"epoch_seconds": 1_000_000, "epoch_milliseconds": 1_000}
PERIOD_LENGTHS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
ORDERS = ("day_first", "month_first", "year_first")

_PLAUSIBLE_YEARS = (1800, 2262)
"""Any other is a misreading or a stand-in, such as the year 26 or 9999."""
_ALL_YEARS = (0, 10_001)
_CLOCK = (
    r"(?i)^(?<day>.*?)(?:(?:T|:|,?\s+)(?<hour>\d{1,2}):(?<minute>[0-5]\d)"
    r"(?::(?<second>[0-5]\d)(?:[.,](?<fraction>\d+))?)?\s*(?<half>[ap]m)?"
    r"\s*(?<utc>Z|UTC|GMT)?(?:(?<sign>[-+])(?<zone_hour>[01]\d):?(?<zone_minute>[0-5]\d)?)?)?$"
)
_MONTH = "[a-z]{3,9}"
_PLAIN = {
    r"\d{4} \d\d? \d\d?": "%Y %m %d",
    r"((19|20)\d{6}|99991231)": "%Y%m%d",
    rf"\d\d? {_MONTH} \d{{4}}": "%d %B %Y",
    rf"\d\d? {_MONTH} \d\d": "%d %B %y",
    rf"{_MONTH} \d\d? \d{{4}}": "%B %d %Y",
    rf"\d{{4}} {_MONTH} \d\d?": "%Y %B %d",
}
_FIRST_DAYS = {
    r"^((?:19|20)\d\d)(?: |m| m)?(\d\d)$": "${1} ${2} 1",
    r"^(\d\d?) ((?:19|20)\d\d)$": "${2} ${1} 1",
    rf"^({_MONTH}) ?(\d{{4}})$": "1 ${1} ${2}",
    rf"^(\d{{4}}) ({_MONTH})$": "1 ${2} ${1}",
    **{rf"^(\d{{4}}) ?q{n}$|^q{n} ?(\d{{4}})$": f"${{1}}${{2}} {3 * n - 2} 1" for n in (1, 2, 3, 4)},
}
"""A month or a quarter stands for its first day."""
_DOTTED_CLOCK = r"^(.{6,}\d)[- ](\d\d)\.(\d\d)\.(\d\d)"
"""As Oracle and Db2 write it."""
_ORDERED = {
    "day_first": {r"\d\d? \d\d? \d{4}": "%d %m %Y", r"\d\d? \d\d? \d\d": "%d %m %y"},
    "month_first": {r"\d\d? \d\d? \d{4}": "%m %d %Y", r"\d\d? \d\d? \d\d": "%m %d %y"},
    "year_first": {r"\d\d \d\d \d\d": "%y %m %d"},
}


def from_stored(stored: pl.Series, zone: str = "UTC", *, open_ended: bool = False) -> pl.Series:
    """Return the local times of `zone`. A date, or a time with no zone, is local already.

    With `open_ended`, here and below, a stand-in such as 9999-12-31 is kept. Otherwise it is null.
    """
    if isinstance(stored.dtype, pl.Datetime) and stored.dtype.time_zone:
        stored = stored.dt.convert_time_zone(zone).dt.replace_time_zone(None)
    read = stored.cast(TIME, strict=False)
    return read if open_ended else _within(read, _PLAUSIBLE_YEARS)


def from_epoch(numbers: pl.Series, unit: str, zone: str = "UTC", *, open_ended: bool = False) -> pl.Series:
    micros = (numbers.cast(pl.Float64) * EPOCHS[unit]).round().cast(pl.Int64, strict=False)
    return from_stored(_local(micros.cast(TIME), zone), open_ended=open_ended)


def from_text(
    text: pl.Series, date_format: str | None, zone: str = "UTC", *, open_ended: bool = False
) -> pl.Series:
    """Parse times, with null for what is not a date. `date_format` is a pattern, one of ORDERS, or None."""
    if date_format and "%" in date_format:
        read = _within(_by_pattern(text, date_format, zone), (1000, 10_001))
        if read.null_count() > text.null_count():
            read = read.fill_null(_iso(text))
    else:
        read = _iso(text)
        if read.null_count() > text.null_count():
            read = read.fill_null(_spelled(text, date_format, zone))
    return from_stored(read, open_ended=open_ended)


def with_years_as_dates(text: pl.Series) -> pl.Series:
    """Spell each bare year as its first day. A spreadsheet may have written 2019 as 2019.0 or 2,019."""
    return text.str.replace(r"^([12])[,.' \u00a0\u202f]?(\d{3})(?:[.,]0+)?$", "${1}${2}-01-01")


def has_offset(text: pl.Series) -> pl.Series:
    """Return whether each time names its offset from UTC, and so is an instant."""
    fields = _day_and_clock(text)
    return fields["utc"].is_not_null() | fields["sign"].is_not_null()


def to_utc(local: pl.Series, zone: str) -> pl.Series:
    """Return local times in UTC. An hour that the clocks repeat or skip takes the offset after the change."""
    hour = timedelta(hours=1)

    def placed(times: pl.Series) -> pl.Series:
        return from_stored(
            times.dt.replace_time_zone(zone, ambiguous="latest", non_existent="null"), open_ended=True
        )

    return placed(local).fill_null(placed(local + hour) - hour)


def best_orders(text: pl.Series) -> list[str]:
    """Return the orders that read the most values; none if no value depends on the order."""
    days = _day_and_clock(text.filter(text.str.contains(r"^\d\d?[-/. ]")))["day"].unique()
    plain = _days(days, None)
    readings = {order: _days(days, order) for order in ORDERS}
    most = max(reading.count() for reading in readings.values())
    if most == plain.count():
        return []
    return [order for order, reading in readings.items() if reading.count() == most]


def _by_pattern(text: pl.Series, pattern: str, zone: str) -> pl.Series:
    if not re.search("%-?[dejFD]", pattern):
        text, pattern = text + " 1", pattern + " %d"
    # Python's %f is a fraction of a second, where Polars' is a count of nanoseconds.
    read = text.str.to_datetime(pattern.replace(".%f", "%.f"), time_unit="us", strict=False)
    in_utc = re.search("(?<!%)Z|UTC|GMT", pattern)
    return _local(read, zone) if in_utc else from_stored(read, zone, open_ended=True)


def _local(utc: pl.Series, zone: str) -> pl.Series:
    return from_stored(_within(utc, _ALL_YEARS).dt.replace_time_zone("UTC"), zone, open_ended=True)


def _iso(text: pl.Series) -> pl.Series:
    """Read the commonest spelling quickly."""
    import pyarrow as pa

    with suppress(pa.ArrowInvalid):  # Arrow is the quicker, but takes all or nothing.
        for some in (text.head(100), text):
            read = some.to_arrow().cast(pa.timestamp("us"))
        return pl.Series(text.name, read)
    first = text.drop_nulls().head(1).to_list()
    gap = first[0][10:11] if first else ""
    pattern = f"%Y-%m-%d{gap}%H:%M:%S%.f" if gap in ("T", " ") else "%Y-%m-%d"
    return from_stored(text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False))


def _day_and_clock(text: pl.Series) -> pl.DataFrame:
    return text.str.replace(_DOTTED_CLOCK, "${1} ${2}:${3}:${4}").str.extract_groups(_CLOCK).struct.unnest()


def _spelled(text: pl.Series, order: str | None, zone: str) -> pl.Series:
    fields = _day_and_clock(text)
    days = fields["day"].drop_nulls().unique()
    if days.is_empty():
        return pl.Series(dtype=TIME).extend_constant(None, len(text))

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False).fill_null(0)

    hour, half = number("hour"), pl.col("half").str.to_lowercase()
    hours = (
        pl.when(half.is_null() & (hour < 24))
        .then(hour)
        .when(half.is_not_null() & (hour <= 12))
        .then(hour % 12 + 12 * (half == "pm"))
    )
    offset = (number("zone_hour") * 60 + number("zone_minute")) * (1 - 2 * pl.col("sign").eq_missing("-"))
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64, strict=False).fill_null(0)
    micros = ((hours * 60 + number("minute") - offset) * 60 + number("second")) * 1_000_000 + fraction
    day = pl.col("day").replace_strict(days, _days(days, order), default=None, return_dtype=pl.Date)
    read = fields.select((day.cast(TIME).cast(pl.Int64) + micros).cast(TIME)).to_series()
    return _local(read, zone).zip_with(fields["utc"].is_not_null() | fields["sign"].is_not_null(), read)


def _days(days: pl.Series, order: str | None) -> pl.Series:
    words = (
        days.str.to_lowercase()
        .str.replace(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+", "")
        .str.replace(r"(\d)(?:st|nd|rd|th)\b", "${1}")
        .str.replace(r"^(\d\d?)([a-z]{3})(\d+)$", "${1} ${2} ${3}")
        .str.replace(r"\bsept\b", "sep")
        .str.replace_all(r"[-/.,\s]+", " ")
    )
    for shape, day in _FIRST_DAYS.items():
        words = words.str.replace(shape, day)
    word = pl.col("word")
    readings = (
        pl.when(word.str.contains(f"^{shape}$")).then(word.str.to_date(pattern, strict=False))
        for shape, pattern in (_PLAIN | _ORDERED.get(order or "", {})).items()
    )
    return words.to_frame("word").select(pl.coalesce(readings)).to_series()


def _within(times: pl.Series, years: tuple[int, int]) -> pl.Series:
    """Return null for the times outside these years."""
    low, high = (int((year - 1970) * 365.2425 * 86_400e6) for year in years)
    within = times.to_physical().is_between(low, high)
    return times if within.all() else times.to_frame("t").select(pl.when(within).then("t")).to_series()
