"""Read a database's URL, so that no part of its password is shown or taken for a host."""

import os
import re
from itertools import dropwhile
from pathlib import Path
from typing import TYPE_CHECKING

from governance.errors import InputError, missing_extra
from governance.tables.stores.redaction import SECRET_NAME

if TYPE_CHECKING:
    from sqlalchemy import URL

_EMBEDDED = ("sqlite", "duckdb")


def read_url(variable: str, section: str) -> "URL":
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
    if url is None or _is_misread(url, text):
        raise InputError(
            f"{variable}: does not hold a URL such as postgresql://user:password@host/bank or "
            "sqlite:///bank.db. In a password or an option, write @ as %40, / as %2F, ? as %3F, & as %26 "
            "and = as %3D."
        )
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url


def public_name(url: "URL") -> str:
    """Name the database, without the user, the password or any option."""
    host = f"{url.host or ''}{f':{url.port}' if url.port else ''}"
    return f"{url.get_backend_name()}://{host}/{re.split('[;?]', url.database or '')[0]}"


def local_file(url: "URL") -> Path | None:
    """Return the file of an SQLite or DuckDB database. DuckDB needs none to query other files."""
    backend, database = url.get_backend_name(), url.database or ""
    if backend == "duckdb" and (not database or database.startswith((":memory:", "md:", "motherduck:"))):
        return None
    return Path(database.removeprefix("file:")).absolute() if backend in _EMBEDDED else None


def secrets_of(url: "URL") -> list[str]:
    """Return the text that no message may repeat."""
    secrets = [url.password or ""]
    options = dropwhile(lambda option: not SECRET_NAME.search(option[0]), url.normalized_query.items())
    # After a bare & in a password, the rest of it looks like further options.
    for name, values in options:
        secrets += values if SECRET_NAME.search(name) else (name, *values)
    inside_odbc = re.findall(r"(?i)\b(?:pwd|password)=\{?([^;}]+)", ";".join(secrets))
    return [*secrets, *inside_odbc]


def _is_misread(url: "URL", text: str) -> bool:
    """Whether a stray character would make SQLAlchemy take part of a password for the host or database."""
    if url.get_backend_name() in _EMBEDDED and not url.host and url.username is None:
        return False
    if re.search(r"[@;=&]", f"{url.host or ''}{url.database or ''}") or re.search(r"\s", url.host or ""):
        return True
    rest = text.partition("://")[2]
    if url.username is None:
        return bool(re.search(r"[?&][^=&]*@", rest))  # Oracle's user/password@host, with a ? in the password
    # SQLAlchemy ends the password at the first @ after a colon, even if that colon is a port's.
    user, _, rest = rest.partition(":") if url.password is not None else ("", "", rest)
    password, _, place = rest.partition("@")
    has_option = re.search(r"[?;&\s][\w.-]+=", f"{user}:{password}")
    return bool(has_option or re.search("[?;]", url.username) or (url.password is not None and "@" in place))
