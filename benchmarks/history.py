"""Print the peak memory and the time of `governance history` on many runs with daily periods."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import date, timedelta
from multiprocessing import get_context
from pathlib import Path

DAYS = 365


def write_runs(work: Path, count: int) -> None:
    """Validate a year of rows once, and store its record again for each later week."""
    import numpy as np
    import polars as pl

    import governance

    random, rows = np.random.default_rng(0), 200 * DAYS
    score = random.beta(1, 9, rows)
    days = np.datetime64(date(2015, 1, 1)) + np.arange(rows) % DAYS
    holdout = pl.DataFrame({"score": score, "label": random.random(rows) < score, "day": days})
    plan = {
        "model": {"name": "daily", "score": "score", "threshold": 0.2},
        "holdout": {"label": "label", "time": "day", "period": "day"},
    }
    requirements = [
        {"id": "ranking", "metric": "roc_auc", "at_least": 0.7},
        {"id": "load", "metric": "alert_rate", "segment": "day", "at_most": 0.3},
    ]
    record = governance.validate(plan, holdout=holdout, policy={"requirements": requirements})
    facts = record.holdout
    for week in range(count):
        ends = {
            name: getattr(facts, name) + timedelta(weeks=week)
            for name in ("first_time", "last_time", "latest_time")
        }
        (work / f"{week:04}").mkdir()
        later = record.model_copy(update={"holdout": facts.model_copy(update=ends)})
        (work / f"{week:04}" / "record.json").write_bytes(later.to_json())


def measure(count: int = 500, python: str | Path = sys.executable) -> tuple[float, float]:
    """Return the peak megabytes and the seconds of one whole process."""
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as out:
        # In another process, because a child's peak memory starts from its parent's.
        writer = get_context("spawn").Process(target=write_runs, args=(Path(work), count))
        writer.start()
        writer.join()
        start = time.perf_counter()
        command = [python, "-m", "governance", "history", work, "--out", out]
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        seconds = time.perf_counter() - start
        if status or len(json.loads(Path(out, "history.json").read_bytes())["models"][0]["runs"]) != count:
            sys.exit("The history failed, or lacks runs.")
    return usage.ru_maxrss * 1024 / 1e6, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500)
    count = parser.parse_args().runs
    megabytes, seconds = measure(count)
    print(f"history of {count} runs of {DAYS} daily periods: {megabytes:,.0f} MB at peak, {seconds:.0f} s")


if __name__ == "__main__":
    main()
