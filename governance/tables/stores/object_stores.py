"""List objects in S3, Google Cloud Storage or Azure, and copy them byte for byte."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from governance.errors import InputError, missing_extra
from governance.plan.source import scheme_of
from governance.tables.stores import globs
from governance.tables.stores.credentials import StoreSettings
from governance.tables.stores.redaction import redacting_errors
from governance.tables.stores.table_folders import DELTA_LOG, is_skipped, live_names, refuse_marked
from governance.tables.table import quoted

if TYPE_CHECKING:
    from obstore import ObjectMeta

SILENT_SECONDS = 30
BUSY_SECONDS = 30
"""How long a request is tried again, while a store says that it is busy or cannot be reached."""

_FIRST_PAUSE_MS, _LONGEST_PAUSE_MS = 250, 4000
_RETRIES = 1000
"""So many that only BUSY_SECONDS ends them."""

_LOGS = (DELTA_LOG, ".hoodie", "_spark_metadata", "metadata", "snapshot")
_COMMIT = re.compile(r"(?:(.*)/)?_(?:started|committed)_\w+")


def open_store(address: str, remedy: str) -> Any:
    """Return a client of the address's bucket. Credentials come from this machine's environment."""
    try:
        from obstore.store import from_url
    except ImportError as error:
        raise missing_extra(f"{scheme_of(address)}:// in a path", "cloud") from error
    settings = StoreSettings(address, os.environ)
    settings.check()
    client: Any = {"connect_timeout": "5s", "read_timeout": f"{SILENT_SECONDS}s", "timeout": "1day"}
    backoff = {
        "init_backoff": timedelta(milliseconds=_FIRST_PAUSE_MS),
        "max_backoff": timedelta(milliseconds=_LONGEST_PAUSE_MS),
        "base": 2,
    }
    retry: Any = {
        "max_retries": _RETRIES,
        "retry_timeout": timedelta(seconds=BUSY_SECONDS),
        "backoff": backoff,
    }
    bucket = f"{scheme_of(address)}://{address.partition('://')[2].partition('/')[0]}"
    with redacting_errors(address, remedy):
        return from_url(bucket, client_options=client | _plain_http(settings), retry_config=retry)


def _plain_http(settings: StoreSettings) -> dict[str, str]:
    """Whoever sets an http:// endpoint has asked for it."""
    return {"allow_http": "true"} if settings.endpoint.startswith("http://") else {}


def is_as_listed(answer: "ObjectMeta", listed: "ObjectMeta") -> bool:
    """Whether a request was answered with the version that a listing gave. Azure lists tags unquoted."""
    return len({tag.strip('"') for tag in (answer["e_tag"], listed["e_tag"]) if tag}) < 2


def changed(address: str) -> InputError:
    return InputError(
        f"{address}: changed, vanished or was cut short while it was being read. "
        "Run again when nothing is writing to it."
    )


class Remote:
    """One object, a folder or a glob in a store. Credentials come from the environment."""

    def __init__(self, address: str, section: str) -> None:
        self.address, self.section = address, section
        bucket, _, key = address.partition("://")[2].partition("/")
        self.bucket = f"{scheme_of(address)}://{bucket}"
        prefix, self.pattern = globs.split(key)
        self.key = prefix.strip("/")
        self.root = f"{self.bucket}/{self.key}"
        self.remedy = (
            f"No row of it was used. Check {section}.path, and the store's credentials, region and "
            "endpoint in the environment."
        )
        self._settings = StoreSettings(address, os.environ)
        self._markers: dict[str, bool] = {}
        self._store = open_store(address, self.remedy)
        with redacting_errors(address, self.remedy):
            self._object = None if self.pattern or address.endswith("/") else self._head()
            self.is_delta = (
                not self._object
                and not self.pattern
                and bool(self._first(PurePosixPath(self.key, DELTA_LOG), 1))
            )
        if self.is_delta:
            self._settings.check(delta=True)

    @property
    def delta_options(self) -> dict[str, str]:
        """The storage options with which deltalake reads a table."""
        options = {
            "connect_timeout": "5s",
            "max_retries": str(_RETRIES),
            "retry_timeout": f"{BUSY_SECONDS}s",
            "init_backoff": f"{_FIRST_PAUSE_MS}ms",
            "max_backoff": f"{_LONGEST_PAUSE_MS}ms",
        }
        # deltalake has its own list of variables.
        if self._settings.is_s3 and self._settings.endpoint:
            options["endpoint"] = self._settings.endpoint
        return options | _plain_http(self._settings)

    @property
    def is_one_object(self) -> bool:
        return self._object is not None

    def objects(self, names: Sequence[str] = ()) -> Mapping[str, "ObjectMeta"]:
        """List the table's objects by name. `names` chooses those that a Delta table's log gives."""
        if self._object:
            return {PurePosixPath(self.key).name: self._object}
        if not names:
            return self._listing()
        named = self._entries()
        if lost := next((name for name in names if name not in named), None):
            raise InputError(
                f"{self.address}: its log lists {quoted(lost)}, which has vanished. No row of it was used. "
                "Check that the table is whole, and that this version has not been vacuumed."
            )
        return {name: named[name] for name in names}

    def confirm(self, listed: Mapping[str, "ObjectMeta"], names: Sequence[str] = ()) -> None:
        """Refuse if `objects` would no longer give what it gave."""
        with redacting_errors(self.address, self.remedy):
            is_same = self._head() == self._object if self._object else self.objects(names) == listed
        if not is_same:
            raise changed(self.address)

    def download(self, folder: Path, names: Sequence[str] = ()) -> Path:
        """Return the copy: a file, or a folder with the objects under their own names."""
        if self._object:
            copy = folder / PurePosixPath(self.key).name
            self._copy(self._object, copy)
            return copy
        listed = self.objects(names)
        for name, metadata in listed.items():
            self._copy(metadata, folder / "rows" / name)
        self.confirm(listed, names)
        return folder / "rows"

    def read(self, name: str) -> bytes:
        with redacting_errors(self.address, self.remedy):
            return bytes(self._store.get(str(PurePosixPath(self.key, name))).bytes())

    def _head(self) -> "ObjectMeta | None":
        try:
            metadata = self._store.head(self.key) if self.key else None
        except FileNotFoundError:
            return None
        return (
            metadata if metadata and metadata["size"] else None
        )  # Some tools mark a folder with an empty object.

    def _first(self, folder: PurePosixPath, most: int) -> list[str]:
        return [entry["path"] for entry in next(iter(self._store.list(str(folder), chunk_size=most)), [])]

    def _refuse_managed_parent(self) -> None:
        """Refuse a folder inside a managed table, whose log is further up."""
        from obstore.exceptions import PermissionDeniedError

        key = table = PurePosixPath(self.key)
        while "=" in table.name:
            table = table.parent
        table = table.parent if table.name == "data" else table
        for log in _LOGS if table != key else ():
            with suppress(PermissionDeniedError):  # The user may be allowed only their own folder.
                refuse_marked(self._first(table / log, 1000), self.address)

    def _entries(self) -> dict[str, "ObjectMeta"]:
        with redacting_errors(self.address, self.remedy):
            entries = self._store.list(self.key or None).collect()
        return {entry["path"].removeprefix(self.key).lstrip("/"): entry for entry in entries}

    def _listing(self) -> Mapping[str, "ObjectMeta"]:
        named = self._entries()
        with redacting_errors(self.address, self.remedy):
            self._refuse_managed_parent()
        folders = {str(parent) for name in named for parent in PurePosixPath(name).parents}
        names = sorted(name for name in named if name and name not in folders)
        names = [name for name in names if not self._marks_folder(named[name])]
        if self.pattern:
            names = self._matched(names)
        elif not names:
            raise InputError(f"{self.address}: does not exist, or is empty. Check {self.section}.path.")
        refuse_marked(names, self.address)
        if any(".." in PurePosixPath(name).parts for name in names):
            raise InputError(f"{self.address}: holds an object with '..' in its name. Rename it.")
        return {name: named[name] for name in names}

    def _marks_folder(self, entry: "ObjectMeta") -> bool:
        """Whether an object only stands for an empty folder. An empty file may be a write that failed."""
        key = entry["path"]
        name = PurePosixPath(key).name
        if entry["size"] or name == "_SUCCESS":
            return False
        # Hadoop's older clients mark a folder with a suffix on S3, and with its bare name on Azure.
        if name.endswith("_$folder$") or re.fullmatch(r"\w+=[^.]*", name):
            return True
        if key not in self._markers:
            # Most markers end in a slash. The library drops it, so no object has the key that it lists.
            with redacting_errors(self.address, self.remedy):
                try:
                    self._store.head(key)
                    self._markers[key] = False
                except FileNotFoundError:
                    self._markers[key] = True
        return self._markers[key]

    def _matched(self, names: Sequence[str]) -> list[str]:
        """Judge the files that match by the logs and commit files that lie beside and above them."""

        matched = [name for name in names if globs.matches(name, self.pattern)]
        above = {
            "/".join(name.split("/")[:depth]) for name in matched for depth in range(name.count("/") + 1)
        }
        logs = tuple(f"{folder}/{log}/".lstrip("/") for folder in above for log in _LOGS)
        refuse_marked((name for name in names if name.startswith(logs)), self.address)
        commits = [name for name in names if (match := _COMMIT.fullmatch(name)) and (match[1] or "") in above]
        live = live_names([*matched, *commits], self.read, self.address)
        if hidden := next(filter(is_skipped, matched), None):
            raise InputError(
                f"{self.address}: matches {quoted(hidden)}, which Spark and Arrow would skip for its leading "
                "underscore. Rename it, or narrow the glob."
            )
        if not live:
            raise globs.no_match(self.address, self.section)
        return live

    def _copy(self, metadata: "ObjectMeta", copy: Path) -> None:
        copy.parent.mkdir(parents=True, exist_ok=True)
        with redacting_errors(f"{self.bucket}/{metadata['path']}", self.remedy), copy.open("wb") as file:
            answer = self._store.get(metadata["path"])
            is_same = is_as_listed(answer.meta, metadata)
            for chunk in answer.stream():
                file.write(chunk)
            if not is_same or file.tell() != metadata["size"]:
                raise changed(self.address)
