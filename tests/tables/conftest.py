import polars as pl
import pytest

from governance.columns import Need
from governance.errors import InputError
from governance.plan import HoldoutSpec
from governance.tables import IMMATURE, Audit, Reader, open_table


@pytest.fixture
def reader(tmp_path):
    """Open text, bytes, a path or a frame. `kinds` gives each column's kind, or its whole Need."""

    def open_reader(source, kinds, name="holdout.csv", keep=(), **plan):
        if isinstance(source, str | bytes):
            (tmp_path / name).write_bytes(source.encode() if isinstance(source, str) else source)
            source = tmp_path / name
        needs = {key: kind if isinstance(kind, Need) else Need(key, kind) for key, kind in kinds.items()}
        spec = HoldoutSpec(**plan)
        return Reader(open_table(source, spec), needs, spec, **{f"keep_{rows}": True for rows in keep})

    return open_reader


@pytest.fixture
def read(reader):
    """Return the rows and the facts, having seen that the second pass repeats the first."""

    def both_passes(*given, **plan):
        opened = reader(*given, **plan)
        checked = [batch for part in opened.parts for batch in opened.check(part)]
        facts = opened.conclude(sum((audit for _, audit in checked), Audit()))
        rows = pl.concat([rows for rows, _ in checked])
        again = pl.concat([rows for part in opened.parts for rows in opened.read(part)])
        assert again.equals(rows)
        assert again.schema == rows.schema
        assert facts.rows_used == rows.height - (rows[IMMATURE].sum() if IMMATURE in rows else 0)
        return rows, facts

    return both_passes


@pytest.fixture
def refusal(read):
    def message(*given, **plan):
        with pytest.raises(InputError) as caught:
            read(*given, **plan)
        return str(caught.value)

    return message


@pytest.fixture
def values(read):
    """Read the cells as one column of a file with the given separator."""

    def column(cells, kind, separator="\t", **plan):
        text = "".join(f"k{separator}{cell}\n" for cell in ["x", *cells])
        return read(text, {"x": kind}, **plan)[0]["x"].to_list()

    return column


@pytest.fixture
def small_batches(monkeypatch):
    """Cut even a small file into many batches."""
    for place in ("delimited.CHUNK_CHARS", "jsonlines.CHUNK_CHARS"):
        monkeypatch.setattr(f"governance.tables.formats.{place}", 24)
    for place in ("table.CHECK_ROWS", "formats.frames.BATCH_ROWS", "formats.parquet.TINY_ROWS"):
        monkeypatch.setattr(f"governance.tables.{place}", 3)
    monkeypatch.setattr("governance.tables.reader.BATCH_ROWS", 2)
