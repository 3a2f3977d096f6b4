"""Report what a driver says, without the secrets that it was given."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from urllib.parse import quote, quote_plus, unquote

from polars.exceptions import PanicException

from governance.errors import InputError
from governance.formatting import printable

SECRET_NAME = re.compile(r"(?i)secret|token|pass|pwd|key|sas|sig|credential|connect.*string|odbc_connect")
_STORE_VARIABLE = re.compile(r"(AWS|AZURE|GOOGLE)_\w+|PGPASSWORD")


@contextmanager
def discreetly(name: str, remedy: str, secrets: Collection[str] = ()) -> Iterator[None]:
    """Turn any failure of a driver into bad input. The cause is dropped, or a traceback would show it."""
    try:
        yield
    except InputError:
        raise
    except (Exception, PanicException) as error:
        said = redacted(str(getattr(error, "orig", None) or error) or type(error).__name__, secrets)
        gist = " ".join(re.split(r"\n\s*\n|\nLINE \d", re.sub(r"\x1b\[\d*m", "", said).strip())[0].split())
        raise InputError(f"{name}: cannot be read ({printable(gist[:400])}). {remedy}") from None


def redacted(text: str, secrets: Collection[str] = ()) -> str:
    stored = (v for k, v in os.environ.items() if _STORE_VARIABLE.fullmatch(k) and SECRET_NAME.search(k))
    spellings = {
        spelled
        for secret in filter(None, [*secrets, *stored])
        for spelled in (secret, unquote(secret), quote(secret, safe=""), quote_plus(secret))
    }
    for secret in sorted(spellings, key=len, reverse=True):
        text = text.replace(secret, "***")
    text = re.sub(r"(://[^\s/:@]*:)\S+@", r"\1***@", text)
    text = re.sub(r"(https?://[^\s?]*)\?\S+", r"\1", text)
    # A store's answer to a bad signature repeats the request, with its token.
    return re.sub(
        r"(?s)(<\?xml|<Error>).*", lambda body: " ".join(re.findall(r"<Code>(\w+)<", body[0])), text
    )
