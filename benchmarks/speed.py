"""Time whole processes side by side with the peers, and print the table of docs/scale.md.

The first run installs the peers and a plain `pip install .` of the project under the work folder, and
makes about 4 GB of data there. Each group of commands runs once to warm up, and then takes turns.
It needs Linux and Python 3.11.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROJECT, PEERS = HERE.parent, HERE / "peers"
DEMO = PROJECT / "examples" / "card-fraud"
ENVIRONMENT = {key: value for key, value in os.environ.items() if key != "PYTHONDONTWRITEBYTECODE"}

PLAN = """\
model: {name: benchmark, score: score, threshold: 0.5}
holdout: {label: label, amount: amount}
costs: {false_alert: 5}
policy: credit-review
"""
COMMON = "import make_scored; make_scored.PREVALENCE = 0.2; make_scored.main()"
TO_CSV = "import sys, polars; polars.scan_parquet(sys.argv[1]).sink_csv(sys.argv[2])"
REPEAT = (
    "import sys, polars; "
    "polars.read_parquet(sys.argv[1]).sample(5_000_000, with_replacement=True, seed=0)"
    ".write_parquet(sys.argv[2])"
)

Command = list[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Bench:
    work: Path
    runs: int

    def python(self, name: str) -> Path:
        return self.work / "venvs" / name / "bin" / "python"

    def install(self) -> None:
        if not self.python("nannyml").exists():
            subprocess.run(["sh", PEERS / "setup.sh", self.work / "venvs"], check=True)
        if not self.python("governance").exists():
            subprocess.run([sys.executable, "-m", "venv", self.work / "venvs" / "governance"], check=True)
        pip = [self.python("governance"), "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, "--constraint", PROJECT / "constraints.txt", PROJECT], check=True)
        (self.work / "plan.yaml").write_text(PLAN)

    def data(self, name: str, *maker: str | Path) -> Path:
        if not (self.work / name).exists():
            subprocess.run([sys.executable, *maker, self.work / f"partial-{name}"], cwd=PEERS, check=True)
            (self.work / f"partial-{name}").rename(self.work / name)
        return self.work / name

    def scored(self, rows: int) -> Path:
        return self.data(f"{rows}.parquet", "make_scored.py", str(rows))

    def ours(self, holdout: Path, formats: str = "json", plan: Path = Path("plan.yaml")) -> Command:
        run = ["validate", plan, "--holdout", holdout, "--format", formats, "--out", "out", "--force"]
        return [self.python("governance").with_name("governance"), *run]

    def peer(self, name: str, job: str, holdout: Path) -> Command:
        return [
            self.python(name),
            PEERS / f"{name}_{job}.py",
            holdout,
            *(["peer.html"] if job == "report" else []),
        ]

    def once(self, command: Command) -> Cost:
        with (self.work / "log.txt").open("w") as log:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=self.work, env=ENVIRONMENT, stdout=log, stderr=log)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        no_go = process.returncode == 1 and "Decision: No-go" in (self.work / "log.txt").read_text()
        if process.returncode and not no_go:
            sys.exit(f"{command} failed:\n{(self.work / 'log.txt').read_text()}")
        return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)

    def compare(self, *commands: Command) -> list[Cost]:
        rounds = [[self.once(command) for command in commands] for _ in range(self.runs + 1)][1:]
        return [
            Cost(
                statistics.median(one.seconds for one in own), statistics.median(one.megabytes for one in own)
            )
            for own in zip(*rounds, strict=True)
        ]


def line(work: str, against: str, ours: float, theirs: float, most: float, unit: str = "s") -> str:
    ratio = ours / theirs
    figures = " | ".join(
        f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}" for value in (ours, theirs)
    )
    verdict = "met" if ratio <= most else "**missed**"
    return (
        f"| {work} | {against} | {figures} | {ratio:.{2 if ratio >= 0.1 else 3}f} | {most:.3g} | {verdict} |"
    )


def reports(bench: Bench) -> Iterator[str]:
    for rows, name, targets in ((42_722, "42,722", (1, 1)), (1_000_000, "1M", (1 / 4, 1 / 2))):
        file = bench.scored(rows)
        ours, *peers = bench.compare(
            bench.ours(file, "html"),
            bench.peer("evidently", "report", file),
            bench.peer("nannyml", "report", file),
        )
        for peer, cost, most in zip(("Evidently", "NannyML"), peers, targets, strict=True):
            yield line(f"HTML report, {name} scored rows", peer, ours.seconds, cost.seconds, most)


def gates(bench: Bench) -> Iterator[str]:
    file = bench.scored(10_000_000)
    small, ours, large, common, sklearn, rapidstats = bench.compare(
        bench.ours(bench.scored(1_000_000)),
        bench.ours(file),
        bench.ours(bench.scored(100_000_000)),
        bench.ours(bench.data("common.parquet", "-c", COMMON, "10000000")),
        bench.peer("sklearn", "metrics", file),
        bench.peer("rapidstats", "metrics", file),
    )
    yield line(
        "JSON gate, 10M scored rows", "scikit-learn's point values", ours.seconds, sklearn.seconds, 1 / 3
    )
    yield line("JSON gate, 10M scored rows", "rapidstats' point values", ours.seconds, rapidstats.seconds, 1)
    yield line("Peak memory, 10M scored rows", "ours at 1M", ours.megabytes, small.megabytes, 1.5, "MB")
    yield line("100M scored rows", "ours at 10M", large.seconds, ours.seconds, 12)
    yield line("Peak memory, 100M scored rows", "2 GB", large.megabytes, 2000, 1, "MB")
    yield line("10M scored rows, 20% events", "ours at 0.17%", common.seconds, ours.seconds, 4)


def bundle(bench: Bench) -> Iterator[str]:
    file = bench.data("payments.parquet", "-c", REPEAT, DEMO / "holdout.parquet")
    ours, bare = bench.compare(
        bench.ours(file, plan=DEMO / "plan.yaml"),
        [bench.python("governance"), HERE / "read_and_predict.py", DEMO / "model", file],
    )
    yield line("JSON gate, demo bundle, 5M rows", "reading and predicting", ours.seconds, bare.seconds, 1.5)
    bench.once([sys.executable, HERE / "one_row.py", "--rows", DEMO / "holdout.parquet"])
    one = json.loads((bench.work / "log.txt").read_text().splitlines()[-1])
    yield line("One row, P50", "XGBoost, torch and scikit-learn", one["ours_ms"], one["native_ms"], 0.7, "ms")


def others(bench: Bench) -> Iterator[str]:
    csv = bench.data("10000000.csv", "-c", TO_CSV, bench.scored(10_000_000))
    text, usage = bench.compare(bench.ours(csv), [bench.ours(csv)[0], "--help"])
    size = csv.stat().st_size / 1e6
    yield f"\nThe 10M rows as a {size:.0f} MB CSV file take {text.seconds:.1f} s and {text.megabytes:.0f} MB."
    yield f"`governance --help` takes {usage.seconds:.2f} s."


def main() -> None:
    groups = {group.__name__: group for group in (reports, gates, bundle, others)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--work", type=Path, default=HERE / "work", help="the folder for environments and data"
    )
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each command")
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.work.resolve(), args.runs)
    bench.install()
    print("| work | against | ours | theirs | ratio | target, at most | |\n" + "|---" * 7 + "|")
    for name in args.only:
        for text in groups[name](bench):
            print(text, flush=True)


if __name__ == "__main__":
    main()
