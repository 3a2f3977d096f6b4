import traceback
from hashlib import sha256
from pathlib import Path

import polars as pl
import pytest
from deltalake import DeltaTable, write_deltalake

from governance import InputError
from governance.run.setup import Setup
from governance.tables.stores import object_stores as stores
from tests.sources.servers import SECRET, TOKEN

every_store = pytest.mark.parametrize("scheme", ["s3", "gs", "az"])


@pytest.fixture(autouse=True)
def _only_the_mock(store, monkeypatch):
    monkeypatch.setattr(stores, "BUSY_SECONDS", 0)


def write(files):
    for name, text in files.items():
        Path("bank", name).parent.mkdir(parents=True, exist_ok=True)
        Path("bank", name).write_text(text)


def refusal(read, path):
    with pytest.raises(InputError) as caught:
        read(path=path)
    shown = "".join(traceback.format_exception(caught.value))
    assert SECRET not in shown
    assert TOKEN not in shown
    assert not list(Path("tmp").iterdir())
    return str(caught.value)


@every_store
def test_an_object_gives_the_values_and_the_hash_of_the_file(rows, run, expected, scheme):
    rows.write_parquet("bank/März 1.parquet")
    record = run(path=f"{scheme}://bank/März 1.parquet")
    assert record.measurements == expected.measurements
    read = record.input("holdout")
    assert (read.path, read.snapshot) == (f"{scheme}://bank/März 1.parquet", True)
    assert read.sha256 == sha256(Path("bank/März 1.parquet").read_bytes()).hexdigest()
    assert SECRET.encode() not in record.to_json()
    assert TOKEN.encode() not in record.to_json()


@every_store
def test_a_folder_and_a_glob(read, scheme):
    pl.DataFrame({"n": [1, 2], "m": ["D E", "FR"]}).write_parquet("bank/t", partition_by="m")
    write({"t/_SUCCESS": "", "t2/a.csv": "n\n3\n", "t2/b.csv": "n\n4\n", "t2/c.txt": "n\n5\n"})
    assert read(path=f"{scheme}://bank/t").rows() == [(1, "D E"), (2, "FR")]
    assert read(path=f"{scheme}://bank/t/", where="n = 2").rows() == [(2, "FR")]
    assert read(path=f"{scheme}://bank/t2/*.csv")["n"].to_list() == ["3", "4"]
    assert read(path=f"{scheme}://bank/t?/?.txt")["n"].to_list() == ["5"]


def test_a_delta_table_in_a_store(rows, run, read, same_values):
    write_deltalake("bank/t", pl.concat([rows, rows.with_columns(score=-1.0)]), partition_by="region")
    DeltaTable("bank/t").delete("score < 0")
    record = run(path="s3://bank/t/")
    same_values(record)
    assert record.input("holdout").version == 1
    assert read(path="s3://bank/t", version=0).height == 2 * rows.height
    for inside in ("t/region=east", "t/**/*.parquet", "t/region=east/*.parquet", ""):
        assert "Delta table" in refusal(read, f"s3://bank/{inside}")


def test_an_argument_may_be_an_address(cells):
    write({"t.csv": "n\n1\n"})
    for given in ("s3://bank/t.csv", Path("s3://bank/t.csv")):
        setup = Setup({"holdout": {"database": {"url_from": "UNSET", "query": "select 1"}}})
        assert cells(setup.table("holdout", given)).item() == "1"
    with pytest.raises(InputError, match="holds a password, a token or options") as caught:
        setup.table("holdout", f"az://bank/t.csv?sig={TOKEN}")
    assert TOKEN not in str(caught.value)


@every_store
@pytest.mark.parametrize("fault", ["refuse", "cut"])
def test_a_store_that_fails_gives_no_rows_and_no_secret(store, read, scheme, fault):
    write({"t/a.csv": "n\n" + "1\n" * 1000})
    store.fault = fault
    for name in ("a.csv", "*.csv"):
        assert "No row of it was used" in refusal(read, f"{scheme}://bank/t/{name}")


def test_a_store_that_falls_silent_times_out(store, read, monkeypatch):
    monkeypatch.setattr(stores, "SILENT_SECONDS", 1)
    write({"a.csv": "n\n" + "1\n" * 1000})
    store.fault = "stall"
    assert "No row of it was used" in refusal(read, "s3://bank/a.csv")


@pytest.mark.parametrize(("path", "ending"), [("t/*.parquet", ".parquet"), ("d", ".json"), ("d", ".parquet")])
def test_a_busy_store_is_asked_again(store, read, monkeypatch, path, ending):
    monkeypatch.setattr(stores, "BUSY_SECONDS", 30)
    pl.DataFrame({"n": [1]}).write_parquet("bank/t/a.parquet", mkdir=True)
    write_deltalake("bank/d", pl.DataFrame({"n": [1]}))
    store.busy = {ending: 1.2}
    assert read(path=f"s3://bank/{path}").item() == 1


def test_a_store_that_stays_busy_is_given_up(store, read):
    write({"a.csv": "n\n1\n"})
    store.busy = {".csv": 1000}
    assert "503" in refusal(read, "s3://bank/a.csv")


@every_store
def test_the_marker_of_an_empty_folder_is_no_file(store, read, scheme):
    pl.DataFrame({"n": [1], "m": ["DE"]}).write_parquet("bank/t", partition_by="m")
    store.markers = ["t/", "t/m=DE/", "t/m=FR/", "t/m=1.5/", "t/old/", "t/_temporary/", "empty/", "empty/a/"]
    write({"t/m=IT_$folder$": "", "t/m=ES": ""})
    for path in ("t", "t/", "t/**"):
        assert read(path=f"{scheme}://bank/{path}").rows() == [(1, "DE")]
    assert "is empty" in refusal(read, f"{scheme}://bank/empty/")


def test_an_empty_file_is_no_marker(read):
    pl.DataFrame({"n": [1]}).write_parquet("bank/t/a.parquet", mkdir=True)
    write({"t/b.parquet": ""})
    assert "b.parquet" in refusal(read, "s3://bank/t/")


def test_a_profiles_token_is_not_sent_with_the_keys(store, read, monkeypatch, tmp_path):
    write_deltalake("bank/t", pl.DataFrame({"n": [1]}))
    Path(".aws").mkdir()
    Path(".aws/credentials").write_text("[other]\naws_session_token = dummy-other\n")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("AWS_SESSION_TOKEN")
    assert read(path="s3://bank/t").item() == 1
    assert store.tokens == {None}


def test_a_delta_table_is_refused_a_token_that_its_reader_would_ignore():
    write({"t/_delta_log/0.json": "{}"})
    with pytest.raises(InputError, match="cannot use GOOGLE_BEARER_TOKEN"):
        stores.Remote("gs://bank/t", "holdout")


@pytest.mark.parametrize("name", ["b.csv", "c.csv"])
def test_a_folder_that_is_being_written_is_refused(store, read, name):
    write({"a.csv": "n\n1\n", "b.csv": "n\n2\n"})
    store.on_get = lambda: write({name: "n\n3\n"})
    assert "changed" in refusal(read, "s3://bank/*.csv")


def test_messages_name_the_address(read):
    write({"t/a.csv": "n,n\n1,2\n3,4,5\n", "t/b.parquet": "PAR1 cut", "empty.csv": ""})
    assert refusal(read, "s3://bank/t/a.csv").startswith("s3://bank/t/a.csv")
    assert refusal(read, "s3://bank/t/*.parquet").startswith("s3://bank/t/b.parquet")
    assert "does not exist, or is empty" in refusal(read, "s3://bank/empty.csv")
    assert "matches no file" in refusal(read, "s3://bank/t/*.xlsx")


@pytest.mark.parametrize(("profile", "message"), [("", "there are no credentials"), ("risk", "AWS_PROFILE")])
def test_missing_credentials_are_not_looked_for(store, read, monkeypatch, profile, message):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_PROFILE", profile)
    assert message in refusal(read, "s3://bank/t.csv")
    assert not store.asked


def test_init_writes_the_address_into_a_plan(command):
    write({"a.csv": "label,score\n1,0.9\n0,0.1\n"})
    assert command("init", "s3://bank/*.csv", "--out", "review").code == 0
    assert 'path: "s3://bank/*.csv"' in Path("review/plan.yaml").read_text()
