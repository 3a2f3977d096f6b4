"""The keys that say where a table's rows come from."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from governance.plan.reading import FileOptions
from governance.yamlfile import Filled, Section, Text

STORES = ("s3", "s3a", "gs", "az", "abfs", "abfss")
PASSWORD_IN_URL = re.compile(r"://[^\s/:@]*:\S+@")


def scheme_of(path: str) -> str | None:
    """Return the s3 of s3://bucket/key, or None for a local path."""
    match = re.match(r"([A-Za-z][\w+.-]+)://", path)
    return match[1].lower() if match else None


def check_address(path: str) -> None:
    """Refuse an address that we cannot read or that holds a secret. The message never repeats it."""
    scheme = scheme_of(path)
    if scheme and scheme not in STORES:
        raise ValueError(
            f"{scheme}:// addresses are not read. Give a local path, or an s3://, gs:// or az:// address. "
            "For a database, put its URL in an environment variable and name that in database.url_from."
        )
    if scheme and (PASSWORD_IN_URL.search(path) or re.search(r"\?.*=", path)):
        raise ValueError(
            "holds a password, a token or options, and an address is copied into the record. "
            "Remove them, and give them in the store's environment variables."
        )


class Database(Section):
    url_from: Text
    """The environment variable that holds the database's URL, as SQLAlchemy writes it."""
    query: Text
    """One SELECT statement, in the database's own SQL."""
    timeout_seconds: int = Field(3600, ge=1, le=1_000_000)
    """How long to wait for the connection and the first rows, and then for each further batch."""

    @field_validator("url_from")
    @classmethod
    def _a_name(cls, given: str) -> str:
        if not re.fullmatch(r"[A-Za-z_]\w*", given):
            raise ValueError(
                "should be the bare name of an environment variable, such as WAREHOUSE_URL. "
                "Put the URL in that variable, so that no password is sealed with the plan."
            )
        return given

    @field_validator("query")
    @classmethod
    def _no_password(cls, given: str) -> str:
        if re.search(r"(?i)'[^']*\b(password|pwd)=[^\s']", given):
            raise ValueError(
                "holds a password, and the query is copied into the record. Move it into a view or a "
                "foreign server in the database."
            )
        return given


class TableSource(FileOptions):
    """Where a table is."""

    path: Text | None = None
    """A file, a folder of Parquet files, a glob or a Delta table: local, or at s3://, gs:// or az://."""
    database: Annotated[Database | None, Filled] = None
    """A database query that gives the rows, in place of `path`."""
    version: Annotated[int | None, Filled] = Field(None, ge=0)
    """The version of a Delta table. Default: the latest."""
    where: Annotated[Text | None, Filled] = None
    """An SQL condition. Only the rows that meet it are used."""

    @field_validator("path")
    @classmethod
    def _readable(cls, given: str | None) -> str | None:
        check_address(given or "")
        return given

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.database and self.path:
            raise ValueError("has both 'path' and 'database'. Keep one.")
        return self


class LabelSource(TableSource):
    """A table of outcomes, which is joined to the holdout on its id."""

    absent: Annotated[Text | None, Filled] = None
    """The label of a row that the table does not list. Default: the row is unlabelled."""
    id: Annotated[Text | None, Filled] = None
    """This table's column of ids. Default: holdout.id."""
    label: Text | None = None
    """This table's column of labels, or null if it lists only events. Default: holdout.label, if present."""
    arrived: Annotated[Text | None, Filled] = None
    """This table's column of the day on which each event's label arrived."""
    match: Annotated[Literal["exact", "loose"] | None, Filled] = None
    """How to treat ids that differ only in type, case, spaces or leading zeros: exact keeps them apart, and
    loose joins them. Without this key, such ids are refused.
    """


class HoldoutSource(TableSource):
    """Where the holdout is."""

    labels: Annotated[LabelSource | None, Filled] = None
    """A second table that holds the outcomes."""
