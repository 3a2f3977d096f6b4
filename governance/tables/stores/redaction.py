"""Report what a driver says, without the secrets that it was given or the cells that it read."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from urllib.parse import quote, quote_plus, unquote

from polars.exceptions import PanicException

from governance.errors import InputError
from governance.formatting import printable

SECRET_NAME = re.compile(r"(?i)secret|token|pass|pwd|key|sas|sig|credential|connect.*string|odbc_connect")
_STORE_VARIABLE = re.compile(r"(AWS|AZURE|GOOGLE)_\w+|PGPASSWORD|MYSQL_PWD")
_QUOTED = re.compile(r"""(?<!\w)(["'])(.*?)(?:\1(?!\w)|$)""")


class _QueryError(Exception):
    """What a database said of a query, less any cell that it quoted."""


@contextmanager
def redacting_errors(name: str, remedy: str, secrets: Collection[str] = ()) -> Iterator[None]:
    """Turn any failure of a driver into bad input. The cause is dropped, or a traceback would show it."""
    try:
        yield
    except InputError:
        raise
    except (Exception, PanicException) as error:
        message = redacted(_message(error), secrets)
        gist = " ".join(re.split(r"\n\s*\n|\nLINE \d", re.sub(r"\x1b\[\d*m", "", message).strip())[0].split())
        raise InputError(f"{name}: cannot be read ({printable(gist[:400])}). {remedy}") from None


@contextmanager
def without_cells(query: str) -> Iterator[None]:
    """A database quotes a value that it cannot convert. End its message at a quote not from the query."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        line, asked = _message(error).strip().partition("\n")[0], query.casefold()
        for quoted in _QUOTED.finditer(line):
            # A table's name may come back with its schema before it.
            name = re.sub(r"^\w+\.(?=\w+$)", "", quoted[2]).casefold()
            if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", asked):
                line = f"{line[: quoted.start()]}…"
                break
        raise _QueryError(
            re.sub(r"\d{6,}", lambda digits: digits[0] if digits[0] in query else "…", line)
        ) from None


def _message(error: BaseException) -> str:
    error = getattr(error, "orig", None) or error
    if isinstance(error, UnicodeError):  # Its own message shows the character, which may be a password's.
        return "a character of the URL, the query or a row does not fit the connection's encoding"
    if len(error.args) == 2 and isinstance(error.args[0], int) and not isinstance(error, OSError):
        return str(error.args[1])  # MySQL's drivers give a number and a text.
    return str(error) or type(error).__name__


def redacted(text: str, secrets: Collection[str] = ()) -> str:
    stored = (v for k, v in os.environ.items() if _STORE_VARIABLE.fullmatch(k) and SECRET_NAME.search(k))
    spellings = {
        spelled
        for secret in filter(None, [*secrets, *stored])
        for spelled in (
            secret,
            repr(secret)[1:-1],
            unquote(secret),
            quote(secret, safe=""),
            quote_plus(secret),
        )
    }
    for secret in sorted(spellings, key=len, reverse=True):
        text = text.replace(secret, "***")
    text = re.sub(r"(://[^\s/:@]*:)\S+@", r"\1***@", text)
    text = re.sub(r"(https?://[^\s?]*)\?\S+", r"\1", text)
    # A store's answer to a bad signature repeats the request, with its token.
    return re.sub(
        r"(?s)(<\?xml|<Error>).*", lambda body: " ".join(re.findall(r"<Code>(\w+)<", body[0])), text
    )
