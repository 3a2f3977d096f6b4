"""Measure the time and peak memory of a run on each kind of source, and print the table of docs/sources.md.

It needs Linux, the dev extra and PostgreSQL's programs. Run it from the project's folder:

    python -m benchmarks.sources
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

from tests.sources import servers

BATCH_ROWS = 1_000_000
QUERY = {"url_from": "BANK", "query": "select * from scored"}
HOLDOUTS = {
    "Parquet": {"path": "scored"},
    "Delta, a file for each million rows": {"path": "delta"},
    "PostgreSQL": {"database": QUERY},
    "Parquet, joined to a label for every row": {"path": "log", "labels": {"path": "labels"}},
}


def write_tables(work: Path, rows: int, url: str) -> None:
    import numpy as np
    import polars as pl
    import psycopg

    random = np.random.default_rng(0)
    with psycopg.connect(url) as connection:
        connection.execute(
            "create unlogged table scored (id text, score float8, label int2, amount float8, market text)"
        )
        for start in range(0, rows, BATCH_ROWS):
            size = min(BATCH_ROWS, rows - start)
            score = 1 / (1 + np.exp(8 - 2 * random.standard_normal(size)))
            batch = pl.DataFrame(
                {
                    "id": "txn-" + pl.Series(start + random.permutation(size)).cast(pl.String),
                    "score": score,
                    "label": (random.random(size) < score).astype(np.int16),
                    "amount": random.lognormal(4, 1, size).round(2),
                    "market": random.choice(["BR", "DE", "FR", "US"], size),
                }
            )
            labels = batch.select("id", "label").reverse()
            for name, table in {"scored": batch, "log": batch.drop("label"), "labels": labels}.items():
                table.write_parquet(work / name / f"{start:012}.parquet", mkdir=True)
            batch.write_delta(work / "delta", mode="append")
            with connection.cursor().copy("copy scored from stdin (format csv)") as copy:
                copy.write(batch.write_csv(include_header=False))


def measure(work: Path, holdout: dict[str, object], url: str) -> tuple[float, float, dict[str, float]]:
    """Return the seconds, the peak megabytes and the overall values of one whole process."""
    roles = {"label": "label", "id": "id", "amount": "amount", "segments": ["market"]}
    plan = {
        "model": {"score": "score", "threshold": 0.1},
        "holdout": holdout | roles,
        "policy": "policy.yaml",
    }
    (work / "plan.yaml").write_text(json.dumps(plan))
    (work / "policy.yaml").write_text("requirements: [{id: auc, metric: roc_auc, at_least: 0.7}]")
    run = ["validate", work / "plan.yaml", "--format", "json", "--out", work / "run", "--force"]
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "governance", *run], env=os.environ | {"BANK": url}, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"The run on {holdout} failed.")
    found = json.loads((work / "run" / "record.json").read_text())["measurements"]
    values = {one["metric"]: one["value"] for one in found if not one["segment"] and one["value"] is not None}
    return seconds, usage.ru_maxrss * 1024 / 1e6, values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder, servers.postgres() as url:
        # In another process, because a child's peak memory starts from its parent's.
        writer = get_context("spawn").Process(target=write_tables, args=(Path(folder), rows, url))
        writer.start()
        writer.join()
        if writer.exitcode:
            sys.exit("The tables could not be written.")
        print("| source | time | peak memory | values differ from Parquet's by |\n|---|---|---|---|")
        first = None
        for name, holdout in HOLDOUTS.items():
            seconds, megabytes, values = measure(Path(folder), holdout, url)
            first = first or values
            gap = max(abs(values[metric] - value) / max(abs(value), 1) for metric, value in first.items())
            print(f"| {name} | {seconds:.0f} s | {megabytes:,.0f} MB | {gap:.0g} |", flush=True)


if __name__ == "__main__":
    main()
