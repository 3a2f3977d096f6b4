"""One table, saved in every form, gives the same rows and facts."""

import gzip
import json
from datetime import datetime

import polars as pl
import pyarrow.feather
import pytest

KINDS = {"id": "id", "day": "time", "region": "category", "age": "any", "amount": "amount"}
KINDS |= {"score": "score", "label": "label"}
TABLE = pl.DataFrame(
    {
        "id": ["007", "008", "9", "10"],
        "day": [datetime(2026, 1, day) for day in (2, 13, 20, 31)],
        "region": ["north", "Süd", None, "north"],
        "age": [30.0, None, 41.0, 52.0],
        "amount": [1234.5, 20.0, 0.25, 7.0],
        "score": [0.123456789012345, 1e-12, 0.5, 1.0],
        "label": [1, 0, 0, 1],
    }
)
CLEAN = """\
id,day,region,age,amount,score,label
007,2026-01-02,north,30,1234.5,0.123456789012345,1
008,2026-01-13,Süd,,20,1e-12,0
9,2026-01-20,,41,0.25,0.5,0
10,2026-01-31,north,52,7,1,1
"""
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

TEXTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234,5", "1.234,50"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.50"'),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "title": "Holdout, January\n\n" + CLEAN,
    "padded title": "Holdout,,,,,,\nExported,2026,,,,,\n,,,,,,\n" + CLEAN,
    "title over semicolons": "Holdout, January\n" + EUROPEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "empty rows": CLEAN.replace("\n", "\n\n") + ",,,,,,\n  \n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": f"{HEADER},\n{BODY}",
    "trailing separator in the rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "index column": "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
    "header case and spaces": f" {HEADER.upper().replace(',', ' , ')}\n{BODY}",
    "spaces after separators": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "NA": CLEAN.replace(",,", ",NA,"),
    "day first": CLEAN.replace("2026-01-02", "02/01/2026").replace("2026-01-13", "13/01/2026"),
    "labels with fractions": CLEAN.replace(",1\n", ",1.0\n").replace(",0\n", ",0.0\n"),
    "separate accents": CLEAN.replace("ü", "u\u0308"),
    "gzip": gzip.compress(CLEAN.encode()),
}
WRITERS = {
    "a.parquet": lambda path: TABLE.write_parquet(path, row_group_size=1),
    "a[1]*.parquet": TABLE.write_parquet,
    "no-suffix": TABLE.write_parquet,
    "a.arrow": TABLE.write_ipc,
    "a.arrows": TABLE.write_ipc_stream,
    "a.feather": lambda path: pyarrow.feather.write_feather(TABLE.to_arrow(), path, chunksize=1),
    "a.jsonl": TABLE.write_ndjson,
    "a.jsonl.gz": lambda path: path.write_bytes(gzip.compress(TABLE.write_ndjson().encode())),
    "sparse.jsonl": lambda path: path.write_text(
        "\n\n".join(
            json.dumps({k: v for k, v in r.items() if v is not None}, default=str) for r in TABLE.to_dicts()
        )
    ),
    "a.xlsx": TABLE.write_excel,
    "A.XLSX": lambda path: TABLE.write_excel(path, position="C4"),
}


def assert_is_the_table(found, read):
    rows, facts = found
    assert rows.equals(TABLE.with_columns(pl.col("label") == 1, __row__=pl.Series([1, 2, 3, 4])))
    particular = {"reading", "empty_rows"}
    assert facts.model_dump(exclude=particular) == read(TABLE, KINDS)[1].model_dump(exclude=particular)


@pytest.fixture(params=["one batch", "many batches"])
def batches(request):
    if request.param == "many batches":
        request.getfixturevalue("small_batches")


@pytest.mark.parametrize("form", TEXTS)
def test_text_forms(read, batches, form):
    assert_is_the_table(read(TEXTS[form], KINDS), read)


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(read, batches, tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_is_the_table(read(tmp_path / name, KINDS), read)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_must_be_named(read, refusal, encoding):
    assert "holdout.encoding" in refusal(CLEAN.encode(encoding), KINDS)
    assert_is_the_table(read(CLEAN.encode(encoding), KINDS, encoding=encoding), read)


def test_the_facts_say_how_the_file_was_read(read):
    facts = read("Title\n" + EUROPEAN + "\n;;;;;;\n", KINDS)[1]
    expected = {"format": "CSV", "separator": "semicolon", "decimal mark": "comma", "header": "line 2"}
    assert expected.items() <= facts.reading.items()
    assert (facts.rows_read, facts.empty_rows) == (4, 2)


@pytest.mark.parametrize(
    ("data", "name", "words"),
    [
        (b"", "a.csv", "is empty"),
        (b"\n \n", "a.csv", "is empty"),
        (HEADER.encode(), "a.csv", "no rows"),
        (BODY.encode(), "a.csv", "holdout.header_row"),
        (b"not parquet", "a.parquet", "cannot be read as Parquet"),
        (b"ARROW1\0\0cut", "a.arrow", "cannot be read as Arrow"),
        (b"PK\x03\x04cut", "a.xlsx", "cannot be read as an xlsx"),
        (gzip.compress(CLEAN.encode())[:-9], "a.csv.gz", "cannot be read"),
        (b"\xd0\xcf\x11\xe0", "a.xls", "xls workbook"),
        (b"\x80\x05data", "a.pkl", "pickle"),
        (CLEAN.encode("utf-16-le"), "a.csv", "holdout.encoding"),
        (b'[\n {\n  "id": 1\n }\n]', "a.json", "line 1: is not one whole JSON object"),
        (b'{"id": 1}\n\n{"id": 2\n', "a.jsonl", "line 3: is not one whole JSON object"),
        (b'{"id": 1, "id": 2}\n', "a.jsonl", "repeats the column 'id'"),
    ],
)
def test_files_that_cannot_be_read(refusal, data, name, words):
    message = refusal(data, KINDS, name)
    assert name in message
    assert words in message


def test_a_missing_file(refusal, tmp_path):
    assert "Check holdout.path" in refusal(tmp_path / "none.csv", KINDS)


def test_json_as_python_writes_it(read):
    rows = [
        {"id": 10**20 + 1, "x": float("nan")},
        {"id": 2, "x": 0.1, "inner": {"late": 1}},
        {"id": 3, "late": 4},
    ]
    found = read("\n".join(map(json.dumps, rows)), {"id": "id", "x": "number", "late": "any"}, "a.jsonl")[0]
    assert found.rows() == [("100000000000000000001", None, None, 1), ("2", 0.1, None, 2), ("3", None, 4, 3)]


@pytest.mark.parametrize("again", ['"s"', ' "s" ', r'"\u0073"'])
def test_a_json_key_may_not_repeat_on_any_line(read, refusal, again):
    start = f'{{"s":0.1,"m":{{"s":1}}}}\n{{"m":1,{again}:0.2}}\n'
    assert read(start, {"s": "score"}, "a.jsonl")[0]["s"].to_list() == [0.1, 0.2]
    message = refusal(start + f'{{"s":0.1,{again}:0.9}}\n', {"s": "score"}, "a.jsonl")
    assert "line 3" in message
    assert "repeats the column 's'" in message


def test_an_arrow_stream_must_end_where_the_file_does(refusal):
    whole = TABLE.write_ipc_stream(None).getvalue()
    for data in (whole[:-8], whole + whole):
        assert "closes an Arrow stream" in refusal(data, KINDS, "a.arrows")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("1" * 50, "too large to read"),
        ("[" * 2000 + "]" * 2000, "nested too deeply"),
        ("tru", "not one whole"),
    ],
    ids=["long number", "deep", "malformed"],
)
def test_a_json_line_that_cannot_be_read_is_named_with_its_cause(refusal, value, cause):
    lines = ['{"s": 0.5}'] * 9
    lines[6] = f'{{"s": 0.5, "other": {value}}}'
    message = refusal("\n".join(lines), {"s": "score"}, "a.jsonl")
    assert "line 7" in message
    assert cause in message


def test_json_strings_may_hold_braces_keys_and_nan(read):
    rows = [
        {"note": 'NaN {"s": Infinity', "s": 0.5, "x": float("nan")},
        {"inner": {"s": 1}, "note": "}", "s": 1},
    ]
    text = "\n".join(map(json.dumps, rows))
    found = read(text, {"note": "category", "s": "score", "x": "number"}, "a.jsonl")[0]
    assert found.rows() == [(rows[0]["note"], 0.5, None, 1), ("}", 1, None, 2)]
