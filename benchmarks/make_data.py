"""Write the benchmarks' seeded data: python -m benchmarks.make_data MAKER OUT ARGUMENT..."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.peers import make_scored


def scored(out: Path, rows: str, prevalence: str = "", seed: str = "") -> None:
    make_scored.PREVALENCE = float(prevalence or make_scored.PREVALENCE)
    make_scored.SEED = int(seed or make_scored.SEED)
    sys.argv[1:] = [rows, str(out)]
    make_scored.main()


def csv(out: Path, source: str) -> None:
    pl.scan_parquet(source).sink_csv(out)


def unlabelled(out: Path, source: str) -> None:
    pl.scan_parquet(source).drop("label").sink_parquet(out)


def resampled(out: Path, source: str, rows: str) -> None:
    pl.read_parquet(source).sample(int(rows), with_replacement=True, seed=0).write_parquet(out)


def carded(out: Path, source: str) -> None:
    """Deal the rows among cards, about five to each."""
    rows = pl.read_parquet(source)
    rows.with_columns(
        card=np.random.default_rng(0).integers(rows.height // 5, size=rows.height)
    ).write_parquet(out)


def segmented(out: Path, source: str, segments: str) -> None:
    rows = pl.read_parquet(source)
    shops = pl.Series(np.random.default_rng(0).integers(int(segments), size=rows.height))
    rows.with_columns(shop=pl.format("shop {}", shops)).write_parquet(out)


def pieces(out: Path, source: str, files: str, rows_each: str) -> None:
    out.mkdir()
    rows = pl.read_parquet(source, n_rows=int(files) * int(rows_each))
    for number, piece in enumerate(rows.iter_slices(int(rows_each))):
        piece.write_parquet(out / f"part-{number:05}.parquet")


def wide(out: Path, features: str, seed: str) -> None:
    """20,000 rows with 3% events, a calibrated score and normal features."""
    random, rows, prior = np.random.default_rng(int(seed)), 20_000, 0.03
    label = random.random(rows) < prior
    log_odds = np.log(prior / (1 - prior)) + 1.5 * (random.standard_normal(rows) + 1.5 * label - 0.75)
    columns = {f"x{at}": random.standard_normal(rows) for at in range(int(features))}
    frame = pl.DataFrame({"label": label.astype(np.int8), "score": 1 / (1 + np.exp(-log_odds)), **columns})
    frame.write_parquet(out)


def payments_by_id(out: Path, rows: str) -> None:
    """Three tables in files of a million rows: a `log` with text ids, its `labels`, and the two `joined`."""
    random, size = np.random.default_rng(0), 1_000_000
    for start in range(0, int(rows), size):
        score = 1 / (1 + np.exp(8 - 2 * random.standard_normal(size)))
        joined = pl.DataFrame(
            {
                "id": "txn-" + pl.Series(start + random.permutation(size)).cast(pl.String),
                "score": score,
                "label": (random.random(size) < score).astype(np.int16),
                "amount": random.lognormal(4, 1, size).round(2),
                "market": random.choice(["BR", "DE", "FR", "US"], size),
            }
        )
        labels = joined.select("id", "label").reverse()
        for name, table in {"joined": joined, "log": joined.drop("label"), "labels": labels}.items():
            table.write_parquet(out / name / f"{start:012}.parquet", mkdir=True)


def weeks(out: Path, rows: str, first_monday: str, seed: str) -> None:
    """Twelve weeks in ten markets, with 1% events, a calibrated score and 50 normal features."""
    random, size, prior = np.random.default_rng(int(seed)), int(rows), 0.01
    label = random.random(size) < prior
    log_odds = np.log(prior / (1 - prior)) + 3 * (random.standard_normal(size) + 3 * label - 1.5)
    columns = {
        "label": label.astype(np.int8),
        "score": 1 / (1 + np.exp(-log_odds)),
        "time": np.datetime64(first_monday, "us") + np.sort(random.integers(84 * 86_400 * 10**6, size=size)),
        "market": random.choice([f"market {number}" for number in range(10)], size),
    }
    pl.DataFrame(columns | {f"x{at}": random.standard_normal(size) for at in range(50)}).write_parquet(out)


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])
