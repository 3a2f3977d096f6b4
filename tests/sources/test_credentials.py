"""These tests only read dictionaries. They open no connection."""

import pytest

from governance import InputError
from governance.tables.stores.credentials import StoreSettings

ENDPOINTS = {"s3": "AWS_ENDPOINT_URL", "gs": "GOOGLE_BASE_URL", "az": "AZURE_STORAGE_ENDPOINT"}
CUSTOM = "https://store.example"
KEYS = "AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY"
APPLICATION = "AZURE_CLIENT_ID AZURE_TENANT_ID"


def check(scheme, variables, *, endpoint=None, delta=False):
    """`variables` lists NAME or NAME=VALUE."""
    environment = dict((*each.split("="), "dummy")[:2] for each in variables.split())
    if endpoint:
        environment[ENDPOINTS[scheme]] = endpoint
    StoreSettings(f"{scheme}://bank/t", environment).check(delta=delta)


@pytest.mark.parametrize(
    ("scheme", "variables"),
    [
        ("s3", f"{KEYS} AWS_PROFILE AWS_EC2_METADATA_DISABLED=true AWS_WEB_IDENTITY_TOKEN_FILE"),
        ("s3", "AWS_SKIP_SIGNATURE=True"),
        ("gs", "GOOGLE_APPLICATION_CREDENTIALS"),
        ("gs", "GOOGLE_SERVICE_ACCOUNT_KEY"),
        ("gs", "GOOGLE_BEARER_TOKEN"),
        ("gs", "GOOGLE_SKIP_SIGNATURE=1"),
        ("az", "AZURE_STORAGE_ACCOUNT_KEY"),
        ("az", "AZURE_STORAGE_SAS_TOKEN"),
        ("az", f"{APPLICATION} AZURE_CLIENT_SECRET"),
        ("az", "AZURE_USE_AZURE_CLI=true"),
    ],
)
def test_the_users_own_credentials_may_go_to_any_endpoint(scheme, variables):
    check(scheme, variables, endpoint=CUSTOM)


@pytest.mark.parametrize(
    ("scheme", "variables"),
    [
        ("s3", ""),
        ("s3", "AWS_SKIP_SIGNATURE=false"),
        ("s3", "AWS_WEB_IDENTITY_TOKEN_FILE AWS_ROLE_ARN"),
        ("s3", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"),
        ("s3", "AWS_CONTAINER_CREDENTIALS_FULL_URI AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
        ("gs", ""),
        ("az", "AZURE_STORAGE_ACCOUNT_NAME AZURE_CLIENT_ID"),
        ("az", f"{APPLICATION} AZURE_FEDERATED_TOKEN_FILE AZURE_STORAGE_SAS_TOKEN"),
        ("az", "AZURE_STORAGE_ACCOUNT_KEY AZURE_CREDENTIAL_TYPE=managed_identity"),
    ],
)
def test_a_machines_credentials_go_only_to_their_provider(scheme, variables):
    providers = {
        "s3": "https://bucket.vpce-1a-2b.s3.eu-west-1.vpce.amazonaws.com",
        "gs": "https://storage.europe-west3.rep.googleapis.com",
        "az": "https://bank.blob.core.usgovcloudapi.net",
    }
    own = providers[scheme]
    check(scheme, variables)
    check(scheme, variables, endpoint=own)
    others = (
        CUSTOM,
        own.replace("https", "http"),
        f"{own}.example",
        f"{own}@store.example",
        f"{CUSTOM}/{own[8:]}",
    )
    for endpoint in (*others, "https://s3-1.eu-west-1.elb.amazonaws.com"):
        with pytest.raises(InputError, match=f"{ENDPOINTS[scheme]} names a custom endpoint"):
            check(scheme, variables, endpoint=endpoint)


@pytest.mark.parametrize(
    ("scheme", "variables", "message"),
    [
        ("s3", "AWS_ACCESS_KEY_ID", "empty: AWS_SECRET_ACCESS_KEY"),
        ("s3", "AWS_ACCESS_KEY_ID= AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "empty: AWS_ACCESS_KEY_ID"),
        ("s3", "AWS_WEB_IDENTITY_TOKEN_FILE", "empty: AWS_ROLE_ARN"),
        ("s3", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "empty: AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
        ("s3", "AWS_SESSION_TOKEN", "without its keys"),
        ("s3", "AWS_SKIP_SIGNATURE=false AWS_EC2_METADATA_DISABLED=TRUE", "forbids"),
        ("s3", "AWS_ROLE_ARN AWS_EC2_METADATA_DISABLED=true", "forbids"),
        ("s3", "AWS_SKIP_SIGNATURE=0 AWS_PROFILE", "profiles are not read"),
        ("gs", "GOOGLE_APPLICATION_CREDENTIALS=", "empty: GOOGLE_APPLICATION_CREDENTIALS"),
        ("az", "AZURE_CLIENT_SECRET AZURE_CLIENT_ID", "empty: AZURE_TENANT_ID"),
        ("az", "AZURE_FEDERATED_TOKEN_FILE", "empty: AZURE_CLIENT_ID, AZURE_TENANT_ID"),
    ],
)
def test_half_set_variables_do_not_lead_to_the_metadata_service(scheme, variables, message):
    with pytest.raises(InputError, match=message) as caught:
        check(scheme, variables)
    assert "dummy" not in str(caught.value)


def test_deltalake_reads_other_variables():
    check("gs", "GOOGLE_BEARER_TOKEN GOOGLE_APPLICATION_CREDENTIALS", delta=True)
    with pytest.raises(InputError, match="cannot use GOOGLE_BEARER_TOKEN"):
        check("gs", "GOOGLE_BEARER_TOKEN", delta=True)
    check("s3", "ENDPOINT_URL")
    with pytest.raises(InputError, match="would take the variable ENDPOINT_URL"):
        check("s3", "ENDPOINT_URL", delta=True)
