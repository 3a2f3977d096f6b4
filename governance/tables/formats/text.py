"""Open a text file, gzipped or not, and read it in runs of whole lines."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from governance.errors import InputError
from governance.tables.table import first_line, quoted

CHUNK_CHARS = 8_000_000
MAX_LINE_CHARS = 10_000_000
PLAIN_LINE_BYTES = 1 << 16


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
    def open(self, offset: int = 0) -> Iterator[TextIO]:
        """Yield the text, with every kind of line end as a newline. `offset` is one from `plain_blocks`."""
        with self._bytes() as data:
            data.seek(offset)
            yield io.TextIOWrapper(data, encoding="utf-8") if offset else self._decoded(data)

    def plain_blocks(self, skipped: int, sizes: Iterable[int]) -> Iterator[tuple[memoryview, int]]:
        """Yield runs of whole lines after the first few, undecoded, each with the offset where it ends.

        It stops before the first run that is not UTF-8 or holds a quote, a NUL or a very long line. The
        buffer is reused, so each run lasts only until the next.
        """
        with self._bytes() as data:
            if self._decoded_as not in ("utf-8", "utf-8-sig"):
                return
            top = b"".join(data.readline(PLAIN_LINE_BYTES) for _ in range(skipped))
            if top.count(b"\n") != skipped or b"\r" in top.replace(b"\r\n", b"") or not _is_utf8(top):
                return
            buffer = bytearray()
            for size in sizes:
                if len(buffer) < size + PLAIN_LINE_BYTES:
                    buffer = bytearray(size + PLAIN_LINE_BYTES)
                view = memoryview(buffer)
                begun = data.readinto(view[:size])
                rest = data.readline(PLAIN_LINE_BYTES)
                end = begun + len(rest)
                view[begun:end] = rest
                self._check_size()
                is_plain = buffer.endswith(b"\n", 0, end) and not buffer.startswith(codecs.BOM_UTF8)
                if not is_plain or buffer.find(b'"', 0, end) >= 0 or buffer.find(0, 0, end) >= 0:
                    return
                if not (buffer.isascii() or _is_utf8(view[:end])):
                    return
                yield view[:end], data.tell()

    @property
    def _decoded_as(self) -> str | None:
        with suppress(LookupError):
            return codecs.lookup(self.encoding or "utf-8").name
        return None

    @contextmanager
    def _bytes(self) -> Iterator[gzip.GzipFile | io.BufferedReader]:
        try:
            with gzip.open(self.path) if self.gzipped else self.path.open("rb") as data:
                try:
                    yield data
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


def _is_utf8(data: bytes | memoryview) -> bool:
    try:
        return "\0" not in str(data, "utf-8")
    except UnicodeError:
        return False
