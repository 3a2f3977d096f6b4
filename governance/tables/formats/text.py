"""Open a text file, gzipped or not, and read it in runs of whole lines."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from governance.errors import InputError
from governance.tables.table import first_line, quoted

CHUNK_CHARS = 8_000_000
MAX_LINE_CHARS = 10_000_000


@dataclass(frozen=True)
class TextFile:
    path: Path
    name: str
    gzipped: bool
    encoding: str | None
    section: str
    size: int
    """Its bytes when it was first opened."""

    @property
    def reading(self) -> dict[str, str]:
        return {"encoding": self.encoding or "UTF-8"} | ({"compression": "gzip"} if self.gzipped else {})

    @contextmanager
    def open(self) -> Iterator[TextIO]:
        """Yield the text, with every kind of line end as a newline."""
        try:
            with gzip.open(self.path) if self.gzipped else self.path.open("rb") as data:
                try:
                    yield self._decoded(data)
                except Exception:
                    self._check_size()  # A row that is half written can cause any other fault.
                    raise
        except UnicodeError as error:
            raise self._not_text() from error
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(
                f"{self.name}: cannot be read ({first_line(error)}). Export or copy it again."
            ) from error

    def chunk(self, text: TextIO, size: int, lines_before: int) -> str:
        """Return about `size` more characters, ending in a newline; nothing at the end of the file."""
        start = text.read(size)
        begun = len(start) - start.rfind("\n") - 1
        rest = text.readline(MAX_LINE_CHARS + 1 - begun)
        if begun + len(rest.removesuffix("\n")) > MAX_LINE_CHARS:
            line = lines_before + start.count("\n") + 1
            raise InputError(
                f"{self.name}: has a line over the limit of {MAX_LINE_CHARS:,} characters (line {line}). "
                "Export it with one row to a line, and without any column of very long text."
            )
        lines = start + rest
        self._check_size()
        if "\0" in lines:
            raise InputError(
                f"{self.name}: holds NUL characters, so it is padded, damaged or not "
                f"{self.encoding or 'UTF-8'} text. Remove them, or name the file's encoding in "
                f"{self.section}.encoding, such as utf-16-le.",
                key=f"{self.section}.encoding",
            )
        return lines if not lines or lines.endswith("\n") else lines + "\n"

    def skip(self, text: TextIO, lines: int) -> int:
        """Pass over this many lines from the top, and return how many there were."""
        return next((done for done in range(lines) if not self.chunk(text, 0, done)), lines)

    def _check_size(self) -> None:
        if self.path.stat().st_size != self.size:
            raise InputError(
                "changed during the run: it is not the size that it was.",
                "Run again when nothing is writing to it.",
                place=self.name,
            )

    def _decoded(self, data: gzip.GzipFile | io.BufferedReader) -> TextIO:
        try:
            return io.TextIOWrapper(data, encoding=self.encoding or "utf-8-sig")
        except LookupError as error:
            raise InputError(
                f"{self.section}.encoding: {quoted(self.encoding)} is not a text encoding. "
                "Try utf-8, cp1252 or utf-16."
            ) from error

    def _not_text(self) -> InputError:
        return InputError(
            f"is not {self.encoding or 'UTF-8'} text.",
            f"Save it as UTF-8, or name its encoding in {self.section}.encoding, such as cp1252 or utf-16.",
            place=self.name,
            key=f"{self.section}.encoding",
        )
