import io

import polars as pl
from rich.console import Console

from governance.report import draw
from governance.report.formats.terminal import show


def test_very_long_segment_values_are_shortened_everywhere_and_stay_apart(run_plan, make_rows):
    first, second = "x" * 5000 + "a", "x" * 5000 + "b"
    rows = make_rows(600).with_columns(shop=pl.Series([first, second, second] * 200))
    rule = {"id": "one", "metric": "rows", "at_least": 201, "segment": {"column": "shop", "value": first}}
    record = run_plan(
        rows,
        rule,
        reference_rows=make_rows(600, seed=1).with_columns(rows["shop"]),
        holdout={"segments": ["shop"]},
        fairness={"attribute": "shop", "reference_group": second},
    )
    assert record.findings[-1].checks[0].measurement.value == 200
    assert len(set(record.divisions[0].values)) == 2
    console = Console(file=io.StringIO(), width=10_000)
    show(record, console)
    files = draw(record, record.to_json(), ["html", "md", "junit"])
    assert not [
        text for text in (*map(bytes.decode, files.values()), console.file.getvalue()) if "x" * 121 in text
    ]
