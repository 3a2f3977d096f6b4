"""SAS stores dates and times as numbers, and only a column's format says which they are."""

import re

import polars as pl

_DAYS_TO_1970 = 3653
_DAY_SECONDS = 86_400

_INSTANT = re.compile(r"([BE]|IS)8601D[XZ]")
"""Seconds from 1960 in UTC."""
_DATETIME = re.compile(
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|([BE]|IS)8601(D[NT]|LX)|[A-Z]{3}DFDT"
)
"""Seconds from 1960, even where the format shows only the date."""
_DATE = re.compile(
    r"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYQZ|YYMON|MONYY|(WEEK|WORD)DAT[EX]|(YY)?WEEK[UVW]"
    r"|DAY|WEEKDAY|DOWNAME|MONTH|MONNAME|QTRR?|YEAR|JULDAY|JULIAN|PDJUL[GI]|NENGO|MINGUO|H(EB)?DATE"
    r"|NLDATE[A-Z]*|([BE]|IS)8601DA|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
"""Days from 1960. The last family has a prefix for each language, such as EUR or DEU."""
_TIME_OF_DAY = re.compile(r"TIME|TIMEAMPM|TOD|HHMM|NLTIME|NLTIMAP|([BE]|IS)8601(T[MXZ]|LZ)")
"""Seconds from midnight."""


def as_shown(numbers: pl.Series, shown_as: str) -> pl.Series:
    """Return the dates or times that the numbers stand for under a format such as MONYY7., if any."""
    name = shown_as.strip().upper().rstrip("0123456789.")
    if _DATE.fullmatch(name):
        return (numbers.cast(pl.Float64).fill_nan(None).floor() - _DAYS_TO_1970).cast(pl.Int32).cast(pl.Date)
    if _TIME_OF_DAY.fullmatch(name):
        return (_microseconds(numbers) % (_DAY_SECONDS * 10**6) * 1000).cast(pl.Time)
    if _DATETIME.fullmatch(name) or _INSTANT.fullmatch(name):
        since_1970 = _microseconds(numbers) - _DAYS_TO_1970 * _DAY_SECONDS * 10**6
        return since_1970.cast(pl.Datetime("us", "UTC" if _INSTANT.fullmatch(name) else None))
    return numbers


def _microseconds(seconds: pl.Series) -> pl.Series:
    seconds = seconds.cast(pl.Float64).fill_nan(None)
    whole = seconds.floor()
    return whole.cast(pl.Int64) * 10**6 + ((seconds - whole) * 1e6).round().cast(pl.Int64)
