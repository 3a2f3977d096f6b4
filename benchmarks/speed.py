"""Time whole processes side by side with a peer, a floor or release 2, and print the table of docs/scale.md.

    python -m benchmarks.speed

The first run installs the peers, release 2 and the project under the work folder, and makes about 5 GB
of data there. It needs Linux, Python 3.11 and the project's git history.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.bench import HERE, PEERS, PROJECT, Bench, Command, Cost
from benchmarks.history import measure as measure_history

DEMO = PROJECT / "examples" / "card-fraud"
MODEL = {"name": "benchmark", "score": "score", "threshold": 0.5}
HOLDOUT = {"label": "label", "amount": "amount"}
PLAN = {"model": MODEL, "holdout": HOLDOUT, "costs": {"false_alert": 5}, "policy": "credit-review"}
MILLION = 1_000_000
OLD = "release-2"
SIDES = ("governance", OLD)
MONITORING = {"governance": "monitoring@3", OLD: "monitoring@2"}
STORE_ROWS, STORE_PARTS = 5 * MILLION, 40


def scored(bench: Bench, rows: int) -> Path:
    return bench.data(f"{rows}.parquet", "scored", rows)


def ours(
    bench: Bench, holdout: Path, formats: str = "json", plan: Path | None = None, side: str = "governance"
) -> Command:
    run = ["validate", plan or bench.plan("plan", PLAN), "--holdout", holdout, "--format", formats]
    return [bench.program(side, "governance"), *run, "--out", f"out-{side}", "--force"]


def peer(bench: Bench, name: str, job: str, *files: str | Path) -> Command:
    return [bench.program(name), PEERS / f"{name}_{job}.py", *files]


def line(work: str, against: str, ours: float, theirs: float, most: float, unit: str = "s") -> str:
    ratio = ours / theirs
    figures = " | ".join(
        f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}" for value in (ours, theirs)
    )
    verdict = "met" if ratio <= most else "**missed**"
    return (
        f"| {work} | {against} | {figures} | {ratio:.{2 if ratio >= 0.1 else 3}f} | {most:.3g} | {verdict} |"
    )


def no_slower(work: str, own: Cost, old: Cost) -> str:
    return line(work, "release 2", own.seconds, old.seconds, 1)


def small(bench: Bench) -> Iterator[str]:
    file = scored(bench, 42_722)
    read = "import sys, numpy, polars; polars.read_parquet(sys.argv[1])"
    own, floor, old = bench.compare(
        ours(bench, file), [bench.program("governance"), "-c", read, file], ours(bench, file, side=OLD)
    )
    work = "JSON gate, 42,722 scored rows"
    yield line(work, "importing NumPy and Polars and reading the file", own.seconds, floor.seconds, 2.2)
    yield no_slower(work, own, old)


def gate(bench: Bench) -> Iterator[str]:
    file = scored(bench, 10 * MILLION)
    own, rapidstats, old = bench.compare(
        ours(bench, file), peer(bench, "rapidstats", "metrics", file), ours(bench, file, side=OLD)
    )
    work = "JSON gate, 10M scored rows"
    yield line(work, "rapidstats' point values", own.seconds, rapidstats.seconds, 1 / 2.3)
    yield no_slower(work, own, old)


def join(bench: Bench) -> Iterator[str]:
    tables = bench.data("by-id", "payments_by_id", 10 * MILLION)
    holdout = HOLDOUT | {"id": "id", "segments": ["market"]}
    policy = bench.plan("ranks", {"requirements": [{"id": "auc", "metric": "roc_auc", "at_least": 0.7}]})
    keys = {"model": MODEL | {"threshold": 0.1}, "policy": policy}
    apart = bench.plan("apart", keys | {"holdout": holdout | {"labels": {"path": tables / "labels"}}})
    own, joined, old = bench.compare(
        ours(bench, tables / "log", plan=apart),
        ours(bench, tables / "joined", plan=bench.plan("joined", keys | {"holdout": holdout})),
        ours(bench, tables / "log", plan=apart, side=OLD),
    )
    work = "10M rows joined to a label for each"
    yield line(work, "ours on the joined file", own.seconds, joined.seconds, 2)
    yield no_slower(work, own, old)


def weekly(bench: Bench) -> Iterator[str]:
    reference = bench.data("weeks-before.parquet", "weeks", 200_000, "2025-10-13", 0)
    file = bench.data("weeks.parquet", "weeks", MILLION, "2026-01-05", 1)
    holdout = {"label": "label", "time": "time", "period": "week", "segments": ["market"]}
    keys = {"model": MODEL, "holdout": holdout, "reference": {"path": reference, "label": "label"}}
    own, other = bench.compare(
        ours(bench, file, plan=bench.plan("weekly", keys | {"policy": "monitoring@3"})),
        peer(bench, "nannyml", "drift", reference, file),
    )
    work = "Weekly review, 1M rows, 50 features, 10 markets by 12 weeks"
    yield line(work, "NannyML's drift", own.seconds, other.seconds, 1 / 10)


def reports(bench: Bench) -> Iterator[str]:
    for rows, name, targets in ((42_722, "42,722", (1, 1, 1)), (MILLION, "1M", (1 / 8, 1 / 2, 1))):
        file = scored(bench, rows)
        own, *others = bench.compare(
            ours(bench, file, "html"),
            peer(bench, "evidently", "report", file, "peer.html"),
            peer(bench, "nannyml", "report", file, "peer.html"),
            ours(bench, file, "html", side=OLD),
        )
        for other, cost, most in zip(("Evidently", "NannyML", "release 2"), others, targets, strict=True):
            yield line(f"HTML report, {name} scored rows", other, own.seconds, cost.seconds, most)


def demo(bench: Bench) -> Iterator[str]:
    own, old = bench.compare(
        *([bench.program(side, "governance"), "demo", "--out", f"demo-{side}", "--force"] for side in SIDES)
    )
    yield no_slower("`governance demo`, with its PDF", own, old)
    own, old = bench.compare(*([bench.program(side, "governance"), "--help"] for side in SIDES))
    yield no_slower("`governance --help`", own, old)


def sizes(bench: Bench) -> Iterator[str]:
    files = [scored(bench, rows * MILLION) for rows in (1, 10, 100)]
    files.append(bench.data("common.parquet", "scored", 10 * MILLION, 0.2))
    million, own, large, common, old_large, old_common, sklearn = bench.compare(
        *(ours(bench, file) for file in files),
        *(ours(bench, file, side=OLD) for file in files[2:]),
        peer(bench, "sklearn", "metrics", files[1]),
    )
    yield line(
        "JSON gate, 10M scored rows", "scikit-learn's point values", own.seconds, sklearn.seconds, 1 / 3
    )
    yield line("Peak memory, 10M scored rows", "ours at 1M", own.megabytes, million.megabytes, 1.5, "MB")
    yield line("100M scored rows", "ours at 10M", large.seconds, own.seconds, 12)
    yield no_slower("100M scored rows", large, old_large)
    yield line("Peak memory, 100M scored rows", "2 GB", large.megabytes, 2000, 1, "MB")
    yield line("10M scored rows, 20% events", "ours at 0.17%", common.seconds, own.seconds, 4)
    yield no_slower("10M scored rows, 20% events", common, old_common)


def events(bench: Bench) -> Iterator[str]:
    """What 2M events add to the peak, over a holdout of the same rows that has few."""
    files = scored(bench, 10 * MILLION), bench.data("common.parquet", "scored", 10 * MILLION, 0.2)
    for name, keys in (
        ("no segments", {}),
        ("a segment and months", {"segments": ["region"], "time": "time"}),
    ):
        plan = bench.plan("events", PLAN | {"holdout": HOLDOUT | keys})
        few, many = (bench.once(ours(bench, file, plan=plan)).megabytes for file in files)
        yield f"| Memory for each event, {name} | | {(many - few) / 1.983:.0f} bytes | | | | |"


def bundle(bench: Bench) -> Iterator[str]:
    file = bench.data("payments.parquet", "resampled", DEMO / "holdout.parquet", 5 * MILLION)
    plan = DEMO / "plan.yaml"
    own, bare, old = bench.compare(
        ours(bench, file, plan=plan),
        [bench.program("governance"), HERE / "read_and_predict.py", DEMO / "model", file],
        ours(bench, file, plan=plan, side=OLD),
    )
    yield line("JSON gate, demo bundle, 5M rows", "reading and predicting", own.seconds, bare.seconds, 1.5)
    yield no_slower("JSON gate, demo bundle, 5M rows", own, old)
    bench.once([sys.executable, HERE / "one_row.py", "--rows", DEMO / "holdout.parquet"])
    one = json.loads(bench.printed().splitlines()[-1])
    yield line("One row, P50", "XGBoost, torch and scikit-learn", one["ours_ms"], one["native_ms"], 0.7, "ms")


def text(bench: Bench) -> Iterator[str]:
    file = bench.data("10000000.csv", "csv", scored(bench, 10 * MILLION))
    read = [bench.program("governance"), "-c", "import sys, polars; polars.read_csv(sys.argv[1])", file]
    own, floor, old = bench.compare(ours(bench, file), read, ours(bench, file, side=OLD))
    work = "JSON gate, a CSV file of 10M rows"
    yield line(work, "`polars.read_csv` alone", own.seconds, floor.seconds, 2.5)
    yield no_slower(work, own, old)


def drift(bench: Bench) -> Iterator[str]:
    def sides(features: int) -> list[Path]:
        return [bench.data(f"wide-{features}-{seed}.parquet", "wide", features, seed) for seed in (0, 1)]

    def run(features: int, side: str = "governance") -> Command:
        reference, holdout = sides(features)
        keys = {"holdout": {"label": "label"}, "reference": {"path": reference}, "policy": MONITORING[side]}
        return ours(
            bench, holdout, plan=bench.plan(f"drift-{features}-{side}", {"model": MODEL} | keys), side=side
        )

    own, wider, old, old_wider, evidently = bench.compare(
        run(300), run(3000), run(300, OLD), run(3000, OLD), peer(bench, "evidently", "drift", *sides(300))
    )
    yield line("Drift, 20,000 rows and 300 features", "Evidently", own.seconds, evidently.seconds, 1 / 12)
    yield no_slower("Drift, 20,000 rows and 300 features", own, old)
    yield line("Drift, 3,000 features", "ours at 300", wider.seconds, own.seconds, 10)
    yield no_slower("Drift, 3,000 features", wider, old_wider)


def files(bench: Bench) -> Iterator[str]:
    source = scored(bench, MILLION)
    half, whole = (bench.data(f"{count}-files", "pieces", source, count, 200) for count in (2500, 5000))
    many, one, old = bench.compare(ours(bench, whole), ours(bench, source), ours(bench, whole, side=OLD))
    yield line("5,000 files of 200 rows", "the same rows in one", many.seconds, one.seconds, 4)
    yield no_slower("5,000 files of 200 rows", many, old)
    with bench.cluster() as address:
        client = [sys.executable, "-m", "governance"]  # the plain install has no Dask
        runs = ([*client, *ours(bench, one)[1:], "--scheduler", address] for one in (whole, half))
        many, fewer = bench.compare(*runs)
    yield line("5,000 files on Dask", "2,500 files", many.seconds, fewer.seconds, 2)


def store(bench: Bench) -> Iterator[str]:
    """Two one-thread workers against one, which score rows in the tests' S3 mock with the demo's model."""
    from benchmarks.store_on_dask import cluster, mock_store

    payments = bench.data("payments.parquet", "resampled", DEMO / "holdout.parquet", STORE_ROWS)
    bucket = bench.data("store-parts", "pieces", payments, STORE_PARTS, STORE_ROWS // STORE_PARTS)
    run = ["validate", DEMO / "plan.yaml", "--holdout", f"s3://{bucket.name}/", "--format", "json"]
    client = [sys.executable, "-m", "governance", *run, "--out", "out-store", "--force"]
    with mock_store(bench.work) as variables, cluster(variables, 2) as two, cluster(variables, 1) as one:
        two_workers, one_worker = replace(bench, store=variables).compare(
            *([*client, "--scheduler", dask.address] for dask in (two, one))
        )
    work = "Demo bundle, 5M rows in an S3 mock, two one-thread Dask workers"
    yield line(work, "one worker", two_workers.seconds, one_worker.seconds, 1 / 1.7)


def estimates(bench: Bench) -> Iterator[str]:
    reference = bench.data("reference.parquet", "scored", 200_000, "", 1)
    file = bench.data("unlabelled.parquet", "unlabelled", scored(bench, MILLION))
    keys = {"model": MODEL, "reference": {"path": reference, "label": "label"}}
    new, earlier = (
        ours(
            bench, file, plan=bench.plan(f"estimates-{side}", keys | {"policy": MONITORING[side]}), side=side
        )
        for side in SIDES
    )
    own, other, old = bench.compare(new, peer(bench, "nannyml", "estimate", reference, file), earlier)
    yield line("Estimates, 1M unlabelled rows", "NannyML", own.seconds, other.seconds, 1 / 4)
    yield no_slower("Estimates, 1M unlabelled rows", own, old)


def clusters(bench: Bench) -> Iterator[str]:
    file = bench.data("cards.parquet", "carded", scored(bench, 10 * MILLION))
    plan = bench.plan("cards", PLAN | {"holdout": HOLDOUT | {"cluster": "card"}})
    # Without the null, the run would find the cards by itself.
    unclustered = bench.plan("no-cards", PLAN | {"holdout": HOLDOUT | {"cluster": None}})
    own, plain, old = bench.compare(
        ours(bench, file, plan=plan),
        ours(bench, file, plan=unclustered),
        ours(bench, file, plan=plan, side=OLD),
    )
    yield line("10M rows on 2M cards, with clusters", "ours without", own.seconds, plain.seconds, 2)
    yield no_slower("10M rows on 2M cards, with clusters", own, old)


def power(bench: Bench) -> Iterator[str]:
    file = bench.data("shops.parquet", "segmented", bench.data("pilot.parquet", "scored", 50_000, 0.02), 50)
    limits = {"recall": 0.1, "precision": 0.3, "roc_auc": 0.7}
    requirements = [
        {"id": name, "metric": name, "segment": "shop", "at_least": limit, "evidence": "interval"}
        for name, limit in limits.items()
    ]
    policy = bench.plan("each-shop", {"requirements": requirements})
    holdout = HOLDOUT | {"path": file, "segments": ["shop"]}
    plan = bench.plan("shops", {"model": MODEL, "holdout": holdout, "policy": policy})
    own, old = bench.compare(*([bench.program(side, "governance"), "power", plan] for side in SIDES))
    yield line("`power` with 50 segments, CPU time", "release 2", own.cpu_seconds, old.cpu_seconds, 1 / 5)


def history(bench: Bench) -> Iterator[str]:
    megabytes, _ = measure_history(500, bench.program("governance"))
    yield line("Peak memory, `history` of 500 runs by day", "500 MB", megabytes, 500, 1, "MB")


def main() -> None:
    first = (small, gate, text, join, weekly, power, store)
    every = (*first, reports, demo, sizes, events, bundle, drift, files, estimates, clusters, history)
    groups = {group.__name__: group for group in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--work", type=Path, default=HERE / "work", help="the folder for environments and data"
    )
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each command")
    parser.add_argument("--warm-ups", type=int, default=1, help="runs before those, which are not timed")
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.work.resolve(), args.runs, args.warm_ups)
    bench.install()
    print("| work | against | ours | theirs | ratio | target, at most | |\n" + "|---" * 7 + "|")
    for name in args.only:
        for row in groups[name](bench):
            print(row, flush=True)


if __name__ == "__main__":
    main()
