"""Refuse a query that is not one SELECT, before the database sees it.

A read-only transaction is not enough: MySQL and Oracle commit `drop` by themselves, a `commit` ends the
transaction, and some databases have no such thing.
"""

import re

from governance.errors import InputError, missing_extra

_DIALECTS = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql", "awsathena": "athena"}
"""SQLAlchemy's names that SQLGlot spells another way."""
_OPENINGS = {"SELECT", "WITH", "VALUES", "TABLE", "FROM", "PIVOT", "UNPIVOT"}
_WRITES = {"INSERT", "UPDATE", "DELETE", "INTO"}
"""What can write from inside a query."""
_TSQL_WRITES = {
    *("ALTER", "BACKUP", "BEGIN", "COMMIT", "CREATE", "DBCC", "DENY", "DROP", "EXEC", "EXECUTE", "GRANT"),
    *("KILL", "MERGE", "RESTORE", "REVOKE", "SHUTDOWN", "TRUNCATE", "UPDATETEXT", "WRITETEXT"),
}
"""SQL Server needs no semicolon between statements. It reserves these words, so none is a column's name."""


def single_select(query: str, backend: str, key: str) -> str:
    """Return the query without its closing semicolon. `backend` is SQLAlchemy's name for the database."""
    try:
        from sqlglot import Dialects, TokenError, tokenize
    except ImportError as error:
        raise missing_extra(key, "sql") from error

    def refusal(reason: str) -> InputError:
        return InputError(f"{key}: must be one SELECT, so that it cannot change the database. {reason}")

    dialect = _DIALECTS.get(backend, backend)
    try:
        tokens = tokenize(query, read=dialect if dialect in {known.value for known in Dialects} else None)
    except TokenError:
        raise refusal("A quote or a comment in it is never closed. Close it.") from None
    words = [query[token.start : token.end + 1].upper() for token in tokens]
    end = words.index(";") if ";" in words else len(words)
    if set(words[end:]) - {";"}:
        raise refusal("It has several statements. Keep one, and put any steps before it in a WITH clause.")
    if next((word for word in words if word != "("), "") not in _OPENINGS:
        raise refusal("Start it with SELECT or WITH.")
    if dialect == "mysql" and re.search(r"/\*M?!", query):
        raise refusal("It has a comment that starts with /*!, which MySQL would run. Remove it.")
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        is_function = word == "INSERT" and after == "("  # MySQL's, for strings
        is_name = before in (".", "@", ":", "AS") and word != "INTO"
        if dialect == "tsql":
            writes = word in _WRITES | _TSQL_WRITES
        else:
            writes = word in _WRITES and not is_function and not is_name
        if writes:
            raise refusal(f"It has the word {word}. Remove that clause, or quote the word if it is a name.")
    return query[: tokens[end].start] if end < len(tokens) else query
