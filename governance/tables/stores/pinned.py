"""Parquet objects that a cluster's workers read where they are.

A worker first reads each object whole, for its hash and its footer, and notes its version. Every later
request must be answered from that version, so the hash describes what was read.
"""

import hashlib
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from governance.digests import Digest, digest_listing
from governance.errors import InputError
from governance.tables.formats.columnar import read_errors_as_input_errors
from governance.tables.formats.parquet_files import (
    SMALL_BYTES,
    SUMMARY,
    Footer,
    FooterReader,
    Opener,
    ParquetFiles,
    parquet_reader,
)
from governance.tables.stores.object_stores import Remote, changed, is_as_listed, open_store
from governance.tables.stores.redaction import redacting_errors
from governance.tables.stores.table_folders import is_skipped, is_summary, live_names, skipped_rows
from governance.tables.table import Item, Outcome, Workers

if TYPE_CHECKING:
    from obstore import ObjectMeta

MAGIC = b"PAR1"
_AT_ONCE = 16
"""How many objects a task asks for together, so that it does not wait for each answer in turn."""


@dataclass(frozen=True, slots=True)
class Pin:
    """One version of an object."""

    key: str
    size: int
    tag: str | None
    version: str | None
    modified: float

    @classmethod
    def of(cls, key: str, meta: "ObjectMeta") -> "Pin":
        return cls(key, meta["size"], meta["e_tag"], meta["version"], meta["last_modified"].timestamp())


@dataclass(frozen=True, slots=True)
class Surveyed:
    pin: Pin
    digest: Digest
    is_parquet: bool
    footer: Footer | None
    """Of a file that holds the table's rows."""


class Bucket:
    """Each machine opens the store itself, so no credentials travel."""

    def __init__(self, remote: Remote) -> None:
        self.address, self._bucket, self._remedy = remote.address, remote.bucket, remote.remedy

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_store"}

    @cached_property
    def _store(self) -> Any:
        try:
            return open_store(self.address, self._remedy)
        except InputError as error:
            raise InputError(f"On a Dask worker, which reads the store itself: {error}") from None

    def together(self, request: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        if len(items) == 1:
            return [request(items[0])]
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return list(pool.map(request, items))

    def hashed(self, listed: "ObjectMeta") -> tuple[Pin, Digest, bytes]:
        """Read an object whole. Return its version, its hash, and its bytes or, if it is large, its first."""
        with self._asking(listed["path"]) as store:
            answer, sha256, size, start = store.get(listed["path"]), hashlib.sha256(), 0, b""
            meta = answer.meta
            for chunk in answer.stream(min_chunk_size=SMALL_BYTES):
                sha256.update(chunk)
                size += len(chunk)
                if listed["size"] <= SMALL_BYTES or not start:
                    start += bytes(chunk)
        if not is_as_listed(meta, listed) or size != listed["size"]:
            raise changed(self.address)
        return Pin.of(listed["path"], meta), Digest(sha256.hexdigest(), size), start

    def first_bytes(self, key: str) -> bytes:
        with self._asking(key) as store:
            return bytes(store.get_range(key, start=0, length=len(MAGIC)))

    def read(self, pin: Pin, start: int, end: int) -> bytes:
        from obstore.exceptions import GenericError

        if start >= end:
            return b""
        options = {"range": (start, end)} | ({"if_match": pin.tag} if pin.tag else {})
        with self._asking(pin.key) as store:
            try:
                answer = store.get(pin.key, options=options)
            except GenericError:  # An object that has shrunk may fail on its range before its version.
                if Pin.of(pin.key, store.head(pin.key)) != pin:
                    raise changed(self.address) from None
                raise
            version, data = Pin.of(pin.key, answer.meta), bytes(answer.bytes())
        if version != pin or len(data) != end - start:
            raise changed(self.address)
        return data

    def whole_if_small(self, pin: Pin) -> bytes | None:
        return self.read(pin, 0, pin.size) if pin.size <= SMALL_BYTES else None

    @contextmanager
    def open(self, pin: Pin, shown: str, data: bytes | None = None) -> Iterator[Any]:
        """Open an object as Parquet. `data` is all of it, if that is at hand."""
        import pyarrow as pa

        data = data or self.whole_if_small(pin)
        source = pa.PythonFile(_Ranges(self, pin), "r") if data is None else pa.BufferReader(data)
        with read_errors_as_input_errors(shown, "Parquet"), source:
            yield parquet_reader(source, pre_buffer=data is None)

    @contextmanager
    def _asking(self, key: str) -> Iterator[Any]:
        from obstore.exceptions import PreconditionError

        with redacting_errors(f"{self._bucket}/{key}", self._remedy):
            try:
                yield self._store
            except (FileNotFoundError, PreconditionError):
                raise changed(self.address) from None


class _Ranges(io.RawIOBase):
    """An object as a file, each read of which is one request."""

    def __init__(self, bucket: Bucket, pin: Pin) -> None:
        self._bucket, self._pin, self._position = bucket, pin, 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._pin.size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        end = self._pin.size if size < 0 else min(self._position + size, self._pin.size)
        data = self._bucket.read(self._pin, self._position, end)
        self._position += len(data)
        return data


class PinnedFiles(ParquetFiles):
    def __init__(
        self, remote: Remote, listed: Mapping[str, "ObjectMeta"], workers: Workers, names: Sequence[str] = ()
    ) -> None:
        """Have the workers hash the `listed` objects. `names` are those with rows, if a log says which."""
        self._bucket = Bucket(remote)
        self.is_folder = not remote.is_one_object
        self.name = remote.root.rstrip("/")
        is_whole_folder = self.is_folder and not remote.pattern and not names
        self.names = names or (
            live_names(list(listed), remote.read, self.name) if is_whole_folder else list(listed)
        )
        self.has_summary = is_whole_folder and SUMMARY in listed
        live = set(self.names)
        wanted = [(meta, self.shown(name) if name in live else None) for name, meta in listed.items()]
        lots = [wanted[at : at + _AT_ONCE] for at in range(0, len(wanted), _AT_ONCE)]
        if len(lots) < workers.threads * 4:
            lots = [[each] for each in wanted]
        surveyed = (each for lot in workers.map(partial(_survey, self._bucket), lots) for each in lot)
        self._objects = dict(zip(listed, surveyed, strict=True))
        for name, each in self._objects.items():
            if name in live and each.footer is None:
                raise self.not_parquet(name)
            if name not in live and each.is_parquet and is_skipped(name) and not is_summary(name):
                raise skipped_rows(name, self.name)

    def digests(self) -> dict[str, Digest]:
        """Return the hash of each object that the hash of a local copy would cover."""
        return {name: each.digest for name, each in self._objects.items() if "/." not in f"/{name}"}

    def digest(self) -> Digest:
        return digest_listing(self.digests()) if self.is_folder else self._objects[self.names[0]].digest

    def footers(self) -> Iterator[Footer]:
        return filter(None, (self._objects[name].footer for name in self.names))

    @contextmanager
    def open(self, name: str) -> Iterator[Any]:
        with self._bucket.open(self._objects[name].pin, self.shown(name)) as file:
            yield file

    def openers(self, names: Sequence[str]) -> Iterator[Opener]:
        for start in range(0, len(names), _AT_ONCE):
            lot = names[start : start + _AT_ONCE]
            pins = [self._objects[name].pin for name in lot]
            for name, pin, data in zip(
                lot, pins, self._bucket.together(self._bucket.whole_if_small, pins), strict=True
            ):
                yield partial(self._bucket.open, pin, self.shown(name), data)


def are_parquet(remote: Remote, listed: Mapping[str, "ObjectMeta"], workers: Workers) -> bool:
    """Whether the objects make a Parquet table. A folder always does."""
    if not (remote.is_one_object or remote.pattern):
        return True
    unsure = [meta for name, meta in listed.items() if PurePosixPath(name).suffix != ".parquet"][:1]
    return all(meta["size"] for meta in unsure) and all(
        start == MAGIC for start in workers.map(Bucket(remote).first_bytes, [meta["path"] for meta in unsure])
    )


def _survey(bucket: Bucket, objects: Sequence[tuple["ObjectMeta", str | None]]) -> list[Surveyed]:
    """Hash objects, and read the footers of those that come with a name for messages."""
    footers, surveyed = FooterReader(), []
    hashed = bucket.together(bucket.hashed, [listed for listed, _ in objects])
    for (_, shown), (pin, digest, start) in zip(objects, hashed, strict=True):
        is_parquet, footer = start.startswith(MAGIC), None
        if shown and (is_parquet or pin.key.endswith(".parquet")):
            with bucket.open(pin, shown, start if len(start) == pin.size else None) as file:
                footer = footers.read(file, shown)
        surveyed.append(Surveyed(pin, digest, is_parquet, footer))
    return surveyed
