"""Check a store's variables before its library reads them.

Unless one whole set of credentials is there, the library asks the machine's metadata service for some, and
sends them to whatever endpoint is set. The sets below are those of the `object_store` crate.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from governance.errors import InputError

_TRUE = ("1", "true", "on", "yes", "y")


@dataclass(frozen=True)
class _Credentials:
    """A set of variables that must all be set. Each string lists one variable's alternative names."""

    signs: tuple[str, ...]
    """Any of these shows that the user means this set."""
    also: tuple[str, ...] = ()
    """These are needed too, but have other uses."""
    is_machines: bool = False
    """Whether the platform gives them to the machine, rather than the user to the run."""


@dataclass(frozen=True)
class _Store:
    credentials: tuple[_Credentials, ...]
    """In the order in which the library tries them."""
    anonymous: str
    endpoints: tuple[str, ...]
    own_hosts: str
    """The provider's own storage hosts, including its private and regional ones."""
    advice: str


_AZURE_APPLICATION = (
    "AZURE_CLIENT_ID AZURE_STORAGE_CLIENT_ID",
    "AZURE_TENANT_ID AZURE_STORAGE_TENANT_ID AZURE_AUTHORITY_ID AZURE_STORAGE_AUTHORITY_ID",
)
_AWS_KEYS = _Credentials(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))
_GOOGLE_TOKEN = _Credentials(("GOOGLE_BEARER_TOKEN",))
_S3 = _Store(
    (
        _AWS_KEYS,
        _Credentials(("AWS_WEB_IDENTITY_TOKEN_FILE",), ("AWS_ROLE_ARN",), is_machines=True),
        _Credentials(("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",), is_machines=True),
        _Credentials(
            ("AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"), is_machines=True
        ),
    ),
    "AWS_SKIP_SIGNATURE",
    ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"),
    r"([\w.-]+\.)?s3(-fips)?(\.dualstack)?(\.[a-z]{2}(-[a-z]+)+-\d(\.vpce)?)?\.amazonaws\.com(\.cn)?",
    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
)
_GOOGLE = _Store(
    (
        _GOOGLE_TOKEN,
        _Credentials(("GOOGLE_SERVICE_ACCOUNT GOOGLE_SERVICE_ACCOUNT_PATH",)),
        _Credentials(("GOOGLE_SERVICE_ACCOUNT_KEY",)),
        _Credentials(("GOOGLE_APPLICATION_CREDENTIALS",)),
    ),
    "GOOGLE_SKIP_SIGNATURE",
    ("GOOGLE_BASE_URL",),
    r"storage[\w.-]*\.googleapis\.com",
    "GOOGLE_APPLICATION_CREDENTIALS",
)
_AZURE = _Store(
    (
        _Credentials(
            ("AZURE_FABRIC_TOKEN_SERVICE_URL", "AZURE_FABRIC_SESSION_TOKEN"),
            ("AZURE_FABRIC_WORKLOAD_HOST", "AZURE_FABRIC_CLUSTER_IDENTIFIER"),
            is_machines=True,
        ),
        _Credentials(("AZURE_STORAGE_TOKEN",)),
        _Credentials(("AZURE_STORAGE_ACCOUNT_KEY AZURE_STORAGE_ACCESS_KEY AZURE_STORAGE_MASTER_KEY",)),
        _Credentials(("AZURE_FEDERATED_TOKEN_FILE",), _AZURE_APPLICATION, is_machines=True),
        _Credentials(("AZURE_CLIENT_SECRET AZURE_STORAGE_CLIENT_SECRET",), _AZURE_APPLICATION),
        _Credentials(("AZURE_STORAGE_SAS_TOKEN AZURE_STORAGE_SAS_KEY",)),
    ),
    "AZURE_SKIP_SIGNATURE",
    ("AZURE_STORAGE_ENDPOINT", "AZURE_ENDPOINT"),
    r"\w+\.(privatelink\.)?(blob|dfs)\.(core\.(windows\.net|usgovcloudapi\.net|chinacloudapi\.cn)"
    r"|fabric\.microsoft\.com)",
    "AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN",
)


class StoreSettings:
    """What the environment says about the store of one address. No message repeats a variable's value."""

    def __init__(self, address: str, environment: Mapping[str, str]) -> None:
        self._address, self._environment = address, environment
        self._store = {"s3": _S3, "gs": _GOOGLE}.get(address[:2].lower(), _AZURE)
        self.is_s3 = self._store is _S3
        self.endpoint = next(filter(None, map(environment.get, self._store.endpoints)), "")

    def check(self, *, delta: bool = False) -> None:
        """Refuse settings with which the library would use credentials that the user did not mean it to.

        deltalake has an older copy of the library, which reads other variables.
        """
        if delta and self.is_s3:
            self._refuse_stray_endpoint()
        if self._is_true(self._store.anonymous):
            return
        chosen = self._chosen(delta)
        if chosen is None and self._has_azure_login():
            return
        if chosen is None:
            self._refuse_lookup(delta)
        if (
            chosen is None
            or chosen.is_machines
            or self._azure_type() in ("managed_identity", "workload_identity")
        ):
            self._refuse_custom_endpoint()

    def _chosen(self, delta: bool) -> _Credentials | None:
        """Return the set that the library will use. It takes an empty variable for one that is set."""
        usable = [each for each in self._store.credentials if not (delta and each is _GOOGLE_TOKEN)]
        meant = [
            each for each in usable if any(name in self._environment for name in " ".join(each.signs).split())
        ]
        chosen = next((each for each in meant if not self._missing(each)), None)
        if meant and (chosen is None or (meant[0] is _AWS_KEYS and chosen is not _AWS_KEYS)):
            needed = [spellings.split()[0] for spellings in (*meant[0].signs, *meant[0].also)]
            raise InputError(
                f"{self._address}: the credentials are incomplete. Missing or empty: "
                f"{', '.join(self._missing(meant[0]))}. Set {' and '.join(needed)}, or unset "
                f"{'them all' if len(needed) > 1 else 'it'}."
            )
        return chosen

    def _refuse_lookup(self, delta: bool) -> None:
        """Refuse settings that the library would ignore in favour of the machine's own credentials."""
        if self._store is _GOOGLE and delta and self._value("GOOGLE_BEARER_TOKEN"):
            raise InputError(
                f"{self._address}: is a Delta table, whose reader cannot use GOOGLE_BEARER_TOKEN. "
                f"Set {self._store.advice}."
            )
        if not self.is_s3:
            return
        if self._value("AWS_PROFILE AWS_DEFAULT_PROFILE"):
            raise InputError(
                f"{self._address}: AWS_PROFILE is set, but profiles are not read. Put its credentials in the "
                'environment with: eval "$(aws configure export-credentials --format env)"'
            )
        if self._is_true("AWS_EC2_METADATA_DISABLED"):
            raise InputError(
                f"{self._address}: there are no credentials, and AWS_EC2_METADATA_DISABLED forbids looking "
                f"for the machine's. {self._remedy()}"
            )
        if self._value("AWS_SESSION_TOKEN"):
            raise InputError(f"{self._address}: AWS_SESSION_TOKEN is set without its keys. {self._remedy()}")

    def _refuse_custom_endpoint(self) -> None:
        for name in self._store.endpoints:
            if (endpoint := self._environment.get(name)) and not self._is_providers(endpoint):
                raise InputError(
                    f"{self._address}: {name} names a custom endpoint, and this machine's own credentials "
                    f"are never sent to one. {self._remedy()}"
                )

    def _refuse_stray_endpoint(self) -> None:
        """Refuse a variable that deltalake would take for the endpoint.

        It reads S3's settings in any letter case, and without their AWS_.
        """
        for name in self._environment.keys() - self._store.endpoints:
            is_endpoint = name.upper() in (*self._store.endpoints, "ENDPOINT", "ENDPOINT_URL")
            if is_endpoint and not self.endpoint:
                raise InputError(
                    f"{self._address}: is a Delta table, whose reader would take the variable {name} for the "
                    "store's endpoint. Unset it, or set AWS_ENDPOINT_URL."
                )

    def _is_providers(self, endpoint: str) -> bool:
        return bool(re.fullmatch(rf"(?i)https://({self._store.own_hosts})(:443)?(/.*)?", endpoint))

    def _has_azure_login(self) -> bool:
        """Whether the user asked for the Azure CLI's login, or for the emulator's fixed key."""
        if self._store is not _AZURE:
            return False
        kind = self._azure_type()
        uses_cli = kind == "azure_cli" or (kind == "auto" and self._is_true("AZURE_USE_AZURE_CLI"))
        return uses_cli or self._is_true("AZURE_STORAGE_USE_EMULATOR")

    def _azure_type(self) -> str | None:
        return self._environment.get("AZURE_CREDENTIAL_TYPE", "auto") if self._store is _AZURE else None

    def _remedy(self) -> str:
        return f"Set {self._store.advice}, or {self._store.anonymous}=true for a public bucket."

    def _missing(self, credentials: _Credentials) -> list[str]:
        needed = (*credentials.signs, *credentials.also)
        return [spellings.split()[0] for spellings in needed if not self._value(spellings)]

    def _value(self, spellings: str) -> str | None:
        return next(filter(None, map(self._environment.get, spellings.split())), None)

    def _is_true(self, name: str) -> bool:
        return self._environment.get(name, "").lower() in _TRUE
