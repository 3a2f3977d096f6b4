"""Measure how a run on Dask grows with the parts of a table in the tests' S3 mock, for docs/scale.md.

    python -m benchmarks.store_on_dask

The files are tiny, so that the figures are the cost of a part and not of its rows. A run would merge such
files into a few parts, so that is switched off here: each is a part, as a large file is.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import psutil

from tests.sources import servers

BUCKET = "bank"
ROWS_EACH = 50
UNMERGED = (
    "from governance.tables.formats import parquet; parquet.TINY_ROWS = 1; "
    "from governance.cli import main; main()"
)
PLAN = {
    "model": {"score": "score", "threshold": 0.5},
    "holdout": {"label": "label"},
    "policy": "credit-review",
}


@contextmanager
def mock_store(root: Path) -> Iterator[dict[str, str]]:
    """Serve the folders below `root` as buckets on loopback, and yield the variables that reach them."""
    with servers.store() as store:
        store.serve(root)
        store.is_unchanging = True
        yield store.environment()


@contextmanager
def cluster(variables: dict[str, str], workers: int) -> Iterator[SimpleNamespace]:
    """Yield a cluster whose workers have one thread each, in Polars and Arrow too."""
    one_thread = {"POLARS_MAX_THREADS": "1", "OMP_NUM_THREADS": "1"}
    with (
        tempfile.TemporaryDirectory() as home,
        servers.cluster(Path(home), variables | one_thread, workers) as made,
    ):
        yield made


def write_parts(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    scores = random.random(count * ROWS_EACH) ** 20
    rows = pl.DataFrame({"label": (random.random(len(scores)) < scores).astype(np.int8), "score": scores})
    folder.mkdir(parents=True)
    for number, part in enumerate(rows.iter_slices(ROWS_EACH)):
        part.write_parquet(folder / f"{number:06}.parquet")


def cpu_seconds(processes: list[subprocess.Popen[bytes]]) -> float:
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def measure(work: Path, count: int, dask: SimpleNamespace, variables: dict[str, str]) -> str:
    if not (work / BUCKET / str(count)).exists():
        write_parts(work / BUCKET / str(count), count)
    command = [sys.executable, "-c", UNMERGED, "validate", "plan.yaml", "--format", "json", "--force"]
    command += ["--holdout", f"s3://{BUCKET}/{count}/", "--scheduler", dask.address, "--out", "run"]
    before = cpu_seconds([dask.scheduler]), cpu_seconds(dask.workers)
    environment = {name: value for name, value in os.environ.items() if not servers.is_about_a_store(name)}
    client = subprocess.Popen(command, cwd=work, env=environment | variables, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(client.pid, 0)
    client.returncode = os.waitstatus_to_exitcode(status)
    if client.returncode not in (0, 1):
        sys.exit(f"{command} failed.")
    scheduler, workers = cpu_seconds([dask.scheduler]) - before[0], cpu_seconds(dask.workers) - before[1]
    held = psutil.Process(dask.scheduler.pid).memory_info().rss
    return (
        f"| {count:,} | {usage.ru_utime + usage.ru_stime:.1f} s | {usage.ru_maxrss * 1024 / 1e6:.0f} MB "
        f"| {scheduler:.1f} s | {held / 1e6:.0f} MB | {workers:.1f} s |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, nargs="+", default=[1000, 10_000])
    counts = parser.parse_args().parts
    print("| parts | `governance`: CPU | peak memory | scheduler: CPU | memory | workers: CPU |")
    print("|---" * 6 + "|")
    with (
        tempfile.TemporaryDirectory() as work,
        mock_store(Path(work)) as variables,
        cluster(variables, 2) as dask,
    ):
        Path(work, "plan.yaml").write_text(json.dumps(PLAN))
        measure(Path(work), 10, dask, variables)  # The workers import what they need.
        for count in counts:
            print(measure(Path(work), count, dask, variables), flush=True)


if __name__ == "__main__":
    main()
