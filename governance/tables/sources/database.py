"""Run a query, read-only where the driver can, and give its rows in typed batches."""

import json
import os
import re
import time
from collections.abc import Generator, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from datetime import time as clock
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from governance.columns import as_text
from governance.errors import InputError, missing_extra
from governance.plan.source import Database
from governance.tables.sources.redaction import SECRET_NAME, discreetly
from governance.tables.table import check_names

if TYPE_CHECKING:
    import sqlite3

    from sqlalchemy import URL, Connection, Engine

CONNECT_SECONDS = 10
FETCH_CELLS = 300_000

_TYPES: dict[type, pl.DataType] = {
    bool: pl.Boolean(),
    float: pl.Float64(),
    str: pl.String(),
    bytes: pl.Binary(),
    date: pl.Date(),
    clock: pl.Time(),
    timedelta: pl.Duration("us"),
}
_READ_ONLY = ("SET TRANSACTION READ ONLY",)
_PREPARATIONS = {
    "postgresql": (
        *_READ_ONLY,
        "SET LOCAL statement_timeout = {milliseconds}",
        "SET LOCAL extra_float_digits = 3",
        # Else a scan of a large table starts wherever another one has got to, and the order varies.
        "SET LOCAL synchronize_seqscans = off",
    ),
    "mysql": _READ_ONLY,
    "mariadb": _READ_ONLY,
    "oracle": _READ_ONLY,
}
_PADDED = 1042
"""PostgreSQL's number for CHAR(n), whose trailing spaces mean nothing."""


class Query:
    def __init__(self, database: Database, section: str) -> None:
        self.database, self.section = database, section
        self._url = url = _url(database.url_from, section)
        self._kind = url.get_backend_name()
        host = f"{url.host or ''}{f':{url.port}' if url.port else ''}"
        self.name = f"{self._kind}://{host}/{re.split('[;?]', url.database or '')[0]}"
        """The database, without the user, the password or any option."""
        local = Path((url.database or "").removeprefix("file:")).absolute()
        self.file = local if self._kind == "sqlite" else None
        self._asked = time.monotonic()

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("sqlalchemy",) if self.file else ("sqlalchemy", self._url.get_driver_name())

    def frames(self) -> Generator[pl.DataFrame, None, None]:
        """Yield every row, or raise InputError. Nothing is ever committed."""
        url, key = self._url, f"{self.section}.database"
        options = (v for k, values in url.normalized_query.items() if SECRET_NAME.search(k) for v in values)
        remedy = f"No row of it was used. Check the database, {self.database.url_from} and {key}.query."
        count = 0
        with discreetly(self.name, remedy, [url.password or "", *options]), self._engine().connect() as link:
            for statement in _PREPARATIONS.get(self._kind, ()):
                link.exec_driver_sql(statement.format(milliseconds=1000 * self.database.timeout_seconds))
            self._asked = time.monotonic()
            try:
                for frame in self._fetch(link):
                    yield frame
                    count += frame.height
                    self._asked = time.monotonic()
            except Exception:
                if self._is_late():
                    raise InputError(
                        f"{self.name}: gave no rows for {self.database.timeout_seconds:,} seconds. No row of "
                        f"it was used. Speed the query up, or raise {key}.timeout_seconds."
                    ) from None
                raise
        if not count:
            raise InputError(f"{self.name}: the query returned no rows. Check {key}.query.")

    def _fetch(self, link: "Connection") -> Iterator[pl.DataFrame]:
        link.execution_options(stream_results=True, no_parameters=True)
        with link.exec_driver_sql(self.database.query.strip().rstrip(";")) as result:
            if not result.returns_rows:
                return
            names = list(result.keys())
            check_names(self.name, names)
            types = [column[1] for column in result.cursor.description] if self._kind == "postgresql" else []
            while rows := result.fetchmany(max(FETCH_CELLS // max(len(names), 1), 1)):
                columns = list(map(_typed, zip(*rows, strict=True)))
                for index, code in enumerate(types):
                    if code == _PADDED and columns[index].dtype == pl.String:
                        columns[index] = columns[index].str.strip_chars_end(" ")
                yield pl.DataFrame(dict(zip(names, columns, strict=True)))

    def _is_late(self) -> bool:
        return time.monotonic() - self._asked > self.database.timeout_seconds

    def _engine(self) -> "Engine":
        from sqlalchemy import NullPool, create_engine

        url, arguments = self._url, dict[str, Any]()
        if self._kind == "sqlite":
            return create_engine("sqlite://", creator=self._sqlite, poolclass=NullPool)
        if self._kind == "postgresql" and url.get_driver_name().startswith("psycopg"):
            waits = {"connect_timeout": CONNECT_SECONDS, "keepalives_idle": 60, "keepalives_interval": 10}
            arguments = {key: value for key, value in waits.items() if key not in url.query}
        try:
            return create_engine(url, poolclass=NullPool, connect_args=arguments)
        except ImportError as error:
            if url.get_driver_name() == "psycopg":
                raise missing_extra("A PostgreSQL database", "sql") from None
            raise InputError(f"{self.name}: needs the driver '{error.name}'. Install it with pip.") from None

    def _sqlite(self) -> "sqlite3.Connection":
        import sqlite3

        file = self.file
        assert file
        if not file.is_file():
            raise InputError(
                f"{self.name}: there is no file {file}. Check {self.database.url_from}: three slashes start "
                "a path from the working folder, and four a full one."
            )
        connection = sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)
        # ATTACH and VACUUM INTO write other files, even on a read-only connection.
        connection.set_authorizer(lambda action, *_: int(action == sqlite3.SQLITE_ATTACH))
        connection.set_progress_handler(self._is_late, 100_000)
        return connection


def _url(variable: str, section: str) -> "URL":
    try:
        from sqlalchemy import make_url
        from sqlalchemy.exc import ArgumentError
    except ImportError as error:
        raise missing_extra(f"{section}.database", "sql") from error
    text = os.environ.get(variable, "").strip()
    if not text:
        raise InputError(
            f"{section}.database.url_from: the environment variable {variable} is not set. "
            "Set it to the database's URL, such as postgresql://user:password@host/bank or sqlite:///bank.db."
        )
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    # After a stray @ or /, the rest of the password would be taken for the host or the database, and shown.
    if url is None or (url.get_backend_name() != "sqlite" and _is_misread(url, text)):
        raise InputError(
            f"{variable}: does not hold a URL such as postgresql://user:password@host/bank or "
            "sqlite:///bank.db. In a password or an option, write @ as %40 and / as %2F."
        )
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url


def _is_misread(url: "URL", text: str) -> bool:
    rest = f"{url.host or ''}{url.database or ''}"
    return bool(
        re.search(r"://[^:]*:[^@]*@.*@", text) or re.search("[@;=]", rest) or "?" in (url.username or "")
    )


def _typed(values: Sequence[Any]) -> pl.Series:
    """Type one batch of a column by its values, as `common_type` will type the batches."""
    kinds = set(map(type, values)) - {type(None)}
    if not kinds:
        return pl.Series(values, dtype=pl.Null)
    if Decimal in kinds:
        return _typed([_number(value) if isinstance(value, Decimal) else value for value in values])
    if kinds == {int}:
        whole = pl.Series(values, dtype=pl.Int64, strict=False)
        return whole if whole.null_count() == values.count(None) else _texts(values)
    if kinds == {int, float}:
        return pl.Series([None if value is None else float(value) for value in values], dtype=pl.Float64)
    if kinds == {datetime}:
        if not next(filter(None, values)).tzinfo:
            return pl.Series(values, dtype=pl.Datetime("us"))
        utc = [value and value.astimezone(UTC) for value in values]
        return pl.Series(utc, dtype=pl.Datetime("us", "UTC"))
    dtype = _TYPES.get(kinds.pop()) if len(kinds) == 1 else None
    return _texts(values) if dtype is None else pl.Series(values, dtype=dtype)


def _number(value: Decimal) -> int | float:
    """A NUMERIC with no decimals may be a long id, which must keep every digit."""
    return int(value) if value.is_finite() and value.as_tuple().exponent == 0 else float(value)


def _texts(values: Sequence[Any]) -> pl.Series:
    def text(value: object) -> str | None:
        if isinstance(value, dict | list):
            return json.dumps(value, default=str)
        return None if value is None or isinstance(value, float) else str(value)

    floats = pl.Series([value if isinstance(value, float) else None for value in values], dtype=pl.Float64)
    return pl.Series(list(map(text, values)), dtype=pl.String).fill_null(as_text(floats))
