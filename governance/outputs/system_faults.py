"""Report a full disk or a denied permission as bad input, whichever library raises it."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from governance.errors import GovernanceError, InputError

_SPACE = "Free some space, for the output and in the temporary folder (TMPDIR)."
_RIGHTS = "Check the permissions, or choose another place."
_PATH = "Check the path."
_REMEDIES = {
    errno.ENOSPC: _SPACE,
    errno.EDQUOT: _SPACE,
    errno.EFBIG: "Raise the limit on a file's size (ulimit -f), or choose another disk.",
    errno.EACCES: _RIGHTS,
    errno.EPERM: _RIGHTS,
    errno.EROFS: _RIGHTS,
    errno.ENAMETOOLONG: _PATH,
    errno.ENOTDIR: _PATH,
    errno.ELOOP: "Check where its links lead.",
    errno.EMFILE: "Raise the limit on open files (ulimit -n).",
    errno.EIO: "Check the disk.",
    errno.ESTALE: "Check the network disk.",
}
_RUST_ERRNO = re.compile(r"\(os error (\d+)\)|\bOs \{ code: (\d+)")


@contextmanager
def system_faults_as_input_errors() -> Iterator[None]:
    """Raise InputError in place of any exception that such a fault caused."""
    try:
        yield
    except (GovernanceError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a Rust library is not an Exception
        for cause in _causes(error):
            if refusal := _refusal(cause):
                raise refusal from error
        raise


def _causes(error: BaseException | None) -> list[BaseException]:
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    return chain


def _refusal(error: BaseException) -> InputError | None:
    number = error.errno if isinstance(error, OSError) else None
    if number is None and (match := _RUST_ERRNO.search(str(error))):
        number = int(match[1] or match[2])
    if number == errno.ENOENT and "No usable temporary directory" in str(error):
        return InputError("No temporary folder can be written to.", _SPACE)
    if number is None or number not in _REMEDIES:
        return None
    file = getattr(error, "filename", None)
    text = f"cannot be used ({os.strerror(number)})."
    if isinstance(file, str | os.PathLike):
        return InputError(text, _REMEDIES[number], place=os.fspath(file))
    return InputError(f"A file {text}", _REMEDIES[number])
